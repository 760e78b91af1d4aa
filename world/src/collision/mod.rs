//! What is where, and what a moving box would hit.
//!
//! `hull` traces through one shape, `area` knows which entities are near a place, and `trace` and
//! `obstacles` put the two together. `grid`, `pruner`, `tree`, `patch`, `level`, `last_line`,
//! `cuboid`, `box_index` and `clearance` only make them quicker, and never change an answer.
//!
//! Vectors here are `Vec3A`, whose three lanes are worked on at once. Only operations that keep
//! the lanes apart are used on them, so the results are those of scalar code.

mod area;
mod box_index;
mod clearance;
mod cuboid;
mod grid;
mod hull;
mod last_line;
mod level;
mod link;
mod obstacles;
mod patch;
mod plane;
mod pruner;
mod shape;
#[cfg(test)]
mod tests;
mod trace;
mod tree;

use glam::{Vec3, Vec3A};

pub(crate) use area::{Area, Class, PackedArea};
pub(crate) use clearance::NodeBudget;
pub(crate) use grid::Grid;
pub use hull::Trace;
pub(crate) use last_line::LastLine;
pub(crate) use patch::Patches;
pub(crate) use plane::{Node, Plane};
pub(crate) use shape::{Brush, Hulls};
pub use trace::Clipping;
pub(crate) use tree::{Forest, SLANTED};

/// Adding this to a small float rounds it, and leaves the whole number in the sum's low bits, for
/// less than a checked conversion costs.
const ROUNDER: f32 = 12_582_912.0;

/// Widens a vector, reading it in the pieces that it was written in. `into` reads across them, and
/// so has to wait until a vector that was just written has reached the cache.
#[inline(always)]
pub(crate) fn lanes(vector: Vec3) -> Vec3A {
    Vec3A::from_vec4(vector.extend(0.0))
}

/// A box along the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Bounds {
    pub(crate) min: Vec3A,
    pub(crate) max: Vec3A,
}

impl Bounds {
    pub(crate) const POINT: Self = Self {
        min: Vec3A::ZERO,
        max: Vec3A::ZERO,
    };

    #[inline(always)]
    pub(crate) fn new(min: Vec3, max: Vec3) -> Self {
        Self {
            min: lanes(min),
            max: lanes(max),
        }
    }

    pub(crate) const fn cube(radius: f32) -> Self {
        Self {
            min: Vec3A::splat(-radius),
            max: Vec3A::splat(radius),
        }
    }

    #[inline(always)]
    pub(crate) fn moved(self, offset: Vec3) -> Self {
        let offset = lanes(offset);
        Self {
            min: self.min + offset,
            max: self.max + offset,
        }
    }

    #[inline(always)]
    pub(crate) fn widened(self, margin: Vec3A) -> Self {
        Self {
            min: self.min - margin,
            max: self.max + margin,
        }
    }

    /// The part that is above a place along an axis, or for side 1, below it. Past the third axis,
    /// nothing is cut off.
    #[inline(always)]
    fn trimmed(self, axis: usize, place: f32, side: usize) -> Self {
        let along = Vec3A::new(0.0, 1.0, 2.0).cmpeq(Vec3A::splat(axis as f32));
        let (Self { min, max }, place) = (self, Vec3A::splat(place));
        match side {
            0 => Self {
                min: Vec3A::select(along & place.cmpgt(min), place, min),
                max,
            },
            _ => Self {
                min,
                max: Vec3A::select(along & place.cmplt(max), place, max),
            },
        }
    }

    /// Whether nothing separates the boxes. Sharing a face is enough, and so is a NaN.
    #[inline(always)]
    pub(crate) fn touches(&self, other: &Self) -> bool {
        !(self.min.cmpgt(other.max) | self.max.cmplt(other.min)).any()
    }
}
