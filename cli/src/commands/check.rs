//! `qcvm check`

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use merge::Merge;
use qcvm_harness::builtins::Engine;
use qcvm_harness::check::{Baseline, CheckPlan, CheckResult, Finding, Rule, Severity};
use qcvm_harness::disk::OutputPath;
use qcvm_harness::formats::point_file;
use qcvm_harness::report::Report;
use qcvm_harness::run::{Shard, comma_list, keep_higher};
use qcvm_harness::{Description, Error};
use serde::Deserialize;

use crate::failure::{Outcome, complain};
use crate::flags::{Context, GAME_HELP, GameFlags, distinct, several_maps};
use crate::render::problems::ProblemFlags;
use crate::render::progress::Progress;
use crate::render::{counted, table};
use crate::watch::WatchFlags;

/// Spawns maps in every mode, and reports their faults and the game's
#[derive(Args)]
#[command(
    mut_arg("map", several_maps),
    after_help = "Examples:\n  qcvm check mymod --all-maps\n  qcvm check id1 --map e1m1 e1m2 --deny dangling-target"
)]
pub struct Arguments {
    #[arg(value_name = "GAME", help = GAME_HELP)]
    progs: Option<PathBuf>,
    /// Checks every map in the search path that has a player start
    #[arg(long, conflicts_with_all = ["map", "ent", "load"])]
    all_maps: bool,
    /// How many ticks each level settles for [default: 2 seconds, or up to the last input]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    /// Sets aside the findings of an earlier `check --json`, so that only new ones fail
    #[arg(long, value_name = "OLD.json")]
    baseline: Option<PathBuf>,
    /// Checks every N-th map, from the I-th
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Writes a point file that leads a map editor's camera to the first error, or else warning
    #[arg(long, value_name = "FILE.pts")]
    points: Option<OutputPath>,
    #[command(flatten)]
    pub problems: ProblemFlags,
    #[command(flatten)]
    pub watch: WatchFlags,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    game: GameFlags,
}

#[derive(Args, Default, Deserialize, Merge)]
#[merge(strategy = keep_higher)]
#[serde(default)]
pub struct Options {
    /// Leaves out a rule's findings; repeat it for more
    #[arg(long, value_name = "RULE")]
    allow: Vec<Rule>,
    /// Makes a rule's findings errors; repeat it for more
    #[arg(long, value_name = "RULE")]
    deny: Vec<Rule>,
    /// Checks in each of these engines, and ends with a line for a readme on which the game runs in
    #[arg(
        long,
        value_name = "ENGINE,...",
        value_delimiter = ',',
        conflicts_with = "engine"
    )]
    #[serde(deserialize_with = "comma_list")]
    engines: Vec<Engine>,
    /// Writes a web page of the levels, with the findings as pins
    #[arg(long, value_name = "FILE.html")]
    report: Option<OutputPath>,
    /// Prints a table of each map's monsters, supplies, secrets and starts in each mode
    #[arg(long)]
    summary: bool,
    /// Prints the findings as one JSON object
    #[arg(long)]
    json: bool,
    /// Prints the findings alone, with no notes, progress or totals
    #[arg(long, short)]
    quiet: bool,
}

pub fn execute(arguments: Arguments, context: &Context) -> Outcome {
    let (mut options, mut from_file) = (arguments.options, context.file_options::<Options>()?);
    from_file.deny.retain(|rule| !options.allow.contains(rule));
    let typed = Description {
        all_maps: arguments.all_maps,
        ticks: arguments.ticks,
        ..arguments.game.describe(arguments.progs)
    };
    from_file.engines.retain(|_| typed.engine.is_none());
    options.merge(from_file);
    options.json &= !arguments.problems.one_line;
    context.watch(&arguments.baseline);
    let setup = context.load(typed)?;
    context.note_stale_program(&setup);
    let mut plan = CheckPlan::new(&setup)?;
    let may_be_empty = arguments.shard.is_some() && plan.map_count() > 0;
    plan.keep_shard(arguments.shard);
    (plan.allowed, plan.denied) = (options.allow.clone(), options.deny.clone());
    plan.engines = distinct(&options.engines);
    plan.baseline = arguments
        .baseline
        .as_deref()
        .map(Baseline::read)
        .transpose()?;
    let mut outputs = setup.outputs();
    outputs.protect(&arguments.baseline);
    let page = outputs.file(&options.report)?;
    let points = outputs.file(&arguments.points)?;
    let printed = Context::announce(&setup, !options.json && !options.quiet);
    let mut progress = Progress::new(plan.map_count() as u64, "maps", !options.quiet);
    let mut result = plan.run(|done| progress.show(done as u64));
    drop(progress);
    if result.level_count() + result.findings.len() == 0
        && !(may_be_empty && result.failures.is_empty())
    {
        let none = format!(
            "no map in the search path has a player start; --map names one, and {}",
            qcvm_harness::world::Files::BASE_ADVICE
        );
        let last = result.failures.pop();
        result
            .failures
            .iter()
            .for_each(|error| complain("error", error));
        return Err(last.unwrap_or(Error::Usage(none)).into());
    }
    let printed = (printed.and(arguments.problems.tell_findings(&setup, &result.findings)))
        .and(print(&result, &options, arguments.problems));
    if let Some(file) = points {
        file.finish_with(points_to(&result.findings).as_bytes())?;
    }
    if let Some(file) = page {
        file.finish_with(Report::of_findings(&plan, &result).html().as_bytes())?;
    }
    result
        .failures
        .iter()
        .for_each(|error| complain("error", error));
    // A reader that has gone away must not turn errors into success.
    match (result.failures.len(), result.count(Severity::Error)) {
        (0, 0) => Ok(printed?),
        (0, errors) => {
            Err(Error::Unmet(format!("the check found {}", counted(errors, "error"))).into())
        }
        (failures, _) => {
            Err(Error::Usage(format!("{} could not be checked", counted(failures, "map"))).into())
        }
    }
}

/// With nothing to lead to the file is empty, so that an old one never shows a mended fault.
fn points_to(findings: &[Finding]) -> String {
    let placed = findings.iter().filter(|finding| finding.origin.is_some());
    let first = placed.min_by_key(|finding| Reverse(finding.severity));
    if let Some(finding) = first {
        complain(
            "note",
            format!("the point file leads to {}", finding.sentence()),
        );
    }
    point_file(first.and_then(|finding| finding.origin))
}

fn print(result: &CheckResult, options: &Options, problems: ProblemFlags) -> io::Result<()> {
    let mut output = io::stdout().lock();
    if options.json {
        return writeln!(output, "{}", result.to_json());
    }
    for finding in result.findings.iter().filter(|_| !problems.one_line) {
        writeln!(output, "{finding}\n")?;
    }
    if options.summary {
        table::write(&mut output, || result.summary())?;
        writeln!(output)?;
    }
    if options.quiet {
        return Ok(());
    }
    result.notes.iter().for_each(|note| complain("note", note));
    writeln!(
        output,
        "checked {}: {}, {}",
        counted(result.level_count(), "map"),
        counted(result.count(Severity::Error), "error"),
        counted(result.count(Severity::Warning), "warning")
    )?;
    match result.readme_line() {
        line if line.is_empty() => Ok(()),
        line => writeln!(output, "{line}"),
    }
}
