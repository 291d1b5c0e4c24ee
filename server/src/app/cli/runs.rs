//! `flowdesk runs export`, and the flags that it shares with the other exports.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;
use flowdesk_shared::runs::ALL_ENVIRONMENTS;
use jiff::Timestamp;

use super::flags::AppFlags;
use crate::automation::runs;
use crate::platform::identity::Caller;
use crate::support::spreadsheet::Separator;
use crate::support::text::{counted, quoted};
use crate::support::time;

#[derive(Args)]
pub struct ExportFlags {
    /// Earliest time, such as 2026-03-01T08:00:00Z, yesterday, or how long ago: 24h, 7d. A report needs it; runs default to the whole history
    #[arg(long, env = "FLOWDESK_SINCE", value_name = "TIME")]
    since: Option<String>,
    /// Only what began before this time
    #[arg(long, env = "FLOWDESK_UNTIL", value_name = "TIME")]
    until: Option<String>,
    /// The IANA zone of today, yesterday and dates, such as Europe/Berlin
    #[arg(long, env = "FLOWDESK_TIME_ZONE", value_name = "ZONE", default_value = "UTC")]
    time_zone: String,

    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub app: AppFlags,
}

#[derive(Args)]
pub struct OutputFlags {
    /// Choose the one that Excel expects in your region
    #[arg(long, env = "FLOWDESK_SEPARATOR", default_value = "comma")]
    pub separator: Separator,
    /// Write the CSV to a file. Use this in Windows PowerShell, whose > changes the encoding
    #[arg(long, env = "FLOWDESK_OUT", value_name = "FILE")]
    out: Option<PathBuf>,
}

impl ExportFlags {
    pub fn period(&self) -> anyhow::Result<(Option<Timestamp>, Option<Timestamp>)> {
        let zone = time::zone(&self.time_zone)?;
        let exact = |text: &String| time::local(text, &zone).map_or(text.clone(), |time| time.to_string());
        let [since, until] = [&self.since, &self.until].map(|given| given.as_ref().map(exact));
        let period = time::window(since.as_deref(), until.as_deref())?;
        time::check_has_begun(period.0)?;
        Ok(period)
    }
}

impl OutputFlags {
    pub fn open(&self) -> anyhow::Result<Box<dyn Write + Send>> {
        let Some(path) = &self.out else { return Ok(Box::new(std::io::stdout())) };
        let is_workbook = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xlsx"));
        ensure!(!is_workbook, "this export is CSV, not a workbook. Give --out a name that ends in .csv");
        Ok(Box::new(File::create(path).with_context(|| format!("cannot write {}", path.display()))?))
    }
}

/// Standard output has only the CSV. What it covers and lacks goes to standard error.
pub async fn export(mut flags: ExportFlags) -> anyhow::Result<()> {
    let period @ (since, _) = flags.period()?;
    let (router, mut environment) = (flags.app.router_for_command().await?, flags.app.environment.clone());
    let sources = router.spanned(&Caller::local(), &mut environment, None).await?;
    let environment = environment.as_deref().unwrap_or(ALL_ENVIRONMENTS);
    let exported = runs::export(sources, environment, period, flags.output.separator, flags.output.open()?).await?;

    match exported.runs {
        0 => eprintln!("The history has no runs of this period that this account may see."),
        runs => eprintln!("Exported {}.", counted(runs, "run")),
    }
    if let Some(from) = exported.whole_from.filter(|&from| since.is_none_or(|since| since < from)) {
        eprintln!("The history is whole only from {from}, so earlier runs may be missing.");
    }
    for omission in exported.omissions {
        eprintln!("Incomplete: {}: {}", quoted(&omission.what), omission.why);
    }
    Ok(())
}
