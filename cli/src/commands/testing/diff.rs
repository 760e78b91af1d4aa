//! `qcvm diff`

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use qcvm_harness::testing::{Comparison, Difference, compare_builds, compare_traces};
use qcvm_harness::{Error, Session};
use qcvm_world::text;
use serde_json::{Value, json};

use super::overlay;
use crate::display::shown;
use crate::failure::{Outcome, complain};
use crate::options::{self, GameOptions};
use crate::outputs;
use crate::progress::Progress;

/// Plays two builds in lockstep, or compares two traces, and shows where they first differ
///
/// Exits with 0 if they are equal and 1 if not.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  qcvm diff old/progs.dat new/progs.dat --map e1m1 --input walk.input\n  qcvm diff old.trace new.trace --ignore nextthink"
)]
pub struct Arguments {
    /// A progs.dat, a game folder, a progs.src to compile, or a trace
    #[arg(value_name = "A")]
    first: PathBuf,
    /// Another of the same kind
    #[arg(value_name = "B")]
    second: PathBuf,
    /// How many ticks to play [default: up to the last input, or 10 seconds]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    /// Leaves out a field, a global, `rng` or `event`; repeat it for more
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Writes a web page with both builds' runs overlaid, which opens where they part
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Prints the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Prints nothing if they are equal
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    options: GameOptions,
}

/// Anything that is not a file, and not a folder either, is a pipe, which must be read only once.
fn is_trace(path: &Path) -> Outcome<bool> {
    let name = shown(path);
    let sniff = || {
        if !path.metadata()?.is_file() {
            return Ok(!path.is_dir());
        }
        let mut start = Vec::new();
        File::open(path)?.take(32).read_to_end(&mut start)?;
        let start = text::from_editor(&start);
        let marks: [&[u8]; 3] = [b"tick ", b"qcvm golden ", b"\x1f\x8b"];
        Ok(marks.iter().any(|mark| start.starts_with(mark)))
    };
    sniff().map_err(|cause: io::Error| Error::Usage(format!("cannot read {name}: {cause}")).into())
}

pub fn execute(arguments: &Arguments) -> Outcome {
    let paths = [arguments.first.as_path(), &arguments.second];
    let comparison = match [is_trace(paths[0])?, is_trace(paths[1])?] {
        [true, true] if arguments.report.is_some() => {
            let problem = "--report needs two builds, since a trace has no level to draw";
            return Err(Error::Usage(problem.into()).into());
        }
        [true, true] => compare_traces(paths, &arguments.ignore)?,
        [false, false] => play(arguments)?,
        _ => {
            let problem = "only one of these is a trace; give two builds, or two traces from `qcvm run --trace`";
            return Err(Error::Usage(problem.into()).into());
        }
    };
    if !comparison.unmatched_fields.is_empty() && !arguments.quiet && !arguments.json {
        let fields = comparison.unmatched_fields.join(", ");
        complain(
            "note",
            format!("only one side has these fields, so they were not compared: {fields}"),
        );
    }
    if let Some(ending) = &comparison.ending {
        complain(
            "note",
            format!("both stopped in tick {}: {ending}", comparison.ticks),
        );
    }
    let printed = match &comparison.divergence {
        _ if arguments.json => writeln!(io::stdout(), "{}", as_json(&comparison)),
        Some(divergence) => writeln!(
            io::stdout(),
            "first difference in {}",
            divergence.describe(["A", "B"])
        ),
        None if arguments.quiet => Ok(()),
        None => writeln!(io::stdout(), "equal up to tick {}", comparison.ticks),
    };
    match comparison.divergence {
        Some(_) => Err(Error::Unmet("A and B differ".into()).into()),
        None => Ok(printed?),
    }
}

fn play(arguments: &Arguments) -> Outcome<Comparison> {
    let options = &arguments.options;
    let start = |game: &PathBuf| -> Outcome<Session> {
        let setup = options::load(&options.sources(Some(game.clone())))?;
        let mut session = options.session(&setup)?;
        if options.map.is_none() {
            session.start(&setup.map)?;
        }
        Ok(session)
    };
    let sessions = [start(&arguments.first)?, start(&arguments.second)?];
    let last_input = options.script()?.and_then(|script| script.last_tick());
    let ticks = options.run_length(arguments.ticks, last_input)?;
    let mut progress = Progress::new(ticks, "ticks", !arguments.quiet);
    let file = outputs::create(arguments.report.as_deref())?;
    let replay = file.map(|file| (file, sessions.clone()));
    let comparison = compare_builds(sessions, ticks, &arguments.ignore, &mut |tick| {
        progress.show(tick)
    })?;
    if let Some((mut file, sessions)) = replay {
        let names = [&arguments.first, &arguments.second].map(|path| shown(path));
        let report = overlay::report(names, sessions, ticks, &comparison)?;
        file.append(report.html().as_bytes())?;
        file.finish()?;
    }
    Ok(comparison)
}

fn as_json(comparison: &Comparison) -> Value {
    let difference = |found: &Difference| json!({ "entity": found.entity, "classname": found.classname, "field": found.field, "values": found.values, "writers": found.writers });
    let differences = comparison
        .divergence
        .iter()
        .flat_map(|divergence| &divergence.differences);
    json!({
        "equal": comparison.divergence.is_none(),
        "tick": comparison.ticks,
        "differences": differences.map(difference).collect::<Value>(),
        "unmatched_fields": comparison.unmatched_fields,
    })
}
