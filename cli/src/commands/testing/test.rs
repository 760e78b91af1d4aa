//! `qcvm test`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use clap::Args;
use qcvm_harness::testing::{Options, Scenario, Suite};
use qcvm_harness::{Error, Session};

use super::replay::{ReplayOptions, Replayer};
use super::report::{self, Results};
use super::retyped::Retyped;
use super::{coverage, quiet_session};
use crate::display::shown;
use crate::failure::{Outcome, complain};
use crate::options::{self, GameOptions, SourceOption};
use crate::outputs::create;
use crate::progress::Progress;
use crate::project;

const USUAL_FOLDER: &str = "tests";

/// Runs scenarios (*.qct), and the program's own test_ functions
#[derive(Args)]
#[command(
    after_help = "Examples:\n  qcvm test --sample\n  qcvm test tests/doors.qct --progs progs.dat --seeds 20"
)]
pub struct Arguments {
    // First, because the other fields take their values away.
    #[command(flatten)]
    retyped: Retyped,
    /// Scenario files, or folders of them; naming only files leaves out QuakeC tests [default: tests]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A progs.dat, a game folder that has one, or a progs.src to compile [default: ./progs.dat]
    #[arg(long, value_name = "GAME")]
    progs: Option<PathBuf>,
    /// Tests the sample game, with its own scenarios unless a PATH is given
    #[arg(long, conflicts_with = "progs")]
    sample: bool,
    /// Runs only tests whose file or name contains this; repeat it for more
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Lists the tests and runs none
    #[arg(long)]
    list: bool,
    /// Writes the golden traces that are missing or differ
    #[arg(long)]
    bless: bool,
    /// Runs the I-th of N equal shares of the tests
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    shard: Option<(usize, usize)>,
    /// Runs each test with N seeds, counting up from --seed
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    seeds: Option<u32>,
    /// Runs each test at each of these rates, such as 10,72,250
    #[arg(long, value_name = "HZ,...", value_delimiter = ',')]
    rates: Vec<f64>,
    /// Writes lcov, and prints a table of what the tests ran
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    /// Writes the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    replay: ReplayOptions,
    /// Prints the results as one JSON object
    #[arg(long)]
    json: bool,
    /// Prints only the failures and the summary
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    source: SourceOption,
    #[command(flatten)]
    options: GameOptions,
}

fn parse_shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = (text.split_once('/'))
        .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    let shard = numbers.filter(|&(index, count)| (1..=count).contains(&index));
    shard.ok_or("expected I/N with I from 1 to N, such as 2/4")
}

