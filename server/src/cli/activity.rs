//! `flowdesk activity export`.

use super::runs::ExportFlags;
use crate::activity;
use crate::jobs::Jobs;
use crate::store::history::END_OF_TIME;
use crate::text::counted;

/// Standard output has only the CSV.
pub async fn export(mut flags: ExportFlags) -> anyhow::Result<()> {
    let (since, until) = flags.prepare()?;
    let period = since.map_or(0, |time| time.as_millisecond())..until.map_or(END_OF_TIME, |time| time.as_millisecond());
    let store = flags.app.data.open_named().await?;
    let history = flags.app.automation(&store, &Jobs::default(), None)?.history;
    let (rows, unread) = activity::export(&history, period, flags.separator, std::io::stdout()).await?;
    eprintln!("Exported {}.", counted(rows, "row"));
    if let Some(error) = unread {
        eprintln!("Flows' names and runs' subjects are missing: {error}");
    }
    Ok(())
}
