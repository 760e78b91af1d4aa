//! What a play-test did and found, for people and for programs.

use std::io::{self, Write};

use qcvm_harness::playtest::PlaytestSummary;
use qcvm_harness::symbols::Tally;
use serde_json::{Value, json};

use crate::render::counted;

const MAX_LISTED: usize = 15;

fn share(tally: Tally) -> String {
    let percent = 100.0 * tally.hit as f64 / tally.total.max(1) as f64;
    format!("{} of {} ({percent:.1}%)", tally.hit, tally.total)
}

/// `files` has the scenario of each failure.
pub fn write(
    output: &mut impl Write,
    report: &PlaytestSummary,
    files: &[String],
) -> io::Result<()> {
    for (failure, file) in report.failures.iter().zip(files) {
        writeln!(output, "{}", failure.finding)?;
        let input = counted(failure.input_lines, "input line");
        writeln!(
            output,
            "  {file}: {input}, failing in tick {}\n",
            failure.tick
        )?;
    }
    if !report.untriggered.is_empty() {
        writeln!(output, "Never triggered:")?;
        for untriggered in report.untriggered.iter().take(MAX_LISTED) {
            writeln!(output, "  {}: {}", untriggered.map, untriggered.entity)?;
        }
        if let Some(more @ 1..) = report.untriggered.len().checked_sub(MAX_LISTED) {
            writeln!(output, "  and {more} more, which --json lists")?;
        }
        writeln!(output)?;
    }
    writeln!(
        output,
        "played      {:.2} game hours, in {} on {}\n\
         statements  {} in functions that can be reached; the program has {}\n\
         functions   {}\n\
         triggered   {}\n\
         failures    {}",
        report.seconds / 3600.0,
        counted(report.runs as usize, "run"),
        counted(report.maps.len(), "map"),
        share(report.statements),
        report.program_statements,
        share(report.functions),
        share(report.entities),
        files.len()
    )?;
    match report.kept.len() {
        0 => Ok(()),
        count => writeln!(output, "kept        {}", counted(count, "scenario")),
    }
}

pub fn json(report: &PlaytestSummary, files: &[String], kept: &[String]) -> Value {
    let failures = report.failures.iter().zip(files).map(|(failure, file)| {
        let mut object = failure.finding.to_json();
        (object["scenario"], object["input_lines"]) = (json!(file), json!(failure.input_lines));
        object
    });
    json!({
        "maps": report.maps,
        "runs": report.runs,
        "game_seconds": report.seconds,
        "statements": report.statements,
        "functions": report.functions,
        "program_statements": report.program_statements,
        "entities": report.entities,
        "failures": Value::from_iter(failures),
        "functions_never_run": report.functions_never_run,
        "kept": kept,
        "untriggered": report.untriggered,
    })
}
