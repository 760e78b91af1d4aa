//! `qcvm diff`

use std::fs::File;
use std::io::{self, Read, Write};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use clap::Args;
use merge::Merge;
use qcvm_harness::builtins::Engine;
use qcvm_harness::comparison::{Comparison, compare_builds, compare_engines, compare_traces};
use qcvm_harness::disk::{OutputFile, OutputPath, command_line, is_source_list, shown};
use qcvm_harness::playtest::{DifferenceOptions, DifferenceSearch};
use qcvm_harness::report::Report;
use qcvm_harness::run::{Shard, comma_list, keep_higher};
use qcvm_harness::symbols::{CodeChanges, Symbols};
use qcvm_harness::world::text;
use qcvm_harness::{Description, Error, Session, Setup};
use serde::Deserialize;
use serde_json::{Value, json};

use super::playtest::load_for_bot;
use super::scenario_files::{prepare_folder, write_all};
use crate::failure::{Outcome, complain};
use crate::flags::{Context, GameFlags, distinct, several_maps};
use crate::render::progress::Progress;
use crate::render::{changes, counted, engines, safe_json};
use crate::watch::WatchFlags;

/// Shows how two builds or two engines differ, in code or in play, or where two traces do
///
/// Exits with 0 if they are equal and 1 if not.
#[derive(Args)]
#[command(
    // Otherwise the builds may follow --map, so it can take only one word.
    mut_arg("map", |map| match std::env::args_os().any(|word| word == "--bot") {
        true => several_maps(map),
        false => map,
    }),
    after_help = "Examples:\n  qcvm diff --code old/progs.dat progs.dat\n  qcvm diff old/progs.dat progs.dat --bot --map e1m1 e1m2 --out found\n  qcvm diff old/progs.dat progs.dat --map e1m1 --input walk.input\n  qcvm diff mymod --engines quakespasm,ironwail --map e1m1\n  qcvm diff old.trace new.trace --ignore nextthink"
)]
pub struct Arguments {
    /// A progs.dat, a game folder, a progs.src to compile, or a trace
    #[arg(value_name = "A", required_unless_present = "engines")]
    first: Option<PathBuf>,
    /// Another of the same kind [default: the game in this folder]
    #[arg(value_name = "B")]
    second: Option<PathBuf>,
    /// Plays one build in two engines, and names the rules that make it differ
    #[arg(long, value_name = "A,B", value_delimiter = ',', conflicts_with_all = ["second", "code", "bot", "engine"])]
    engines: Vec<Engine>,
    /// Compares the programs by name, and plays nothing
    #[arg(long, conflicts_with_all = ["bot", "ticks", "ignore", "report"])]
    code: bool,
    /// Has a bot search for differences, aimed at the changed code; --map then takes several maps
    #[arg(long, conflicts_with = "report")]
    bot: bool,
    /// With --bot, plays every map that has a player start
    #[arg(long, requires = "bot")]
    all_maps: bool,
    /// With --bot, plays every N-th map, from the I-th
    #[arg(long, value_name = "I/N", requires = "bot")]
    shard: Option<Shard>,
    /// How many ticks to play [default: up to the last input, or 10 seconds; with --bot, 30 seconds in each run]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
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
    /// Leaves out a field, a global, a cvar, `rng`, `event` or `message`; repeat it for more
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    #[serde(deserialize_with = "comma_list")]
    ignore: Vec<String>,
    /// With --bot, the most runs over all maps [default: 24 for each, and at least 200]
    #[arg(long, value_name = "N", requires = "bot")]
    runs: Option<NonZeroU64>,
    /// With --bot, the folder for a scenario of each difference
    #[arg(long, value_name = "DIR", requires = "bot")]
    out: Option<OutputPath>,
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
    context.watch(arguments.first.iter().chain(&arguments.second));
    let typed = Description {
        ticks: arguments.ticks,
        all_maps: arguments.all_maps,
        ..arguments.game.describe(None)
    };
    let (Some(first), []) = (arguments.first.as_deref(), &*arguments.engines) else {
        let typed = Description {
            progs: arguments.first,
            ..typed
        };
        return play_in_engines(typed, &arguments.engines, context, &options);
    };
    let second = arguments.second.as_deref();
    let are_traces = (is_trace(first)?, second.map(is_trace).transpose()?);
    let problem = match (are_traces, second) {
        ((true, Some(true)), _) if options.report.is_some() => {
            "--report needs two builds, since a trace has no level to draw"
        }
        ((true, Some(true)), _) if arguments.code || arguments.bot => {
            "--code and --bot need two builds, and these are traces"
        }
        ((true, Some(true)), Some(second)) => {
            return tell(&compare_traces([first, second], &options.ignore)?, &options);
        }
        ((false, None | Some(false)), _) => {
            let setups = load_both(first, second, &|progs| {
                let typed = Description {
                    progs,
                    ..typed.clone()
                };
                match arguments.bot {
                    true => load_for_bot(typed, context),
                    false => Ok(context.load(typed)?),
                }
            })?;
            context.note_stale_program(&setups[1]);
            return match (arguments.code, arguments.bot) {
                (true, _) => compare_code(&setups, &options),
                (_, true) => search(&setups, arguments.shard, &options),
                _ => tell(&play(&setups, &options)?, &options),
            };
        }
        _ => "only one of these is a trace; give two builds, or two traces from `qcvm run --trace`",
    };
    Err(Error::Usage(problem.into()).into())
}

