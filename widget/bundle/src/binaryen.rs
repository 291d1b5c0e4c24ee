//! Runs Binaryen's programs.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// What rustc emits for wasm32-unknown-unknown. A stripped module no longer says so itself.
const FEATURES: [&str; 6] = [
    "--enable-bulk-memory",
    "--enable-multivalue",
    "--enable-mutable-globals",
    "--enable-nontrapping-float-to-int",
    "--enable-reference-types",
    "--enable-sign-ext",
];

const INSTALL: &str = if cfg!(target_os = "macos") {
    "brew install binaryen"
} else if cfg!(windows) {
    "scoop install binaryen"
} else {
    "conda install --channel conda-forge binaryen"
};

pub fn optimise(module: &[u8]) -> Result<Vec<u8>> {
    let passes = ["-Oz", "--strip-debug", "--strip-producers"];
    run("wasm-opt", &passes, module)
}

/// JavaScript that defines `instantiate(imports)`.
pub fn translate(module: &[u8]) -> Result<String> {
    Ok(String::from_utf8(run("wasm2js", &["-Oz", "--emscripten"], module)?)?)
}

fn run(program: &str, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    // Unlike `Command`, this also finds the .cmd files that npm installs on Windows.
    let path = which::which(program).with_context(|| {
        format!(
            "Binaryen's {program} is not on PATH. Install it with\n    {INSTALL}\nor with\n    \
             npm install --global binaryen"
        )
    })?;
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("in.wasm"), input)?;
    let outcome = Command::new(path)
        .current_dir(&folder)
        .args(FEATURES)
        .args(arguments)
        .args(["in.wasm", "--output", "out"])
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    ensure!(
        outcome.status.success(),
        "{program} failed: {}\nThe module must be built with -Ctarget-feature=-reference-types and \
         strip = true. RUSTFLAGS, if set, replaces the flags in .cargo/config.toml.",
        String::from_utf8_lossy(&outcome.stderr).trim()
    );
    Ok(fs::read(folder.path().join("out"))?)
}
