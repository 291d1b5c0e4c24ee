//! Keeps the builder's folders, which panic locations name, out of the page.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::Result;

/// The folders that hold this machine's sources, each ending in a separator.
pub fn of_builder() -> Result<Vec<String>> {
    let home = env::home_dir();
    let tool_home = |variable, default| {
        let configured = env::var_os(variable).map(PathBuf::from);
        configured.or_else(|| Some(home.as_ref()?.join(default)))
    };
    let cargo = tool_home("CARGO_HOME", ".cargo");
    let rustup = tool_home("RUSTUP_HOME", ".rustup");
    let mut folders = vec![env::current_dir()?];
    let registries = cargo.as_ref().map(|cargo| cargo.join("registry").join("src"));
    if let Some(Ok(registries)) = registries.map(fs::read_dir) {
        folders.extend(registries.flatten().map(|registry| registry.path()));
    }
    folders.extend([cargo, rustup, home].into_iter().flatten());
    folders.retain(|folder| folder.parent().is_some());
    Ok(folders.iter().map(|folder| folder.join("").display().to_string()).collect())
}

/// Overwrites each folder where it begins the path of a Rust file. Lengths must stay as they are.
pub fn blank(memory: &mut [u8], folders: &[String]) {
    for start in 0..memory.len() {
        let rest = &mut memory[start..];
        let found = folders.iter().filter(|folder| rest.starts_with(folder.as_bytes()));
        if let Some(length) = found.map(String::len).max()
            && names_a_source_file(rest)
        {
            rest[..length - 1].fill(b'_');
        }
    }
}

/// rustc ends a location's path with a zero byte, and the app's own strings with nothing.
fn names_a_source_file(text: &[u8]) -> bool {
    let path = text.split(|byte| *byte == 0).next();
    path.is_some_and(|path| path.ends_with(b".rs"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blanks_the_longest_folder_in_source_paths_only() {
        let folders = ["/home/ada/".to_owned(), "/home/ada/.cargo/".to_owned()];
        let mut memory = *b"/home/ada/.cargo/x/lib.rs\0see /home/ada/notes\0";
        blank(&mut memory, &folders);
        assert_eq!(&memory, b"________________/x/lib.rs\0see /home/ada/notes\0");
    }
}
