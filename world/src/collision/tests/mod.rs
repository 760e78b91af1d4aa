//! Each shortcut against the plain algorithm, on seeded random points, boxes and moves.

mod area;
mod hulls;
mod plain;

use fastrand::Rng;
use glam::Vec3;

use super::Trace;

/// Often on a coarse lattice or a hair off it, where planes and ties are.
fn coordinate(random: &mut Rng, low: f32, high: f32) -> f32 {
    let anywhere = low + random.f32() * (high - low);
    match random.u8(..6) {
        0 | 1 => (anywhere / 8.0).round() * 8.0,
        2 => (anywhere / 8.0).round() * 8.0 + [0.03125, -0.03125, 1e-4][random.usize(..3)],
        _ => anywhere,
    }
}

fn point(random: &mut Rng, low: Vec3, high: Vec3) -> Vec3 {
    Vec3::from_array([0, 1, 2].map(|axis| coordinate(random, low[axis], high[axis])))
}

/// Of any length from nothing to a level's width, and often along an axis.
fn movement(random: &mut Rng) -> Vec3 {
    let reach = Vec3::splat([0.0, 2.0, 18.0, 40.0, 160.0, 2000.0][random.usize(..6)]);
    point(random, -reach, reach).map(|along| along * f32::from(along.to_bits() % 3 != 0))
}

/// Everything in a trace, with the signs of its zeros.
fn spelled(trace: &Trace) -> String {
    format!("{trace:?}")
}
