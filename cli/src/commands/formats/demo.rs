//! `qcvm demo`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::Args;
use qcvm_harness::Error;
use qcvm_harness::formats::{DemoLevel, DemoSummary, message_json};
use qcvm_world::{DemoReader, Files};

use crate::display::{safe_json, shown};
use crate::failure::{Outcome, complain};

/// Summarises a demo, or lists its messages
#[derive(Args)]
#[command(after_help = "Example:\n  qcvm demo run.dem --json")]
pub struct Arguments {
    /// A .dem in protocol 15, 666 or 999
    file: PathBuf,
    /// Prints each message as a line of JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(arguments: &Arguments) -> Outcome {
    let label = shown(&arguments.file);
    let bytes = Files::read_from_disk(&arguments.file)?;
    let mut reader = DemoReader::new(&bytes, &label)?;
    let mut output = BufWriter::new(io::stdout().lock());
    let mut summary = DemoSummary::default();
    for message in &mut reader {
        let message = message?;
        summary.add(&message);
        if arguments.json {
            writeln!(output, "{}", safe_json(&message_json(&message), false))?;
        }
    }
    if summary.levels.is_empty() {
        return Err(Error::Usage(format!("{label}: the demo ends before any level starts")).into());
    }
    for (index, level) in summary
        .levels
        .iter()
        .enumerate()
        .filter(|_| !arguments.json)
    {
        if index > 0 {
            writeln!(output)?;
        }
        describe(level, &mut output)?;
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
