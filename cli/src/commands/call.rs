//! `qcvm call`

use std::io::{self, BufWriter, Write};

use clap::Args;

use qcvm_harness::world::{Event, EventKinds, text};
use qcvm_harness::{Error, symbols};

use crate::failure::Outcome;
use crate::flags::{Context, EngineFlags, split_game};
use crate::render::narrator::Narrator;

/// Runs one function with no level, and prints what it prints and then its result
#[derive(Args)]
#[command(
    override_usage = "qcvm call [OPTIONS] [GAME] FUNCTION [ARG]...",
    after_help = "Example:\n  qcvm call progs.dat anglemod 725"
)]
pub struct Arguments {
    /// The game [default: the one in this folder], the function's name, and its arguments: numbers,
    /// vectors such as '1 2 3', strings, or the names of functions
    #[arg(value_name = "WORD", required = true, allow_negative_numbers = true)]
    words: Vec<String>,
    #[command(flatten)]
    engine: EngineFlags,
}

pub fn execute(mut arguments: Arguments, context: &Context) -> Outcome {
    let progs = split_game(&mut arguments.words);
    let words: Vec<&str> = arguments.words.iter().map(String::as_str).collect();
    let [function, values @ ..] = words.as_slice() else {
        return Err(Error::Usage("name the function to call, after the game".into()).into());
    };
    let mut world = context
        .load_and_note(arguments.engine.describe(progs))?
        .world();
    world.keep_events(EventKinds::STORY);
    let result = symbols::call(&mut world, function, values);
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
