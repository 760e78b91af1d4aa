//! Numbers, vectors and angles.

use qcvm_vm::Vec3;
use qcvm_world::{Result, World, global, math};

use crate::arguments::give;
use crate::standard::bearing::bearing;

pub(crate) fn make_vectors(world: &mut World) -> Result {
    let axes = world.axes(world.argument(0));
    world.set_global(global::FORWARD, axes.forward);
    world.set_global(global::RIGHT, axes.right);
    world.set_global(global::UP, axes.up);
    Ok(())
}

/// From 0 to 1, both included.
pub(crate) fn random(world: &mut World) -> Result {
    let draw = world.random();
    give(world, draw as f32 / 32767.0)
}

pub(crate) fn normalize(x: f32, y: f32, z: f32) -> Vec3 {
    let vector = Vec3::new(x, y, z);
    let length = math::precise_length(vector);
    if length == 0.0 {
        Vec3::ZERO
    } else {
        (vector.as_dvec3() * (1.0 / length)).as_vec3()
    }
}

pub(crate) fn length(x: f32, y: f32, z: f32) -> f32 {
    math::precise_length(Vec3::new(x, y, z)) as f32
}

fn is_upright(x: f32, y: f32) -> bool {
    x == 0.0 && y == 0.0
}

pub(crate) fn vector_to_yaw(x: f32, y: f32, _: f32) -> f32 {
    if is_upright(x, y) { 0.0 } else { bearing(y, x) }
}

pub(crate) fn vector_to_angles(x: f32, y: f32, z: f32) -> Vec3 {
    if is_upright(x, y) {
        return Vec3::new(if z > 0.0 { 90.0 } else { 270.0 }, 0.0, 0.0);
    }
    Vec3::new(bearing(z, (x * x + y * y).sqrt()), bearing(y, x), 0.0)
}

pub(crate) fn round(value: f32) -> f32 {
    math::round(value) as f32
}

/// For the re-release's questions about things that only its own engine has.
pub(crate) fn zero(world: &mut World) -> Result {
    give(world, 0.0)
}
