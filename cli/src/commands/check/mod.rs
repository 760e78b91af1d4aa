//! Commands that look for faults in maps.

mod levels;

mod report;

use clap::Subcommand;

use crate::failure::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Check(Box<levels::Arguments>),
}

impl Command {
    pub fn execute(&self) -> Outcome {
        match self {
            Self::Check(arguments) => levels::execute(arguments),
        }
    }
}
