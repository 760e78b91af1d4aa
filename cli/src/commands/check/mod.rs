//! Commands that look for faults in maps.

use clap::Subcommand;

use crate::failure::Outcome;

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub fn execute(&self) -> Outcome {
        match *self {}
    }
}
