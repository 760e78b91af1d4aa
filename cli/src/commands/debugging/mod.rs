//! Commands for looking into a program and its runs.

mod disasm;
pub mod profile;
mod repl;

use clap::Subcommand;

use crate::failure::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Repl(Box<repl::Arguments>),
    Disasm(disasm::Arguments),
}

impl Command {
    pub fn execute(&self) -> Outcome {
        match self {
            Self::Repl(arguments) => repl::execute(arguments),
            Self::Disasm(arguments) => disasm::execute(arguments),
        }
    }
}
