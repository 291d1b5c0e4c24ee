//! Which functions run together, so that a screen need not wait for the code of others.
//!
//! A function is known by its shape, which most edits elsewhere leave as it is. One that the profile lacks is loaded
//! when it is called, so a stale profile costs only time.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

use crate::translation::{name_of, words};

/// The number of each shape's part. Part 0 has what several moments need, and each moment has a part for the rest.
#[derive(Debug, Default)]
pub struct Profile(HashMap<String, usize>);

impl Profile {
    /// Each line is a moment, such as a first screen: its name, a colon, and the shapes that it has called.
    pub fn read(text: &str) -> Self {
        let mut parts = HashMap::new();
        for (part, (_, shapes)) in (1..).zip(text.lines().filter_map(|line| line.split_once(':'))) {
            for shape in shapes.split_whitespace() {
                parts.entry(shape.to_owned()).and_modify(|part| *part = 0).or_insert(part);
            }
        }
        Self(parts)
    }

    pub fn part_of(&self, shape: &str) -> Option<usize> {
        self.0.get(shape).copied()
    }
}

/// By the functions' names: a hash of each and of those that it calls, which alone tell many small ones apart. Of its numbers
/// only offsets count, since addresses and functions' numbers change with every build.
pub fn shapes<'a>(functions: &[&'a str]) -> HashMap<&'a str, String> {
    let own = |function: &&'a str| {
        let offsets = function.split("+ ").skip(1).map(name_of).filter(|word| word.len() < 5 && !word.starts_with('$'));
        (
            name_of(function),
            offsets.fold(Sha256::new_with_prefix(without_digits(function)), Sha256::chain_update).finalize(),
        )
    };
    let own: HashMap<_, _> = functions.iter().map(own).collect();
    let shape = |function: &&'a str| {
        let hash =
            words(function).filter_map(|word| own.get(word)).fold(Sha256::new(), Sha256::chain_update).finalize();
        (name_of(function), hash[..3].iter().map(|byte| format!("{byte:02x}")).collect())
    };
    functions.iter().map(shape).collect()
}

pub fn without_digits(function: &str) -> Vec<u8> {
    function.bytes().filter(|byte| !byte.is_ascii_digit() && !byte.is_ascii_whitespace()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_keeps_its_part_when_only_numbers_change() {
        let old = shapes(&["$1() { $2(1024) }", "$2() { return 1 }"]);
        let profile = Profile::read(&format!("list: {} {}\r\nform: {}\n", old["$1"], old["$2"], old["$2"]));
        let new = shapes(&["$5() { $6(2048) }", "$6() { return 1 }", "$7() { $8(16) }", "$8() {}"]);
        assert_eq!(["$5", "$6", "$7"].map(|name| profile.part_of(&new[name])), [Some(1), Some(0), None]);
    }
}
