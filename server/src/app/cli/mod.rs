//! The command line.

mod activity;
mod alerts;
mod approvers;
mod backup;
mod commands;
mod doctor;
mod erase;
mod flags;
mod flows;
mod report;
mod runs;
mod serve;
mod setup;
mod sources;
mod survey;
mod webhooks;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use flowdesk_shared::orders::Article;

use self::approvers::Approvers;
use self::backup::{Backup, Restore};
use self::commands::{ExportOrders, ExportWidget, ImportList, ListCatalog, Login, PackageM365};
use self::erase::Erase;
use self::flags::{AppFlags, HttpFlags};
use self::flows::Flows;
use self::runs::ExportFlags;
use self::webhooks::Webhooks;
use crate::orders::queries::catalog::CostCenterRule;

const VARIABLES: &str = "\
Variables without a flag:
  FLOWDESK_FLOW_TOKEN         A token for Power Automate, in place of `flowdesk login` or the Azure CLI
  FLOWDESK_ENVIRONMENT_TOKEN  Beside it, a token for an environment's own host
  FLOWDESK_ARM_TOKEN          A token for Logic Apps, in place of Azure's usual credentials
  FLOWDESK_DATAVERSE_TOKEN    A token for Dataverse, in place of Azure's usual credentials
  FLOWDESK_CLIENT_SECRET      The secret of --client-id
  FLOWDESK_CONNECTIONS_TOKEN  A token for Power Apps, for --connection-status
  FLOWDESK_GRAPH_TOKEN        A token for Microsoft Graph, for owners' names
  FLOWDESK_ALERT_URL          Where alerts go: Teams, Slack or a webhook; several with commas
  FLOWDESK_ALERT_URL_<TEAM>   Where those of one team's flows go instead
  FLOWDESK_APPROVAL_URL       Where approvers hear of waiting orders, in the same way
  FLOWDESK_WEBHOOK_SECRET     whsec_ and the base64 key that signs order events and alerts
  FLOWDESK_METRICS_TOKEN      The bearer token for /metrics
  FLOWDESK_DATA_DIR           The folder for the default databases and the saved sign-in
  FLOWDESK_KEY_STORE          off keeps the saved sign-in away from the system's key store

Examples:
  flowdesk                          Serve the demo on http://127.0.0.1:3001/mcp
  flowdesk --source power-automate  Serve your own flows, after `az login --allow-no-subscriptions`
  flowdesk --source logic-apps      Serve your Logic Apps, after `az login`";

/// Power Automate and Logic Apps runs and office orders as small working apps in Copilot Chat. With no subcommand, serves MCP over HTTP.
#[derive(Parser)]
#[command(name = "flowdesk", version, args_conflicts_with_subcommands = true, after_help = VARIABLES, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    app: AppFlags,
    #[command(flatten)]
    http: HttpFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Serve MCP on standard input and output
    Stdio(AppFlags),
    /// Check the set-up that the same flags would serve
    Doctor {
        /// Write the shapes of the service's answers, without values or names, to attach to a bug report
        #[arg(long, env = "FLOWDESK_SHAPES", value_name = "FILE")]
        shapes: Option<PathBuf>,
        #[command(flatten)]
        app: AppFlags,
        #[command(flatten)]
        http: Box<HttpFlags>,
    },
    /// Sign in to Power Automate, by browser or by device code
    Login(Login),
    /// Forget the saved sign-in
    Logout,
    /// Copy the SQLite database to a new file, also while servers run
    Backup(Backup),
    /// Replace the SQLite database by a backup, or finish another restore
    Restore(Restore),
    /// Export the history of runs
    #[command(subcommand)]
    Runs(Runs),
    /// Export who did what
    #[command(subcommand)]
    Activity(Activity),
    /// Export how a period went for each team
    #[command(subcommand)]
    Report(Report),
    /// Export or import flows' teams and other settings
    #[command(subcommand)]
    Flows(Flows),
    /// Erase one person's data from the history, for good
    Erase(Erase),
    /// Try the addresses that alerts go to
    #[command(subcommand)]
    Alerts(Alerts),
    /// Import or list the articles that can be ordered
    #[command(subcommand)]
    Catalog(Catalog),
    /// Import cost centres and their approvers
    #[command(subcommand)]
    CostCenters(CostCenters),
    /// List or undo the bindings of approvers' names to accounts
    #[command(subcommand)]
    Approvers(Approvers),
    /// Export orders
    #[command(subcommand)]
    Orders(Orders),
    /// List undelivered events, or send them again
    #[command(subcommand)]
    Webhooks(Webhooks),
    /// Write an app package
    #[command(subcommand)]
    Package(Package),
    /// Export the widget
    #[command(subcommand)]
    Widget(Widget),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
