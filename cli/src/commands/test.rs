//! `qcvm test`

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use clap::Args;
use merge::Merge;
use qcvm_harness::builtins::Engine;
use qcvm_harness::disk::{OutputFile, OutputPath, Outputs, folder_of, is_inside, shown};
use qcvm_harness::report::Report;
use qcvm_harness::run::{Shard, comma_list, keep_higher};
use qcvm_harness::symbols::{CodeChanges, Symbols};
use qcvm_harness::testing::{Case, Scenario, Suite, SuiteOptions, SuiteResult, TestFailure};
use qcvm_harness::world::{Protocol, text};
use qcvm_harness::{Description, Error, Setup};
use serde::Deserialize;

use crate::failure::{Outcome, advise_on_base, complain};
use crate::flags::{Context, GAME_HELP, GameFlags, SourceFlags, command_line, distinct, words_of};
use crate::render::problems::ProblemFlags;
use crate::render::progress::Progress;
use crate::render::tests::{self, Results};
use crate::render::{changes, counted, coverage};
use crate::watch::WatchFlags;

const USUAL_FOLDER: &str = "tests";
/// One bug can fail a test under a thousand seeds.
const MAX_REPLAYS: usize = 20;

/// Runs scenarios (*.qct), and the program's own test_ functions
#[derive(Args)]
#[command(
    after_help = "Examples:\n  qcvm test --sample\n  qcvm test tests/doors.qct --progs progs.dat --seeds 20"
)]
pub struct Arguments {
    /// Scenario files, or folders of them; naming only files leaves out QuakeC tests [default: tests]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, value_name = "GAME", help = GAME_HELP)]
    progs: Option<PathBuf>,
    /// Runs only tests whose file or name contains this; repeat it for more
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Lists the tests and runs none
    #[arg(long)]
    list: bool,
    /// Writes the golden traces that are missing or differ, for the tests that then pass
    #[arg(long)]
    bless: bool,
    /// Runs the I-th of N equal shares of the tests
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Lists the lines that have changed since this build and that no test ran
    #[arg(long, value_name = "OLD")]
    since: Option<PathBuf>,
    #[command(flatten)]
    pub problems: ProblemFlags,
    #[command(flatten)]
    pub watch: WatchFlags,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    game: GameFlags,
}

/// None of these leaves a test out, so `qcvm.toml` cannot make a failing suite pass.
#[derive(Args, Default, Deserialize, Merge)]
#[merge(strategy = keep_higher)]
#[serde(default)]
pub struct Options {
    /// Where to look for scenarios besides the usual folder, when no path is typed.
    #[arg(skip)]
    #[serde(rename = "paths")]
    more_paths: Vec<String>,
    /// Runs each test with N seeds, counting up from --seed
    #[arg(long, value_name = "N")]
    seeds: Option<std::num::NonZeroU32>,
    /// Runs each test at each of these rates, such as 10,72,250
    #[arg(long, value_name = "HZ,...", value_delimiter = ',')]
    #[serde(deserialize_with = "comma_list")]
    rates: Vec<f64>,
    /// Runs each test in each of these engines, such as quakespasm,ironwail
    #[arg(
        long,
        value_name = "ENGINE,...",
        value_delimiter = ',',
        conflicts_with = "engine"
    )]
    #[serde(deserialize_with = "comma_list")]
    engines: Vec<Engine>,
    /// Writes lcov, and prints a table of what the tests ran
    #[arg(long, value_name = "FILE")]
    coverage: Option<OutputPath>,
    /// Writes the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<OutputPath>,
    /// Writes a web page that shows each failed test on its level
    #[arg(long, value_name = "FILE.html")]
    report: Option<OutputPath>,
    /// Writes a demo of each failed test into this folder
    #[arg(long, value_name = "DIR")]
    demos: Option<OutputPath>,
    /// Prints the results as one JSON object
    #[arg(long)]
    json: bool,
    /// Prints only the failures and the summary
    #[arg(long, short)]
    quiet: bool,
}

