//! `flowdesk activity export`.

use super::runs::ExportFlags;
use crate::automation::activity;
use crate::automation::history::queries::END_OF_TIME;
use crate::support::text::counted;

/// Standard output has only the CSV.
pub async fn export(mut flags: ExportFlags) -> anyhow::Result<()> {
    let (since, until) = flags.period()?;
    let period = since.map_or(0, |time| time.as_millisecond())..until.map_or(END_OF_TIME, |time| time.as_millisecond());
    let router = flags.app.router_for_command().await?;
    let (rows, unread) = activity::export(router.all(), period, flags.output.separator, flags.output.open()?).await?;
    eprintln!("Exported {}.", counted(rows, "row"));
    for why in unread {
        eprintln!("Some flows' names and runs' subjects are missing: {why}");
    }
    Ok(())
}
