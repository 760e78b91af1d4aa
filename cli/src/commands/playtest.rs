//! `qcvm playtest`

use std::fs;
use std::io::{self, Write};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use clap::Args;
use merge::Merge;
use qcvm_harness::check::Rule;
use qcvm_harness::disk::{OutputFile, OutputPath, shown};
use qcvm_harness::playtest::{FoundFault, Playtest, PlaytestOptions};
use qcvm_harness::run::keep_higher;
use qcvm_harness::{Description, Error};
use serde::Deserialize;

use crate::failure::{Outcome, complain};
use crate::flags::{Context, GAME_HELP, GameFlags, several_maps};
use crate::render::progress::Progress;
use crate::render::{counted, playtest as summary};

/// Has a bot play, and writes each failure that it meets as a short scenario
#[derive(Args)]
#[command(
    mut_arg("map", several_maps),
    mut_arg("seed", |seed| seed.help("Decides all that the bot does [default: 0]")),
    mut_arg("input", |input| input.hide(true)),
    mut_arg("load", |load| load.hide(true)),
    after_help = "Example:\n  qcvm playtest mymod/progs.dat --basedir quake --map e1m1 e1m2 --out found"
)]
pub struct Arguments {
    #[arg(value_name = "GAME", help = GAME_HELP)]
    progs: Option<PathBuf>,
    /// Plays every map that has a player start
    #[arg(long)]
    all_maps: bool,
    /// The most ticks in one run [default: those of 30 seconds]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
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
    /// How many runs, shared among the maps [default: 200 for each]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroU64>,
    /// Leaves out a rule's findings; repeat it for more
    #[arg(long, value_name = "RULE")]
    allow: Vec<Rule>,
    /// The folder for the scenarios, which is made if need be
    #[arg(long, value_name = "DIR")]
    out: Option<OutputPath>,
    /// Prints the summary as one JSON object, with the whole of each list
    #[arg(long)]
    json: bool,
}

pub fn execute(arguments: Arguments, context: &Context) -> Outcome {
    let options = context.options(arguments.options)?;
    let no_folder = || Error::Usage("name a folder for the scenarios with --out".into());
    let out = options.out.as_ref().ok_or_else(no_folder)?;
    let mut typed = Description {
        all_maps: arguments.all_maps,
        ticks: arguments.ticks,
        ..arguments.game.describe(arguments.progs)
    };
    let mut defaults = context.defaults()?;
    for layer in [&mut typed, &mut defaults] {
        if layer.input.take().is_some() | layer.load.take().is_some() {
            let note = "the bot plays new games by itself, so --input and --load are not used";
            complain("note", note);
        }
    }
    let setup = context.load_over(typed, defaults)?;
    let playtest = Playtest::new(
        &setup,
        PlaytestOptions {
            runs: options.runs.map(Into::into),
            allowed: options.allow,
        },
    )?;

    // A folder that cannot be written to should not cost a whole play-test.
    let out = setup.outputs().folder(out)?;
    drop(OutputFile::create(&out.join("playtest"))?);

    let printed = Context::announce(&setup, !options.json);
    let mut bar = Progress::new(playtest.runs(), "runs", true);
    let report = playtest.run(&mut |done| bar.show(done))?;
    drop(bar);
    report.notes.iter().for_each(|note| complain("note", note));
    let files = report
        .failures
        .iter()
        .map(|failure| write_scenario(&out, failure));
    let files = files.collect::<Outcome<Vec<_>>>()?;
    let mut output = io::stdout().lock();
    let printed = printed.and(match options.json {
        true => writeln!(output, "{:#}", summary::json(&report, &files)),
        false => summary::write(&mut output, &report, &files),
    });
    // A reader that has gone away must not turn failures into success.
    match files.len() {
        0 => Ok(printed?),
        count => Err(Error::Unmet(format!(
            "found {}; to play them again, run `qcvm test {}` with the same game",
            counted(count, "failure"),
            shown(&out)
        ))
        .into()),
    }
}

/// Gives the file's name. A file that holds anything else is left alone.
fn write_scenario(folder: &Path, failure: &FoundFault) -> Outcome<String> {
    let contents = failure.scenario.as_bytes();
    let (mut path, mut number) = (folder.join(format!("{}.qct", failure.name)), 1);
    while path.symlink_metadata().is_ok() {
        let is_as_long =
            |metadata: fs::Metadata| metadata.is_file() && metadata.len() == contents.len() as u64;
        if path.metadata().is_ok_and(is_as_long) && fs::read(&path).is_ok_and(|old| old == contents)
        {
            return Ok(shown(&path));
        }
        number += 1;
        path.set_file_name(format!("{}-{number}.qct", failure.name));
    }
    OutputFile::write_whole(&path, contents)?;
    Ok(shown(&path))
}
