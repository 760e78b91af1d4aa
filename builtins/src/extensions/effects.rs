//! Temporary entities and particles, written as DarkPlaces writes them.

use qcvm_vm::{Entity, Vec3, truncate};
use qcvm_world::{Destination, Error, Event, Item, Result, World};
use smallvec::SmallVec;

use super::{bounded_text, give_place};
use crate::arguments::{entity, integer, optional_integer};

const TEMPORARY_ENTITY: i32 = 23;
const TRAIL_PARTICLES: i32 = 60;
const POINT_PARTICLES: i32 = 61;
/// Past this many bytes in a tick, effects are dropped, since nothing depends on them.
const FULL_PACKET: usize = 63_900;
const MAX_PARTICLE_EFFECTS: usize = 2048;
const MAX_EFFECT_NAME_BYTES: usize = 128;

/// How one argument is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum EffectArgument {
    /// Three coordinates. The first of these is where the effect is.
    Point,
    Coordinate,
    Owner,
    Byte,
    Truth,
    /// A vector, in signed bytes.
    Speed,
    /// A vector of 0 to 1, in bytes.
    Colour,
    /// A byte. With less than one there is no effect.
    Few,
    /// A short. With less than one there is no effect.
    Many,
    /// A byte that counts these steps, from one. With less there is no effect.
    Steps(f32),
}

type Items = SmallVec<[Item<'static>; 20]>;

fn send(world: &mut World, origin: Vec3, items: &[Item<'_>]) -> Result {
    if let Some(builtin) = world.game().builtin(world.current_builtin()) {
        let name = builtin.name;
        world.emit(|_| Event::Effect { name, origin });
    }
    if world.message(Destination::Broadcast).len() > FULL_PACKET {
        return Ok(());
    }
    world.send(Destination::Broadcast, items)
}

fn point(vector: Vec3) -> [Item<'static>; 3] {
    vector.to_array().map(Item::Coordinate)
}

pub(super) fn temporary(world: &mut World, kind: i32, parts: &[EffectArgument]) -> Result {
    let mut items = Items::from_slice(&[Item::Byte(TEMPORARY_ENTITY), Item::Byte(kind)]);
    let byte = |value: f32| Item::Byte((value as i32).clamp(0, 255));
    for (index, &part) in parts.iter().enumerate() {
        let (vector, value): (Vec3, f32) = (world.argument(index), world.argument(index));
        match part {
            EffectArgument::Few | EffectArgument::Many if value < 1.0 => return Ok(()),
            EffectArgument::Steps(step) if value < step => return Ok(()),
            EffectArgument::Point => items.extend(point(vector)),
            EffectArgument::Coordinate => items.push(Item::Coordinate(value)),
            EffectArgument::Owner => items.push(Item::Short(entity(world, index)?.0 as i32)),
            EffectArgument::Byte => items.push(Item::Byte(truncate(value))),
            EffectArgument::Truth => items.push(Item::Byte((truncate(value) != 0).into())),
            EffectArgument::Speed => items.extend(
                vector
                    .to_array()
                    .map(|speed| Item::Byte((speed as i8).into())),
            ),
            EffectArgument::Colour => items.extend((vector * 255.0).to_array().map(byte)),
            EffectArgument::Few => items.push(byte(value)),
            EffectArgument::Many => items.push(Item::Short((value as u16).into())),
            EffectArgument::Steps(step) => items.push(byte(value / step - 1.0)),
        }
    }
    let origin = parts.iter().position(|&part| part == EffectArgument::Point);
    send(world, world.argument(origin.unwrap_or(0)), &items)
}

/// The particle effects that this level has named.
#[derive(Clone, Default)]
struct EffectNames(Vec<Vec<u8>>);

/// Effects are numbered from 1 as they are first named.
pub(super) fn particle_effect_number(world: &mut World) -> Result {
    let mut name = bounded_text(world, 0)?;
    name.truncate(MAX_EFFECT_NAME_BYTES);
    let place = world.edit(|vm| {
        let EffectNames(names) = vm.store_mut().get_mut();
        let known = names.iter().position(|known| known[..] == name[..]);
        if known.is_none() && names.len() < MAX_PARTICLE_EFFECTS {
            names.push(name.to_vec());
            return Some(names.len() - 1);
        }
        known
    });
    let place = place.ok_or_else(|| {
        Error::refused(format!(
            "the level has more than {MAX_PARTICLE_EFFECTS} particle effects"
        ))
    })?;
    world.spend(2 * place)?;
    give_place(world, Some(place + 1))
}

pub(super) fn point_particles(world: &mut World) -> Result {
    let origin = world.argument(1);
    let velocity = optional_integer(world, 2).map_or(Vec3::ZERO, |_| world.argument(2));
    let mut items =
        Items::from_slice(&[Item::Byte(POINT_PARTICLES), Item::Short(integer(world, 0))]);
    items.extend([origin, velocity].into_iter().flat_map(point));
    items.push(Item::Short(
        optional_integer(world, 3).unwrap_or(1).clamp(0, 0xffff),
    ));
    send(world, origin, &items)
}

/// FTE takes the effect first and DarkPlaces the entity. An effect's bits are no entity's number.
pub(super) fn trail_particles(world: &mut World) -> Result {
    let owner_at = usize::from(world.argument::<Entity>(1).index() < world.entity_count());
    let (owner, effect) = (entity(world, owner_at)?, integer(world, 1 - owner_at));
    let mut items = Items::from_slice(&[
        Item::Byte(TRAIL_PARTICLES),
        Item::Short(owner.0 as i32),
        Item::Short(effect),
    ]);
    items.extend(
        [2, 3]
            .into_iter()
            .flat_map(|index| point(world.argument(index))),
    );
    send(world, world.argument(2), &items)
}
