//! `backup` and `restore`.

use std::path::PathBuf;

use anyhow::{Context, bail};
use clap::Args;
use clap::builder::BoolishValueParser;

use super::flags::DataFlags;
use crate::app::backup;
use crate::app::restored::{Restored, finish_restore};
use crate::orders::queries::orders::NUMBER_PREFIX;
use crate::platform::store::Location;
use crate::support::text::counted;

#[derive(Args)]
pub struct Backup {
    /// The new file to write
    file: PathBuf,
    #[command(flatten)]
    data: DataFlags,
}

impl Backup {
    pub async fn run(self) -> anyhow::Result<()> {
        let location = self.data.meant_location()?;
        let Location::Sqlite(database) = &location else {
            bail!("back PostgreSQL up with its own tools: pg_dump --format=custom --file=FILE URL")
        };
        backup::back_up(database, &self.file).await.with_context(|| format!("{location} was not backed up"))?;
        println!("Backed up {location} to {}.", self.file.display());
        Ok(())
    }
}

#[derive(Args)]
pub struct Restore {
    /// A file that `flowdesk backup` wrote
    #[arg(required_unless_present = "done", conflicts_with = "done")]
    file: Option<PathBuf>,
    /// The database has been restored by other means, such as pg_restore; make it safe to serve
    #[arg(long, env = "FLOWDESK_DONE", value_parser = BoolishValueParser::new())]
    done: bool,
    #[command(flatten)]
    data: DataFlags,
}

impl Restore {
    pub async fn run(self) -> anyhow::Result<()> {
        let location = self.data.meant_location()?;
        let (restored, kept) = match (&self.file, &location) {
            (Some(file), Location::Sqlite(database)) => {
                backup::restore(database, file).await.with_context(|| format!("{} was not restored", file.display()))?
            }
            (Some(_), Location::Postgres(_)) => {
                bail!("restore PostgreSQL with pg_restore, and then run `flowdesk restore --done`")
            }
            (None, _) if self.done => {
                (finish_restore(&location).await.with_context(|| format!("{location} was not changed"))?, None)
            }
            (None, _) => bail!("give the backup's file, or --done"),
        };
        let Restored { next_order, stopped_plans, held_events } = restored;
        println!("Restored {location}.\nThe next order is {NUMBER_PREFIX}{next_order}.");
        if let Some(kept) = kept {
            println!("The database that it replaces is kept as {}.", kept.display());
        }
        if stopped_plans > 0 {
            println!("{} stopped, for a person to start again.", counted(stopped_plans, "running plan"));
        }
        if held_events > 0 {
            println!(
                "{} held, which may have been delivered since the backup. See `flowdesk webhooks list`, and then \
                 discard or resend.",
                counted(held_events as usize, "event")
            );
        }
        Ok(())
    }
}
