//! Reads everything that decides whether a run may be sent: the run and the newest runs live, and the others as stored.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Handled, Phase};
use jiff::Timestamp;

use super::chains::{Chains, Standing};
use crate::automation::Context;
use crate::automation::records::ledger::{Attempt, AttemptKey};
use crate::automation::sources::{Access, FlowRef, SourceRun};
use crate::support::error::{Error, Kind, Result};
use crate::support::text::quoted;
use crate::support::time::{from_ms, now_ms};

const MAX_GENERATIONS: usize = 50;

pub struct Check {
    pub flow: Arc<FlowRef>,
    pub run: Arc<SourceRun>,
    pub chains: Chains,
    /// The ledger's next row for this run. Whoever else has checked meanwhile wants the same one.
    pub next_attempt: AttemptKey,
    /// The start of the newest run that the trigger has started.
    pub last_triggered: Option<Timestamp>,
    /// A run of the chain that the service has named but does not list, so it may be running.
    unlisted: Option<String>,
}

impl Check {
    /// Why the run must not be sent, where that is not an earlier resubmission of it.
    pub fn objection(&self, standing: &Standing) -> Option<Error> {
        let (code, why) = match standing {
            Standing::Succeeded => {
                let why = "This run succeeded, so it is not run again. If it did the wrong thing, tell the user the \
                    steps that get_flow_run says it repeats; resubmit_flow_run with again: true then sends it.";
                (Code::AlreadySucceeded, why.into())
            }
            Standing::Running => {
                (Code::StillRunning, "This run is still running. Wait for its end, or cancel it first.".into())
            }
            Standing::Blocked(member) => {
                let code = if member.phase() == Phase::Succeeded { Code::AlreadySucceeded } else { Code::StillRunning };
                let status = member.status.as_ref().to_lowercase();
                (code, format!("The same work is already {status} as run {}, so nothing was sent.", member.id))
            }
            Standing::Free | Standing::Sent(_) => {
                if let Some(handled) = self.chains.handled(&self.run.id) {
                    return Some(is_handled(handled));
                }
                let id = self.unlisted.as_ref()?;
                let why = format!(
                    "The same work was already sent as run {id}, which is not listed yet, so nothing was sent."
                );
                (Code::AlreadyResubmitted, why)
            }
            Standing::Superseded => return None,
        };
        Some(Kind::Refused.because(why).coded(code))
    }
}

pub fn is_handled(Handled { by, at, .. }: &Handled) -> Error {
    let why = format!(
        "{} marked this work as handled at {at}, so nothing was sent. mark_failures with mark: open undoes that.",
        quoted(by)
    );
    Kind::Refused.because(why).coded(Code::Handled)
}

/// The check of a run that is `one_of_many` builds on those before it.
pub async fn check(
    context: &Context,
    access: &Access,
    flow: &Arc<FlowRef>,
    run_id: &str,
    one_of_many: bool,
) -> Result<Check> {
    // The ledger comes first: any claim made after this read then collides with ours.
    let attempts = context.store.attempts_in_flow(&context.source.key_of(flow)).await?;
    let mut line = ancestry(context, access, flow, run_id, &attempts).await?;
    let since = match line.last().and_then(|oldest| parent_of(oldest, &attempts)) {
        // The first run is out of reach, so its other resubmissions may be anywhere.
        Some(_) => from_ms(now_ms() - context.source.retention().gone_ms),
        None => line.iter().map(|run| run.started).min().unwrap_or_default(),
    };
    let mut others = runs_since(context, access, flow, since, !one_of_many).await?;
    // The answer about one run may echo the caller's spelling of its id. A list has the service's own.
    if let Some(listed) = others.iter().find(|listed| listed.id.eq_ignore_ascii_case(&line[0].id)) {
        line[0] = Arc::new(SourceRun { id: listed.id.clone(), ..SourceRun::clone(&line[0]) });
    }
    let run = line[0].clone();
    let ids = line.iter().flat_map(|run| [Some(&run.id), run.resubmit_of.as_ref()]).flatten().cloned().collect();
    others.extend(context.history.chain_of(flow, ids).await?);
    let mut chains = Chains::new(line.iter().chain(&others), &attempts);
    if let Standing::Blocked(member) = chains.standing(&run)
        && member.phase() == Phase::Running
    {
        // It may have ended since it was read.
        others.insert(0, Arc::new(context.source.run(access, flow, &member.id).await?));
        chains = Chains::new(line.iter().chain(&others), &attempts);
    }
    let unlisted = (attempts.iter().filter(|attempt| attempt.at > now_ms() - context.source.retention().kept_ms))
        .filter_map(|attempt| attempt.new_run_id.as_ref())
        .filter(|id| chains.root(id) == chains.root(&run.id))
        .find(|id| !line.iter().chain(&others).any(|listed| listed.id.eq_ignore_ascii_case(id)));
    let last = attempts
        .iter()
        .filter(|attempt| attempt.run_id.eq_ignore_ascii_case(&run.id))
        .map(|attempt| attempt.attempt)
        .max();
    Ok(Check {
        flow: flow.clone(),
        last_triggered: others.iter().filter(|run| chains.root(&run.id) == run.id).map(|run| run.started).max(),
        unlisted: unlisted.cloned(),
        chains: chains.with_decided(&context.store.decided_in_flow(&context.source.key_of(flow)).await?),
        next_attempt: AttemptKey {
            flow: context.source.key_of(flow),
            run_id: run.id.clone(),
            attempt: last.unwrap_or(0) + 1,
        },
        run,
    })
}

/// The newest are read live. Where they do not reach back to `since`, the history is made whole for the rest.
async fn runs_since(
    context: &Context,
    access: &Access,
    flow: &FlowRef,
    since: Timestamp,
    must_go_deep: bool,
) -> Result<Vec<Arc<SourceRun>>> {
    if since.as_millisecond() < context.history.kept_from(flow).await? {
        return context.live.all_since(access, flow, since, Duration::ZERO).await;
    }
    let (runs, complete_from) = context.live.newest(access, flow, since, must_go_deep).await?;
    if complete_from > since {
        context.history.make_whole(access, flow, since.as_millisecond()..complete_from.as_millisecond() + 1).await?;
    }
    Ok(runs)
}

/// The run, then the one that it repeats, and so on as far as the service still has them.
async fn ancestry(
    context: &Context,
    access: &Access,
    flow: &FlowRef,
    run_id: &str,
    attempts: &[Attempt],
) -> Result<Vec<Arc<SourceRun>>> {
    let mut line = vec![Arc::new(context.source.run(access, flow, run_id).await?)];
    while let Some(oldest) = line.last().filter(|_| line.len() < MAX_GENERATIONS) {
        let Some(parent) = parent_of(oldest, attempts) else { break };
        match context.source.run(access, flow, parent).await {
            Err(error) if error.kind == Kind::NotFound => break,
            parent => line.push(Arc::new(parent?)),
        }
    }
    Ok(line)
}

fn parent_of<'a>(run: &'a SourceRun, attempts: &'a [Attempt]) -> Option<&'a String> {
    let sent_here =
        attempts.iter().find(|attempt| attempt.new_run_id.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(&run.id)));
    run.resubmit_of.as_ref().or(sent_here.map(|attempt| &attempt.run_id))
}
