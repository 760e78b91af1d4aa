//! Finds the boxes that touch a given one, 64 at a time.
//!
//! The level is cut into strips along x and along y. For each of a box's four sides and each
//! strip, a row of bits says which boxes have that side at or before the strip. The candidates are
//! then those in all of four rows, however large the box asked about, and a box that moves flips
//! one bit for each strip that it enters or leaves.
//!
//! An entity takes a seat when it first joins an index, and keeps it. So an index of few entities
//! is quick to search however many the level has, and leaving it for a moment costs nothing.

use std::hint::select_unpredictable;

use glam::{Vec4, Vec4Swizzles};
use qcvm_vm::Entity;

use super::{Bounds, ROUNDER};

const STRIPS: usize = 64;
const LAST_STRIP: Vec4 = Vec4::splat((STRIPS - 1) as f32);
const BLOCK_SEATS: usize = 64;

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
pub(super) struct Seat(u16);

impl Seat {
    /// It is past every block, since there are only half as many entities.
    pub(super) const NONE: Self = Self(u16::MAX);

    #[inline(always)]
    fn block(self) -> usize {
        usize::from(self.0) / BLOCK_SEATS
    }

    #[inline(always)]
    fn place(self) -> usize {
        usize::from(self.0) % BLOCK_SEATS
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Occupant {
    bounds: Bounds,
    sides: Sides,
    entity: Entity,
}

#[derive(Clone, Debug)]
struct Block {
    number: usize,
    members: u64,
    rows: [[u64; STRIPS]; 4],
    occupants: [Occupant; BLOCK_SEATS],
}

impl Block {
    /// No side is past the last strip, so its rows have every bit.
    fn new(number: usize) -> Self {
        let nobody = Occupant {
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
            occupants: [nobody; BLOCK_SEATS],
        }
    }

    #[inline(never)]
    fn flip(&mut self, place: usize, after: &Sides) {
        let before = std::mem::replace(&mut self.occupants[place % BLOCK_SEATS].sides, *after);
        let (firsts, ends, bit) = (
            before.min(*after),
            before.max(*after),
            1 << (place % BLOCK_SEATS),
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
pub(super) struct BoxIndex {
    /// For each side, the coordinate at which the strips start, and the strips in a unit.
    starts: Vec4,
    scales: Vec4,
    blocks: Vec<Block>,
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

    /// Makes an entity a member, giving it a seat if it has none.
    pub(super) fn join(&mut self, entity: Entity, seat: &mut Seat, bounds: &Bounds) {
        if *seat == Seat::NONE {
            *seat = Seat(self.seats_taken);
            self.seats_taken += 1;
            self.blocks
                .resize_with(seat.block() + 1, || Block::new(seat.block()));
        }
        let block = &mut self.blocks[seat.block()];
        block.members |= 1 << seat.place();
        block.occupants[seat.place()].entity = entity;
        self.set_box(*seat, bounds);
    }

    pub(super) fn leave(&mut self, seat: Seat) {
        if let Some(block) = self.blocks.get_mut(seat.block()) {
            block.members &= !(1 << seat.place());
        }
    }

    #[inline(always)]
    pub(super) fn set_box(&mut self, seat: Seat, bounds: &Bounds) {
        // A NaN touches everything, so it goes in the first strip, and is in every row.
        let places = self.places(outline(bounds));
        let sides =
            Vec4::select(places.cmpgt(Vec4::ZERO), places, Vec4::ZERO).min(LAST_STRIP) + ROUNDER;
        let block = &mut self.blocks[seat.block()];
        let occupant = &mut block.occupants[seat.place()];
        occupant.bounds = *bounds;
        if occupant.sides != sides {
            block.flip(seat.place(), &sides);
        }
    }

    /// The members whose boxes touch `bounds`, but for the one in a seat. It calls nothing, and so
    /// has every machine register to itself.
    #[inline(never)]
    pub(super) fn find(&self, bounds: &Bounds, except: Seat) -> Found {
        let mut found = Found::default();
        self.each_near(bounds, except, |occupant| {
            let touches = occupant.bounds.touches(bounds);
            let with_it = found.packed << 16 | u64::from(occupant.entity.0);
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
        except: Seat,
        mut visit: impl FnMut(Entity),
    ) {
        self.each_near(bounds, except, |occupant| {
            if occupant.bounds.touches(bounds) {
                visit(occupant.entity);
            }
        });
    }

    #[inline(always)]
    fn each_near(&self, bounds: &Bounds, except: Seat, mut visit: impl FnMut(&Occupant)) {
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
                visit(&block.occupants[near.trailing_zeros() as usize]);
                near &= near - 1;
            }
        }
    }

    /// Rounding is free to go either way, so long as a larger coordinate never gets a smaller strip.
    #[inline(always)]
    fn places(&self, coordinates: Vec4) -> Vec4 {
        (coordinates - self.starts) * self.scales
    }
}

#[inline(always)]
fn outline(bounds: &Bounds) -> Vec4 {
    Vec4::new(bounds.min.x, bounds.min.y, bounds.max.x, bounds.max.y)
}

/// The outcome of a search, in two machine registers. Most find nothing, and few find much.
#[derive(Clone, Copy, Default)]
pub(crate) struct Found {
    /// The last four entities, in sixteen bits each.
    packed: u64,
    /// How many there were in the low half, and how many boxes were looked at in the high.
    counts: u64,
}

impl Found {
    #[inline(always)]
    pub(crate) fn count(self) -> usize {
        self.counts as u32 as usize
    }

    #[inline(always)]
    pub(super) fn looked_at(self) -> usize {
        (self.counts >> 32) as usize
    }

    /// The entities, unless there were too many to keep.
    #[inline(always)]
    pub(crate) fn few(self) -> Option<impl Iterator<Item = Entity>> {
        let entity = move |place: usize| Entity(u32::from((self.packed >> (16 * place)) as u16));
        (self.count() <= 4).then(|| (0..self.count()).map(entity))
    }
}
