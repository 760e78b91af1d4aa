//! `qcvm playtest`

mod summary;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use qcvm_harness::check::Rule;
use qcvm_harness::playtest::{Failure, Options, Playtest};
use qcvm_harness::{Error, OutputFile};

use crate::display::{counted, shown};
use crate::failure::{Outcome, complain};
use crate::map_list::{self, MapList};
use crate::options::{self, GameOptions};
use crate::outputs;
use crate::progress::Progress;

/// Has a bot play, and writes each failure that it meets as a short scenario
#[derive(Args)]
#[command(
    mut_arg("map", map_list::repeatable(
        "The maps to play: names such as e1m1; the first may be the path of a .bsp [default: start]"
    )),
    mut_arg("seed", |seed| seed.help("Decides all that the bot does [default: 0]")),
    mut_arg("input", |input| input.hide(true)),
    mut_arg("save_file", |load| load.hide(true)),
    after_help = "Example:\n  qcvm playtest mymod/progs.dat --basedir quake --map e1m1 e1m2 --out found"
)]
pub struct Arguments {
    // First, because the game options take the values away.
    #[command(flatten)]
    maps: MapList,
    /// A progs.dat, a game folder that has one, or a progs.src to compile [default: the sample game]
    #[arg(value_name = "GAME")]
    game: Option<PathBuf>,
    /// Plays every map that has a player start
    #[arg(long)]
    all_maps: bool,
    /// How many runs, shared among the maps [default: 200 for each]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    runs: Option<u64>,
    /// The most ticks in one run [default: those of 30 seconds]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    ticks: Option<u64>,
    /// Leaves out a rule's findings; repeat it for more
    #[arg(long, value_name = "RULE")]
    allow: Vec<Rule>,
    /// The folder for the scenarios, which is made if need be
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Prints the summary as one JSON object, with the whole of each list
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: GameOptions,
}

pub fn execute(arguments: &Arguments) -> Outcome {
    let given = &arguments.options;
    if given.input.is_some() || given.save_file.is_some() {
        complain(
            "note",
            "the bot plays new games by itself, so --input and --load are not used",
        );
    }
    let mut sources = given.sources(arguments.game.clone());
    sources.save_file = None;
    let setup = options::load(&sources)?;
    let mut options = Options::default();
    if !arguments.all_maps {
        // Loading the game has worked out the first map's name.
        let others = arguments.maps.names.iter().skip(1).cloned();
        options.maps = [setup.map.clone()].into_iter().chain(others).collect();
    }
    (options.runs, options.ticks) = (arguments.runs, arguments.ticks);
    options.allowed.clone_from(&arguments.allow);
    options.keeps_mode = given.sets_mode();
    let playtest = Playtest::new(&setup, given.world(&setup)?, options)?;

    // A folder that cannot be written to should not cost a whole play-test.
    outputs::make_folder(&arguments.out)?;
    drop(OutputFile::create(&arguments.out.join("playtest.qct"))?);

    let mut bar = Progress::new(playtest.runs(), "runs", true);
    let report = playtest.run(&mut |done| bar.show(done))?;
    drop(bar);
    report.notes.iter().for_each(|note| complain("note", note));
    let files = report
        .failures
        .iter()
        .map(|failure| write_scenario(&arguments.out, failure));
    let files = files.collect::<Outcome<Vec<_>>>()?;
    let mut output = io::stdout().lock();
    let printed = match arguments.json {
        true => writeln!(output, "{:#}", summary::json(&report, &files)),
        false => summary::write(&mut output, &report, &files),
    };
    // A reader that has gone away must not turn failures into success.
    match files.len() {
        0 => Ok(printed?),
        count => Err(Error::Unmet(format!(
            "found {}; to play them again, run `qcvm test {}` with the same game",
            counted(count, "failure"),
            shown(&arguments.out)
        ))
        .into()),
    }
}

/// Gives the file's name. A file that holds anything else is left alone.
fn write_scenario(folder: &Path, failure: &Failure) -> Outcome<String> {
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
