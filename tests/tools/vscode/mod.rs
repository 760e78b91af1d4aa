//! The VS Code extension's lists, against the binary's. `extension.test.js` has its other tests.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Sandbox;

const GRAMMAR: &str = include_str!("../../../editors/vscode/scenario.tmLanguage.json");
const MANIFEST: &str = include_str!("../../../editors/vscode/package.json");

/// The alternatives in one of the grammar's rules.
fn highlighted(rule: &str) -> BTreeSet<String> {
    let grammar: Value = serde_json::from_str(GRAMMAR).unwrap();
    let pattern = grammar["repository"][rule]["match"].as_str().unwrap();
    let group = pattern.split(['(', ')']).find(|group| group.contains('|'));
    group.unwrap().split('|').map(String::from).collect()
}

/// The first word of each line of help that has this indent and starts with a small letter.
fn listed(command: &str, indent: &str) -> BTreeSet<String> {
    let help = Sandbox::empty().qcvm_with(&["repl", "-e", command]);
    let help = help.succeeds().output;
    let lines = help.lines().filter_map(|line| line.strip_prefix(indent));
    let words = lines.filter_map(|line| line.split(' ').next());
    let words = words.filter(|word| word.starts_with(char::is_lowercase));
    words.map(String::from).collect()
}

#[test]
fn the_grammar_has_each_command_and_no_other() {
    let advice = "mend editors/vscode/scenario.tmLanguage.json";
    assert_eq!(highlighted("verb"), listed("help", ""), "{advice}");
    assert_eq!(
        highlighted("player"),
        listed("help player", "    "),
        "{advice}"
    );
}

#[test]
fn the_extension_has_the_version_of_the_binary() {
    let manifest: Value = serde_json::from_str(MANIFEST).unwrap();
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
}