pub fn execute(arguments: &Arguments) -> Outcome {
    let mut sources = arguments.options.sources(arguments.progs.clone());
    sources
        .source_directories
        .clone_from(&arguments.source.directories);
    let names_game = arguments.sample
        || sources.base_directory.is_some()
        || !sources.game_directories.is_empty();
    let is_implied = sources.game.is_none() && !names_game && Path::new("progs.dat").is_file();
    if is_implied {
        sources.game = Some(".".into());
    }
    let setup = options::load(&sources)?;
    if setup.is_sample && !arguments.sample {
        complain(
            "note",
            "no game was given with --progs or in qcvm.toml, so this tests the sample game",
        );
    }
    let session = quiet_session(&arguments.options, &setup)?;

    let mut options = Options::default();
    options.filters.clone_from(&arguments.filter);
    options.rates.clone_from(&arguments.rates);
    (options.shard, options.seeds) = (arguments.shard, arguments.seeds);
    (options.bless, options.coverage) = (arguments.bless, arguments.coverage.is_some());
    let has_map = setup
        .game
        .files()
        .contains(format!("maps/{}.bsp", setup.map).as_bytes());
    options.map = (has_map && arguments.options.map.is_none()).then(|| setup.map.clone());
    let map = options.map.clone();
    let scenarios = find_tests(arguments, &session)?;
    if arguments.bless && !arguments.retyped.has_paths {
        refuse_outsiders(&scenarios)?;
    }
    let suite = Suite::new(&session, scenarios.clone(), options)?;
    if arguments.list {
        return list(&suite, arguments.json);
    }
    if !has_map && suite.cases().iter().any(|case| case.is_function) {
        complain(
            "note",
            "QuakeC tests run with no level, since there is no `start` map; --map names one",
        );
    }

    let (junit, lcov) = (
        create(arguments.junit.as_deref())?,
        create(arguments.coverage.as_deref())?,
    );
    let replays = arguments.replay.open()?;
    let progress = Mutex::new((
        Progress::new(suite.cases().len() as u64, "tests", !arguments.quiet),
        0,
    ));
    let clock = Instant::now();
    let report = suite.run(&|| {
        if let Ok((bar, done)) = progress.lock().as_deref_mut() {
            *done += 1;
            bar.show(*done);
        }
    });
    drop(progress);
    let results = Results {
        verdicts: &report.verdicts,
        left_out: suite.left_out(),
        elapsed: clock.elapsed(),
        repl_command: &|case, failure| {
            let command = arguments
                .retyped
                .repl_command(case, failure, map.as_deref());
            if is_implied { command + " ." } else { command }
        },
    };
    let files = report
        .coverage
        .map(|coverage| coverage.files(session.symbols()));
    if let Some(mut file) = junit {
        file.append(results.junit()?.as_bytes())?;
        file.finish()?;
    }
    if let (Some(mut file), Some(files)) = (lcov, &files) {
        files
            .iter()
            .try_for_each(|source| file.append(source.lcov().as_bytes()))?;
        file.finish()?;
    }
    let text = match arguments.json {
        true => results.json(files.as_deref().map(coverage::json)) + "\n",
        false => results.text(
            arguments.quiet,
            &files.as_deref().map(coverage::table).unwrap_or_default(),
        ),
    };
    let printed = io::stdout().write_all(text.as_bytes());
    let replayer = Replayer {
        setup: &setup,
        options: &arguments.options,
        scenarios: &scenarios,
        map: map.as_deref(),
    };
    replays.write(&replayer, &report.verdicts)?;
    // A reader that has gone away must not turn failures into success.
    match results.failed() {
        0 => Ok(printed?),
        failed => Err(Error::Unmet(format!(
            "{failed} of {} tests failed",
            report.verdicts.len()
        ))
        .into()),
    }
}

fn find_tests(arguments: &Arguments, session: &Session) -> Outcome<Vec<Scenario>> {
    let paths = arguments.paths.as_slice();
    let mut scenarios = match paths {
        [] if arguments.sample => Scenario::samples()?,
        [] if Path::new(USUAL_FOLDER).is_dir() => Scenario::find(&[USUAL_FOLDER.into()])?,
        _ => Scenario::find(paths)?,
    };
    if paths.is_empty() || paths.iter().any(|path| path.is_dir()) {
        scenarios.extend(Scenario::of_program(session.symbols())?);
    }
    if scenarios.iter().all(Scenario::is_empty) {
        return Err(Error::Usage(format!(
            "found no tests, in *.qct files under {} or as test_ functions; `qcvm init` writes a \
             first one, and `qcvm test --sample` runs the sample game's",
            if paths.is_empty() {
                "tests/"
            } else {
                "those paths"
            }
        ))
        .into());
    }
    Ok(scenarios)
}

/// Golden traces are written beside their scenarios, which a stranger's `qcvm.toml`, or a link in
/// place of the tests folder, could put anywhere.
fn refuse_outsiders(scenarios: &[Scenario]) -> Outcome {
    let is_outside = |path: &&Path| path.is_file() && !project::holds(project::folder_of(path));
    match scenarios.iter().map(Scenario::path).find(is_outside) {
Some(path) => Err(Error::Usage(format!("--bless would write beside {}, which is outside the project; if that is meant, give the path on the command line", shown(path))).into()),
None => Ok(()),
}
}

fn list(suite: &Suite, as_json: bool) -> Outcome {
    let mut output = io::stdout().lock();
    if as_json {
        let tests: Vec<_> = suite
            .cases()
            .iter()
            .map(|case| report::case_json(case).to_string())
            .collect();
        return Ok(writeln!(output, r#"{{"tests":[{}]}}"#, tests.join(","))?);
    }
    for case in suite.cases() {
        writeln!(output, "{}", case.full_name())?;
    }
    Ok(())
}
