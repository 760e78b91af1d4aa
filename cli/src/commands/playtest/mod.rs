//! Commands that play a game unattended.

use clap::Subcommand;

use crate::failure::Outcome;

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub fn execute(&self) -> Outcome {
        match *self {}
    }
}
