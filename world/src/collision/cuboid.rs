//! Moving a point against a box, which the engine does with a hull of six planes.
//!
//! One side of each of those planes is open air, so the descent is a loop that trims the segment,
//! with no tree to build. The arithmetic is the hull's, step for step.

use std::sync::atomic::AtomicU32;

use glam::{Vec3, Vec3A};

use super::Bounds;
use super::hull::{Hull, Trace, between, share_before_plane};
use super::plane::{Node, Plane};
use super::tree::{Trees, fork_words};
use crate::entity::kinds::Contents;

/// Fills in `trace`, which starts as [`Trace::towards`].
#[doc(alias = "SV_HullForBox")]
#[inline(always)]
pub(super) fn trace(bounds: &Bounds, start: Vec3A, end: Vec3A, trace: &mut Trace) {
    let is_inside = |point: Vec3A| {
        (point - bounds.min).cmpge(Vec3A::ZERO) & (point - bounds.max).cmplt(Vec3A::ZERO)
    };
    if (is_inside(start) & is_inside(end)).all() {
        trace.start_solid = true;
        return;
    }
    let (mut from, mut to) = (start.extend(0.0), end.extend(1.0));
    let (mut entry, mut leaves) = (None, false);
    for face in 0..FACES {
        let (axis, is_high, distance) = plane_of(bounds, face);
        let (first, second) = (from[axis] - distance, to[axis] - distance);
        let starts_inside = (first < 0.0) == is_high;
        if first >= 0.0 && second >= 0.0 || first < 0.0 && second < 0.0 {
            if !starts_inside {
                (trace.all_solid, trace.in_open) = (false, true);
                return;
            }
        } else {
            let middle = between(&from, &to, share_before_plane(first, second));
            match starts_inside {
                true => (to, leaves) = (middle, true),
                false => (from, entry) = (middle, Some(face)),
            }
        }
    }
    let Some(face) = entry else {
        (trace.start_solid, trace.all_solid, trace.in_open) = (true, !leaves, leaves);
        return;
    };
    let stop = Vec3A::from_vec4(from);
    if stop.cmplt(bounds.max).all() && !stop.cmplt(bounds.min).any() {
        // Rounding has put it inside, and it must retreat.
        return trace_as_hull(bounds, start, end, trace);
    }
    let (axis, is_high, distance) = plane_of(bounds, face);
    (trace.normal, trace.distance) = match is_high {
        true => (Vec3::AXES[axis], distance),
        false => (Vec3::ZERO - Vec3::AXES[axis], -distance),
    };
    (trace.fraction, trace.end) = (from.w, stop.into());
    (trace.all_solid, trace.in_open) = (false, true);
}

#[cold]
fn trace_as_hull(bounds: &Bounds, start: Vec3A, end: Vec3A, trace: &mut Trace) {
    let forks =
        &nodes(bounds).map(|node| fork_words(&node, node.plane.axis as usize).map(AtomicU32::new));
    Hull::new(
        Trees {
            forks,
            normals: &Vec3::AXES,
        },
        0,
    )
    .trace(start, end, trace);
}

const FACES: usize = 6;

/// A face's axis, whether it is the higher of the two there, and its place.
#[inline(always)]
fn plane_of(bounds: &Bounds, face: usize) -> (usize, bool, f32) {
    let (axis, is_high) = (face / 2, face.is_multiple_of(2));
    let corner = if is_high { &bounds.max } else { &bounds.min };
    (axis, is_high, corner[axis])
}

/// The box as a hull.
pub(super) fn nodes(bounds: &Bounds) -> [Node; FACES] {
    std::array::from_fn(|face| {
        let (axis, is_high, distance) = plane_of(bounds, face);
        let outside = Contents::EMPTY.0;
        let inside = match face + 1 {
            FACES => Contents::SOLID.0,
            next => next as i32,
        };
        Node {
            plane: Plane::new(Vec3::AXES[axis], distance, axis as i32),
            children: if is_high {
                [outside, inside]
            } else {
                [inside, outside]
            },
        }
    })
}
