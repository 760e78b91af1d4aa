//! Commands for Quake's files.

mod demo;
mod files;
mod map;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use qcvm_harness::Sources;

use crate::failure::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Map(Box<map::Arguments>),
    Demo(demo::Arguments),
    Files(files::Arguments),
}

impl Command {
    pub fn execute(&self) -> Outcome {
        match self {
            Self::Map(arguments) => map::execute(arguments),
            Self::Demo(arguments) => demo::execute(arguments),
            Self::Files(arguments) => files::execute(arguments),
        }
    }
}

/// Where to look, for commands that take no program.
#[derive(Args)]
struct SearchOptions {
    /// The folder that holds id1 [default: the current folder, if it has an id1]
    #[arg(long = "basedir", value_name = "DIR")]
    base_directory: Option<PathBuf>,
    /// A game folder to put on top of id1; repeat it to stack several
    #[arg(long = "game", value_name = "DIR")]
    game_directories: Vec<PathBuf>,
}

impl SearchOptions {
    fn sources(&self) -> Sources {
        let here = || qcvm_world::Files::find_on_disk(".".as_ref(), "id1").map(|_| ".".into());
        let mut sources = Sources::default();
        sources.base_directory = self.base_directory.clone().or_else(here);
        sources.game_directories.clone_from(&self.game_directories);
        sources
    }
}
