//! The table of `--replace`: which class of entity becomes which.

use std::collections::BTreeSet;
use std::path::Path;

use qcvm_world::{Files, Game, text};

use crate::error::{Error, Result, shown};

/// Applies a file's lines of `OLD NEW` to a game, and returns notes on those that look mistaken.
pub(crate) fn apply(path: &Path, game: &mut Game) -> Result<Vec<String>> {
    let bytes = Files::read_from_disk(path)?;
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
        if let Some(new) = new.filter(|new| game.program().find_function(new).is_none()) {
            let functions = game.program().functions().iter();
            notes.push(format!(
                "{}:{line}: the game has no spawn function for `{}`{}",
                file(),
                text::name(new.as_bytes()),
                text::suggestion(new, functions.map(|function| function.name.as_str()))
            ));
        }
        game.replace_class(old.as_bytes(), new.map(str::as_bytes));
    }
    Ok(notes)
}
