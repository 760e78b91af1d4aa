//! No example in the manual goes without a test.

use std::fs;

use walkdir::WalkDir;

use super::pages::{Page, root};

/// The text of every test and script.
fn tests() -> String {
    let entries = ["tests/tools", ".ci"].map(|folder| WalkDir::new(root().join(folder)));
    let entries = (entries.into_iter())
        .flat_map(|folder| (folder.into_iter()).filter_entry(|it| it.file_name() != "target"));
    let texts = entries.filter_map(|entry| fs::read_to_string(entry.unwrap().path()).ok());
    texts.collect()
}

/// `commands.rs` runs each line that starts with `qcvm`, and `rust.rs` each block of Rust. Another
/// tool's command must be in a script of `.ci`. A test takes any other block by a part of its text.
#[test]
fn each_block_is_run_by_a_test() {
    let tests = tests();
    let calls = tests.split("block_with").skip(1);
    let arguments = calls.filter_map(|rest| rest.strip_prefix("(\"").or(rest.strip_prefix(" \"")));
    let parts = Vec::from_iter(arguments.filter_map(|rest| rest.split('"').next()));
    assert!(parts.len() > 10 && !parts.contains(&""), "{parts:?}");

    let is_command = |line: &str| line.trim_start_matches("$ ").starts_with("qcvm ");
    let mut untested = Vec::new();
    for page in Page::all() {
        let is_run = |block: &String| {
            let is_scripted = ["cargo ", "pip "].iter().any(|it| block.starts_with(it));
            block.lines().any(is_command) || is_scripted && tests.contains(block.trim_end())
        };
        let indented = page.blocks().into_iter().filter(|block| !is_run(block));
        let fenced = page.fenced().filter(|(language, _)| *language != "rust");
        let others = indented.chain(fenced.map(|(_, block)| block.to_owned()));
        let left = others.filter(|block| !parts.iter().any(|part| block.contains(part)));
        untested.extend(left.map(|block| format!("{}:\n{block}", page.name())));
    }
    assert!(untested.is_empty(), "no test runs {}", untested.join("\n"));
}
