//! Finding `qcvm.toml`, and reading it as people write it.

use std::env;
use std::path::{Path, PathBuf};

use qcvm_harness::{Error, read_within};
use qcvm_world::text;
use toml::Spanned;
use toml::Table;
use toml::de::{DeTable, DeValue};

use super::FILE_NAME;
use crate::display::shown;
use crate::failure::Outcome;

const MOST_MEBIBYTES: usize = 1;
const ABOUT_BACKSLASHES: &str = "in a Windows path, write / for \\, or use 'single quotes'";

/// The nearest one, in the working folder or above it, as a path from the working folder.
pub fn find() -> Option<PathBuf> {
    let depth = env::current_dir().map_or(1, |folder| folder.ancestors().count());
    let path = |up| {
        std::iter::repeat_n("..", up)
            .chain([FILE_NAME])
            .collect::<PathBuf>()
    };
    (0..depth).map(path).find(|path| path.is_file())
}

pub fn read(path: &Path) -> Outcome<Table> {
    let contents = text::decode(&read_within(path, MOST_MEBIBYTES)?);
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
    let document = DeTable::parse(&contents).map_err(refuse)?;
    // `"..\new"` is good TOML, but not what was meant. Cvars hold game text, so they may have any.
    if let Some(offset) = control_character_within(document.get_ref()) {
        return Err(fault(offset, "this text has a control character").into());
    }
    Ok(contents.parse().map_err(refuse)?)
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
