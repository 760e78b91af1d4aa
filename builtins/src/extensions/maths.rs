//! More arithmetic. It is done in doubles and then narrowed, as engines do it.

use qcvm_vm::{Vec3, truncate};
use qcvm_world::{Result, World, global};

use crate::arguments::{give, integer, optional_integer};
use crate::standard::maths::normalize;

pub(super) fn apply(world: &mut World, function: fn(f64, f64) -> f64) -> Result {
    let [first, second] = [0, 1].map(|index| world.argument::<f32>(index).into());
    give(world, canonical(function(first, second)))
}

/// Processors disagree on the sign of a NaN that they make.
pub(super) fn canonical(value: f64) -> f32 {
    if value.is_nan() {
        f32::from_bits(0x7fc0_0000)
    } else {
        value as f32
    }
}

/// FTE takes a base as well.
pub(super) fn logarithm(world: &mut World) -> Result {
    match optional_integer(world, 1) {
        Some(_) => apply(world, |value, base| libm::log(value) / libm::log(base)),
        None => apply(world, |value, _| libm::log(value)),
    }
}

/// The argument that beats all the others.
pub(super) fn extreme(world: &mut World, beats: fn(&f32, &f32) -> bool) -> Result {
    let others = (1..world.vm().argument_count()).map(|index| world.argument(index));
    let best = others.fold(world.argument(0), |best, next| {
        if beats(&next, &best) { next } else { best }
    });
    give(world, best)
}

pub(super) fn bound(world: &mut World) -> Result {
    let [low, value, high] = [0, 1, 2].map(|index| world.argument::<f32>(index));
    let bounded = match value >= low {
        true if value < high => value,
        true => high,
        false => low,
    };
    give(world, bounded)
}

pub(super) fn remainder(world: &mut World) -> Result {
    let [value, divisor] = [0, 1].map(|index| world.argument::<f32>(index));
    let remainder = value - divisor * truncate(value / divisor) as f32;
    give(
        world,
        if divisor == 0.0 {
            0.0
        } else {
            canonical(remainder.into())
        },
    )
}

pub(super) fn wrap_degrees(degrees: f32) -> f32 {
    canonical(f64::from(degrees).rem_euclid(360.0))
}

/// The sign of the number is dropped.
pub(super) fn shift(world: &mut World) -> Result {
    let (value, places) = (integer(world, 0).wrapping_abs(), integer(world, 1));
    let shifted = match places {
        0.. => value.unbounded_shl(places.unsigned_abs()),
        _ => value.unbounded_shr(places.unsigned_abs()),
    };
    give(world, shifted as f32)
}

/// A point inside the unit sphere.
pub(super) fn random_vector(world: &mut World) -> Result {
    /// Half of all tries succeed.
    const MAX_TRIES: usize = 64;
    let mut draw =
        || Vec3::from_array([(); 3].map(|()| world.random() as f32 * (2.0 / 32767.0) - 1.0));
    let inside = (0..MAX_TRIES)
        .map(|_| draw())
        .find(|point| point.dot(*point) < 1.0);
    give(world, inside.unwrap_or_default())
}

/// Like `makevectors`, from a direction.
pub(super) fn vector_vectors(world: &mut World) -> Result {
    let direction: Vec3 = world.argument(0);
    let forward = normalize(direction.x, direction.y, direction.z);
    let [x, y, z] = forward.to_array();
    let (right, up) = match x == 0.0 && y == 0.0 {
        true => (Vec3::NEG_Y, if z > 0.0 { Vec3::NEG_X } else { Vec3::X }),
        false => (
            normalize(y, -x, 0.0),
            normalize(-z * x, -z * y, x * x + y * y),
        ),
    };
    world.set_global(global::FORWARD, forward);
    world.set_global(global::RIGHT, right);
    world.set_global(global::UP, up);
    Ok(())
}

pub(super) fn float_to_integer(world: &mut World) -> Result {
    give(world, truncate(world.argument::<f32>(0)) as u32)
}

pub(super) fn integer_to_float(world: &mut World) -> Result {
    give(world, world.argument::<u32>(0) as i32 as f32)
}
