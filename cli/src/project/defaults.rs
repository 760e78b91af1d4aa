//! `qcvm.toml`. A key is an option's name, and its value is that option's default.
//!
//! The file may be a stranger's, so it cannot name a program, or a file to write outside its folder.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use clap::{Arg, ArgAction, Command, ValueHint};
use qcvm_harness::Error;
use qcvm_world::text;
use toml::{Table, Value};

use super::{file, folder_of, takes_path};
use crate::display::shown;
use crate::failure::{Failure, Outcome};

/// Options that only read. Any other path is taken for one that is written to.
const INPUTS: [&str; 10] = [
    "progs", "basedir", "game", "source", "ent", "input", "load", "paths", "exec", "replace",
];
/// These are decided before the file is read, or must be asked for each time.
const TYPED_ONLY: [&str; 5] = ["compiler", "no-config", "sample", "bless", "force"];

/// Each value of a list may stand for a folder to index, or a game to hold in memory.
const MOST_VALUES: usize = 256;

pub struct Defaults {
    /// From the working folder.
    path: PathBuf,
    table: Table,
}

/// The game is `progs`, however a command takes it, since `game` is the key of --game.
fn key_of(argument: &Arg) -> &str {
    match (argument.get_long(), argument.get_id().as_str()) {
        (Some(long), _) => long,
        (None, "game") => "progs",
        (None, id) => id,
    }
}

/// Those that can have a default: no positional argument can, ahead of a required one.
fn settable(command: &Command) -> impl Iterator<Item = &Arg> {
    let required = command
        .get_positionals()
        .filter(|argument| argument.is_required_set())
        .count();
    command.get_arguments().filter(move |argument| {
        !argument.is_positional()
            || matches!(key_of(argument), "progs" | "paths")
                && required <= usize::from(argument.is_required_set())
    })
}

fn keys_within(command: &Command) -> Vec<&str> {
    let nested = command.get_subcommands().flat_map(keys_within);
    settable(command).map(key_of).chain(nested).collect()
}

impl Defaults {
    /// Reads the nearest file, in the working folder or above it.
    pub fn find() -> Outcome<Option<Self>> {
        let read = |path: PathBuf| file::read(&path).map(|table| Self { path, table });
        file::find().map(read).transpose()
    }

    /// Checks the whole file, whichever command is to run, and gives the commands their defaults.
    pub fn apply(&self, command: Command) -> Outcome<Command> {
        self.apply_within(command, &self.table, Table::new())
    }

    fn fault(&self, key: &str, problem: &str) -> Failure {
        let message = format!("{}: `{key}` {problem}", shown(&self.path));
        Error::Usage(text::name(message.as_bytes())).into()
    }

    fn apply_within(
        &self,
        mut command: Command,
        table: &Table,
        mut values: Table,
    ) -> Outcome<Command> {
        let names: Vec<String> = command
            .get_subcommands()
            .map(|inner| inner.get_name().into())
            .collect();
        let known = keys_within(&command);
        let mut folded = Table::new();
        for (key, value) in table {
            if folded
                .insert(key.to_ascii_lowercase(), value.clone())
                .is_some()
            {
                return Err(self.fault(key, "is set twice, in different letter cases"));
            }
        }
        let table = &folded;
        for (key, value) in table {
            if value.is_table() && names.contains(key) {
                continue;
            } else if TYPED_ONLY.contains(&key.as_str()) {
                return Err(self.fault(key, &format!("cannot be set in a file; pass --{key}")));
            } else if !known.contains(&key.as_str()) {
                let owner = if names.is_empty() {
                    command.get_name()
                } else {
                    "any command"
                };
                let suggestion = text::suggestion(
                    key,
                    known
                        .iter()
                        .copied()
                        .chain(names.iter().map(String::as_str)),
                );
                return Err(self.fault(key, &format!("is not an option of {owner}{suggestion}")));
            }
            values.insert(key.clone(), value.clone());
        }
        let mut defaults = Vec::new();
        for argument in settable(&command) {
            if let Some(value) = values.get(key_of(argument)) {
                defaults.push((argument.get_id().clone(), self.words(argument, value)?));
            }
        }
        // Unlike `mut_arg`, this keeps positional arguments in their order.
        command = command.mut_args(|argument| {
            match defaults.iter().find(|(id, _)| id == argument.get_id()) {
                Some((_, words)) if !words.is_empty() => {
                    // `--help` would print them as they are.
                    let is_unsafe =
                        |word: &OsString| word.to_string_lossy().contains(char::is_control);
                    let is_hidden = words.iter().any(is_unsafe);
                    argument
                        .required(false)
                        .default_values(words.clone())
                        .hide_default_value(is_hidden)
                }
                _ => argument,
            }
        });
        for inner in command.get_subcommands_mut() {
            let own = table.get(inner.get_name()).and_then(Value::as_table);
            *inner =
                self.apply_within(inner.clone(), own.unwrap_or(&Table::new()), values.clone())?;
        }
        Ok(command)
    }

