//! Findings about Flowdesk's own reading of a whole source or environment.

use flowdesk_shared::findings::{Figures, Finding, FindingKind};
use flowdesk_shared::problem::Code;

use super::{kind_name, rules, wording};
use crate::automation::Context;
use crate::automation::history::Scope;
use crate::automation::history::queries::Lag;
use crate::automation::inspect::diagnosis::short_hash;
use crate::support::error::Result;
use crate::support::lines::duration;
use crate::support::time::{MINUTE_MS, now_ms};

pub async fn in_scope(context: &Context, scope: &Scope) -> Result<Vec<Finding>> {
    let (history, service) = (&context.history, context.source.kind().service());
    let noted_since = now_ms() - (5 * history.settings.beat_ms()).max(MINUTE_MS);
    let lag = history.store.lag(Some(scope.viewer()), noted_since).await?.filter(|_| !scope.flows().is_empty());
    let mut all = Vec::from_iter(lag.map(|lag| Finding {
        flow: service.into(),
        environment: scope.environment.clone(),
        ..behind(lag)
    }));
    for ((environment, _), sweep) in scope.sweeps() {
        all.extend(sweep.standing_gap().map(|gap| {
            Finding {
                flow: environment.into(),
                environment: environment.into(),
                code: Some(Code::Gap),
                detail: Some(gap.code.clone()),
                text:
                    "Dataverse reports that it does not record all runs, so failures may go unnoticed. Its automation \
                   center says why."
                        .into(),
                ..rules::found(FindingKind::Unread, gap.at)
            }
        }));
    }
    Ok(all
        .into_iter()
        .map(|it| Finding { id: short_hash(&format!("{} {}", kind_name(it.kind), it.flow)), ..it })
        .collect())
}

/// It names no place yet.
pub fn behind(Lag { lag_ms, rate, needed_rate, since }: Lag) -> Finding {
    let figures = (needed_rate > 0).then_some(Figures { now: rate as u32, usual: needed_rate as u32 });
    let finding =
        Finding { figures, detail: Some(duration(lag_ms / 1000 * 1000)), ..rules::found(FindingKind::Behind, since) };
    let text = format!("{}. {}", wording::headline(finding.kind), wording::particulars(&finding));
    Finding { text, ..finding }
}
