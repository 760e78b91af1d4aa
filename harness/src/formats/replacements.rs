//! The table of `--replace`: which class of entity becomes which.

use std::collections::BTreeSet;
use std::path::Path;

use qcvm_world::{Game, text};

use crate::error::{Error, Result, shown};
use crate::reading::read_within;

/// Room for some 30,000 classes.
const MOST_MEBIBYTES: usize = 1;
/// Each costs a search through the program's functions.
const MOST_NOTES: usize = 20;

/// Applies a file's lines of `OLD NEW` to a game, and returns notes on those that look mistaken.
pub(crate) fn apply(path: &Path, game: &mut Game) -> Result<Vec<String>> {
    let bytes = read_within(path, MOST_MEBIBYTES)?;
    let (mut seen, mut notes) = (BTreeSet::new(), Vec::new());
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
        let unknown = new.filter(|new| game.program().find_function(new).is_none());
        if unknown.is_some() && notes.len() == MOST_NOTES {
            notes.push(format!(
                "{}: only the first {MOST_NOTES} classes with no spawn function are named",
                file()
            ));
        } else if let Some(new) = unknown.filter(|_| notes.len() < MOST_NOTES) {
            let functions = game.program().functions().iter();
            notes.push(format!(
                "{}:{line}: the game has no spawn function for `{}`{}",
                file(),
                text::name(new.as_bytes()),
                text::suggestion(new, functions.map(|function| function.name.as_str()))
            ));
        }
        game.assets_mut()
            .replace_class(old.as_bytes(), new.map(str::as_bytes));
    }
    Ok(notes)
}
