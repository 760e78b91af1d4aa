//! `qcvm files`

use std::io::{self, Write};

use clap::Args;
use qcvm_harness::builtins::Engine;
use qcvm_harness::check::Release;
use qcvm_harness::world::text;
use qcvm_harness::{Description, Error};
use serde_json::json;

use merge::Merge;
use qcvm_harness::run::keep_higher;
use serde::Deserialize;

use crate::failure::{Outcome, complain};
use crate::flags::{Context, SearchFlags};
use crate::render::counted;

/// Lists the search path, the copies of a file, or what a release of some maps must hold
#[derive(Args)]
#[command(
    after_help = "Examples:\n  qcvm files progs.dat --basedir quake --game mymod\n  qcvm files --game mymod --needed-by start mine"
)]
pub struct Arguments {
    /// A file's name in the game, such as maps/e1m1.bsp
    name: Option<String>,
    /// Lists the files that these maps need beyond Quake's own, and fails if any is missing
    #[arg(long, value_name = "MAP", num_args = 1.., conflicts_with = "name")]
    needed_by: Vec<String>,
    /// Lists the mod's files that those maps, or else all of its maps, do not need
    #[arg(long, conflicts_with = "name")]
    unused: bool,
    /// Whose order of search: quakespasm, id or extended [default: quakespasm]
    #[arg(long, value_name = "ENGINE")]
    engine: Option<Engine>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    search: SearchFlags,
}

#[derive(Args, Default, Deserialize, Merge)]
#[merge(strategy = keep_higher)]
#[serde(default)]
pub struct Options {
    /// Prints a JSON array; of the copies of a file, the winner is first
    #[arg(long)]
    json: bool,
}

pub fn execute(arguments: Arguments, context: &Context) -> Outcome {
    let options = context.options(arguments.options)?;
    let typed = Description {
        engine: arguments.engine,
        ..arguments.search.describe()
    };
    if arguments.unused || !arguments.needed_by.is_empty() {
        let description = Description {
            all_maps: arguments.needed_by.is_empty(),
            map: arguments.needed_by,
            ..typed
        };
        let is_report = !options.json && !arguments.unused;
        let setup = match is_report {
            true => context.load(description)?,
            false => context.load_and_note(description)?,
        };
        Context::announce(&setup, is_report)?;
        let release = Release::of(&setup)?;
        return match arguments.unused {
            true => print_unused(&release, &options),
            false => print_needed(&release, &options),
        };
    }
    let files = context.describe_and_note(typed)?.search_path()?;
    let unfindable = (arguments.name.as_ref()).map(|name| files.unfindable(name.as_bytes()));
    let unfindable = unfindable.map_or_else(|| files.unopened_archives(), Vec::from_iter);
    for file in unfindable {
        complain("note", format!("the engine passes over {file}"));
    }
    let places = match &arguments.name {
        Some(name) => files.copies(name),
        None => files.places(),
    };
    if let Some(name) = arguments.name.as_ref().filter(|_| places.is_empty()) {
        let (name, searched) = (text::name(name.as_bytes()), files.places().join("\n  "));
        return Err(Error::Unmet(format!("cannot find {name} in:\n  {searched}")).into());
    }
    let mut output = io::stdout().lock();
    if options.json {
        return Ok(writeln!(output, "{}", json!(places))?);
    }
    for (rank, place) in places.iter().enumerate() {
        match (&arguments.name, rank) {
            (None, _) => writeln!(output, "{:>3}  {place}", rank + 1)?,
            (Some(_), 0) => writeln!(output, "wins    {place}")?,
            (Some(_), _) => writeln!(output, "hidden  {place}")?,
        }
    }
    Ok(())
}

fn print_needed(release: &Release, options: &Options) -> Outcome {
    let mut output = io::stdout().lock();
    let printed = match options.json {
        true => writeln!(output, "{}", json!(release.needed)),
        false => release.needed.iter().try_for_each(|needed| {
            let (file, purpose, map) = (&needed.file, &needed.purpose, &needed.map);
            match needed.missing {
                true => writeln!(output, "missing  {file}  ({purpose} in {map})"),
                false => writeln!(output, "found    {file}"),
            }
        }),
    };
    // A reader that has gone away must not turn a missing file into success.
    match release.needed.iter().filter(|file| file.missing).count() {
        0 => Ok(printed?),
        count => Err(Error::Unmet(format!("the release lacks {}", counted(count, "file"))).into()),
    }
}

fn print_unused(release: &Release, options: &Options) -> Outcome {
    let mut output = io::stdout().lock();
    if options.json {
        return Ok(writeln!(output, "{}", json!(release.unused))?);
    }
    Ok((release.unused.iter()).try_for_each(|file| writeln!(output, "{file}"))?)
}
