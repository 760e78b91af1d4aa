//! `qcvm disasm`

use std::io::{self, BufWriter, Write};

use clap::Args;
use qcvm_harness::symbols::Symbols;
use qcvm_harness::{Description, Error};

use crate::failure::Outcome;
use crate::flags::{Context, SourceFlags, split_game};

/// Lists a program's statements, with names, constants, labels and source lines
#[derive(Args)]
#[command(
    override_usage = "qcvm disasm [OPTIONS] [GAME] [FUNCTION]",
    after_help = "Example:\n  qcvm disasm id1/progs.dat door_go_up"
)]
pub struct Arguments {
    /// The game [default: the one in this folder], and the function to list [default: all of them]
    #[arg(value_name = "WORD", num_args = 0..=2)]
    words: Vec<String>,
    #[command(flatten)]
    source: SourceFlags,
}

pub fn execute(mut arguments: Arguments, context: &Context) -> Outcome {
    let symbols = Symbols::new(&context.load_and_note(Description {
        progs: split_game(&mut arguments.words),
        source: arguments.source.source,
        ..Description::default()
    })?);
    let functions = match arguments.words.as_slice() {
        [] => symbols.functions().map(|(function, _)| function).collect(),
        [name] => vec![symbols.function(name)?],
        [game, ..] => return Err(Error::Usage(format!("cannot find the game {game}")).into()),
    };
    let mut output = BufWriter::new(io::stdout().lock());
    for (index, function) in functions.into_iter().enumerate() {
        let gap = if index == 0 { "" } else { "\n" };
        writeln!(output, "{gap}{}", symbols.disassemble(function).join("\n"))?;
    }
    Ok(output.flush()?)
}