enum Runs {
    /// Print the runs of all environments, or of --environment, as CSV for Excel
    Export(ExportFlags),
}

#[derive(Subcommand)]
enum Activity {
    /// Print who resubmitted, cancelled, switched or marked what, as CSV for Excel
    Export(ExportFlags),
}

#[derive(Subcommand)]
enum Report {
    /// Print runs, success rate, incidents and time to recovery beside the period before, as CSV for Excel
    Export(ExportFlags),
}

#[derive(Subcommand)]
enum Alerts {
    /// Send a test alert to each address in FLOWDESK_ALERT_URL, its teams' variables and FLOWDESK_APPROVAL_URL
    Test(AppFlags),
}

#[derive(Subcommand)]
enum Catalog {
    /// Replace the catalogue from a file with the columns sku, name and price
    Import(ImportList),
    /// Print the catalogue
    List(ListCatalog),
}

#[derive(Subcommand)]
enum CostCenters {
    /// Replace the cost centres from a file with the columns id, name, approvers and, optionally, limits and budgets
    Import(ImportList),
}

#[derive(Subcommand)]
enum Orders {
    /// Print all orders as CSV for Excel, or write them to a workbook
    Export(ExportOrders),
}

#[derive(Subcommand)]
enum Package {
    /// Write the zip to upload to Microsoft 365 Copilot
    M365(PackageM365),
}

#[derive(Subcommand)]
enum Widget {
    /// Write the HTML to paste into a Power Apps custom tool
    Export(ExportWidget),
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| {
        let outcome = runtime.block_on(Box::pin(run(cli)));
        // A read of standard input would hold up an orderly end.
        runtime.shutdown_background();
        outcome
    });
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

async fn run(cli: Cli) -> anyhow::Result<()> {
    let Some(command) = cli.command else { return serve::over_http(cli.app, cli.http).await };
    match command {
        Command::Stdio(app) => serve::over_stdio(app).await,
        Command::Doctor { app, http, shapes } => doctor::run(app, *http, shapes).await,
        Command::Login(login) => login.run().await,
        Command::Logout => commands::logout(),
        Command::Backup(backup) => backup.run().await,
        Command::Restore(restore) => restore.run().await,
        Command::Runs(Runs::Export(flags)) => runs::export(flags).await,
        Command::Activity(Activity::Export(flags)) => activity::export(flags).await,
        Command::Report(Report::Export(flags)) => report::export(flags).await,
        Command::Flows(command) => command.run().await,
        Command::Erase(erase) => erase.run().await,
        Command::Alerts(Alerts::Test(app)) => alerts::test(app).await,
        Command::Catalog(Catalog::Import(import)) => import.run::<Article>().await,
        Command::Catalog(Catalog::List(list)) => list.run().await,
        Command::CostCenters(CostCenters::Import(import)) => import.run::<CostCenterRule>().await,
        Command::Approvers(command) => command.run().await,
        Command::Orders(Orders::Export(export)) => export.run().await,
        Command::Webhooks(command) => command.run().await,
        Command::Package(Package::M365(package)) => package.run(),
        Command::Widget(Widget::Export(export)) => export.run(),
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Cli::command(), "flowdesk", &mut std::io::stdout());
            Ok(())
        }
    }
}
