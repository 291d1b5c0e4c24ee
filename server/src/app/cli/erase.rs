//! `flowdesk erase`.

use clap::Args;
use clap::builder::BoolishValueParser;

use super::flags::AppFlags;
use crate::automation::erasure::{Erased, erase};
use crate::support::text::{counted, first_names, quoted};

#[derive(Args)]
pub struct Erase {
    /// Whole words that a run's fields or error must all have, such as a name or a mail address
    #[arg(long, env = "FLOWDESK_SEARCH", value_name = "WORDS")]
    search: String,
    /// Also erase the runs that have the words among others in different fields, such as Grace Schmidt and Tom Meier
    #[arg(long, env = "FLOWDESK_ACROSS_FIELDS", value_parser = BoolishValueParser::new())]
    across_fields: bool,
    /// Say what would be erased, but change nothing
    #[arg(long, env = "FLOWDESK_DRY_RUN", value_parser = BoolishValueParser::new())]
    dry_run: bool,
    #[command(flatten)]
    app: AppFlags,
}

impl Erase {
    pub async fn run(self) -> anyhow::Result<()> {
        let store = self.app.data.open_named().await?;
        let Erased { runs, notes, alerts, unread, apart } =
            erase(&store, &self.search, self.across_fields, self.dry_run).await?;
        store.close().await;
        println!(
            "{} the data of {}, {} with these words, and the details of {}.",
            if self.dry_run { "Dry run; nothing was changed. It would erase" } else { "Erased" },
            counted(runs.iter().map(|(_, count)| count).sum::<usize>(), "run"),
            counted(notes, "note"),
            counted(alerts, "undelivered alert"),
        );
        runs.iter().for_each(|(flow, count)| println!("{}: {}", quoted(flow), counted(*count, "run")));
        if !self.dry_run && !runs.is_empty() {
            println!("A running server can show erased error messages for ten more minutes. Restart it to end that.");
        }
        if !apart.is_empty() {
            println!(
                "Kept: {} with the words in different fields, which may be about other people: {}. To erase them too, add --across-fields.",
                counted(apart.len(), "run"),
                first_names(&apart, apart.len())
            );
        }
        if unread > 0 {
            println!(
                "Not searched: {} whose fields have not been read. If the server stores fields, run this again later.",
                counted(unread, "run")
            );
        }
        Ok(())
    }
}
