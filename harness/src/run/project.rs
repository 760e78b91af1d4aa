//! `qcvm.toml`: a project's defaults for every command, and a table for each.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use qcvm_world::text;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::description::Description;
use super::layer::Layer;
use crate::disk::{check_named_file, folder_of, read_within, shown};
use crate::error::{Error, Result};

/// The name of a project's file.
pub const PROJECT_FILE: &str = "qcvm.toml";

const MAX_MEBIBYTES: usize = 1;
const ABOUT_BACKSLASHES: &str = "in a Windows path, write / for \\, or use 'single quotes'";

/// The mod that the working folder is in. By default it has no `qcvm.toml`.
#[derive(Clone, Debug, Default)]
pub struct Project {
    file: Option<PathBuf>,
    /// By command, with the top of the file under the empty name.
    tables: BTreeMap<String, Layer>,
}

impl Project {
    /// Reads the nearest `qcvm.toml`, in the working folder or above it, if there is one. A table
    /// with one of these names is that command's.
    pub fn find(commands: &[&str]) -> Result<Self> {
        let depth = env::current_dir().map_or(1, |folder| folder.ancestors().count());
        let path = |up| PathBuf::from_iter(std::iter::repeat_n("..", up).chain([PROJECT_FILE]));
        let Some(path) = (0..depth).map(path).find(|path| path.is_file()) else {
            return Ok(Self::default());
        };
        check_named_file(&path, &folder_of(&path), &["toml"])?;
        let table = parse_toml(&text::decode(&read_within(&path, MAX_MEBIBYTES)?), &path)?;
        let mut project = Self {
            file: Some(path),
            ..Self::default()
        };
        for (key, value) in &table {
            match (key.to_ascii_lowercase(), value) {
                (command, Value::Object(table)) if commands.contains(&command.as_str()) => {
                    (table.iter()).try_for_each(|entry| project.insert(&command, entry))?;
                }
                _ => project.insert("", (key, value))?,
            }
        }
        Ok(project)
    }

    fn insert(&mut self, command: &str, (key, value): (&String, &Value)) -> Result {
        let table = self.tables.entry(command.to_owned()).or_default();
        (table.insert(key, value)).map_err(|problem| self.fault(&problem))
    }

    /// The folder of `qcvm.toml`, or else the working folder.
    pub fn folder(&self) -> PathBuf {
        self.file.as_deref().map_or(".".into(), folder_of)
    }

    /// Each key that the file sets, with its command, or with none for the top of the file.
    pub fn keys(&self) -> impl Iterator<Item = (Option<&str>, &str)> {
        self.tables.iter().flat_map(|(command, table)| {
            let command = Some(command.as_str()).filter(|name| !name.is_empty());
            table.entries().map(move |(key, _)| (command, key))
        })
    }

    /// An error about the file.
    pub fn fault(&self, problem: &str) -> Error {
        let file = self.file.as_deref().map(shown).unwrap_or_default();
        Error::Usage(format!("{file}: {}", text::name(problem.as_bytes())))
    }

    /// A command's own options: those of its table, and then those of the top of the file.
    pub fn options<T: DeserializeOwned>(&self, command: &str) -> Result<[T; 2]> {
        Ok([self.read(command)?, self.read("")?])
    }

    /// What a command's table says of a run.
    pub fn table(&self, command: &str) -> Result<Description> {
        let description: Description = self.read(command)?;
        Ok(description.found_in(self.file.as_deref().unwrap_or(PROJECT_FILE.as_ref())))
    }

    /// All the layers below a command's flags: its table, the top of the file, and the game in the
    /// working folder.
    pub fn defaults(&self, command: &str) -> Result<Description> {
        let mut top = self.table("")?;
        top.provenance.is_mode_general = true;
        top.provenance.project_file.clone_from(&self.file);
        top.provenance.working_folder = Some(".".into());
        Ok(self.table(command)?.over(top))
    }

    fn read<T: DeserializeOwned>(&self, command: &str) -> Result<T> {
        let table = self.tables.get(command).cloned().unwrap_or_default();
        table.read().map_err(|problem| self.fault(&problem))
    }
}

/// Parses TOML, with advice on the mistake that Windows paths invite.
pub(super) fn parse_toml(contents: &str, path: &Path) -> Result<Map<String, Value>> {
    let fault = |offset: usize, problem: &str| {
        let index = contents
            .bytes()
            .take(offset)
            .filter(|&byte| byte == b'\n')
            .count();
        let has_backslash = (contents.lines().nth(index)).is_some_and(|line| line.contains('\\'));
        Error::Line {
            file: shown(path),
            line: index + 1,
            problem: match text::name(problem.as_bytes()) {
                problem if has_backslash => format!("{problem}; {ABOUT_BACKSLASHES}"),
                problem => problem,
            },
        }
    };
    let refuse =
        |error: toml::de::Error| fault(error.span().map_or(0, |span| span.start), error.message());
    let document = DeTable::parse(contents).map_err(refuse)?;
    // `"..\new"` is good TOML, but not what was meant. Cvars hold game text, so they may have any.
    if let Some(offset) = control_character_within(document.get_ref()) {
        return Err(fault(offset, "this text has a control character"));
    }
    toml::from_str(contents).map_err(refuse)
}

fn control_character_within(table: &DeTable<'_>) -> Option<usize> {
    let mut options = table
        .iter()
        .filter(|(key, _)| !key.get_ref().eq_ignore_ascii_case("set"));
    options.find_map(|(_, value)| control_character(value))
}

/// Where the first text that has one starts.
fn control_character(value: &Spanned<DeValue<'_>>) -> Option<usize> {
    match value.get_ref() {
        DeValue::String(text) => text.contains(char::is_control).then(|| value.span().start),
        DeValue::Array(items) => items.iter().find_map(control_character),
        DeValue::Table(table) => control_character_within(table),
        _ => None,
    }
}
