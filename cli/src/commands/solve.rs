//! `qcvm solve`

use std::io::{self, Write};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use clap::Args;
use merge::Merge;
use qcvm_harness::disk::{OutputPath, Outputs, command_line, shown};
use qcvm_harness::formats::point_file;
use qcvm_harness::report::Report;
use qcvm_harness::route::{Answer, End, SolveOptions, solve};
use qcvm_harness::run::{Shard, input_text, keep_higher};
use qcvm_harness::{Description, Error, Setup};
use rayon::prelude::*;
use serde::Deserialize;

use super::playtest::load_for_bot;
use super::run::demo_of;
use super::scenario_files::prepare_folder;
use crate::failure::{Outcome, complain};
use crate::flags::{Context, GAME_HELP, GameFlags, several_maps};
use crate::render::progress::Progress;
use crate::render::{counted, routes, safe_json};

/// Finds a route to the end of a level, with a player's own controls and god mode
///
/// It exits with 1 if a route is not found, which does not prove that there is none.
#[derive(Args)]
#[command(
    mut_arg("map", several_maps),
    mut_arg("input", |input| input.hide(true)),
    mut_arg("load", |load| load.hide(true)),
    after_help = "Example:\n  qcvm solve quake/id1 --map mymap.bsp --skill 2 --out routes"
)]
pub struct Arguments {
    #[arg(value_name = "GAME", help = GAME_HELP)]
    progs: Option<PathBuf>,
    /// Searches every map that has a player start
    #[arg(long)]
    all_maps: bool,
    /// Searches every N-th map, from the I-th
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    // In qcvm.toml, this key is the name of the file that `run` writes.
    /// Also writes each route as DIR/MAP.dem, which any Quake engine can play
    #[arg(long)]
    demo: bool,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    game: GameFlags,
}

#[derive(Args, Default, Deserialize, Merge)]
#[merge(strategy = keep_higher)]
#[serde(default)]
pub struct Options {
    /// Writes each route as DIR/MAP.input, and as DIR/MAP.pts for a map editor
    #[arg(long, value_name = "DIR")]
    out: Option<OutputPath>,
    /// The most ticks to search a map for [default: 4000000]
    #[arg(long, value_name = "TICKS")]
    budget: Option<NonZeroU64>,
    /// Goes on to list the secrets and the monsters that it could and could not reach
    #[arg(long)]
    secrets: bool,
    /// Writes a web page with each route, the ground covered and any obstacle
    #[arg(long, value_name = "FILE.html")]
    report: Option<OutputPath>,
    /// Prints a JSON list with an object for each map, and the whole of each list
    #[arg(long)]
    json: bool,
}

pub fn execute(arguments: Arguments, context: &Context) -> Outcome {
    let options = context.options(arguments.options)?;
    if arguments.demo && options.out.is_none() {
        return Err(Error::Usage("name a folder for the demos with --out".into()).into());
    }
    let typed = Description {
        all_maps: arguments.all_maps,
        ..arguments.game.describe(arguments.progs)
    };
    let setup = load_for_bot(typed, context)?;
    let (maps, notes) = setup.playable_maps()?;
    notes.iter().for_each(|note| complain("note", note));
    let levels = Shard::select(arguments.shard, maps).map(|map| setup.on_map(map.name()));
    let levels = Vec::from_iter(levels);
    let folder = (options.out.as_ref().map(|out| prepare_folder(&setup, out))).transpose()?;
    let mut outputs = setup.outputs();
    let report = outputs.file(&options.report)?;

    let mut printed = Context::announce(&setup, !options.json);
    let answers = solve_all(&levels, &options, setup.description().all_maps)?;
    let mut output = io::stdout().lock();
    let mut last_file = None;
    for (level, answer) in &answers {
        if let Some(folder) = &folder {
            let file = write_files(level, answer, folder, arguments.demo, &mut outputs)?;
            last_file = file.or(last_file);
        }
        if !options.json {
            printed = printed.and(routes::write(
                &mut output,
                answer,
                level.world().settings().rate,
            ));
        }
    }
    if let Some(file) = report {
        file.finish_with(Report::of_routes(&answers).html().as_bytes())?;
    }
    if options.json {
        let list = serde_json::json!(Vec::from_iter(answers.iter().map(|(_, answer)| answer)));
        printed = printed.and(writeln!(output, "{}", safe_json(&list, true)));
    } else if let Some(file) = last_file {
        let line = command_line(&["run", "--input", &shown(&file)]);
        printed = printed.and(writeln!(
            output,
            "To play a route, run `{line}` with the same game."
        ));
    }
    // A reader that has gone away must not turn failures into success.
    let finished = answers.iter().filter(|(_, it)| it.is_finished()).count();
    match finished == levels.len() {
        true => Ok(printed?),
        false => {
            let problem = format!("finished {finished} of {}", counted(levels.len(), "map"));
            Err(Error::Unmet(problem).into())
        }
    }
}

/// Of all maps, one that cannot start does not keep the others from their answers.
fn solve_all<'a>(
    levels: &'a [Setup],
    options: &Options,
    is_all: bool,
) -> Outcome<Vec<(&'a Setup, Answer)>> {
    let options = SolveOptions {
        budget: options.budget.map(Into::into),
        secrets: options.secrets,
    };
    let progress = Mutex::new((Progress::new(levels.len() as u64, "maps", true), 0));
    let solve_one = |level| {
        let answer = solve(level, &options);
        let (bar, done) = &mut *progress.lock().unwrap_or_else(PoisonError::into_inner);
        *done += 1;
        bar.show(*done);
        answer
    };
    let results: Vec<_> = levels.par_iter().with_max_len(1).map(solve_one).collect();
    drop(progress);
    let mut answers = Vec::new();
    for (level, result) in levels.iter().zip(results) {
        match result {
            Err(error) if is_all => complain("error", format!("{}: {error}", level.map())),
            result => answers.push((level, result?)),
        }
    }
    Ok(answers)
}

/// Gives the input file, if there is a route. With none, the point file ends at the obstacle.
fn write_files(
    level: &Setup,
    answer: &Answer,
    folder: &Path,
    has_demo: bool,
    outputs: &mut Outputs,
) -> Outcome<Option<PathBuf>> {
    let mut write = |extension: &str, contents: &[u8]| {
        let name = format!("{}.{extension}", level.map().replace('/', "-"));
        outputs.write_in(folder, &name, contents)
    };
    let obstacle = answer.obstacle.as_ref().and_then(|it| it.place);
    write(
        "pts",
        point_file(answer.path.iter().copied().chain(obstacle)).as_bytes(),
    )?;
    if answer.end == End::NotFound {
        return Ok(None);
    }
    if has_demo && let Some(demo) = demo_of(level, answer.ticks, &answer.script)? {
        write("dem", &demo)?;
    }
    let text = input_text(level, &answer.script, answer.ticks, folder)?;
    Ok(Some(write("input", text.as_bytes())?))
}
