//! Finding places for the bot to stand, and the way to look from them.

use fastrand::Rng;
use qcvm_vm::{Entity, Vec3};
use qcvm_world::field::{ABSOLUTE_MAX, ABSOLUTE_MIN, MAXS, MINS};
use qcvm_world::{Clipping, Command, World};

use crate::space::{Bounds, view_along};

const TRIES: usize = 24;

/// Draws 32 bits, so that the choice does not depend on the size of a pointer.
pub(super) fn pick<'a, T>(items: &'a [T], random: &mut Rng) -> Option<&'a T> {
    items.get(random.u32(0..items.len().max(1) as u32) as usize)
}

/// The command to look along a direction, in whole degrees so that input files stay readable.
pub(super) fn look_along(way: Vec3) -> Command {
    let [pitch, yaw] = view_along(way, 1.0);
    let roll = 0.0;
    Command::Look { pitch, yaw, roll }
}

/// A whole-numbered point of an entity's box, widened by a margin.
fn point_in(world: &World, entity: Entity, margin: Vec3, random: &mut Rng) -> Vec3 {
    let low = world.get(entity, ABSOLUTE_MIN) - margin;
    let high = world.get(entity, ABSOLUTE_MAX) + margin;
    (low + (high - low) * Vec3::new(random.f32(), random.f32(), random.f32())).round()
}

fn has_room(world: &World, player: Entity, spot: Vec3) -> bool {
    let (mins, maxs) = (world.get(player, MINS), world.get(player, MAXS));
    let trace = || world.trace(spot, mins, maxs, spot, Clipping::Everything, player);
    spot.is_finite() && trace().is_ok_and(|trace| !trace.start_solid)
}

/// Where a player would overlap a trigger or an item.
pub(super) fn within(
    world: &World,
    player: Entity,
    target: Entity,
    random: &mut Rng,
) -> Option<Vec3> {
    (0..TRIES)
        .map(|_| point_in(world, target, Vec3::new(12.0, 12.0, 20.0), random))
        .find(|&spot| has_room(world, player, spot))
}

/// Where a player would have a clear view of an entity, from up to `range` away.
pub(super) fn facing(
    world: &World,
    player: Entity,
    target: Entity,
    range: f32,
    random: &mut Rng,
) -> Option<Vec3> {
    let sees = |spot| {
        let trace = world.trace_line(
            spot,
            Bounds::of(world, target).centre(),
            Clipping::Everything,
            player,
        );
        trace.is_ok_and(|trace| trace.fraction == 1.0 || trace.entity == Some(target))
    };
    (0..TRIES)
        .map(|_| point_in(world, target, Vec3::new(range, range, 32.0), random))
        .find(|&spot| has_room(world, player, spot) && sees(spot))
}

/// Somewhere in water, slime or lava.
pub(super) fn in_liquid(
    world: &World,
    player: Entity,
    near: &[Entity],
    random: &mut Rng,
) -> Option<Vec3> {
    (0..TRIES * 8).find_map(|_| {
        let landmark = *pick(near, random)?;
        let spot = point_in(world, landmark, Vec3::splat(384.0), random);
        let is_wet = spot.is_finite() && world.contents(spot).is_liquid();
        (is_wet && has_room(world, player, spot)).then_some(spot)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn looks_the_right_way() {
        for (way, pitch, yaw) in [
            ([1.0, 0.0, 0.0], 0.0, 0.0),
            ([-1.0, 1.0, 0.0], 0.0, 135.0),
            ([0.0, -100.0, 57.7], -30.0, -90.0),
            ([0.0, 0.0, -5.0], 90.0, 0.0),
            ([f32::NAN, 0.0, 0.0], 0.0, 0.0),
        ] {
            assert_eq!(
                look_along(way.into()),
                Command::Look {
                    pitch,
                    yaw,
                    roll: 0.0
                }
            );
        }
    }
}
