//! Finds the entities whose boxes may touch a given one, 256 entities at a time.
//!
//! The level is cut into strips along x and along y. For each of a box's four sides and each
//! strip, a row of bits says which boxes have that side at or before the strip. The candidates are
//! then those in all of four rows, however large the box asked about, and a box that moves flips
//! one bit for each strip that it enters or leaves. The answer may hold too much, never too little.

use qcvm_vm::Entity;

use super::Bounds;

const STRIPS: usize = 64;
const WORDS: usize = 4;
const BLOCK_ENTITIES: usize = WORDS * 64;

type Row = [u64; WORDS];
/// A strip for each side: low x, low y, and then high x and high y counted from the far end.
type Sides = [u8; 4];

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

#[derive(Clone, Debug)]
pub(super) struct BoxIndex {
    /// For each side, the coordinate at which the strips start, and the strips in a unit.
    starts: [f32; 4],
    scales: [f32; 4],
    blocks: Vec<Block>,
}

impl BoxIndex {
    pub(super) fn new(level: Bounds) -> Self {
        let sane = |value: f32| if value.is_finite() { value } else { 0.0 };
        let [x, y] =
            [0, 1].map(|axis| STRIPS as f32 / sane(level.max[axis] - level.min[axis]).max(1.0));
        Self {
            starts: [level.min.x, level.min.y, level.max.x, level.max.y].map(sane),
            scales: [x, y, -x, -y],
            blocks: Vec::new(),
        }
    }

    /// Makes room for an entity, which starts in no class and with no box.
    pub(super) fn grow(&mut self, entity: Entity) {
        while self.blocks.len() <= entity.index() / BLOCK_ENTITIES {
            self.blocks.push(Block {
                classes: [[0; WORDS]; 4],
                rows: [[[0; WORDS]; STRIPS]; 4],
                sides: [[STRIPS as u8; 4]; BLOCK_ENTITIES],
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
        let sides = self.strips(
            [bounds.min.x, bounds.min.y, bounds.max.x, bounds.max.y],
            0.0,
        );
        let block = &mut self.blocks[entity.index() / BLOCK_ENTITIES];
        let before = std::mem::replace(&mut block.sides[entity.index() % BLOCK_ENTITIES], sides);
        if before == sides {
            return;
        }
        let (word, bit) = (entity.index() / 64 % WORDS, entity.index() % 64);
        for ((rows, before), after) in block.rows.iter_mut().zip(before).zip(sides) {
            for row in &mut rows[before.min(after).into()..before.max(after).into()] {
                row[word] ^= 1 << bit;
            }
        }
    }

    /// Visits, in slot order, the members of a class whose boxes may touch `bounds`.
    #[inline(always)]
    pub(super) fn each_near(&self, class: Class, bounds: &Bounds, mut visit: impl FnMut(Entity)) {
        let sides = self.strips(
            [bounds.max.x, bounds.max.y, bounds.min.x, bounds.min.y],
            LAST_STRIP,
        );
        for (number, block) in self.blocks.iter().enumerate() {
            let mut found = block.classes[class as usize];
            for (rows, strip) in block.rows.iter().zip(sides) {
                let row = &rows[usize::from(strip) % STRIPS];
                found = std::array::from_fn(|word| found[word] & row[word]);
            }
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
    fn strips(&self, coordinates: [f32; 4], for_nan: f32) -> Sides {
        /// Adding this leaves a small float's whole part in its low byte.
        const SHIFT: f32 = 8_388_608.0;
        std::array::from_fn(|side| {
            let place = (coordinates[side] - self.starts[side]) * self.scales[side];
            let place = if place.is_nan() { for_nan } else { place };
            (place.clamp(0.0, LAST_STRIP) + SHIFT).to_bits() as u8
        })
    }
}

const LAST_STRIP: f32 = (STRIPS - 1) as f32;
