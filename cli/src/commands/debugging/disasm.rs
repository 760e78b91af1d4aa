//! `qcvm disasm`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::Args;
use qcvm_harness::{Sources, Symbols};

use crate::failure::Outcome;
use crate::options::{self, SourceOption};

/// Lists a program's statements, with names, constants, labels and source lines
#[derive(Args)]
#[command(after_help = "Example:\n  qcvm disasm id1/progs.dat door_go_up")]
pub struct Arguments {
    /// A progs.dat, or a game folder that has one
    progs: PathBuf,
    /// The function to list [default: all of them]
    function: Option<String>,
    #[command(flatten)]
    source: SourceOption,
}

pub fn execute(arguments: &Arguments) -> Outcome {
    let mut sources = Sources::default();
    sources.game = Some(arguments.progs.clone());
    sources
        .source_directories
        .clone_from(&arguments.source.directories);
    let symbols = Symbols::new(&options::load(&sources)?);
    let functions = match &arguments.function {
        Some(name) => vec![symbols.function(name)?],
        None => symbols.functions().map(|(function, _)| function).collect(),
    };
    let mut output = BufWriter::new(io::stdout().lock());
    for (index, function) in functions.into_iter().enumerate() {
        let gap = if index == 0 { "" } else { "\n" };
        writeln!(output, "{gap}{}", symbols.disassemble(function).join("\n"))?;
    }
    Ok(output.flush()?)
}