    /// A value as it would be typed.
    fn words(&self, argument: &Arg, value: &Value) -> Outcome<Vec<OsString>> {
        let key = key_of(argument);
        let names_program = argument
            .get_value_names()
            .is_some_and(|names| names.iter().any(|name| name == "PROGRAM"));
        if names_program
            || matches!(
                argument.get_value_hint(),
                ValueHint::CommandName | ValueHint::CommandString | ValueHint::ExecutablePath
            )
        {
            return Err(self.fault(
                key,
                &format!("is something to run, so it cannot be set in a file; pass --{key}"),
            ));
        }
        let plain = |value: &Value| match value {
            Value::String(text) => Ok(text.clone()),
            Value::Integer(number) => Ok(number.to_string()),
            Value::Float(number) => Ok(number.to_string()),
            Value::Boolean(truth) if argument.get_action().takes_values() => {
                Ok(u8::from(*truth).to_string())
            }
            Value::Boolean(truth) => Ok(truth.to_string()),
            _ => Err(self.fault(key, "takes text, numbers, true or false")),
        };
        let too_many = || self.fault(key, &format!("passes the limit of {MOST_VALUES} values"));
        let words: Outcome<Vec<String>> = match (value, argument.get_action()) {
            (Value::Array(items), _) if items.len() > MOST_VALUES => Err(too_many()),
            (Value::Table(pairs), _) if pairs.len() > MOST_VALUES => Err(too_many()),
            (Value::Array(items), ArgAction::Append) => items.iter().map(plain).collect(),
            (Value::Table(pairs), ArgAction::Append) => pairs
                .iter()
                .map(|(name, value)| Ok(format!("{name}={}", plain(value)?)))
                .collect(),
            (Value::Array(_) | Value::Table(_), _) => Err(self.fault(key, "takes one value")),
            _ => plain(value).map(|word| vec![word]),
        };
        words?
            .iter()
            .map(|word| self.word(argument, word))
            .collect()
    }

    fn word(&self, argument: &Arg, word: &str) -> Outcome<OsString> {
        let key = key_of(argument);
        // Left to clap, a bad default would be blamed on the command line.
        let trial = Arg::new("value")
            .value_parser(argument.get_value_parser().clone())
            .value_delimiter(argument.get_value_delimiter());
        if let Err(error) = Command::new("")
            .arg(trial)
            .try_get_matches_from(["", "--", word])
        {
            let reason =
                std::error::Error::source(&error).map_or("see --help".into(), ToString::to_string);
            return Err(self.fault(key, &format!("cannot be `{word}`: {reason}")));
        }
        let path = self.path.with_file_name("").join(word.replace('\\', "/"));
        let is_path = match key {
            // These can also be names: of a map, or of a folder under the base directory.
            "map" => path.is_file(),
            "game" => path.is_dir(),
            _ => takes_path(argument),
        };
        if takes_path(argument) && !INPUTS.contains(&key) && !self.holds(word, &path) {
            return Err(self.fault(
                key,
                &format!(
                    "must stay inside this file's folder, and out of hidden ones; or pass --{key}"
                ),
            ));
        }
        // Reading one could wait for ever.
        if INPUTS.contains(&key) && path.exists() && !path.is_file() && !path.is_dir() {
            return Err(self.fault(
                key,
                &format!("is a pipe or a device, so it cannot be set in a file; pass --{key}"),
            ));
        }
        Ok(if is_path { path.into() } else { word.into() })
    }

    /// Whether a path stays in the project, even through links, and out of the likes of `.git`.
    fn holds(&self, word: &str, path: &Path) -> bool {
        let is_plain = |part: Component<'_>| match part {
            Component::Normal(name) => !name.as_encoded_bytes().starts_with(b"."),
            _ => part == Component::CurDir,
        };
        let own = folder_of(&self.path);
        let mut within = path.ancestors().take_while(|part| *part != own);
        Path::new(&word.replace('\\', "/"))
            .components()
            .all(is_plain)
            && !within.any(Path::is_symlink)
    }
}
