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

/// A function that is inlined into its only caller would be compiled with that, whether or not it runs.
const LITTLE_INLINING: &str = "--one-caller-inline-max-function-size=8";

/// In the version that the widget is known to work with.
const NPM_PACKAGE: &str = "binaryen@121.0.0";

const INSTALL: &str = if cfg!(target_os = "macos") {
    "brew install binaryen"
} else if cfg!(windows) {
    "scoop install binaryen"
} else {
    "conda install --channel conda-forge binaryen"
};

pub fn optimise(module: &[u8]) -> Result<Vec<u8>> {
    let passes = [LITTLE_INLINING, "-Oz", "--strip-debug", "--strip-producers"];
    run("wasm-opt", &passes, module)
}

/// JavaScript that defines `instantiate(imports)`.
pub fn translate(module: &[u8]) -> Result<String> {
    Ok(String::from_utf8(run("wasm2js", &[LITTLE_INLINING, "-Oz", "--emscripten"], module)?)?)
}

/// The installed program, or else npm's. Unlike `Command`, `which` also finds the .cmd files of Windows.
fn command_for(program: &str) -> Result<Command> {
    if let Ok(installed) = which::which(program) {
        return Ok(Command::new(installed));
    }
    let npx = which::which("npx").ok().with_context(|| {
        format!("Binaryen's {program} is not on PATH, nor npx to get it. Install Node.js, or run\n    {INSTALL}")
    })?;
    eprintln!("Running {program} from npm's {NPM_PACKAGE}. An installed Binaryen is faster: {INSTALL}");
    let mut command = Command::new(npx);
    command.args(["--yes", "--package", NPM_PACKAGE, "--", program]);
    Ok(command)
}

fn run(program: &str, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("in.wasm"), input)?;
    let outcome = command_for(program)?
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
