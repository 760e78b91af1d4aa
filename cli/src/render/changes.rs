//! What differs between two builds: in their code, and as they play.

use qcvm_harness::comparison::Comparison;
use qcvm_harness::playtest::DifferenceSummary;
use qcvm_harness::symbols::{ChangedLine, CodeChanges};
use serde_json::{Value, json};

use crate::render::counted;

const MAX_EDITS: usize = 5;
const MAX_NAMED: usize = 20;
/// One long name must not push every other row aside.
const WIDEST_COLUMN: usize = 32;

fn place(file: &str, line: Option<u32>) -> String {
    match line {
        Some(line) if file.is_empty() => format!("line {line}"),
        Some(line) => format!("{file}:{line}"),
        None => file.to_owned(),
    }
}

/// The first few of some names, and a count of the rest.
fn first_of(names: &[String]) -> String {
    let named = names[..names.len().min(MAX_NAMED)].join(", ");
    match names.len().saturating_sub(MAX_NAMED) {
        0 => named,
        more => format!("{named} and {more} more, which --json lists"),
    }
}

fn columns<const COUNT: usize>(rows: &[[String; COUNT]], indent: &str) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; COUNT] = std::array::from_fn(|column| width(column).unwrap_or_default());
    let line = |row: &[String; COUNT]| {
        let cells = row.iter().zip(widths.map(|width| width.min(WIDEST_COLUMN)));
        let cells = String::from_iter(cells.map(|(cell, width)| format!("{cell:width$}  ")));
        format!("{indent}{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}

pub fn code(changes: &CodeChanges) -> String {
    let mut rows = Vec::new();
    for change in &changes.functions {
        let mut start = [change.status.name().to_owned(), change.name.clone()];
        let edits = change.edits.iter().take(MAX_EDITS);
        let mut ends =
            Vec::from_iter(edits.map(|it| [place(&change.file, it.line), it.text.clone()]));
        match change.edits.len().saturating_sub(MAX_EDITS) {
            0 if ends.is_empty() => ends.push([change.file.clone(), String::new()]),
            0 => {}
            more => ends.push([String::new(), format!("and {more} more")]),
        }
        for [place, text] in ends {
            let [status, name] = std::mem::take(&mut start);
            rows.push([status, name, place, text]);
        }
    }
    rows.extend(changes.declarations.iter().map(|change| {
        [
            change.status.name(),
            &change.name,
            change.kind,
            &change.text,
        ]
        .map(str::to_owned)
    }));
    let verb = if changes.same == 1 { "is" } else { "are" };
    let mut text = format!("{} {verb} the same\n", counted(changes.same, "function"));
    text += &columns(&rows, "");
    if !changes.breaks.is_empty() {
        text += "\nFor players:\n";
        text.extend(
            changes
                .breaks
                .iter()
                .map(|sentence| format!("  {sentence}\n")),
        );
    }
    text
}

/// Which changed lines ran and which did not, by function, with neighbours joined.
pub fn changed_lines(lines: &[ChangedLine], shows_run: bool) -> String {
    let ran = lines.iter().filter(|line| line.has_run).count();
    let mut rows = Vec::new();
    for (word, has_run) in [("ran", true), ("never ran", false)] {
        let alike = lines
            .iter()
            .filter(|line| line.has_run == has_run && (shows_run || !has_run));
        let alike = Vec::from_iter(alike);
        let functions =
            Vec::from_iter(alike.chunk_by(|first, second| first.function == second.function));
        for function in functions.iter().take(MAX_NAMED) {
            let numbers = Vec::from_iter(function.iter().filter_map(|line| line.line));
            let stretches = numbers.chunk_by(|first, second| first + 1 == *second);
            let stretches = stretches.map(|stretch| match stretch {
                [first, .., last] => format!("{first}-{last}"),
                _ => String::from_iter(stretch.iter().map(u32::to_string)),
            });
            let places = [
                function[0].file.clone(),
                Vec::from_iter(stretches).join(", "),
            ];
            let places = places.join(":").trim_matches(':').to_owned();
            rows.push([word.to_owned(), function[0].function.clone(), places]);
        }
        if let Some(more @ 1..) = functions.len().checked_sub(MAX_NAMED) {
            rows.push([
                word.to_owned(),
                format!("{more} more"),
                "--json lists them".to_owned(),
            ]);
        }
    }
    let has_numbers = lines.is_empty() || lines.iter().any(|line| line.line.is_some());
    let unit = if has_numbers {
        "changed line"
    } else {
        "changed function"
    };
    format!(
        "{ran} of {} ran\n{}",
        counted(lines.len(), unit),
        columns(&rows, "  ")
    )
}

pub fn comparison(comparison: &Comparison) -> String {
    let ticks = comparison.ticks;
    match (&comparison.divergence, &comparison.never_ran[..]) {
        (Some(divergence), _) => {
            format!("first difference in {}\n", divergence.describe(["A", "B"]))
        }
        (None, _) if comparison.both_failed => {
            format!("both failed in tick {ticks}, so nothing later was compared\n")
        }
        (None, []) => format!("equal up to tick {ticks}\n"),
        (None, names) => format!(
            "equal up to tick {ticks}\nThe changes in these functions never ran: {}\n`--bot` searches for play that runs them.\n",
            first_of(names)
        ),
    }
}

pub fn comparison_json(comparison: &Comparison) -> Value {
    let differences = (comparison.divergence.iter()).flat_map(|divergence| &divergence.differences);
    json!({
        "equal": comparison.is_equal(),
        "tick": comparison.ticks,
        "differences": Vec::from_iter(differences),
        "unmatched_fields": comparison.unmatched_fields,
        "both_failed": comparison.both_failed,
        "never_ran": comparison.never_ran,
    })
}

/// `files` has the scenario of each difference, if they were written.
pub fn search(summary: &DifferenceSummary, files: &[String]) -> String {
    let mut text = String::new();
    for (index, found) in summary.differences.iter().enumerate() {
        text += &format!("{}\n", found.sentence);
        let input = counted(found.input_lines, "input line");
        text.extend(files.get(index).map(|file| format!("  {file}: {input}\n")));
        text += "\n";
    }
    let verdict = match summary.differences.len() {
        0 if summary.both_failed => "both failed".to_owned(),
        0 => "equal".to_owned(),
        count => counted(count, "difference"),
    };
    text + &format!(
        "{verdict} in {:.1} game minutes, over {} on {}\n{}",
        summary.seconds / 60.0,
        counted(summary.runs as usize, "run"),
        counted(summary.maps.len(), "map"),
        changed_lines(&summary.changed_lines, true)
    )
}

pub fn search_json(summary: &DifferenceSummary, files: &[String]) -> Value {
    let found = summary
        .differences
        .iter()
        .enumerate()
        .map(|(index, found)| {
            json!({
                "sentence": found.sentence,
                "map": found.map,
                "tick": found.divergence.tick,
                "differences": found.divergence.differences,
                "input_lines": found.input_lines,
                "scenario": files.get(index),
            })
        });
    json!({
        "equal": summary.differences.is_empty() && !summary.both_failed,
        "both_failed": summary.both_failed,
        "maps": summary.maps,
        "runs": summary.runs,
        "game_seconds": summary.seconds,
        "found": Value::from_iter(found),
        "changed_lines": summary.changed_lines,
        "unmatched_fields": summary.unmatched_fields,
    })
}
