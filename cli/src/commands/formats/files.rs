//! `qcvm files`

use std::io::{self, Write};

use clap::Args;
use qcvm_harness::Error;
use qcvm_world::text;
use serde_json::json;

use super::SearchOptions;
use crate::failure::Outcome;

/// Lists the search path, or tells which copy of a file wins and which it hides
#[derive(Args)]
#[command(after_help = "Example:\n  qcvm files progs.dat --basedir quake --game mymod")]
pub struct Arguments {
    /// A file's name in the game, such as maps/e1m1.bsp
    name: Option<String>,
    /// Prints a JSON array, with the winner first
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    search: SearchOptions,
}

pub fn execute(arguments: &Arguments) -> Outcome {
    let files = arguments.search.sources().search_path()?;
    let places = match &arguments.name {
        Some(name) => files.copies(name),
        None => files.places(),
    };
    if let Some(name) = arguments.name.as_ref().filter(|_| places.is_empty()) {
        let (name, searched) = (text::name(name.as_bytes()), files.places().join("\n  "));
        return Err(Error::Unmet(format!("cannot find {name} in:\n  {searched}")).into());
    }
    let mut output = io::stdout().lock();
    if arguments.json {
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
