//! `flowdesk flows export` and `flowdesk flows import`.

use std::path::PathBuf;

use anyhow::Context;
use clap::builder::BoolishValueParser;
use clap::{Args, Subcommand};

use super::flags::AppFlags;
use super::runs::OutputFlags;
use crate::automation::flows::table::{Stored, apply};
use crate::support::text::counted;

#[derive(Subcommand)]
pub enum Flows {
    /// Print all flows' settings as CSV for Excel
    Export {
        #[command(flatten)]
        output: OutputFlags,
        #[command(flatten)]
        app: AppFlags,
    },
    /// Change the settings that a table has. An empty cell removes one
    Import(Import),
}

#[derive(Args)]
pub struct Import {
    /// A CSV, text or xlsx file with the column flow, and any of environment, team, subjectField, keyField,
    /// expectEvery, runData and keepDays
    file: PathBuf,
    /// Says which column is which, such as team="Abteilung"; repeatable
    #[arg(long, env = "FLOWDESK_COLUMN", value_name = "FIELD=HEADING")]
    column: Vec<String>,
    /// Check the file and say what would change and be deleted, but change nothing
    #[arg(long, env = "FLOWDESK_DRY_RUN", value_parser = BoolishValueParser::new())]
    dry_run: bool,
    #[command(flatten)]
    app: AppFlags,
}

impl Flows {
    pub async fn run(mut self) -> anyhow::Result<()> {
        let (Self::Export { app, .. } | Self::Import(Import { app, .. })) = &mut self;
        let router = app.router_for_command().await?;
        let stored = Stored::read(router.all()).await?;
        for error in &stored.unlisted {
            eprintln!("Only the flows that are stored already are known. {error}");
        }
        match self {
            Self::Export { output, .. } => {
                eprintln!("Exported {}.", counted(stored.export(output.separator, output.open()?)?, "flow"))
            }
            Self::Import(Import { file, column, dry_run, .. }) => {
                let changes = stored.changes(&file, &column.join(",")).await;
                let (changes, ignored) =
                    changes.with_context(|| format!("{} was not imported, and nothing has changed", file.display()))?;
                let mut lines = Vec::new();
                for change in &changes {
                    lines.push(change.describe().await?);
                }
                lines.extend((!ignored.is_empty()).then(|| format!("Ignored columns: {}", ignored.join(", "))));
                match dry_run {
                    true => {
                        println!("Dry run; nothing was changed. It would change {}.", counted(changes.len(), "row"))
                    }
                    false => {
                        apply(router.all(), &changes).await?;
                        println!("Imported; {} changed.", counted(changes.len(), "row"));
                    }
                }
                lines.iter().for_each(|line| println!("{line}"));
            }
        }
        router.store().close().await;
        Ok(())
    }
}
