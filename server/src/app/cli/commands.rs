//! The subcommands that do one thing and end.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;
use indicatif::ProgressBar;
use jiff::tz::TimeZone;

use super::flags::{DataFlags, PublicUrlFlag, TenantFlags, issuer};
use super::setup::saved_login;
use crate::app::m365::Package;
use crate::app::mcp::ToolSet;
use crate::app::mcp::widget::WIDGET_HTML;
use crate::orders::currency::sold_in;
use crate::orders::export;
use crate::orders::import::{Entry, Import};
use crate::platform::identity::login;
use crate::support::spreadsheet::Separator;
use crate::support::text::amount;
use crate::support::time;

/// A smaller file is imported before a message could be read.
const ROWS_WORTH_PROGRESS: usize = 10_000;

#[derive(Args)]
pub struct ImportList {
    /// A CSV, text or xlsx file with a header row in English or German
    file: PathBuf,
    /// Says which column is which, such as price="Your Cost"; repeatable. The fields of a catalogue are sku, name,
    /// price, currency and priceUnit; those of cost centres id, name, approvers, autoApproveBelow, budget,
    /// budgetPeriod and currency. With an empty HEADING, an optional column is ignored
    #[arg(long, env = "FLOWDESK_COLUMN", value_name = "FIELD=HEADING")]
    column: Vec<String>,
    /// Check the file and say what would change, but change nothing
    #[arg(long, env = "FLOWDESK_DRY_RUN", value_parser = BoolishValueParser::new())]
    dry_run: bool,
    #[command(flatten)]
    data: DataFlags,
}

impl ImportList {
    pub async fn run<T: Entry>(self) -> anyhow::Result<()> {
        let (location, store) = (self.data.meant_location()?, self.data.open().await?);
        let import =
            Import::<T>::read(&store, &self.file, &self.column.join(","), self.data.currency.as_deref()).await?;
        let changes = import.changes(&store).await?;
        if self.dry_run {
            println!("Dry run; nothing was changed in {location}.\n{changes}");
            return Ok(());
        }
        let total = import.count();
        let bar = ProgressBar::new(total as u64);
        let show = |done: usize| match bar.is_hidden() {
            true if total >= ROWS_WORTH_PROGRESS && done.is_multiple_of(ROWS_WORTH_PROGRESS) => {
                eprintln!("{done} of {total} rows")
            }
            _ => bar.set_position(done as u64),
        };
        import.apply(&store, show).await?;
        bar.finish_and_clear();
        store.close().await;
        println!("Imported into {location}.\n{changes}");
        Ok(())
    }
}

#[derive(Args)]
pub struct ListCatalog {
    /// Print an array of {sku, name, priceCents}
    #[arg(long, env = "FLOWDESK_JSON", value_parser = BoolishValueParser::new())]
    json: bool,
    #[command(flatten)]
    data: DataFlags,
}

impl ListCatalog {
    pub async fn run(self) -> anyhow::Result<()> {
        let store = self.data.open_named().await?;
        let articles = store.all_articles().await?;
        let currency = sold_in(store.list_currencies().await?.prices.as_deref(), self.data.currency.as_deref());
        let mut out = std::io::BufWriter::new(std::io::stdout());
        if self.json {
            writeln!(out, "{}", serde_json::to_string_pretty(&articles)?)?;
        } else {
            for article in &articles {
                writeln!(out, "{}\t{}\t{} {currency}", article.sku, article.name, amount(article.price_cents))?;
            }
        }
        Ok(out.flush()?)
    }
}

#[derive(Args)]
pub struct ExportOrders {
    /// Choose the one that Excel expects in your region
    #[arg(long, env = "FLOWDESK_SEPARATOR", default_value = "comma")]
    separator: Separator,
    /// The IANA zone in which times are written, such as Europe/Berlin [default: this computer's]
    #[arg(long, env = "FLOWDESK_TIME_ZONE", value_name = "ZONE")]
    time_zone: Option<String>,
    /// Write a file: a workbook, in which text stays text, if its name ends in .xlsx, else CSV
    #[arg(long, env = "FLOWDESK_OUT", value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    data: DataFlags,
}

impl ExportOrders {
    pub async fn run(self) -> anyhow::Result<()> {
        let zone = self.time_zone.as_deref().map(time::zone).transpose()?.unwrap_or_else(TimeZone::system);
        let store = self.data.open_named().await?;
        let Some(out) = self.out else {
            return export::write_csv(&store, self.separator, &zone, std::io::stdout()).await;
        };
        let mut contents = Vec::new();
        match out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xlsx")) {
            true => contents = export::workbook(&store, &zone).await?,
            false => export::write_csv(&store, self.separator, &zone, &mut contents).await?,
        }
        write(&out, &contents)
    }
}

