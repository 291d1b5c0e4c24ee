//! `flowdesk report export`.

use anyhow::Context;
use flowdesk_shared::health::HealthArgs;

use super::runs::ExportFlags;
use crate::automation::health::{health, teams};
use crate::automation::recovery::plans::Plans;
use crate::platform::identity::Caller;
use crate::support::text::quoted;
use crate::support::time::now;

/// Standard output has only the CSV.
pub async fn export(flags: ExportFlags) -> anyhow::Result<()> {
    let ((since, until), ExportFlags { output, mut app, .. }) = (flags.period()?, flags);
    let period =
        since.context("a report needs --since, such as 2026-03-01 with --until 2026-04-01")?..until.unwrap_or_else(now);
    let (router, caller) = (app.router_for_command().await?, &Caller::local());
    let (since, until) = (Some(period.start.to_string()), Some(period.end.to_string()));
    let mut args = HealthArgs { since, until, environment: app.environment, ..HealthArgs::default() };
    let (sources, plans) = (router.spanned(caller, &mut args.environment, None).await?, Plans::new(&router));
    let health = loop {
        let health = health(sources, &plans, caller, args.clone()).await?;
        if !health.incomplete.iter().any(|omission| omission.loading && teams::bears_on_report(omission)) {
            break health;
        }
    };
    teams::export(&health.report.unwrap_or_default(), period, output.separator, output.open()?)?;
    for omission in health.incomplete.iter().filter(|omission| teams::bears_on_report(omission)) {
        eprintln!("Incomplete: {}: {}", quoted(&omission.what), omission.why);
    }
    Ok(())
}
