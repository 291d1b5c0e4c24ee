//! A flow's versions on its page, and what has changed since one of them.

use flowdesk_shared::answer::Part;
use flowdesk_shared::changes::Changes;
use flowdesk_shared::flows::{FlowPage, GetFlowArgs};
use flowdesk_shared::problem::Code;

use crate::automation::history::FlowHistory;
use crate::automation::inspect::versions::text::shorten;
use crate::support::error::{Result, refuse};
use crate::support::omission::OmissionBuilder;
use crate::support::size::extra_room;
use crate::support::text::quoted;

/// `today` is the id of today's version, if that could be read.
pub async fn fill(
    FlowPage { flow, incomplete }: &mut FlowPage,
    history: &FlowHistory<'_>,
    today: Option<&str>,
    args: &GetFlowArgs,
) -> Result<()> {
    flow.versions = history.versions().await?;
    let Some(given) = args.compare.as_deref().map(str::trim) else { return Ok(()) };
    // An id grows longer once the version's connections are known.
    let Some(old) = flow.versions.iter().find(|version| given.len() >= 8 && version.id.starts_with(given)) else {
        refuse!(
            VersionNotFound(given),
            "The flow has no version {}. get_flow without compare lists them.",
            quoted(given)
        );
    };
    let items = match today {
        Some(today) => history.changes(&old.id, today).await?,
        None => None,
    };
    let Some(items) = items else {
        let missing = OmissionBuilder::new(Part::Changes, "The comparison");
        incomplete.push(missing.because(Code::NotAvailable, "One of the two definitions cannot be read."));
        return Ok(());
    };
    let saved = flow.versions.first().filter(|newest| !newest.first_seen).map(|newest| newest.saved);
    incomplete
        .extend(shorten(flow.changes.insert(Changes { last_good_run: None, saved, items }), extra_room(args.full)));
    Ok(())
}
