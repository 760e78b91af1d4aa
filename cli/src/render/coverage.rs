//! The table of what the tests ran.

use qcvm_harness::symbols::{FileCoverage, Tally};
use serde_json::{Value, json};

/// One long name should not push every other row off the screen.
const WIDEST_NAME: usize = 80;

fn cell(tally: Tally) -> String {
    match tally.total {
        0 => "-".into(),
        total => format!(
            "{}/{total} {:5.1}%",
            tally.hit,
            100.0 * tally.hit as f64 / total as f64
        ),
    }
}

/// By file, or by function where there are no line numbers.
pub fn table(files: &[FileCoverage]) -> String {
    let has_lines = files.iter().any(|file| file.lines().total > 0);
    let (headings, mut rows): (&[&str], Vec<(&str, Vec<Tally>)>) = if has_lines {
        let tallies = |file: &FileCoverage| vec![file.lines(), file.branches(), file.calls()];
        (
            &["file", "lines", "branches", "functions"],
            files
                .iter()
                .map(|file| (&*file.name, tallies(file)))
                .collect(),
        )
    } else {
        let functions = files.iter().flat_map(|file| &file.functions);
        (
            &["function", "statements"],
            functions
                .map(|function| (&*function.name, vec![function.statements]))
                .collect(),
        )
    };
    let sum = |column: usize| {
        rows.iter()
            .fold(Tally::default(), |sum, (_, tallies)| sum + tallies[column])
    };
    rows.push(("total", (0..headings.len() - 1).map(sum).collect()));
    let width = rows
        .iter()
        .map(|(name, _)| name.len())
        .max()
        .unwrap_or(0)
        .clamp(headings[0].len(), WIDEST_NAME);
    let line = |name: &str, cells: Vec<String>| {
        let cells: String = cells.iter().map(|cell| format!(" {cell:>19}")).collect();
        format!("{name:width$}{cells}\n")
    };
    let mut table = format!(
        "\n{}",
        line(
            headings[0],
            headings[1..]
                .iter()
                .map(|&heading| heading.into())
                .collect()
        )
    );
    table.extend(
        rows.into_iter()
            .map(|(name, tallies)| line(name, tallies.into_iter().map(cell).collect())),
    );
    if !has_lines {
        table += "There is no .lno beside the program, so there are no lines or branches, and genhtml needs those.\n";
    }
    table
}

pub fn json(files: &[FileCoverage]) -> Value {
    let file = |file: &FileCoverage| {
        json!({
            "file": file.name,
            "lines": file.lines(),
            "branches": file.branches(),
            "functions": file.calls(),
        })
    };
    files.iter().map(file).collect()
}
