//! Commands for testing a mod.

use clap::Subcommand;

use crate::failure::Outcome;

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub fn execute(&self) -> Outcome {
        match *self {}
    }
}
