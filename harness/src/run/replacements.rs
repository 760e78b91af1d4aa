//! The table of `--replace`: which class of entity becomes which.

use std::collections::BTreeSet;
use std::path::Path;

use qcvm_vm::Program;
use qcvm_world::{Assets, text};

use crate::disk::read_within;
use crate::disk::shown;
use crate::error::{Error, Result};

/// Room for some 30,000 classes.
const MAX_MEBIBYTES: usize = 1;
/// Each costs a search through the program's functions.
const MAX_NOTES: usize = 20;

/// Applies a file's lines of `OLD NEW` to the levels, and returns notes on those that look mistaken.
pub(super) fn apply(
    path: &Path,
    program: &Program,
    maps: &[String],
    assets: &mut Assets,
) -> Result<Vec<String>> {
    let bytes = read_within(path, MAX_MEBIBYTES)?;
    let (mut seen, mut notes) = (BTreeSet::new(), Vec::new());
    let (as_they_were, mut unmatched) = (assets.clone(), Vec::new());
    let contents = text::decode(&bytes);
    for (line, text) in (1..).zip(contents.lines()) {
        let file = || shown(path);
        let refuse = |problem| Error::Line {
            file: file(),
            line,
            problem,
        };
        let text = text
            .split('#')
            .next()
            .and_then(|text| text.split("//").next());
        let words = text.unwrap_or_default().split_whitespace();
        let words: Vec<&str> = words.map(|word| word.trim_matches('"')).collect();
        let (old, new) = match words[..] {
            [] => continue,
            [old, new] | [old, "->" | "=", new] => (old, Some(new).filter(|&new| new != "-")),
            _ => {
                return Err(refuse(
                    "expected two classnames, such as `monster_zombie monster_knight`".into(),
                ));
            }
        };
        if old == "worldspawn" {
            return Err(refuse("a level cannot do without its worldspawn".into()));
        }
        if !seen.insert(old) {
            return Err(refuse(format!(
                "`{}` is replaced twice",
                text::name(old.as_bytes())
            )));
        }
        unmatched.extend(program.find_function(old).is_none().then_some((old, line)));
        let unknown = new.filter(|new| program.find_function(new).is_none());
        if unknown.is_some() && notes.len() == MAX_NOTES {
            notes.push(format!(
                "{}: only the first {MAX_NOTES} classes with no spawn function are named",
                file()
            ));
        } else if let Some(new) = unknown.filter(|_| notes.len() < MAX_NOTES) {
            let functions = program.functions().iter();
            notes.push(format!(
                "{}:{line}: the game has no spawn function for `{}`{}",
                file(),
                text::name(new.as_bytes()),
                text::suggestion(new, functions.map(|function| function.name.as_str()))
            ));
        }
        assets.replace_class(old.as_bytes(), new.map(str::as_bytes));
    }
    // Another game's class is a usual thing to replace, so it is a mistake only if no map has it.
    for map in maps {
        if !unmatched.is_empty()
            && let Ok(map) = as_they_were.map(map)
        {
            let classes = BTreeSet::from_iter(map.entities().iter().map(|it| it.classname()));
            unmatched.retain(|(old, _)| !classes.contains(old.as_bytes()));
        }
    }
    notes.extend(unmatched.first().map(|(old, line)| {
        let functions = program.functions().iter();
        let more = match unmatched.len() - 1 {
            0 => String::new(),
            count => format!(", nor what {count} later lines replace"),
        };
        format!(
            "{}:{line}: neither the game nor the map has the class `{}`{more}{}",
            shown(path),
            text::name(old.as_bytes()),
            text::suggestion(old, functions.map(|function| function.name.as_str()))
        )
    }));
    Ok(notes)
}
