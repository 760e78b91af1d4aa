//! Looking through the level, and moving `self` about in it.

use qcvm_vm::Vec3;
use qcvm_world::{Clipping, Result, Trace, World, global};

use crate::arguments::{entity, give, give_truth, integer, own};

pub(crate) fn trace_line(world: &mut World) -> Result {
    let [start, end] = [0, 1].map(|index| finite(world, index));
    let trace = world.trace_and_remember_line(start, end, clipping(world, 2), entity(world, 3)?)?;
    set_trace_globals(world, &trace);
    Ok(())
}

pub(crate) fn trace_box(world: &mut World) -> Result {
    let [start, mins, maxs, end] = [0, 1, 2, 3].map(|index| finite(world, index));
    let trace = world.trace(
        start,
        mins,
        maxs,
        end,
        clipping(world, 4),
        entity(world, 5)?,
    )?;
    set_trace_globals(world, &trace);
    Ok(())
}

#[inline(always)]
fn finite(world: &World, index: usize) -> Vec3 {
    let point: Vec3 = world.argument(index);
    // If the sum is finite then so is each part, and that is one test in place of three.
    if (point.x + point.y + point.z).is_finite() {
        return point;
    }
    std::hint::cold_path();
    if point.is_finite() { point } else { Vec3::ZERO }
}

#[inline(always)]
fn clipping(world: &World, index: usize) -> Clipping {
    match integer(world, index) {
        1 => Clipping::Brushes,
        2 => Clipping::Missile,
        _ => Clipping::Everything,
    }
}

#[inline(always)]
fn set_trace_globals(world: &mut World, trace: &Trace) {
    world.set_global(global::TRACE_ALL_SOLID, trace.all_solid.into());
    world.set_global(global::TRACE_START_SOLID, trace.start_solid.into());
    world.set_global(global::TRACE_FRACTION, trace.fraction);
    world.set_global(global::TRACE_IN_WATER, trace.in_water.into());
    world.set_global(global::TRACE_IN_OPEN, trace.in_open.into());
    world.set_global(global::TRACE_END, trace.end);
    world.set_global(global::TRACE_NORMAL, trace.normal);
    world.set_global(global::TRACE_DISTANCE, trace.distance);
    world.set_global(global::TRACE_ENTITY, trace.entity.unwrap_or_default());
}

pub(crate) fn point_contents(world: &mut World) -> Result {
    give(world, world.contents(world.argument(0)).to_float())
}

pub(crate) fn check_client(world: &mut World) -> Result {
    let player = world.visible_player(own(world)?);
    give(world, player.unwrap_or_default())
}

pub(crate) fn check_bottom(world: &mut World) -> Result {
    give_truth(world, world.has_footing(entity(world, 0)?)?)
}

pub(crate) fn aim(world: &mut World) -> Result {
    give(world, world.aim(entity(world, 0)?)?)
}

pub(crate) fn walk_move(world: &mut World) -> Result {
    let moved = world.walk(own(world)?, world.argument(0), world.argument(1))?;
    give_truth(world, moved)
}

/// It leaves a result only when it cannot move at all.
pub(crate) fn move_to_goal(world: &mut World) -> Result {
    if !world.move_to_goal(own(world)?, world.argument(0))? {
        world.set_result(0.0);
    }
    Ok(())
}

pub(crate) fn change_yaw(world: &mut World) -> Result {
    world.turn(own(world)?);
    Ok(())
}

pub(crate) fn drop_to_floor(world: &mut World) -> Result {
    let landed = world.drop_to_floor(own(world)?)?;
    give_truth(world, landed)
}
