//! Finds the entities whose boxes may touch a given one, 256 entities at a time.
//!
//! The level is cut into strips along x and along y. For each of a box's four sides and each
//! strip, a row of bits says which boxes have that side at or before the strip. The candidates are
//! then those in all of four rows, however large the box asked about, and a box that moves flips
//! one bit for each strip that it enters or leaves. The answer may hold too much, never too little.

use glam::Vec4;
use qcvm_vm::Entity;

use super::{Bounds, ROUNDER};

const STRIPS: usize = 128;
const LAST_STRIP: Vec4 = Vec4::splat((STRIPS - 1) as f32);
const WORDS: usize = 4;
const BLOCK_ENTITIES: usize = WORDS * 64;

type Row = [u64; WORDS];
/// For each entity of a block, the row of all the others.
static ALL_BUT: [Row; BLOCK_ENTITIES] = {
    let (mut rows, mut entity) = ([[u64::MAX; WORDS]; BLOCK_ENTITIES], 0);
    while entity < BLOCK_ENTITIES {
        rows[entity][entity / 64] ^= 1 << (entity % 64);
        entity += 1;
    }
    rows
};

/// A strip for each side: low x, low y, and then high x and high y counted from the far end.
/// Each has [`ROUNDER`] added.
type Sides = Vec4;

#[inline(always)]
fn numbers(sides: Sides) -> [usize; 4] {
    sides
        .to_array()
        .map(|side| usize::from(side.to_bits() as u8))
}

/// What a search is for. An entity can be in several classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// Linked among the solids, and not since made non-solid.
    Solid,
    /// Those of them that have brush models.
    Brush,
    /// Linked among the triggers, and still one.
    Trigger,
    /// A door or a lift can move it.
    Pushable,
}

#[derive(Clone, Debug)]
struct Block {
    classes: [Row; 4],
    rows: [[Row; STRIPS]; 4],
    sides: [Sides; BLOCK_ENTITIES],
}

impl Block {
    #[inline(never)]
    fn flip(&mut self, entity: Entity, before: Sides, after: Sides) {
        let (word, bit) = (entity.index() / 64 % WORDS, entity.index() % 64);
        let (firsts, ends) = (numbers(before.min(after)), numbers(before.max(after)));
        for (side, rows) in self.rows.iter_mut().enumerate() {
            // A side nearly always crosses one line or none, and no processor can guess which.
            let (first, end) = (firsts[side], ends[side]);
            rows[first % STRIPS][word] ^= u64::from(first < end) << bit;
            for row in rows.get_mut(first + 1..end).unwrap_or_default() {
                row[word] ^= 1 << bit;
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct BoxIndex {
    /// For each side, the coordinate at which the strips start, and the strips in a unit.
    starts: Vec4,
    scales: Vec4,
    blocks: Vec<Block>,
}

impl BoxIndex {
    pub(super) fn new(level: Bounds) -> Self {
        let sane = |value: f32| if value.is_finite() { value } else { 0.0 };
        let [x, y] =
            [0, 1].map(|axis| STRIPS as f32 / sane(level.max[axis] - level.min[axis]).max(1.0));
        Self {
            starts: [level.min.x, level.min.y, level.max.x, level.max.y]
                .map(sane)
                .into(),
            scales: Vec4::new(x, y, -x, -y),
            blocks: Vec::new(),
        }
    }

    /// Makes room for an entity, which starts in no class and with no box.
    pub(super) fn grow(&mut self, entity: Entity) {
        while self.blocks.len() <= entity.index() / BLOCK_ENTITIES {
            self.blocks.push(Block {
                classes: [[0; WORDS]; 4],
                rows: [[[0; WORDS]; STRIPS]; 4],
                sides: [Vec4::splat(STRIPS as f32 + ROUNDER); BLOCK_ENTITIES],
            });
        }
    }

    #[inline(always)]
    pub(super) fn set_class(&mut self, entity: Entity, class: Class, member: bool) {
        let (word, bit) = (entity.index() / 64 % WORDS, entity.index() % 64);
        let word = &mut self.blocks[entity.index() / BLOCK_ENTITIES].classes[class as usize][word];
        *word = *word & !(1 << bit) | u64::from(member) << bit;
    }

    #[inline(always)]
    pub(super) fn set_box(&mut self, entity: Entity, bounds: &Bounds) {
        // A NaN touches everything, so it goes in the first strip, and is in every row.
        let places = self.places(Vec4::new(
            bounds.min.x,
            bounds.min.y,
            bounds.max.x,
            bounds.max.y,
        ));
        let sides =
            Vec4::select(places.cmpgt(Vec4::ZERO), places.min(LAST_STRIP), Vec4::ZERO) + ROUNDER;
        let block = &mut self.blocks[entity.index() / BLOCK_ENTITIES];
        let before = std::mem::replace(&mut block.sides[entity.index() % BLOCK_ENTITIES], sides);
        if before != sides {
            block.flip(entity, before, sides);
        }
    }

    /// Visits, in slot order, the members of a class whose boxes may touch `bounds`.
    #[inline(always)]
    pub(super) fn each_near(
        &self,
        class: Class,
        bounds: &Bounds,
        except: Entity,
        mut visit: impl FnMut(Entity),
    ) {
        let places = self.places(Vec4::new(
            bounds.max.x,
            bounds.max.y,
            bounds.min.x,
            bounds.min.y,
        ));
        let strips = numbers(
            Vec4::select(places.cmplt(LAST_STRIP), places.max(Vec4::ZERO), LAST_STRIP) + ROUNDER,
        );
        for (number, block) in self.blocks.iter().enumerate() {
            // Doors and triggers come with the level, so most blocks of a crowd have none.
            if block.classes[class as usize] == [0; WORDS] {
                continue;
            }
            let rows: [&Row; 4] =
                std::array::from_fn(|side| &block.rows[side][strips[side] % STRIPS]);
            let members = &block.classes[class as usize];
            let mut found: Row = std::array::from_fn(|word| {
                rows.iter()
                    .fold(members[word], |found, row| found & row[word])
            });
            // A mover is always near itself.
            if except.index() / BLOCK_ENTITIES == number {
                let mask = &ALL_BUT[except.index() % BLOCK_ENTITIES];
                found = std::array::from_fn(|word| found[word] & mask[word]);
            }
            if found == [0; WORDS] {
                continue;
            }
            // One loop for all the words, since each way out of a loop is a branch to mispredict.
            let mut occupied = (0..WORDS).fold(0u32, |mask, word| {
                mask | u32::from(found[word] != 0) << word
            });
            while occupied != 0 {
                let word = occupied.trailing_zeros() as usize % WORDS;
                visit(Entity(
                    (number * BLOCK_ENTITIES + word * 64) as u32 + found[word].trailing_zeros(),
                ));
                found[word] &= found[word] - 1;
                occupied &= !(u32::from(found[word] == 0) << word);
            }
        }
    }

    /// Rounding is free to go either way, so long as a larger coordinate never gets a smaller strip.
    #[inline(always)]
    fn places(&self, coordinates: Vec4) -> Vec4 {
        (coordinates - self.starts) * self.scales
    }
}
