//! `qcvm demo`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::Args;
use merge::Merge;
use qcvm_harness::Error;
use qcvm_harness::disk::{read_within, shown};
use qcvm_harness::formats::{DemoLevel, DemoSummary, message_json};
use qcvm_harness::run::keep_higher;
use serde::Deserialize;

use qcvm_harness::world::DemoReader;

use crate::failure::{Outcome, complain};
use crate::flags::Context;
use crate::render::safe_json;

const MAX_MEBIBYTES: usize = 512;

/// Summarises a demo, or lists its messages
#[derive(Args)]
#[command(after_help = "Example:\n  qcvm demo run.dem --json")]
pub struct Arguments {
    /// A .dem in protocol 15, 666 or 999
    file: PathBuf,
    #[command(flatten)]
    options: Options,
}

#[derive(Args, Default, Deserialize, Merge)]
#[merge(strategy = keep_higher)]
#[serde(default)]
pub struct Options {
    /// Prints each message as a line of JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(arguments: Arguments, context: &Context) -> Outcome {
    let options = context.options(arguments.options)?;
    let label = shown(&arguments.file);
    let bytes = read_within(&arguments.file, MAX_MEBIBYTES)?;
    let mut reader = DemoReader::new(&bytes, &label)?;
    let mut output = BufWriter::new(io::stdout().lock());
    let mut summary = DemoSummary::default();
    for message in &mut reader {
        let message = message?;
        summary.add(&message);
        // A level is shown once it is over, so that they need not all be held.
        if summary.levels.len() > 1 {
            let level = summary.levels.remove(0);
            if !options.json {
                describe(&level, &mut output)?;
                writeln!(output)?;
            }
        }
        if options.json {
            writeln!(output, "{}", safe_json(&message_json(&message), false))?;
        }
    }
    let Some(last) = summary.levels.last() else {
        return Err(Error::Usage(format!("{label}: the demo ends before any level starts")).into());
    };
    if !options.json {
        describe(last, &mut output)?;
    }
    output.flush()?;
    if reader.is_cut_off() {
        complain(
            "warning",
            format!("{label} is cut off, and was read as far as the cut"),
        );
    }
    Ok(())
}

fn describe(level: &DemoLevel, output: &mut impl Write) -> io::Result<()> {
    let seconds = level.times.map_or(0.0, |(first, last)| last - first);
    let players = Vec::from_iter(level.players.values().map(String::as_str));
    writeln!(output, "level     {} ({})", level.map, level.title)?;
    writeln!(output, "protocol  {}", level.protocol)?;
    writeln!(output, "length    {seconds:.2} s")?;
    writeln!(output, "players   {}", players.join(", "))?;
    writeln!(
        output,
        "kills     {} of {}",
        level.monsters.0, level.monsters.1
    )?;
    writeln!(
        output,
        "secrets   {} of {}",
        level.secrets.0, level.secrets.1
    )
}
