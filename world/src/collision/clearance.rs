//! A shortcut past shapes that a trace misses by a clear margin, as most of those near a long one.
//!
//! A trace can report a hit, or a start in solid, only at a point of its line that is within 1/32
//! of a unit of every plane on the way to a solid leaf. The margins here are well above that and
//! any rounding.

use glam::{Vec3A, Vec3Swizzles};

use super::Bounds;
use super::tree::Trees;
use crate::entity::kinds::Contents;

const MARGIN: f32 = 0.25;
/// Up to here, all the rounding in this test and in a trace through a box stays well below the
/// margin.
const MAX_COORDINATE: f32 = 32_768.0;
/// A trace can drift from its line by a few thousandths of a unit at each plane that splits it.
const DRIFT: f32 = 1.0;
const MAX_TREE_DEPTH: usize = 128;
/// A hull that takes more is a whole level, whose box would save nothing.
const MAX_VISITS: usize = 1 << 11;

/// How many more nodes may be visited for the models of one file. Only a contrived one runs out.
pub(crate) struct NodeBudget(usize);

impl Default for NodeBudget {
    fn default() -> Self {
        Self(1 << 19)
    }
}

/// A segment, in the form that the test needs.
pub(super) struct Line {
    middle: Vec3A,
    half: Vec3A,
    reach: Vec3A,
    /// What the segment leaves of [`MAX_COORDINATE`], for a box and its origin.
    room: Vec3A,
}

impl Line {
    #[inline(always)]
    pub(super) fn new(start: Vec3A, end: Vec3A) -> Self {
        let half = (end - start) * 0.5;
        let (middle, reach) = (start + half, half.abs());
        Self {
            middle,
            half,
            reach,
            room: MAX_COORDINATE - (middle.abs() + reach),
        }
    }

    /// Whether some plane is sure to lie between it and a box around `origin`: one square to an
    /// axis, or one along both the segment and an axis.
    #[inline(always)]
    pub(super) fn misses(&self, bounds: &Bounds, origin: Vec3A) -> bool {
        let Self {
            middle,
            half,
            reach,
            room,
        } = *self;
        let extent = (bounds.max - bounds.min).abs() * 0.5 + MARGIN;
        let offset = middle - origin - (bounds.min + bounds.max) * 0.5;

        let beside = offset.abs().cmpgt(extent + reach);
        let across = (offset * half.yzx() - offset.yzx() * half).abs();
        let past_edge = across.cmpgt(extent * reach.yzx() + extent.yzx() * reach + MARGIN);
        (beside | past_edge).any() & (offset.abs() + extent + origin.abs()).cmplt(room).all()
    }
}

/// A box that a trace cannot [miss](Line::misses) and still meet anything solid in a hull. It goes
/// by the planes alone, since a map's own figures for a model can be anything.
pub(super) fn solid_bounds(trees: Trees<'_>, root: i32, budget: &mut NodeBudget) -> Bounds {
    let everywhere = Bounds::cube(f32::INFINITY);
    let (mut pending, mut solid) = (vec![(root, everywhere, 0)], None::<Bounds>);
    for _ in 0..MAX_VISITS.min(budget.0) {
        budget.0 -= 1;
        let Some((child, region, depth)) = pending.pop() else {
            return solid.unwrap_or(Bounds::POINT).widened(Vec3A::splat(DRIFT));
        };
        match trees.fork(child) {
            Some(fork) if depth == MAX_TREE_DEPTH || fork.distance().is_nan() => break,
            Some(fork) => pending.extend([0, 1].map(|side| {
                (
                    fork.side(side),
                    region.trimmed(fork.lane(), fork.distance(), side),
                    depth + 1,
                )
            })),
            None if Contents(child) == Contents::SOLID => {
                // A region can be inside out, and still within 1/32 of a line.
                let Bounds { min, max } = solid.unwrap_or(region);
                solid = Some(Bounds {
                    min: min.min(region.min).min(region.max),
                    max: max.max(region.min).max(region.max),
                });
            }
            None => {}
        }
    }
    everywhere
}
