//! `qcvm files`

use std::io::{self, Write};

use clap::Args;
use qcvm_harness::builtins::Engine;
use qcvm_harness::world::text;
use qcvm_harness::{Description, Error};
use serde_json::json;

use merge::Merge;
use qcvm_harness::run::keep_higher;
use serde::Deserialize;

use crate::failure::{Outcome, complain};
use crate::flags::{Context, SearchFlags};

/// Lists the search path, or tells which copy of a file wins and which it hides
#[derive(Args)]
#[command(after_help = "Example:\n  qcvm files progs.dat --basedir quake --game mymod")]
pub struct Arguments {
    /// A file's name in the game, such as maps/e1m1.bsp
    name: Option<String>,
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
    /// Prints a JSON array, with the winner first
    #[arg(long)]
    json: bool,
}

pub fn execute(arguments: Arguments, context: &Context) -> Outcome {
    let options = context.options(arguments.options)?;
    let typed = Description {
        engine: arguments.engine,
        ..arguments.search.describe()
    };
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
