use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};

/// The hook's command line.
#[derive(Debug, Default)]
pub struct Options {
    /// `--out`: where the page goes.
    pub out: Option<PathBuf>,
    /// `--profile`: the file that says which functions run together.
    pub profile: Option<PathBuf>,
    /// `--trace`: makes a page with which to record such a file.
    pub is_traced: bool,
    /// `--stamp-source`: the files and folders that the page is built from.
    pub stamp_sources: Vec<PathBuf>,
    /// `--stamp-package`: the package whose locked dependencies the page is built from.
    pub stamp_package: Option<String>,
}

impl Options {
    /// Reads the arguments after the program's name.
    ///
    /// # Errors
    ///
    /// When an option is unknown or lacks its value.
    ///
    /// ```
    /// let options = mcp_app_bundle::Options::parse(["--out", "app.html"])?;
    /// assert_eq!(options.out, Some("app.html".into()));
    /// assert!(mcp_app_bundle::Options::parse(["--in", "app.html"]).is_err());
    /// # anyhow::Ok(())
    /// ```
    pub fn parse(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Options> {
        let arguments = arguments.into_iter().map(Into::into).collect();
        let mut arguments = pico_args::Arguments::from_vec(arguments);
        let options = Options {
            out: arguments.opt_value_from_str("--out")?,
            profile: arguments.opt_value_from_str("--profile")?,
            is_traced: arguments.contains("--trace"),
            stamp_sources: arguments.values_from_str("--stamp-source")?,
            stamp_package: arguments.opt_value_from_str("--stamp-package")?,
        };
        let unknown = arguments.finish();
        ensure!(
            unknown.is_empty(),
            "unknown arguments {unknown:?}; the options are --out FILE, --profile FILE, --trace, \
             --stamp-source PATH and --stamp-package NAME"
        );
        Ok(options)
    }
}
