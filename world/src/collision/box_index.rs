//! Finds the boxes that touch a given one, 64 at a time.
//!
//! The level is cut into strips along x and along y. For each of a box's four sides and each
//! strip, a row of bits says which boxes have that side at or before the strip. The candidates are
//! then those in all of four rows, however large the box asked about, and a box that moves flips
//! one bit for each strip that it enters or leaves.
//!
//! An entity is given a position when it first joins an index, and keeps it. So an index of few
//! entities is quick to search however many the level has, and leaving it for a moment costs
//! nothing.

use std::hint::select_unpredictable;

use glam::{Vec3, Vec4, Vec4Swizzles};
use qcvm_vm::Entity;

use super::{Bounds, ROUNDER};

const STRIPS: usize = 64;
const LAST_STRIP: Vec4 = Vec4::splat((STRIPS - 1) as f32);
const BLOCK_POSITIONS: usize = 64;

/// A strip for each side: low x, low y, and then high x and high y counted from the far end.
/// Each has [`ROUNDER`] added.
type Sides = Vec4;

#[inline(always)]
fn numbers(sides: Sides) -> [usize; 4] {
    sides
        .to_array()
        .map(|side| side.to_bits() as usize % STRIPS)
}

/// An entity's place in one index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Position(u16);

impl Position {
    /// It is past every block, since there are only half as many entities.
    pub(super) const NONE: Self = Self(u16::MAX);

    #[inline(always)]
    fn block(self) -> usize {
        usize::from(self.0) / BLOCK_POSITIONS
    }

