//! Turns the `--map` that every command shares into a list.

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, Error, FromArgMatches};

/// It must come before the game options, which take the values away.
pub struct MapList {
    pub names: Vec<String>,
    /// Whether they are from the command line, which outranks `qcvm.toml`.
    pub is_typed: bool,
}

pub fn repeatable(help: &'static str) -> impl FnOnce(Arg) -> Arg {
    move |map| map.action(ArgAction::Append).num_args(1..).help(help)
}

impl FromArgMatches for MapList {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        Ok(Self {
            names: matches
                .get_many("map")
                .into_iter()
                .flatten()
                .cloned()
                .collect(),
            is_typed: matches.value_source("map") == Some(ValueSource::CommandLine),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        Self::from_arg_matches(matches).map(|list| *self = list)
    }
}

impl Args for MapList {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
