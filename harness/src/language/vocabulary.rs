//! The texts that a game can come up with. Asking for none of any other would pass for ever.

use std::collections::BTreeSet;

use qcvm_vm::{Entity, Field, Type};
use qcvm_world::{Map, text};

use super::expectation::EventKind;
use super::expression::{Expression, Form, Node};
use super::operators::Operator;
use super::scope::Scope;
use crate::error::{Error, Result};

/// The fields whose values are names, which a comparison can misspell as a search can.
const NAMING_FIELDS: [&str; 5] = ["classname", "targetname", "target", "killtarget", "model"];
/// The engine's own: a player's name, the sounds of physics, and the notice of a changed cvar.
const ENGINE_TEXTS: [&str; 4] = [
    "player",
    "misc/h2ohit1.wav",
    "demon/dland2.wav",
    " changed to ",
];
/// The time that it takes to split a print into pieces grows with the square of its length.
const LONGEST_PRINT: usize = 256;

pub(crate) struct Vocabulary<'a> {
    pub(crate) scope: Scope<'a>,
    /// The level that is being played, and the first.
    pub(crate) maps: Vec<Map<'a>>,
    /// What commands have put into the game.
    pub(crate) given: &'a BTreeSet<Vec<u8>>,
}

impl Vocabulary<'_> {
    fn texts(&self) -> impl Iterator<Item = &[u8]> {
        let blocks = self.maps.iter().flat_map(Map::entities);
        (self.scope.symbols.texts().iter().chain(self.given))
            .chain(blocks.flat_map(|block| block.pairs.iter().map(|pair| &pair.value)))
            .map(Vec::as_slice)
            .chain(ENGINE_TEXTS.map(str::as_bytes))
    }

    /// Whether it has builtins that make texts other than numbers, so that no list of them is whole.
    fn builds_texts(&self) -> bool {
        let game = self.scope.world.game();
        let functions = self.scope.symbols.functions();
        let mut builtins = functions.filter_map(|(function, _)| game.builtin(function));
        builtins.any(|builtin| {
            builtin.signature.starts_with("string")
                && !builtin.name.ends_with("tos")
                && !builtin.name.starts_with("precache")
        })
    }

    /// The end of a message about a name that the game does not have.
    fn suggestion<'b>(&'b self, name: &[u8], more: impl Iterator<Item = &'b [u8]>) -> String {
        let known = self.texts().chain(more);
        let known = known.filter_map(|text| str::from_utf8(text).ok());
        let known = known.filter(|text| !text.contains(char::is_control));
        text::suggestion(&text::name(name), known)
    }

    /// Looks for a search, a comparison or a `cvar()` whose text the game does not have.
    pub(crate) fn check(&self, expression: &Expression) -> Result {
        for node in expression.root.descendants() {
            let (field, literal) = match &node.form {
                Form::Call(callee, arguments) => match (callee.name(), arguments.as_slice()) {
                    (Some("find" | "count"), [.., field, literal]) => (field.name(), literal),
                    (Some("cvar"), [name]) => {
                        (name.quoted())
                            .map_or(Ok(()), |name| self.check_cvar(&text::decode(name)))?;
                        continue;
                    }
                    _ => continue,
                },
                Form::Binary(Operator::Equal | Operator::NotEqual, sides) => match &**sides {
                    [literal, field] | [field, literal] if literal.quoted().is_some() => {
                        (naming_field(field), literal)
                    }
                    _ => continue,
                },
                _ => continue,
            };
            if let Some((field, value)) = field.zip(literal.quoted())
                && let Some(problem) = self.problem_with(field, value)
            {
                return Err(expression.mistake(&literal.span, problem));
            }
        }
        Ok(())
    }

    fn problem_with(&self, field: &str, value: &[u8]) -> Option<String> {
        let Scope { world, symbols, .. } = self.scope;
        let (offset, _) = (self.scope.field(field)).filter(|field| field.1 == Type::String)?;
        let is_class = field == "classname";
        let read = move |slot| {
            let entities = world.vm().entities();
            world
                .text(entities.get(Entity(slot), Field::at(offset)))
                .ok()
        };
        let functions = symbols.functions().filter(|_| is_class);
        let more = || (0..world.entity_count() as u32).filter_map(read);
        let is_known = value.is_empty()
            || is_class && world.game().spawn_function(value).is_some()
            || more().chain(self.texts()).any(|known| known == value);
        if is_known {
            return None;
        }
        let spawn_functions = functions.map(|(_, info)| info.name.as_bytes());
        let suggestion = self.suggestion(value, more().chain(spawn_functions));
        (is_class || !suggestion.is_empty() || !self.builds_texts()).then(|| {
            let value = text::name(value);
            format!("neither the program nor the level has the {field} `{value}`{suggestion}")
        })
    }

    /// Refuses a cvar that is one slip from one that the engine or the program names. Any other
    /// may have come from a config.
    pub(crate) fn check_cvar(&self, name: &str) -> Result {
        let cvars = self.scope.world.cvars();
        if cvars.text(name.as_bytes()).is_some() || self.texts().any(|text| text == name.as_bytes())
        {
            return Ok(());
        }
        match self.suggestion(name.as_bytes(), cvars.names().map(str::as_bytes)) {
            none if none.is_empty() => Ok(()),
            suggestion => Err(Error::Usage(format!(
                "neither the engine nor the program has the cvar `{}`{suggestion}",
                text::name(name.as_bytes())
            ))),
        }
    }

    /// Refuses an event that the game could not have had.
    pub(crate) fn check_event(&self, kind: EventKind, sought: &[u8]) -> Result {
        let is_named = || self.texts().any(|text| text.eq_ignore_ascii_case(sought));
        let suggestion = match kind {
            // Errors are worded by the engine too, and fail a test by themselves.
            EventKind::Error => return Ok(()),
            EventKind::Print if self.can_print(&text::readable(sought)) => return Ok(()),
            EventKind::Sound | EventKind::Level if is_named() => return Ok(()),
            EventKind::Level => {
                let maps = self.scope.world.game().files().map_names();
                let maps = maps.iter().map(String::as_bytes);
                if maps.clone().any(|map| map.eq_ignore_ascii_case(sought)) {
                    return Ok(());
                }
                self.suggestion(sought, maps)
            }
            EventKind::Sound => {
                let name = sought.strip_prefix(b"sound/").unwrap_or(sought);
                match self.suggestion(name, [].into_iter()) {
                    none if none.is_empty() && self.builds_texts() => return Ok(()),
                    suggestion => suggestion,
                }
            }
            EventKind::Print => self.suggestion(sought, self.texts().map(<[u8]>::trim_ascii)),
        };
        Err(Error::Usage(format!(
            "neither the program nor the level has the {} {}, so this could not fail{suggestion}",
            kind.name(),
            text::quoted(sought)
        )))
    }

    fn can_print(&self, sought: &str) -> bool {
        let cvars = self.scope.world.cvars().names().map(str::to_owned);
        let pieces: BTreeSet<String> = self.texts().map(text::readable).chain(cvars).collect();
        // A text that starts with `$` stands for one in a file of translations.
        let is_translated = |piece: &String| piece.len() > 1 && piece.starts_with('$');
        sought.len() > LONGEST_PRINT
            || pieces
                .iter()
                .any(|piece| piece.contains(sought) || is_translated(piece))
            || self.builds_texts()
            || is_joined_from(sought.as_bytes(), &pieces)
    }
}

fn naming_field(node: &Node) -> Option<&str> {
    match &node.form {
        Form::Name(name) | Form::Member(_, name) => {
            NAMING_FIELDS.into_iter().find(|known| known == name)
        }
        _ => None,
    }
}

/// Whether a text is the end of one piece, any whole pieces and numbers, and the start of another.
fn is_joined_from(text: &[u8], pieces: &BTreeSet<String>) -> bool {
    let pieces = || pieces.iter().map(String::as_bytes);
    let mut reached: Vec<bool> = (0..=text.len())
        .map(|end| pieces().any(|piece| piece.ends_with(&text[..end])))
        .collect();
    for at in 0..text.len() {
        if !reached[at] {
            continue;
        }
        let rest = &text[at..];
        let splits_word = at > 0 && text[at - 1..=at].iter().all(u8::is_ascii_alphabetic);
        if !splits_word && pieces().any(|piece| piece.starts_with(rest)) {
            return true;
        }
        reached[at + 1] |= rest[0].is_ascii_digit() || b" .-'\"".contains(&rest[0]);
        for piece in pieces().filter(|piece| rest.starts_with(piece)) {
            reached[at + piece.len()] = true;
        }
    }
    reached[text.len()]
}
