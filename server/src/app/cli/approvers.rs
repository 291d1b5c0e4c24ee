//! Listing and undoing the bindings of approvers' names.

use std::io::Write;

use anyhow::ensure;
use clap::Subcommand;
use uuid::Uuid;

use super::flags::DataFlags;
use crate::orders::queries::approvers::Binding;
use crate::support::text::quoted;
use crate::support::time::from_ms;

#[derive(Subcommand)]
pub enum Approvers {
    /// Print each approver's name with the tenant and object id of the member who first signed in with it
    List(DataFlags),
    /// Free a name for the next member who signs in with it
    Unbind {
        /// As `approvers list` prints it
        name: String,
        #[command(flatten)]
        data: DataFlags,
    },
}

impl Approvers {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::List(data) => list(&data).await,
            Self::Unbind { name, data } => unbind(&data, &name.trim().to_lowercase()).await,
        }
    }
}

async fn list(data: &DataFlags) -> anyhow::Result<()> {
    let store = data.open_named().await?;
    let mut out = std::io::stdout();
    for Binding { name, tenant, object_id, bound_at } in store.approver_bindings().await? {
        writeln!(out, "{name}\ttenant {tenant}\tobject id {object_id}\tsince {}", from_ms(bound_at))?;
    }
    for name in store.unbound_approvers().await? {
        let state = if Uuid::try_parse(&name).is_ok() { "an object id" } else { "not bound yet" };
        writeln!(out, "{name}\t{state}")?;
    }
    Ok(())
}

async fn unbind(data: &DataFlags, name: &str) -> anyhow::Result<()> {
    let (store, location) = (data.open().await?, data.location()?);
    let was_bound = store.unbind_approver(name).await?;
    store.close().await;
    ensure!(was_bound, "{} is not bound in {location}. `flowdesk approvers list` shows what is", quoted(name));
    println!("{name} is free in {location}. It goes to the next member who signs in with it.");
    Ok(())
}
