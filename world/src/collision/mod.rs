//! What is where, and what a moving box would hit.
//!
//! `hull` traces through one shape, `area` knows which entities are near a place, and `trace` puts
//! the two together. `grid` and `box_index` only make them quicker, and never change an answer.

mod area;
mod box_index;
mod grid;
mod hull;
mod link;
mod shape;
mod trace;

use glam::Vec3;

pub(crate) use area::Area;
pub(crate) use box_index::Class;
pub use hull::Trace;
pub(crate) use hull::{Node, Plane};
pub(crate) use shape::{Brush, Hulls};
pub use trace::Clipping;

/// A box along the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Bounds {
    pub(crate) min: Vec3,
    pub(crate) max: Vec3,
}

impl Bounds {
    pub(crate) const POINT: Self = Self {
        min: Vec3::ZERO,
        max: Vec3::ZERO,
    };

    pub(crate) fn around(centre: Vec3, radius: f32) -> Self {
        Self {
            min: centre - radius,
            max: centre + radius,
        }
    }

    #[inline(always)]
    pub(crate) fn moved(self, offset: Vec3) -> Self {
        Self {
            min: self.min + offset,
            max: self.max + offset,
        }
    }

    /// Whether nothing separates the boxes. Sharing a face is enough, and so is a NaN.
    #[inline(always)]
    pub(crate) fn touches(&self, other: &Self) -> bool {
        !(self.min.cmpgt(other.max).any() | self.max.cmplt(other.min).any())
    }
}
