//! Commands for looking into a program and its runs.

mod dap;
mod disasm;
mod inspect;
pub mod profile;
mod repl;
mod table;

use clap::Subcommand;

use crate::failure::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Repl(Box<repl::Arguments>),
    Dap(dap::Arguments),
    Inspect(inspect::Arguments),
    Disasm(disasm::Arguments),
}

impl Command {
    pub fn execute(&self) -> Outcome {
        match self {
            Self::Repl(arguments) => repl::execute(arguments),
            Self::Dap(arguments) => dap::execute(arguments),
            Self::Inspect(arguments) => inspect::execute(arguments),
            Self::Disasm(arguments) => disasm::execute(arguments),
        }
    }
}