pub fn execute(arguments: Arguments, context: &Context) -> Outcome {
    let mut typed = Description {
        source: arguments.source.source,
        ..arguments.game.describe(arguments.progs)
    };
    let (mut options, mut from_file) = (arguments.options, context.file_options::<Options>()?);
    from_file.rates.retain(|_| typed.rate.is_none());
    from_file.engines.retain(|_| typed.engine.is_none());
    options.merge(from_file);
    options.json &= !arguments.problems.one_line;
    context.watch(arguments.paths.iter().chain(&arguments.since));
    context.watch([context.project.folder().join(USUAL_FOLDER)]);
    let mut setup = context.load(typed.clone())?;
    let scenarios = find_tests(&arguments.paths, &options, &setup, context)?;
    if let Some(map) = map_for_entities(&scenarios, &typed, &setup)? {
        typed.map = vec![map];
        setup = context.load(typed.clone())?;
    }
    if arguments.bless && arguments.paths.is_empty() {
        refuse_outsiders(&scenarios, &context.project.folder())?;
    }
    note_overridden_flags(&scenarios, &typed);
    context.note_stale_program(&setup);
    let suite_options = SuiteOptions {
        filters: arguments.filter,
        shard: arguments.shard,
        seeds: options.seeds.map(Into::into),
        rates: options.rates.clone(),
        engines: distinct(&options.engines),
        bless: arguments.bless,
        coverage: options.coverage.is_some() || arguments.since.is_some(),
    };
    let old = (arguments
        .since
        .as_deref()
        .map(|old| setup.with_program(old)))
    .transpose()?;
    let mut outputs = setup.outputs();
    outputs.protect(scenarios.iter().flat_map(Scenario::files));
    let suite = Suite::new(&setup, scenarios, suite_options)?;
    if arguments.list {
        return Ok(tests::print_list(suite.cases(), options.json)?);
    }
    let lacks_level = |case: &Case| case.is_function && suite.map_of(case).is_none();
    if !setup.names_level() && suite.cases().iter().any(lacks_level) {
        let note = "QuakeC tests run with no level, since there is no `start` map; --map names one";
        complain("note", note);
    }
    let junit = outputs.file(&options.junit)?;
    let lcov = outputs.file(&options.coverage)?;
    let page = outputs.file(&options.report)?;
    let demos = (options.demos.as_ref().map(|it| outputs.folder(it))).transpose()?;
    let printed = Context::announce(&setup, !options.json);

    let bar = Progress::new(suite.cases().len() as u64, "tests", !options.quiet);
    let (progress, clock) = (Mutex::new((bar, 0)), Instant::now());
    let result = suite.run(&|| {
        if let Ok((bar, done)) = progress.lock().as_deref_mut() {
            *done += 1;
            bar.show(*done);
        }
    });
    drop(progress);
    let mut lacking = result.verdicts.iter().flat_map(|verdict| &verdict.lacking);
    if let Some(first) = lacking.next() {
        let (count, first) = (counted(1 + lacking.count(), "snapshot"), shown(first));
        complain(
            "note",
            format!(
                "passed over {count} with no golden trace for that engine, such as {first}; --bless writes them"
            ),
        );
    }
    // The REPL reads the top of `qcvm.toml` for itself, but not the table of this command.
    let given = typed.over(context.project.table("test")?);
    let results = Results {
        result: &result,
        left_out: suite.left_out(),
        is_brief: arguments.problems.one_line,
        elapsed: clock.elapsed(),
        repl_command: &|case, failure| repl_command(&given, &setup, &suite, context, case, failure),
    };
    let files = (result.coverage.as_ref()).map(|coverage| coverage.files(suite.symbols()));
    if let Some(file) = junit {
        file.finish_with(results.junit()?.as_bytes())?;
    }
    if let Some((mut file, files)) = lcov.zip(files.as_ref()) {
        (files.iter()).try_for_each(|source| file.append(source.lcov().as_bytes()))?;
        file.finish()?;
    }
    let changed = old.zip(result.coverage.as_ref()).map(|(old, coverage)| {
        let changes = CodeChanges::between(&Symbols::new(&old), suite.symbols());
        changes.lines(suite.symbols(), &|index| coverage.runs()[index] > 0)
    });
    let text = match (options.json, &changed) {
        (true, _) => results.json(files.as_deref().map(coverage::json), changed) + "\n",
        (false, Some(lines)) => results.text(options.quiet, &changes::changed_lines(lines, false)),
        (false, None) => {
            let table = files.as_deref().map(coverage::table);
            results.text(options.quiet, &table.unwrap_or_default())
        }
    };
    let printed = printed.and(arguments.problems.tell_failed_tests(&setup, &result));
    let printed = printed.and(io::stdout().write_all(text.as_bytes()));
    (result.failures()).for_each(|(_, failure)| advise_on_base(&failure.message));
    replay_failures(&suite, &result, page, demos.as_deref(), &mut outputs)?;
    // A reader that has gone away must not turn failures into success.
    match (result.failures().count(), result.verdicts.len()) {
        (0, _) => Ok(printed?),
        (failed, all) => Err(Error::Unmet(format!("{failed} of {all} tests failed")).into()),
    }
}