/// Prints a result. `problem` is nothing if the two are equal.
fn conclude(options: &Options, problem: Option<String>, text: &str, json: &Value) -> Outcome {
    let printed = match options.json {
        true => writeln!(io::stdout(), "{}", safe_json(json, false)),
        false if options.quiet && problem.is_none() => Ok(()),
        false => io::stdout().write_all(text.as_bytes()),
    };
    // A reader that has gone away must not turn a difference into success.
    problem.map_or_else(|| Ok(printed?), |problem| Err(Error::Unmet(problem).into()))
}

fn note_unmatched(fields: &[String], options: &Options) {
    if !fields.is_empty() && !options.quiet && !options.json {
        let note = "only one side has these fields, so they were not compared";
        complain("note", format!("{note}: {}", fields.join(", ")));
    }
}

fn announce([first, second]: &[Setup; 2], options: &Options) {
    if !options.json && !options.quiet {
        let (first, second) = (first.program_location(), Context::in_use(second));
        _ = writeln!(io::stdout(), "Using A: {first} and B: {second}.");
    }
}

fn tell(comparison: &Comparison, options: &Options) -> Outcome {
    note_unmatched(&comparison.unmatched_fields, options);
    let ending = comparison.ending.as_ref();
    let ending =
        ending.map(|ending| format!("both stopped in tick {}: {ending}", comparison.ticks));
    let problem = match ending {
        _ if comparison.divergence.is_some() => Some("A and B differ".into()),
        Some(ending) if !comparison.both_failed => {
            complain("note", ending);
            None
        }
        ending => ending,
    };
    conclude(
        options,
        problem,
        &changes::comparison(comparison),
        &changes::comparison_json(comparison),
    )
}

fn compare_code(setups: &[Setup; 2], options: &Options) -> Outcome {
    let [old, new] = setups.each_ref().map(Symbols::new);
    let found = CodeChanges::between(&old, &new);
    let mut json = json!(found);
    json["equal"] = found.is_empty().into();
    let problem = (!found.is_empty()).then(|| "the programs differ".into());
    conclude(options, problem, &changes::code(&found), &json)
}

fn search(setups: &[Setup; 2], shard: Option<Shard>, options: &Options) -> Outcome {
    let search_options = DifferenceOptions {
        runs: options.runs.map(Into::into),
        ignored: options.ignore.clone(),
        shard,
    };
    let search = DifferenceSearch::new(setups.each_ref(), search_options)?;
    let out = (options
        .out
        .as_ref()
        .map(|out| prepare_folder(&setups[1], out)))
    .transpose()?;
    announce(setups, options);
    if setups[0].program_bytes() == setups[1].program_bytes() {
        let warning = "A and B are the same program; if you have changed a source, compile it";
        complain("warning", warning);
    }
    let mut bar = Progress::new(search.runs(), "runs", !options.quiet);
    let summary = search.run(&mut |done| bar.show(done))?;
    drop(bar);
    summary.notes.iter().for_each(|note| complain("note", note));
    note_unmatched(&summary.unmatched_fields, options);
    let scenarios = summary.differences.iter().map(|found| &found.scenario);
    let files =
        (out.as_ref()).map_or(Ok(Vec::new()), |out| write_all(out, scenarios, &setups[0]))?;
    let found = counted(summary.differences.len(), "difference");
    let problem = match &out {
        _ if summary.both_failed => Some("both builds fail as each level spawns".into()),
        _ if summary.differences.is_empty() => None,
        Some(out) => Some(format!(
            "found {found}; with the same game options, `{}` passes on A and fails on B",
            command_line(&["test", &shown(out)])
        )),
        None => Some(format!(
            "found {found}; --out DIR writes a scenario of each"
        )),
    };
    conclude(
        options,
        problem,
        &changes::search(&summary, &files),
        &changes::search_json(&summary, &files),
    )
}

