//! The command that opens the REPL where a test failed.

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use qcvm_harness::testing::{Case, Failure};
use qcvm_world::{Settings, text};

use crate::options::{GameOptions, SourceOption};

/// The game and its options as they were given, whichever options there are. It adds none itself.
pub struct Retyped {
    words: Vec<String>,
    /// Whether the command line itself says where the scenarios are.
    pub has_paths: bool,
}

impl FromArgMatches for Retyped {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let values = |id: &str| {
            let values = matches.try_get_raw(id).ok().flatten().into_iter().flatten();
            values.map(|value| text::name(value.as_encoded_bytes()))
        };
        let mut words: Vec<String> = values("progs").collect();
        let shared = SourceOption::augment_args(GameOptions::augment_args(Command::new("")));
        for option in shared.get_arguments() {
            // Each test has its own.
            let Some(long) = option
                .get_long()
                .filter(|long| !matches!(*long, "seed" | "rate"))
            else {
                continue;
            };
            for value in values(option.get_id().as_str()) {
                match option.get_action().takes_values() {
                    true => words.extend([format!("--{long}"), value]),
                    false => words.extend((value == "true").then(|| format!("--{long}"))),
                }
            }
        }
        Ok(Self {
            words,
            has_paths: matches.value_source("paths") == Some(ValueSource::CommandLine),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|fresh| *self = fresh)
    }
}

impl Args for Retyped {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

fn for_shell(word: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_./:=,+".contains(letter);
    match word {
        _ if !word.is_empty() && word.chars().all(is_plain) => word.to_owned(),
        _ if cfg!(windows) => format!("\"{word}\""),
        _ => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

impl Retyped {
    /// `map` is the one that tests written in QuakeC were given for want of --map.
    pub fn repl_command(&self, case: &Case, failure: &Failure, map: Option<&str>) -> String {
        let (mut words, usual) = (self.words.clone(), Settings::default());
        let options = [
            (
                "--seed",
                (case.seed != usual.seed).then(|| case.seed.to_string()),
            ),
            (
                "--rate",
                (case.rate != usual.rate).then(|| case.rate.to_string()),
            ),
            ("--map", map.filter(|_| case.is_function).map(str::to_owned)),
            match case.is_function {
                true => ("--execute", Some(failure.command.clone())),
                false => (
                    "--scenario",
                    Some(format!("{}:{}", case.file, failure.line)),
                ),
            },
        ];
        for (name, value) in options {
            words.extend(value.into_iter().flat_map(|value| [name.to_owned(), value]));
        }
        let words: Vec<String> = words.iter().map(|word| for_shell(word)).collect();
        format!("qcvm repl {}", words.join(" "))
    }
}
