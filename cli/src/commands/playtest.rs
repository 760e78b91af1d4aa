//! `qcvm playtest`

use std::io::{self, Write};
use std::num::NonZeroU64;
use std::path::PathBuf;

use clap::Args;
use merge::Merge;
use qcvm_harness::check::Rule;
use qcvm_harness::disk::{OutputPath, command_line, shown};
use qcvm_harness::playtest::{Playtest, PlaytestOptions};
use qcvm_harness::run::{Shard, keep_higher};
use qcvm_harness::{Description, Error, Setup};
use serde::Deserialize;

use super::scenario_files::{prepare_folder, write_all};
use crate::failure::{Outcome, complain};
use crate::flags::{Context, GAME_HELP, GameFlags, several_maps};
use crate::render::progress::Progress;
use crate::render::{counted, playtest as summary};

/// Has a bot play, and writes each failure that it meets as a short scenario
///
/// The summary counts the statements and functions that ran, out of those that the engine's entry
/// points and the maps' spawn functions can lead to. It also counts the entities whose `touch` or
/// `use` ran, out of those that spawn with one.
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
    /// Plays every N-th map, from the I-th
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Writes a few scenarios with golden traces, which together run all that the bot ran
    #[arg(long, value_name = "DIR")]
    keep: Option<OutputPath>,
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
    let Some(out) = options.out.as_ref().or(arguments.keep.as_ref()) else {
        return Err(Error::Usage("name a folder for the scenarios with --out".into()).into());
    };
    let typed = Description {
        all_maps: arguments.all_maps,
        ticks: arguments.ticks,
        ..arguments.game.describe(arguments.progs)
    };
    let setup = load_for_bot(typed, context)?;
    let playtest = Playtest::new(
        &setup,
        PlaytestOptions {
            runs: options.runs.map(Into::into),
            allowed: options.allow,
            shard: arguments.shard,
            keep: arguments.keep.is_some(),
        },
    )?;

    let out = prepare_folder(&setup, out)?;
    let keep = (arguments.keep.map(|keep| prepare_folder(&setup, &keep))).transpose()?;

    let printed = Context::announce(&setup, !options.json);
    let mut bar = Progress::new(playtest.runs(), "runs", true);
    let report = playtest.run(&mut |done| bar.show(done))?;
    drop(bar);
    report.notes.iter().for_each(|note| complain("note", note));
    let files = write_all(&out, report.failures.iter().map(|it| &it.scenario), &setup)?;
    let kept = keep.map_or(Ok(Vec::new()), |keep| {
        write_all(&keep, &report.kept, &setup)
    })?;
    let mut output = io::stdout().lock();
    let printed = printed.and(match options.json {
        true => writeln!(output, "{:#}", summary::json(&report, &files, &kept)),
        false => summary::write(&mut output, &report, &files),
    });
    // A reader that has gone away must not turn failures into success.
    match files.len() {
        0 => Ok(printed?),
        count => Err(Error::Unmet(format!(
            "found {}; to play them again, run `{}` with the same game",
            counted(count, "failure"),
            command_line(&["test", &shown(&out)])
        ))
        .into()),
    }
}

/// A set-up with no input file and no saved game.
pub fn load_for_bot(mut typed: Description, context: &Context) -> Outcome<Setup> {
    let mut defaults = context.defaults()?;
    for layer in [&mut typed, &mut defaults] {
        if layer.input.take().is_some() | layer.load.take().is_some() {
            let note = "the bot plays new games by itself, so --input and --load are not used";
            complain("note", note);
        }
    }
    Ok(context.load_over(typed, defaults)?)
}
