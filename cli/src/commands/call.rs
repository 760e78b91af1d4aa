//! `qcvm call`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::Args;

use qcvm_world::{Event, Settings, text};

use crate::failure::Outcome;
use crate::narrator::Narrator;
use crate::options::{self, EngineOptions};

/// Runs one function with no level, and prints what it prints and then its result
#[derive(Args)]
#[command(after_help = "Example:\n  qcvm call progs.dat anglemod 725")]
pub struct Arguments {
    /// A progs.dat, or a game folder that has one
    progs: PathBuf,
    /// The function's name
    function: String,
    /// Its arguments: numbers, vectors such as '1 2 3', strings, or the names of functions
    #[arg(value_name = "ARG", allow_negative_numbers = true)]
    arguments: Vec<String>,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn execute(arguments: &Arguments) -> Outcome {
    let setup = options::load(&arguments.engine.sources(Some(arguments.progs.clone())))?;
    let mut world = arguments.engine.world(&setup, Settings::default())?;
    world.keep_events(qcvm_world::EventKinds::STORY);
    let values: Vec<&str> = arguments.arguments.iter().map(String::as_str).collect();
    let result = qcvm_harness::call(&mut world, &arguments.function, &values);
    let printed = print(
        world.take_events(),
        result.as_ref().ok().and_then(Option::as_deref),
    );
    // A reader that has gone away must not turn a failure into success.
    result?;
    Ok(printed?)
}

fn print(events: Vec<Event>, result: Option<&str>) -> io::Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    let (mut narrator, mut mid_line) = (Narrator::default(), false);
    for event in events {
        match event {
            Event::DebugPrint(text)
            | Event::Broadcast(text)
            | Event::Console(text)
            | Event::Print { text, .. }
            | Event::CenterPrint { text, .. } => {
                let text = text::readable(&text);
                mid_line = text.chars().last().map_or(mid_line, |last| last != '\n');
                output.write_all(text.as_bytes())?;
            }
            Event::Warning(warning) => narrator.warn(warning.to_string()),
            _ => {}
        }
    }
    if mid_line {
        writeln!(output)?;
    }
    if let Some(value) = result {
        writeln!(output, "{value}")?;
    }
    output.flush()
}
