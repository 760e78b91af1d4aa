//! `qcvm diff`

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use merge::Merge;
use qcvm_harness::disk::OutputPath;
use qcvm_harness::report::Report;
use qcvm_harness::run::comma_list;
use qcvm_harness::run::keep_higher;
use qcvm_harness::testing::{Comparison, compare_builds, compare_traces};
use qcvm_harness::{Description, Error, Session, Setup};
use serde::Deserialize;

use qcvm_harness::world::text;
use serde_json::{Value, json};

use crate::failure::{Outcome, complain};
use crate::flags::{Context, GameFlags};
use crate::render::progress::Progress;
use qcvm_harness::disk::shown;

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
    /// Another of the same kind [default: the game in this folder]
    #[arg(value_name = "B")]
    second: Option<PathBuf>,
    /// How many ticks to play [default: up to the last input, or 10 seconds]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    game: GameFlags,
}

#[derive(Args, Default, Deserialize, Merge)]
#[merge(strategy = keep_higher)]
#[serde(default)]
pub struct Options {
    /// Leaves out a field, a global, `rng` or `event`; repeat it for more
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    #[serde(deserialize_with = "comma_list")]
    ignore: Vec<String>,
    /// Writes a web page with both builds' runs overlaid, which opens where they part
    #[arg(long, value_name = "FILE.html")]
    report: Option<OutputPath>,
    /// Prints the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Prints nothing if they are equal
    #[arg(long, short)]
    quiet: bool,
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

pub fn execute(arguments: Arguments, context: &Context) -> Outcome {
    let options = context.options(arguments.options)?;
    let (first, second) = (arguments.first.as_path(), arguments.second.as_deref());
    let comparison = match (is_trace(first)?, second.map(is_trace).transpose()?, second) {
        (true, Some(true), _) if options.report.is_some() => {
            let problem = "--report needs two builds, since a trace has no level to draw";
            return Err(Error::Usage(problem.into()).into());
        }
        (true, Some(true), Some(second)) => compare_traces([first, second], &options.ignore)?,
        (false, None | Some(false), _) => {
            let typed = Description {
                ticks: arguments.ticks,
                ..arguments.game.describe(None)
            };
            play(&load_both(typed, first, second, context)?, &options)?
        }
        _ => {
            let problem = "only one of these is a trace; give two builds, or two traces from `qcvm run --trace`";
            return Err(Error::Usage(problem.into()).into());
        }
    };
    if !comparison.unmatched_fields.is_empty() && !options.quiet && !options.json {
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
        _ if options.json => writeln!(io::stdout(), "{}", as_json(&comparison)),
        Some(divergence) => writeln!(
            io::stdout(),
            "first difference in {}",
            divergence.describe(["A", "B"])
        ),
        None if options.quiet => Ok(()),
        None => writeln!(io::stdout(), "equal up to tick {}", comparison.ticks),
    };
    match comparison.divergence {
        Some(_) => Err(Error::Unmet("A and B differ".into()).into()),
        None => Ok(printed?),
    }
}

/// A program is loaded before a source is compiled, since that may write over it.
fn load_both(
    typed: Description,
    first: &Path,
    second: Option<&Path>,
    context: &Context,
) -> Outcome<[Setup; 2]> {
    let load = |progs: Option<&Path>| {
        let progs = progs.map(Path::to_owned);
        context.load(Description {
            progs,
            ..typed.clone()
        })
    };
    let is_source = first
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("src"));
    let setups = if is_source {
        let later = load(second)?;
        [later.with_program(first)?, later]
    } else {
        let earlier = load(Some(first))?;
        let later = second.map_or_else(|| load(None), |second| earlier.with_program(second))?;
        [earlier, later]
    };
    Ok(setups)
}

fn play(setups: &[Setup; 2], options: &Options) -> Outcome<Comparison> {
    let start = |setup: &Setup| -> Outcome<Session> {
        let mut session = Session::new(setup)?;
        session.start(setup.map())?;
        Ok(session)
    };
    let [first, second] = setups;
    let (sessions, ticks) = (
        [start(first)?, start(second)?],
        first.ticks(&first.given_script())?,
    );
    let page = first.outputs().file(&options.report)?;
    if !options.json && !options.quiet {
        let (first, second) = (first.program_location(), Context::in_use(second));
        _ = writeln!(io::stdout(), "Using A: {first} and B: {second}.");
    }
    let mut progress = Progress::new(ticks, "ticks", !options.quiet);
    let replay = page.map(|file| (file, sessions.clone()));
    let comparison = compare_builds(sessions, ticks, &options.ignore, &mut |tick| {
        progress.show(tick)
    })?;
    if let Some((file, sessions)) = replay {
        let names = setups
            .each_ref()
            .map(|setup| setup.program_location().to_owned());
        let report = Report::of_comparison(names, sessions, ticks, &comparison)?;
        file.finish_with(report.html().as_bytes())?;
    }
    Ok(comparison)
}

fn as_json(comparison: &Comparison) -> Value {
    let differences = comparison
        .divergence
        .iter()
        .flat_map(|divergence| &divergence.differences);
    json!({
        "equal": comparison.divergence.is_none(),
        "tick": comparison.ticks,
        "differences": Vec::from_iter(differences),
        "unmatched_fields": comparison.unmatched_fields,
    })
}