    #[inline(always)]
    fn place(self) -> usize {
        usize::from(self.0) % BLOCK_POSITIONS
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct IndexedBox {
    bounds: Bounds,
    sides: Sides,
    entity: Entity,
}

#[derive(Clone, Debug)]
struct IndexBlock {
    number: usize,
    members: u64,
    rows: [[u64; STRIPS]; 4],
    boxes: [IndexedBox; BLOCK_POSITIONS],
}

impl IndexBlock {
    /// No side is past the last strip, so its rows have every bit.
    fn new(number: usize) -> Self {
        let nobody = IndexedBox {
            bounds: Bounds::POINT,
            sides: LAST_STRIP + ROUNDER,
            entity: Entity::WORLD,
        };
        let mut rows = [0; STRIPS];
        rows[STRIPS - 1] = u64::MAX;
        Self {
            number,
            members: 0,
            rows: [rows; 4],
            boxes: [nobody; BLOCK_POSITIONS],
        }
    }

    #[inline(never)]
    fn flip(&mut self, place: usize, after: &Sides) {
        let before = std::mem::replace(&mut self.boxes[place % BLOCK_POSITIONS].sides, *after);
        let (firsts, ends, bit) = (
            before.min(*after),
            before.max(*after),
            1 << (place % BLOCK_POSITIONS),
        );
        if ends.cmpgt(firsts + 1.0).any() {
            return self.flip_many(bit, &firsts, &ends);
        }
        // Each side has crossed one line or none, and no processor can guess which.
        let crossed = ends.cmpgt(firsts).bitmask();
        for (side, first) in numbers(firsts).into_iter().enumerate() {
            self.rows[side][first] ^= bit & u64::from(crossed >> side & 1).wrapping_neg();
        }
    }

    #[inline(never)]
    fn flip_many(&mut self, bit: u64, firsts: &Sides, ends: &Sides) {
        for ((rows, first), end) in self
            .rows
            .iter_mut()
            .zip(numbers(*firsts))
            .zip(numbers(*ends))
        {
            rows[first..end].iter_mut().for_each(|row| *row ^= bit);
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct BoxIndex {
    /// For each side, the coordinate at which the strips start, and the strips in a unit.
    starts: Vec4,
    scales: Vec4,
    blocks: Vec<IndexBlock>,
    seats_taken: u16,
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
            seats_taken: 0,
        }
    }

    /// Makes an entity a member, giving it a position if it has none.
    pub(super) fn join(&mut self, entity: Entity, position: &mut Position, bounds: &Bounds) {
        if *position == Position::NONE {
            *position = Position(self.seats_taken);
            self.seats_taken += 1;
            self.blocks
                .resize_with(position.block() + 1, || IndexBlock::new(position.block()));
        }
        let block = &mut self.blocks[position.block()];
        block.members |= 1 << position.place();
        block.boxes[position.place()].entity = entity;
        self.set_box(*position, bounds);
    }

    pub(super) fn leave(&mut self, position: Position) {
        if let Some(block) = self.blocks.get_mut(position.block()) {
            block.members &= !(1 << position.place());
        }
    }

    #[inline(always)]
    pub(super) fn set_box(&mut self, position: Position, bounds: &Bounds) {
        let sides = self.sides(bounds);
        let block = &mut self.blocks[position.block()];
        let indexed = &mut block.boxes[position.place()];
        indexed.bounds = *bounds;
        if indexed.sides != sides {
            block.flip(position.place(), &sides);
        }
    }

    #[inline(always)]
    fn sides(&self, bounds: &Bounds) -> Sides {
        // A NaN touches everything, so it goes in the first strip, and is in every row.
        let places = self.places(outline(bounds));
        Vec4::select(places.cmpgt(Vec4::ZERO), places, Vec4::ZERO).min(LAST_STRIP) + ROUNDER
    }

    /// The members whose boxes touch `bounds`, but for the one at a given position. It calls
    /// nothing, and so has every machine register to itself.
    #[inline(never)]
    pub(super) fn find(&self, bounds: &Bounds, except: Position) -> BoxMatches {
        let mut found = BoxMatches::default();
        self.each_near(bounds, except, |indexed| {
            let touches = indexed.bounds.touches(bounds);
            let with_it = found.packed << 16 | u64::from(indexed.entity.0);
            found.packed = select_unpredictable(touches, with_it, found.packed);
            found.counts += u64::from(touches) + (1 << 32);
        });
        found
    }

    /// Visits the same members, however many they are, in no useful order.
    #[inline(always)]
    pub(super) fn each_touching(
        &self,
        bounds: &Bounds,
        except: Position,
        mut visit: impl FnMut(Entity),
    ) {
        self.each_near(bounds, except, |indexed| {
            if indexed.bounds.touches(bounds) {
                visit(indexed.entity);
            }
        });
    }

    #[inline(always)]
    fn each_near(&self, bounds: &Bounds, except: Position, mut visit: impl FnMut(&IndexedBox)) {
        let places = self.places(outline(bounds).zwxy());
        let places = Vec4::select(places.cmplt(LAST_STRIP), places, LAST_STRIP);
        let strips = numbers(Vec4::select(places.cmpgt(Vec4::ZERO), places, Vec4::ZERO) + ROUNDER);
        let own = !(1 << except.place());
        for block in &self.blocks {
            let others = select_unpredictable(block.number == except.block(), own, u64::MAX);
            let mut near = (0..4).fold(block.members & others, |near, side| {
                near & block.rows[side][strips[side]]
            });
            while near != 0 {
                visit(&block.boxes[near.trailing_zeros() as usize]);
                near &= near - 1;
            }
        }
    }

    /// Rounding is free to go either way, so long as a larger coordinate never gets a smaller
    /// strip.
    #[inline(always)]
    fn places(&self, coordinates: Vec4) -> Vec4 {
        (coordinates - self.starts) * self.scales
    }
}

/// A [`BoxIndex`] with only its members' boxes, from which the rows follow.
#[derive(Clone, Debug)]
pub(crate) struct PackedIndex {
    /// It has no blocks.
    empty: BoxIndex,
    members: Vec<(Position, u16, [Vec3; 2])>,
}

impl PackedIndex {
    pub(super) fn new(index: &BoxIndex) -> Self {
        let count = |block: &IndexBlock| block.members.count_ones() as usize;
        let mut members = Vec::with_capacity(index.blocks.iter().map(count).sum());
        for block in &index.blocks {
            let mut rest = block.members;
            while rest != 0 {
                let place = rest.trailing_zeros() as usize;
                let IndexedBox { bounds, entity, .. } = block.boxes[place];
                let position = Position((block.number * BLOCK_POSITIONS + place) as u16);
                members.push((
                    position,
                    entity.0 as u16,
                    [bounds.min, bounds.max].map(Vec3::from),
                ));
                rest &= rest - 1;
            }
        }
        let empty = BoxIndex {
            blocks: Vec::new(),
            ..*index
        };
        Self { empty, members }
    }

    /// It takes the memory of `old`.
    pub(super) fn unpack(&self, old: &mut BoxIndex) -> BoxIndex {
        let mut blocks = std::mem::take(&mut old.blocks);
        blocks.clear();
        let count = usize::from(self.empty.seats_taken).div_ceil(BLOCK_POSITIONS);
        blocks.extend((0..count).map(IndexBlock::new));
        for &(position, entity, [min, max]) in &self.members {
            let (block, bit) = (&mut blocks[position.block()], 1 << position.place());
            let bounds = Bounds::new(min, max);
            let sides = self.empty.sides(&bounds);
            block.members |= bit;
            block.boxes[position.place()] = IndexedBox {
                bounds,
                sides,
                entity: Entity(entity.into()),
            };
            (block.rows.iter_mut().zip(numbers(sides)))
                .for_each(|(rows, strip)| rows[strip] |= bit);
        }
        for rows in blocks.iter_mut().flat_map(|block| &mut block.rows) {
            (1..STRIPS).for_each(|strip| rows[strip] |= rows[strip - 1]);
        }
        BoxIndex {
            blocks,
            ..self.empty
        }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&*self.members)
    }
}

#[inline(always)]
fn outline(bounds: &Bounds) -> Vec4 {
    Vec4::new(bounds.min.x, bounds.min.y, bounds.max.x, bounds.max.y)
}

/// The outcome of a search, in two machine registers. Most find nothing, and few find much.
#[derive(Clone, Copy, Default)]
pub(crate) struct BoxMatches {
    /// The last four entities, in sixteen bits each.
    packed: u64,
    /// How many there were in the low half, and how many boxes were looked at in the high.
    counts: u64,
}

impl BoxMatches {
    #[inline(always)]
    pub(crate) fn count(self) -> usize {
        self.counts as u32 as usize
    }

    #[inline(always)]
    pub(super) fn tested_count(self) -> usize {
        (self.counts >> 32) as usize
    }

    /// The entities, unless there were too many to keep.
    #[inline(always)]
    pub(crate) fn few(self) -> Option<impl Iterator<Item = Entity>> {
        let entity = move |place: usize| Entity(u32::from((self.packed >> (16 * place)) as u16));
        (self.count() <= 4).then(|| (0..self.count()).map(entity))
    }
}