/// All that the command runs when it is given no path.
pub fn tests_of_project(setup: &Setup, context: &Context) -> Outcome<Vec<Scenario>> {
    find_tests(&[], &context.file_options()?, setup, context)
}

fn find_tests(
    typed: &[PathBuf],
    options: &Options,
    setup: &Setup,
    context: &Context,
) -> Outcome<Vec<Scenario>> {
    let mut scenarios = match typed {
        [] if setup.description().sample => Scenario::samples()?,
        [] => Scenario::of_project(&context.project.folder(), USUAL_FOLDER, &options.more_paths)?,
        _ => Scenario::find(typed)?,
    };
    if typed.is_empty() || typed.iter().any(|path| path.is_dir()) {
        let symbols = Symbols::new(setup);
        scenarios.extend(Scenario::of_program(&symbols)?);
        let names = Scenario::functions_that_cannot_fail(&symbols);
        if !names.is_empty() {
            let reason = "they return nothing, and reach no assertion or `error`";
            complain(
                "note",
                format!(
                    "these are not run as tests, since {reason}: {}",
                    names.join(", ")
                ),
            );
        }
    }
    if scenarios.iter().all(Scenario::is_empty) {
        let place = if typed.is_empty() {
            "tests/"
        } else {
            "those paths"
        };
        return Err(Error::Usage(format!(
            "found no tests, in *.qct files under {place} or as test_ functions; `qcvm init` \
             writes a first one, and `qcvm test --sample` runs the sample game's"
        ))
        .into());
    }
    Ok(scenarios)
}

/// Entity text is for one map. This gives the scenarios' own, where the options name none that
/// they play.
pub fn map_for_entities(
    scenarios: &[Scenario],
    typed: &Description,
    setup: &Setup,
) -> Outcome<Option<String>> {
    let given = setup.description();
    let is_named = !given.map.is_empty();
    if given.ent.is_none() || given.load.is_some() || is_named && typed.ent.is_none() {
        return Ok(None);
    }
    let mut maps: BTreeSet<_> = scenarios.iter().flat_map(Scenario::maps).collect();
    let plays_named = maps.remove(&None) && is_named;
    if plays_named || maps.is_empty() || maps.contains(&Some(setup.map().to_owned())) {
        return Ok(None);
    } else if maps.len() == 1 && typed.map.is_empty() {
        return Ok(maps.pop_first().flatten());
    }
    let maps = Vec::from_iter(maps.into_iter().flatten()).join(", ");
    Err(Error::Usage(format!(
        "--ent is for one map, and the tests play {}; say which with --map",
        text::name(maps.as_bytes())
    ))
    .into())
}

