//! What a save of the game as it is now would lose, or break in an engine.

use std::collections::BTreeMap;
use std::fmt;

use qcvm_vm::{Definition, Entity, Function, Global, StringId, Type};

use super::write::MAX_VALUE_BYTES;
use super::{Save, listed};
use crate::error::Result;
use crate::text;
use crate::world::World;

/// The engine declares this last of its own globals, and sets those before they are read.
const LAST_ENGINE_GLOBAL: &str = "SetChangeParms";

/// A way in which the format cannot hold a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SaveLossKind {
    /// A text has a double quote.
    Quote,
    /// A field holds a function that has no name.
    NamelessFunction,
    /// A field holds a function, and an earlier one has the same name.
    AmbiguousFunction,
    /// A text has a backslash, or is too long.
    ChangedText,
    /// A field's name ends like that of a vector's component.
    DroppedField,
    /// A global is a vector, a function or a field, and loading would give it another value.
    DroppedGlobal,
}

/// The values that a save would spoil in one way. It is shown as a sentence with advice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SaveLoss {
    /// The way.
    pub kind: SaveLossKind,
    /// The globals and fields, in order, each with the first entity that has such a value.
    pub places: Vec<(String, Option<Entity>)>,
}

impl SaveLoss {
    /// Whether an engine would stop on loading its own save.
    pub fn stops_engine(&self) -> bool {
        matches!(
            self.kind,
            SaveLossKind::Quote | SaveLossKind::NamelessFunction
        )
    }
}

impl fmt::Display for SaveLoss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places = listed(self.places.iter().map(|(name, entity)| match entity {
            Some(entity) => format!("`{name}` of {entity}"),
            None => format!("`{name}`"),
        }));
        formatter.write_str(&match self.kind {
            SaveLossKind::Quote => format!(
                "there is a double quote in {places}, so an engine could not load its own save; \
                 qcvm writes ' instead, and so should the game"
            ),
            SaveLossKind::NamelessFunction => format!(
                "the function in {places} has no name, so an engine could not load a save; \
                 compile without stripping names"
            ),
            SaveLossKind::AmbiguousFunction => format!(
                "the function in {places} shares its name with an earlier one, which a loaded \
                 game would call instead; rename one"
            ),
            SaveLossKind::ChangedText => format!(
                "a save changes the text in {places}, since loading drops the byte after a \
                 backslash, and all past {MAX_VALUE_BYTES} bytes"
            ),
            SaveLossKind::DroppedField => format!(
                "a save leaves out {places}, as it does every field whose name ends in `_` and one \
                 more character; rename it"
            ),
            SaveLossKind::DroppedGlobal => format!(
                "a save holds no globals but floats, strings and entities, so loading it loses \
                 what play has put in {places}; keep such state in an entity's fields"
            ),
        })
    }
}

impl World {
    /// What [`Self::save`] would lose now, or an engine's own save would break. This spawns the
    /// level again, to learn what a loaded game's globals would be.
    pub fn save_losses(&self) -> Result<Vec<SaveLoss>> {
        let mut loaded = self.clone();
        loaded.start_from_save(&Save::parse(&self.save()?, "the save")?)?;
        let mut found = BTreeMap::<_, BTreeMap<_, _>>::new();
        let mut note = |kind, definition: &Definition, entity| {
            let name = text::name(definition.name.as_bytes());
            found.entry(kind).or_default().entry(name).or_insert(entity);
        };
        for global in self.own_globals() {
            let words = |world: &Self| -> Vec<u32> {
                let offsets = (global.offset..).take(global.kind.words());
                offsets
                    .map(|at| world.level.vm.get(Global::at(at)))
                    .collect()
            };
            let is_lost = match global.kind {
                // Some compilers have a vector saved as its three floats, which rounds them.
                Type::Vector => (words(self).into_iter().zip(words(&loaded)))
                    .any(|(a, b)| (f32::from_bits(a) - f32::from_bits(b)).abs() > 1e-5),
                Type::Function | Type::Field => words(self) != words(&loaded),
                _ => false,
            };
            if is_lost {
                note(SaveLossKind::DroppedGlobal, global, None);
            } else if global.saved
                && global.kind == Type::String
                && let Some(kind) = self.text_loss(words(self)[0])
            {
                note(kind, global, None);
            }
        }
        let fields = self.own_fields();
        for entity in (0..self.entity_count() as u32).map(Entity) {
            let words = self.level.vm.entities().words(entity);
            for field in fields.iter().filter(|_| self.is_in_use(entity)) {
                let value = words
                    .iter()
                    .skip(field.offset as usize)
                    .take(field.kind.words());
                if let Some(&word) = { value }.find(|&&word| word != 0)
                    && let Some(kind) = self.field_loss(field, word)
                {
                    note(kind, field, Some(entity));
                }
            }
        }
        let loss = |(kind, places)| SaveLoss {
            kind,
            places: Vec::from_iter(places),
        };
        Ok(found.into_iter().map(loss).collect())
    }

    /// Those that are neither the engine's, nor a function's locals.
    fn own_globals(&self) -> impl Iterator<Item = &Definition> {
        let program = &self.game.program;
        let first = (program.find_global(LAST_ENGINE_GLOBAL)).map_or(0, |last| last.offset + 1);
        let mut locals: Vec<_> = (program.functions().iter().map(|it| it.locals.clone())).collect();
        locals.sort_unstable_by_key(|range| range.start);
        // Ranges may lie inside each other, so each is made to reach as far as any before it.
        let mut end = 0;
        for range in &mut locals {
            end = end.max(range.end);
            range.end = end;
        }
        program.globals().iter().filter(move |global| {
            let before = &locals[..locals.partition_point(|range| range.start <= global.offset)];
            let is_local = before.last().is_some_and(|it| it.contains(&global.offset));
            global.offset >= first && !global.name.is_empty() && (global.saved || !is_local)
        })
    }

    /// Those that a save could spoil. A dropped name is harmless if another covers its words.
    fn own_fields(&self) -> Vec<&Definition> {
        let fields = self.game.program.fields().iter().skip(1);
        let kept = fields
            .clone()
            .filter(|field| !self.is_dropped_name(&field.name));
        let words = |field: &Definition| (field.offset..).take(field.kind.words());
        let covered = hashbrown::HashSet::<u32>::from_iter(kept.flat_map(words));
        let is_at_risk = |field: &&Definition| match self.is_dropped_name(&field.name) {
            true => !words(field).all(|offset| covered.contains(&offset)),
            false => matches!(field.kind, Type::String | Type::Function),
        };
        fields.filter(is_at_risk).collect()
    }

    fn field_loss(&self, field: &Definition, word: u32) -> Option<SaveLossKind> {
        if self.is_dropped_name(&field.name) {
            return Some(SaveLossKind::DroppedField);
        } else if field.kind == Type::String {
            return self.text_loss(word);
        }
        let program = &self.game.program;
        match program.function(Function(word))?.name.as_str() {
            "" => Some(SaveLossKind::NamelessFunction),
            name => (program.find_function(name) != Some(Function(word)))
                .then_some(SaveLossKind::AmbiguousFunction),
        }
    }

    fn text_loss(&self, word: u32) -> Option<SaveLossKind> {
        let text = self.text(StringId(word)).ok()?;
        // A backslash and the byte after it become one backslash, so one at the end is kept.
        let is_changed = text.len() > MAX_VALUE_BYTES || text.split_last()?.1.contains(&b'\\');
        match text.contains(&b'"') {
            true => Some(SaveLossKind::Quote),
            false => is_changed.then_some(SaveLossKind::ChangedText),
        }
    }
}
