//! What a save names that this build of the game lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use qcvm_vm::{Definition, Type, truncate};

use super::{Save, listed};
use crate::error::{Error, Result};
use crate::formats::entity_text::{Block, Pair};
use crate::number::{read_float, read_integer};
use crate::text;
use crate::world::World;

/// What kind of thing a save names in vain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SaveMismatchKind {
    /// Globals, whose values are left out.
    Globals,
    /// Fields, whose values are left out.
    Fields,
    /// Functions, which the fields that held them lose.
    Functions,
    /// Models that the level no longer precaches under the numbers in the save.
    Models,
}

/// The names of one kind that a save has and this build lacks. It is shown as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SaveMismatch {
    /// Where the save came from.
    pub save: String,
    /// What the names are.
    pub kind: SaveMismatchKind,
    /// In order.
    pub names: Vec<String>,
}

impl SaveMismatch {
    /// Whether an engine would refuse the save.
    pub fn stops_engine(&self) -> bool {
        self.kind == SaveMismatchKind::Functions
    }
}

impl fmt::Display for SaveMismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (save, names) = (&self.save, listed(self.names.iter().cloned()));
        let (kind, advice) = match self.kind {
            SaveMismatchKind::Globals => ("globals", ""),
            SaveMismatchKind::Fields => ("fields", ""),
            SaveMismatchKind::Functions => (
                "functions",
                "; an engine would refuse the save, so keep a function of each old name",
            ),
            SaveMismatchKind::Models => {
                return write!(
                    formatter,
                    "{save} knows models by numbers that this build gives to others, so entities \
                     get the wrong ones: {names}; keep the order in which models are precached"
                );
            }
        };
        write!(
            formatter,
            "{save} has {kind} that this progs lacks, which were left out: {names}{advice}"
        )
    }
}

impl World {
    /// What a save names that this game lacks. [`Self::start_from_save`] warns of the same. This
    /// spawns the save's level in a copy of the world, and fails if the save cannot be loaded.
    pub fn save_mismatches(&self, save: &Save) -> Result<Vec<SaveMismatch>> {
        let mut loaded = self.clone();
        loaded.start_from_save(save)?;
        Ok(loaded.mismatches_in_level(save))
    }

    /// The level must be the save's.
    pub(super) fn mismatches_in_level(&self, save: &Save) -> Vec<SaveMismatch> {
        let program = &self.game.program;
        let mut found = BTreeMap::<_, BTreeSet<_>>::new();
        let mut note = |kind, name: &[u8]| found.entry(kind).or_default().insert(text::name(name));
        let globals = (save.globals.pairs.iter()).map(|pair| {
            (
                SaveMismatchKind::Globals,
                pair,
                program.find_global(&pair.key),
            )
        });
        let fields = (save.entities.iter().flat_map(|block| &block.pairs)).map(|pair| {
            (
                SaveMismatchKind::Fields,
                pair,
                program.find_field(&pair.key),
            )
        });
        for (kind, pair, definition) in globals.chain(fields) {
            match definition.map(|definition| self.lacks_value(definition, pair)) {
                // The engine keeps `alpha` itself, and reads no key that starts with `_`.
                None if kind == SaveMismatchKind::Fields
                    && matches!(&pair.key[..], b"alpha" | [b'_', ..]) => {}
                None => _ = note(kind, &pair.key),
                Some(Some(kind)) => _ = note(kind, &pair.value),
                Some(None) => {}
            }
        }
        // A game can set an index alone, as id's does for an invisible player. So the player is
        // passed over, and one entity that has the right number clears its model.
        let mut is_right = BTreeMap::new();
        for (name, number) in save.entities.iter().skip(2).filter_map(model_of) {
            let now = self.level.precache.model_number_or_none(name);
            *is_right.entry(name).or_insert(false) |= now == number;
        }
        for (name, _) in is_right.into_iter().filter(|(_, is_right)| !is_right) {
            note(SaveMismatchKind::Models, name);
        }
        let mismatch = |(kind, names)| SaveMismatch {
            save: save.label.clone(),
            kind,
            names: Vec::from_iter(names),
        };
        found.into_iter().map(mismatch).collect()
    }

    /// The kind of a value that names something which the program lacks.
    pub(super) fn lacks_value(
        &self,
        definition: &Definition,
        pair: &Pair,
    ) -> Option<SaveMismatchKind> {
        let program = &self.game.program;
        match definition.kind {
            Type::Function if program.find_function(&pair.value).is_none() => {
                Some(SaveMismatchKind::Functions)
            }
            Type::Field if program.find_field(&pair.value).is_none() => {
                Some(SaveMismatchKind::Fields)
            }
            _ => None,
        }
    }
}

impl Save {
    /// Refuses a save that was made on another map of the same name.
    pub(super) fn check_brush_models(&self, count: usize) -> Result {
        for block in &self.entities {
            if let Some((name @ [b'*', number @ ..], _)) = model_of(block)
                && read_integer(number) as usize >= count
            {
                let (line, name, map) = (
                    block.line,
                    text::name(name),
                    text::name(self.map.as_bytes()),
                );
                return Err(Error::damaged(
                    &self.label,
                    format!(
                        "line {line}: an entity has the brush model `{name}`, which `{map}` lacks; \
                         the game was saved on another version of the map, so name that with --map"
                    ),
                ));
            }
        }
        Ok(())
    }
}

/// The name and number of an entity's model, if it has been given one.
fn model_of(block: &Block) -> Option<(&[u8], i32)> {
    let number = truncate(read_float(block.value("modelindex")?));
    Some((block.value("model")?, number)).filter(|(name, number)| !name.is_empty() && *number != 0)
}
