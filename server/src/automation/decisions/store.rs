//! Stores a decision's changes, each with its line of activity.

use flowdesk_shared::decisions::Mark;
use jiff::Timestamp;

use super::change::{Change, Effect};
use super::request::{About, Request};
use crate::automation::Context;
use crate::automation::history::Scope;
use crate::automation::records::activity::NewActivity;
use crate::automation::records::decisions::{Decision, Target, TargetKind};
use crate::automation::recovery::Assignee;
use crate::platform::identity::Caller;
use crate::support::error::Result;

pub async fn store_changes(
    context: &Context,
    caller: &Caller,
    scope: &Scope,
    request: &Request,
    id: &str,
    changes: &[Change],
) -> Result<()> {
    let [muted_from, muted_until] =
        [request.muted_from, request.muted_until].map(|time| time.map(Timestamp::as_millisecond));
    let assignee = request.assignee.as_ref().filter(|_| request.mark == Mark::Assigned).map(Assignee::name);
    let cause = if let About::Cause(cause, _) = &request.about { Some(&**cause) } else { None };
    let decision =
        Decision { id, assignee, muted_from, muted_until, cause, note: request.note.as_deref(), by: &caller.name };
    let (mut targets, mut activity) = (Vec::new(), Vec::new());
    for change in changes {
        let Some(flow) = scope.listed(change.flow) else { continue };
        let flow = context.history.key_of(flow);
        let entry = NewActivity {
            run_id: change.named(&TargetKind::OF_RUNS).cloned(),
            finding: change.finding(),
            cause: change
                .named(&[TargetKind::Cause, TargetKind::AssignedCause])
                .or(change.cause.as_ref())
                .cloned()
                .or(cause.map(Into::into)),
            note: request.note.clone(),
            muted_from,
            assignee: change.new_assignee(request).map(Into::into),
            muted_until: muted_until.or(change.restores),
            ..NewActivity::new(flow.clone(), change.activity(request), &caller.name)
        };
        let earlier_muting = change.muting.filter(|_| request.mark != Mark::Open);
        let target = |id: &String| Target {
            flow: flow.clone(),
            kind: change.kind,
            id: id.clone(),
            earlier_muting,
            earlier_assignee: change.assignee.clone(),
        };
        let own = Vec::from_iter(change.targets.iter().map(target));
        match change.effect {
            Effect::New if change.restores.is_some() || change.reassigns.is_some() => {
                let earlier =
                    Decision { muted_until: change.restores, assignee: change.reassigns.as_deref(), ..decision };
                context.store.decide(&own, Some(earlier), &[entry]).await?;
            }
            Effect::Ended => {
                context.store.end_window(&flow, &change.targets[0]).await?;
                activity.push(entry);
            }
            Effect::New => {
                targets.extend(own);
                activity.push(entry);
            }
            Effect::NewNote => {
                context.store.affirm_handled(&flow, &change.targets, decision.note).await?;
                activity.push(entry);
            }
            Effect::Kept if change.kind.is_assignment() => {}
            Effect::Kept => context.store.affirm_handled(&flow, &change.targets, None).await?,
        }
    }
    context.store.decide(&targets, (request.mark != Mark::Open).then_some(decision), &activity).await?;
    context.history.note_change();
    Ok(())
}