#[derive(Args)]
pub struct Login {
    /// Sign in on another device by typing a code
    #[arg(long, env = "FLOWDESK_DEVICE_CODE", value_parser = BoolishValueParser::new())]
    device_code: bool,
    /// Print the address to open, but start no browser
    #[arg(long, env = "FLOWDESK_NO_BROWSER", value_parser = BoolishValueParser::new())]
    no_browser: bool,
    /// Find the sign-in service through this issuer, in place of --tenant
    #[arg(long, env = "FLOWDESK_OIDC_ISSUER", value_name = "URL", value_parser = issuer)]
    oidc_issuer: Option<String>,
    #[command(flatten)]
    tenant: TenantFlags,
}

impl Login {
    pub async fn run(self) -> anyhow::Result<()> {
        let (app, saved) = (self.tenant.app(self.oidc_issuer.as_deref())?, saved_login()?);
        let guard = if self.device_code {
            login::by_device_code(&app, &saved, |url, code| println!("Open {url} and enter the code {code}")).await?
        } else {
            let show = |url: &url::Url| {
                println!("Sign in at {url}");
                if !self.no_browser && open::that_detached(url.as_str()).is_err() {
                    println!("No browser could be started. Open that address yourself, or use --device-code.");
                }
            };
            login::by_browser(&app, &saved, show).await?
        };
        println!("Signed in. The refresh token is in {}, {guard}.", saved.path().display());
        Ok(())
    }
}

pub fn logout() -> anyhow::Result<()> {
    println!("{}", if saved_login()?.remove()? { "Signed out." } else { "Nobody was signed in." });
    Ok(())
}

#[derive(Args)]
pub struct PackageM365 {
    #[command(flatten)]
    public: PublicUrlFlag,
    /// The zip file to write
    #[arg(long, env = "FLOWDESK_OUT", value_name = "FILE")]
    out: PathBuf,
    /// The id of the server's OAuth or SSO registration in the Teams developer portal [default: no sign-in]
    #[arg(long, env = "FLOWDESK_OAUTH_REFERENCE", value_name = "ID")]
    oauth_reference: Option<String>,
    /// Your privacy statement [default: the public URL]
    #[arg(long, env = "FLOWDESK_PRIVACY_URL", value_name = "URL")]
    privacy_url: Option<url::Url>,
    /// Your terms of use [default: the public URL]
    #[arg(long, env = "FLOWDESK_TERMS_URL", value_name = "URL")]
    terms_url: Option<url::Url>,
    /// The package's version, which must rise with each upload
    #[arg(long, env = "FLOWDESK_APP_VERSION", value_name = "X.Y.Z", default_value = "1.0.0", value_parser = version)]
    app_version: String,
    /// Make an agent with only these tools. Copilot answers worse with more than ten
    #[arg(long, env = "FLOWDESK_TOOLS", value_name = "SET", default_value = "all")]
    tools: ToolSet,
    /// Leave out the tools that write, for a read-only server
    #[arg(long, env = "FLOWDESK_READ_ONLY", value_parser = BoolishValueParser::new())]
    read_only: bool,
}

impl PackageM365 {
    pub fn run(self) -> anyhow::Result<()> {
        let public_url = self
            .public
            .read()?
            .context("--public-url is missing: give the address at which Copilot reaches the server")?;
        ensure!(
            public_url.starts_with("https://"),
            "--public-url must start with https://, since Copilot calls nothing else"
        );
        let package = Package {
            public_url: &public_url,
            oauth_reference: self.oauth_reference.as_deref(),
            privacy_url: self.privacy_url.as_ref().map(url::Url::as_str),
            terms_url: self.terms_url.as_ref().map(url::Url::as_str),
            version: &self.app_version,
            tool_set: self.tools,
            read_only: self.read_only,
        };
        let mut zip = std::io::Cursor::new(Vec::new());
        package.write(&mut zip)?;
        write(&self.out, zip.get_ref())
    }
}

#[derive(Args)]
pub struct ExportWidget {
    /// The HTML file to write
    #[arg(long, env = "FLOWDESK_OUT", value_name = "FILE")]
    out: PathBuf,
}

impl ExportWidget {
    pub fn run(self) -> anyhow::Result<()> {
        write(&self.out, WIDGET_HTML.as_bytes())
    }
}

fn version(text: &str) -> anyhow::Result<String> {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    ensure!(text.split('.').count() == 3 && text.split('.').all(is_number), "give three numbers, such as 1.0.2");
    Ok(text.into())
}

fn write(path: &std::path::Path, contents: &[u8]) -> anyhow::Result<()> {
    std::fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))?;
    println!("Wrote {}.", path.display());
    Ok(())
}
