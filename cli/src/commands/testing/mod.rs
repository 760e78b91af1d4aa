//! Commands for testing a mod.

mod coverage;
mod diff;
mod init;
mod overlay;
mod replay;
mod report;
mod retyped;
mod test;

use clap::Subcommand;
use qcvm_harness::{Session, Setup};

use crate::failure::Outcome;
use crate::options::GameOptions;
use crate::threads;

#[derive(Subcommand)]
pub enum Command {
    Test(Box<test::Arguments>),
    Diff(Box<diff::Arguments>),
    Init(init::Arguments),
}

impl Command {
    pub fn execute(&self) -> Outcome {
        match self {
            Self::Test(arguments) => threads::in_parallel(|| test::execute(arguments)),
            Self::Diff(arguments) => diff::execute(arguments),
            Self::Init(arguments) => init::execute(arguments),
        }
    }
}

/// A session in which the players do only what they are told: the sample's walk is left out.
pub fn quiet_session(options: &GameOptions, setup: &Setup) -> Outcome<Session> {
    let mut session = options.session(setup)?;
    if options.input.is_none() {
        session.set_script(Default::default())?;
    }
    Ok(session)
}