/// A program is loaded before a source is compiled, since that may write over it.
fn load_both(
    first: &Path,
    second: Option<&Path>,
    load: &dyn Fn(Option<PathBuf>) -> Outcome<Setup>,
) -> Outcome<[Setup; 2]> {
    let load = |progs: Option<&Path>| load(progs.map(Path::to_owned));
    let [earlier, later] = if is_source_list(first) {
        let later = load(second)?;
        [later.with_program(first)?, later]
    } else {
        let earlier = load(Some(first))?;
        let later =
            second.map_or_else(|| load(None), |second| Ok(earlier.with_program(second)?))?;
        [earlier, later]
    };
    Ok([earlier.with_missing_files_of(&later)?, later])
}

fn play(setups: &[Setup; 2], options: &Options) -> Outcome<Comparison> {
    let ticks = setups[0].ticks(&setups[0].given_script())?;
    let page = setups[0].outputs().file(&options.report)?;
    announce(setups, options);
    let mut bar = Progress::new(ticks, "ticks", !options.quiet);
    let comparison = compare_builds(setups.each_ref(), ticks, &options.ignore, &mut |tick| {
        bar.show(tick)
    })?;
    if let Some(file) = page {
        let names = setups.each_ref().map(|it| it.program_location().to_owned());
        write_page(file, names, setups, ticks, &comparison)?;
    }
    Ok(comparison)
}

fn write_page(
    file: OutputFile,
    names: [String; 2],
    setups: &[Setup; 2],
    ticks: u64,
    comparison: &Comparison,
) -> Outcome {
    let start = |setup: &Setup| -> Outcome<Session> {
        let mut session = Session::new(setup)?;
        session.start(setups[0].map())?;
        Ok(session)
    };
    let sessions = [start(&setups[0])?, start(&setups[1])?];
    let report = Report::of_comparison(names, sessions, ticks, comparison)?;
    Ok(file.finish_with(report.html().as_bytes())?)
}

fn play_in_engines(
    typed: Description,
    asked: &[Engine],
    context: &Context,
    options: &Options,
) -> Outcome {
    let &[first, second] = &*distinct(asked) else {
        let problem = "--engines takes two different engines, such as quakespasm,ironwail";
        return Err(Error::Usage(problem.into()).into());
    };
    let setup = context.load(Description {
        engine: Some(first),
        ..typed
    })?;
    let ticks = setup.ticks(&setup.given_script())?;
    let page = setup.outputs().file(&options.report)?;
    _ = Context::announce(&setup, !options.json && !options.quiet);
    let mut bar = None;
    let mut progress = |done: usize, all: usize| {
        bar.get_or_insert_with(|| Progress::new(all as u64, "rules", !options.quiet))
            .show(done as u64);
    };
    let found = compare_engines(
        &setup,
        [first, second],
        ticks,
        &options.ignore,
        &mut progress,
    )?;
    drop(bar);
    if let Some(file) = page {
        let shown = found.differences.first();
        let comparison = Comparison {
            ticks: shown.map_or(ticks, |it| it.divergence.tick),
            divergence: shown.map(|it| it.divergence.clone()),
            ..Comparison::default()
        };
        let alike = [setup.clone(), setup];
        let names = [first, second].map(|engine| engine.to_string());
        write_page(
            file,
            names,
            shown.map_or(&alike, |it| &it.setups),
            ticks,
            &comparison,
        )?;
    }
    let problem = (!found.is_equal()).then(|| match found.failures {
        [Some(_), Some(_)] => "the game stops in both engines".to_owned(),
        _ => format!("the game plays differently in {first} and {second}"),
    });
    conclude(
        options,
        problem,
        &engines::comparison(&found),
        &engines::comparison_json(&found),
    )
}
