//! All that a search met, on whichever branch.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Entity, Vec3};

use super::archive::Trail;
use super::level::Change;
use super::player::Record;
use super::space::{Cell, cell_of};

#[derive(Clone, Debug, Default)]
pub(super) struct Findings {
    /// The cells that the player was in, each with the first place there.
    pub(super) places: BTreeMap<Cell, Vec3>,
    pub(super) changes: BTreeSet<Change>,
    /// What the player touched, or had a clear shot at.
    pub(super) met: BTreeSet<Entity>,
    /// What was touched or used in the ticks in which the game counted a secret.
    pub(super) secrets: BTreeSet<Entity>,
    /// The first error of the game's.
    pub(super) error: Option<String>,
    /// The play that changed the most, and how many changes it made.
    pub(super) furthest: (usize, Trail),
}

impl Findings {
    pub(super) fn note(&mut self, record: &Record) {
        for &place in &record.places {
            self.places.entry(cell_of(place)).or_insert(place);
        }
        self.met.extend(record.touched.iter().chain(&record.faced));
        self.secrets.extend(&record.secrets);
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.places.extend(other.places);
        self.changes.extend(other.changes);
        self.met.extend(other.met);
        self.secrets.extend(other.secrets);
        self.error = self.error.take().or(other.error);
        if other.furthest.0 > self.furthest.0 || self.furthest.1.ticks == 0 {
            self.furthest = other.furthest;
        }
    }
}