/// Golden traces are written beside their scenarios, which a stranger's `qcvm.toml`, or a link in
/// place of the tests folder, could put anywhere.
fn refuse_outsiders(scenarios: &[Scenario], project: &Path) -> Outcome {
    let is_outside = |path: &&Path| path.is_file() && !is_inside(&folder_of(path), project);
    let Some(path) = scenarios.iter().map(Scenario::path).find(is_outside) else {
        return Ok(());
    };
    Err(Error::Usage(format!(
        "--bless would write beside {}, which is outside the project; if that is meant, give the \
         path on the command line",
        shown(path)
    ))
    .into())
}

/// A test is about the level and the numbers that it names, so those hold even against a flag.
fn note_overridden_flags(scenarios: &[Scenario], typed: &Description) {
    let mut lines = scenarios.iter().flat_map(|scenario| {
        let lines = scenario.lines_overriding(typed).into_iter();
        lines.map(|(number, line)| format!("`{line}` at {}:{number}", shown(scenario.path())))
    });
    if let Some(first) = lines.next() {
        let more = match lines.count() {
            0 => String::new(),
            count => format!(", and so do {count} more lines"),
        };
        complain("note", format!("{first} overrides the command line{more}"));
    }
}

/// The command that opens the REPL where a test failed.
fn repl_command(
    given: &Description,
    setup: &Setup,
    suite: &Suite,
    context: &Context,
    case: &Case,
    failure: &TestFailure,
) -> String {
    let usual = setup.description().settings();
    let own = Description {
        seed: Some(case.seed).filter(|&seed| seed != usual.seed),
        rate: Some(case.rate).filter(|&rate| rate != usual.rate),
        engine: Some(case.engine)
            .filter(|&engine| engine != setup.engine() || suite.varies_engine()),
        map: Vec::from_iter(suite.map_of(case).map(str::to_owned)),
        ..Description::default()
    };
    let start = match case.is_function {
        true => ["--execute".into(), failure.command.clone()],
        false => [
            "--scenario".into(),
            format!("{}:{}", case.file, failure.line),
        ],
    };
    let mut start = Vec::from(start);
    if failure.is_in_the_past {
        start.extend(["--execute".into(), format!("goto {}", failure.tick)]);
    }
    let game = words_of(&own.over(given.clone()));
    command_line(&[vec!["repl".into()], game, context.words(), start].concat())
}

/// The page is written even if all passed, so that an old one never tells of a mended failure.
fn replay_failures(
    suite: &Suite,
    result: &SuiteResult,
    page: Option<OutputFile>,
    demos: Option<&Path>,
    outputs: &mut Outputs,
) -> Outcome {
    if page.is_none() && demos.is_none() {
        return Ok(());
    }
    let failed = result.failures().count();
    if failed > MAX_REPLAYS {
        let note = "failed tests are played again; --filter chooses others";
        complain("note", format!("only the first {MAX_REPLAYS} {note}"));
    }
    let mut report = Report::new(&format!(
        "{failed} of {} tests failed",
        result.verdicts.len()
    ));
    report.leave_out(failed.saturating_sub(MAX_REPLAYS));
    for (number, (case, failure)) in (1..=MAX_REPLAYS).zip(result.failures()) {
        let session = suite.replay(case, failure)?;
        if page.is_some() {
            report.add_failure(&session, case, failure)?;
        }
        let Some(folder) = demos else { continue };
        let name = text::name(case.full_name().as_bytes());
        let note = match session.demo(Protocol::default()) {
            Ok(Some(demo)) => {
                let path = outputs.write_in(folder, &tests::demo_name(number, case), &demo)?;
                format!("wrote {} for {name}", shown(&path))
            }
            Ok(None) => format!("no demo for {name}: it played no level that could be recorded"),
            Err(reason) => format!("no demo for {name}: {reason}"),
        };
        complain("note", note);
    }
    Ok(page.map_or(Ok(()), |file| file.finish_with(report.html().as_bytes()))?)
}
