//! The options, debugger commands and rules that the manual names are those that qcvm has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use super::pages::{Page, code_spans};
use crate::support::Sandbox;

/// The options that each command's `--help` lists.
static OPTIONS: LazyLock<BTreeMap<String, BTreeSet<String>>> = LazyLock::new(|| {
    let sandbox = Sandbox::empty();
    let help = |command: &str| sandbox.qcvm(&format!("{command} --help")).succeeds().output;
    let overview = help("");
    let rows = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1);
    let names = rows.map_while(|row| row.split_whitespace().next());
    let listed = |command: &str| {
        let text = help(command);
        let rows = text
            .lines()
            .filter(|line| line.trim_start().starts_with('-'));
        let first_columns = rows.filter_map(|row| row.trim_start().split("  ").next());
        first_columns
            .flat_map(options_in)
            .map(String::from)
            .collect()
    };
    let commands = names.filter(|name| *name != "help");
    commands
        .map(|name| (name.to_owned(), listed(name)))
        .collect()
});

fn options_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
    words.filter(|word| word.starts_with("--") && word[2..].starts_with(char::is_alphabetic))
}

/// The command of a span such as `qcvm run --bot`, or `run --demo`.
fn command_of(span: &str) -> Option<&str> {
    let name = span.trim_start_matches("qcvm ").split(' ').next()?;
    OPTIONS.contains_key(name).then_some(name)
}

/// The first command that the text names after the word `qcvm`.
fn first_command(text: &str) -> Option<&str> {
    let mentions = text.split("qcvm ").skip(1);
    let mut names =
        mentions.filter_map(|rest| rest.split(|letter: char| !letter.is_alphabetic()).next());
    names.find(|name| OPTIONS.contains_key(*name))
}

/// A table is about the first command that its section names above it, or else that its page names.
/// On a page that names none, it is about `run`.
#[test]
fn each_option_that_starts_a_row_belongs_to_the_command_of_its_table() {
    let mut checked = 0;
    for page in Page::all() {
        for section in page.text.split("\n#") {
            let introduction = section.split("\n|").next().unwrap();
            let subject = first_command(introduction).or(first_command(&page.text));
            let first_cells = section
                .lines()
                .filter_map(|line| line.strip_prefix("| ")?.split(" | ").next());
            let spans = first_cells
                .filter(|cell| cell.starts_with("`--"))
                .flat_map(code_spans);
            for option in spans.flat_map(options_in) {
                let (command, place) = (subject.unwrap_or("run"), page.path.display());
                assert!(
                    OPTIONS[command].contains(option),
                    "{place}: `qcvm {command}` has no {option}"
                );
                checked += 1;
            }
        }
    }
    assert!(checked > 50, "tables were missed: only {checked} options");
}

#[test]
fn each_command_and_option_in_the_prose_exists() {
    let mut checked = 0;
    for page in Page::all() {
        let place = page.path.display();
        for span in code_spans(&page.text) {
            let command = command_of(span);
            // The first lines of stored files start with `qcvm` too, and end with a version.
            let is_header = span.split(' ').count() == 3 && span.ends_with(char::is_numeric);
            let names_command = span
                .strip_prefix("qcvm ")
                .is_some_and(|rest| rest.starts_with(char::is_lowercase));
            assert!(
                command.is_some() || !names_command || is_header,
                "{place}: `{span}` is no command"
            );
            if command.is_none() && !span.starts_with("--") {
                continue;
            }
            for option in options_in(span) {
                let has_it = |name: &str| OPTIONS[name].contains(option);
                let exists =
                    command.map_or_else(|| OPTIONS.keys().any(|name| has_it(name)), has_it);
                assert!(exists, "{place}: `{span}` has an unknown option");
                checked += 1;
            }
        }
    }
    assert!(checked > 60, "spans were missed: only {checked} options");
}

/// An option that `run` has too may be explained once, for `run`.
#[test]
fn each_command_and_option_is_on_a_page_that_names_the_command() {
    let (pages, mut missing) = (Page::all(), Vec::new());
    for (command, options) in &*OPTIONS {
        let is_shown = |command: &str, option: &str| {
            let mut about = pages
                .iter()
                .filter(|page| page.text.contains(&format!("qcvm {command}")));
            about.any(|page| {
                option == "--help" || options_in(&page.text).any(|shown| shown == option)
            })
        };
        for option in options {
            let is_shared = option != "--json" && OPTIONS["run"].contains(option);
            if !(is_shown(command, option) || is_shared && is_shown("run", option)) {
                missing.push(format!("qcvm {command} {option}"));
            }
        }
    }
    assert!(OPTIONS.len() > 10 && OPTIONS["run"].contains("--ticks"));
    assert!(missing.is_empty(), "the manual lacks {missing:#?}");
}

/// The first words of the spans in the first column of the tables of one section.
fn words_in_tables(page: &str, heading: &str) -> BTreeSet<String> {
    let text = Page::read(page).text;
    let (_, rest) = text.split_once(&format!("\n## {heading}\n")).unwrap();
    let section = rest.split("\n#").next().unwrap();
    let rows = section.lines().filter(|line| line.starts_with("| "));
    let cells = rows.filter_map(|row| row[1..].split(" |").next());
    let spans = cells
        .filter(|cell| cell.starts_with(" `"))
        .flat_map(code_spans);
    spans
        .map(|span| span.split(' ').next().unwrap().to_owned())
        .collect()
}

#[test]
fn the_tables_have_the_commands_of_the_debugger_and_of_scenarios() {
    let mut documented = words_in_tables("docs/debugger.md", "Commands");
    documented.extend(words_in_tables("docs/testing.md", "Scenarios"));
    let sandbox = Sandbox::empty();
    let help = |topic: &str| sandbox.qcvm_with(&["repl", "--execute", &format!("help {topic}")]);
    for word in &documented {
        help(word).succeeds();
    }
    assert_ne!(help("nonsense").code, Some(0));

    let list = help("").succeeds().output;
    let rows = list
        .lines()
        .filter(|row| row.starts_with(char::is_lowercase));
    let words = Vec::from_iter(rows.map(|row| row.split(' ').next().unwrap()));
    assert!(words.contains(&"reverse-continue"), "{list}");
    for word in words {
        assert!(
            documented.contains(word) || ["help", "quit"].contains(&word),
            "no row for `{word}`"
        );
    }
}

#[test]
fn the_table_of_rules_has_the_rules_of_check() {
    let refusal = Sandbox::empty()
        .qcvm("check --allow nonsense")
        .fails(2, &[])
        .errors;
    let (_, list) = refusal.split_once("the rules are ").unwrap();
    let rules = list.lines().next().unwrap().split(", ").map(String::from);
    assert_eq!(
        BTreeSet::from_iter(rules),
        words_in_tables("docs/checking.md", "Rules")
    );
}
