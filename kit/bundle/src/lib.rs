#![doc = include_str!("../README.md")]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod binaryen;
mod module;
mod options;
mod pack;
mod page;
mod paths;
mod profile;
mod script;
mod stamp;
mod translation;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

pub use options::Options;
use profile::Profile;
pub use stamp::Stamp;

/// Builds the page from a folder with Trunk's output: `index.html`, `NAME.js` and `NAME_bg.wasm`.
///
/// # Errors
///
/// When one of those files is missing, Binaryen cannot be had or cannot translate the module,
/// or the output of wasm-bindgen or Binaryen has a form that the page could not run correctly.
///
/// ```no_run
/// let page = mcp_app_bundle::bundle("dist/.stage".as_ref(), &Default::default())?;
/// # anyhow::Ok(())
/// ```
pub fn bundle(folder: &Path, options: &Options) -> Result<String> {
    let profile = match &options.profile {
        Some(file) => {
            Profile::read(&fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?)
        }
        None => Profile::default(),
    };
    let name = module_name(folder)?;
    let read = |file: &str| fs::read_to_string(folder.join(file)).with_context(|| format!("cannot read {file}"));
    let optimised = binaryen::optimise(&fs::read(folder.join(format!("{name}_bg.wasm")))?)?;
    let mut module = module::split(&optimised)?;
    paths::blank(&mut module.memory, &paths::of_builder()?);
    let parts = page::Parts {
        glue: script::glue(&read(&format!("{name}.js"))?, &module.renamed_imports)?,
        translation: translation::scripts(&binaryen::translate(&module.code)?, &profile, options.is_traced)?,
        module,
    };
    page::assemble(&read("index.html")?, &parts)
}

fn module_name(folder: &Path) -> Result<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let file = entry?.file_name();
        names.extend(file.to_string_lossy().strip_suffix("_bg.wasm").map(str::to_owned));
    }
    match names.as_slice() {
        [name] => Ok(name.clone()),
        _ => bail!("expected one *_bg.wasm in {}, found {}", folder.display(), names.len()),
    }
}
