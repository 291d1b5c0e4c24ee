use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use mcp_app_bundle::{Options, Stamp, bundle};

fn main() -> Result<()> {
    let options = Options::parse(env::args_os().skip(1))?;
    let staging = env::var_os("TRUNK_STAGING_DIR")
        .map(PathBuf::from)
        .context("TRUNK_STAGING_DIR is not set: run this as a post_build hook of Trunk")?;
    let stamp = Stamp::of(&env::current_dir()?, &options)?;
    let page = stamp.mark(&bundle(&staging, &options)?);
    let out = options.out.unwrap_or_else(|| staging.join("index.html"));
    fs::write(&out, &page).with_context(|| format!("cannot write {}", out.display()))?;
    println!("{}: {} bytes", out.display(), page.len());
    Ok(())
}
