//! What came of doing something to an entity.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::Entity;
use qcvm_world::{FieldKey, field};

/// What a player can gain, each with the word that `check --summary` has for it.
pub(super) const SUPPLIES: [(&str, FieldKey<f32>); 6] = [
    ("shells", field::SHELLS),
    ("nails", field::NAILS),
    ("rockets", field::ROCKETS),
    ("cells", field::CELLS),
    ("health", field::HEALTH),
    ("armour", field::ARMOR_VALUE),
];

/// One bit of one of the fields in which a player carries things.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    /// A place in [`super::conventions::Conventions::inventory`].
    pub(super) field: usize,
    pub(super) bit: u32,
}

impl Key {
    /// A float holds this many bits exactly.
    const BITS: u32 = 24;

    /// The keys that are set in the value of a field.
    pub(super) fn each(field: usize, value: i32) -> impl Iterator<Item = Self> {
        let bits = (0..Self::BITS).filter(move |bit| value >> bit & 1 != 0);
        bits.map(move |bit| Self { field, bit })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Ending {
    Map(String),
    /// The game is over, and no map follows.
    Finale,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Effects {
    /// How many times the `use` function of each was called.
    pub(super) fires: BTreeMap<Entity, u32>,
    /// The brush entities that moved, or that became solid or ceased to be.
    pub(super) moves: BTreeSet<Entity>,
    /// The other entities of the level that were removed.
    pub(super) removes: BTreeSet<Entity>,
    pub(super) ending: Option<Ending>,
    pub(super) teleports: bool,
    /// The entity had been out of play, and now something can be shot, or blocks the way.
    pub(super) appears: bool,
    pub(super) gives: BTreeSet<Key>,
    pub(super) takes: BTreeSet<Key>,
    /// In the order of [`SUPPLIES`].
    pub(super) supplies: [f32; SUPPLIES.len()],
    /// What was added to `found_secrets`, `killed_monsters` and `total_monsters`.
    pub(super) secrets: f32,
    pub(super) kills: f32,
    pub(super) new_monsters: f32,
    /// The health of all the monsters that were shot or brought in.
    pub(super) monster_health: f32,
    /// It made a monster or came back to life, and might have gone on doing so.
    pub(super) spawns: bool,
    /// What was last printed in the middle of the screen.
    pub(super) message: Vec<u8>,
}

impl Effects {
    /// Whether anything happened but a message.
    pub(super) fn is_any(&self) -> bool {
        !(self.fires.is_empty() && self.moves.is_empty() && self.removes.is_empty())
            || self.ending.is_some()
            || self.teleports
            || self.appears
            || self.spawns
            || !self.gives.is_empty()
            || self.supplies.iter().any(|&amount| amount > 0.0)
            || self.secrets > 0.0
            || self.kills > 0.0
    }
}
