//! `--map` with more than one value.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

/// Every value of the game options' `--map`. It adds no option itself.
pub struct Maps(Vec<String>);

impl Maps {
    pub fn several(map: Arg) -> Arg {
        map.action(ArgAction::Append)
            .num_args(1..)
            .help("The maps to play: names such as e1m1; the first may be the path of a .bsp [default: start]")
    }

    /// Their names, given that of the first, which loading the game has worked out.
    pub fn names(&self, first: &str) -> Vec<String> {
        let name = |map: &String| map.to_ascii_lowercase().trim_end_matches(".bsp").to_owned();
        [first.to_owned()]
            .into_iter()
            .chain(self.0.iter().skip(1).map(name))
            .collect()
    }
}

impl FromArgMatches for Maps {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(
            matches
                .get_many("map")
                .into_iter()
                .flatten()
                .cloned()
                .collect(),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl Args for Maps {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
