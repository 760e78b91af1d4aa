//! A shortcut past boxes that a trace misses by a clear margin, as most of those near a long one.
//!
//! A trace can report a hit, or a start in solid, only at a point of its line that is within 1/32
//! of a unit of the box. The margin here is well above that and any rounding.

use glam::{Vec3A, Vec3Swizzles};

use super::Bounds;

const MARGIN: f32 = 0.25;
/// Up to here, all the rounding in this test and in a trace stays well below the margin.
const LARGEST_COORDINATE: f32 = 32_768.0;

/// Whether some plane is sure to lie between a segment and a box: one square to an axis, or one
/// along both the segment and an axis.
#[inline(always)]
pub(super) fn misses(bounds: &Bounds, start: Vec3A, end: Vec3A) -> bool {
    let modest = |point: Vec3A| point.abs().cmplt(Vec3A::splat(LARGEST_COORDINATE));
    let extent = (bounds.max - bounds.min).abs() * 0.5 + MARGIN;
    let half = (end - start) * 0.5;
    let reach = half.abs();
    let offset = (start + half) - (bounds.min + bounds.max) * 0.5;

    let beside = offset.abs().cmpgt(extent + reach);
    let across = (offset * half.yzx() - offset.yzx() * half).abs();
    let past_edge = across.cmpgt(extent * reach.yzx() + extent.yzx() * reach + MARGIN);
    (beside | past_edge).any()
        & (modest(start) & modest(end) & modest(bounds.min) & modest(bounds.max)).all()
}
