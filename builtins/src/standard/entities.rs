//! Making, placing, finding and removing entities, and declaring what they look and sound like.

use qcvm_vm::{Entity, Field, FieldOffset, StringId};
use qcvm_world::{Result, World, field};

use crate::arguments::{entity, give};

pub(crate) fn spawn(world: &mut World) -> Result {
    let entity = world.spawn()?;
    give(world, entity)
}

pub(crate) fn remove(world: &mut World) -> Result {
    world.remove(entity(world, 0)?);
    Ok(())
}

pub(crate) fn set_origin(world: &mut World) -> Result {
    let entity = entity(world, 0)?;
    world.set(entity, field::ORIGIN, world.argument(1));
    world.link(entity);
    Ok(())
}

pub(crate) fn set_model(world: &mut World) -> Result {
    world.set_model(entity(world, 0)?, world.argument(1))
}

pub(crate) fn set_size(world: &mut World) -> Result {
    world.set_size(entity(world, 0)?, world.argument(1), world.argument(2))
}

pub(crate) fn find(world: &mut World) -> Result {
    let FieldOffset(offset) = world.argument(1);
    let found = world.find(entity(world, 0)?, Field::at(offset), world.argument(2))?;
    give(world, found.unwrap_or_default())
}

pub(crate) fn find_radius(world: &mut World) -> Result {
    let chain = world.chain_within(world.argument(0), world.argument(1));
    give(world, chain)
}

pub(crate) fn next(world: &mut World) -> Result {
    let next = next_after(world, entity(world, 0)?)?;
    give(world, next.unwrap_or_default())
}

#[inline]
pub(crate) fn next_after(world: &World, entity: Entity) -> Result<Option<Entity>> {
    let next = world.entities_after(entity).next();
    let end = next.map_or(world.entity_count(), Entity::index);
    world.spend(1 + end.saturating_sub(entity.index()) / 64)?;
    Ok(next)
}

pub(crate) fn make_static(world: &mut World) -> Result {
    world.make_static(entity(world, 0)?)
}

pub(crate) fn set_spawn_parms(world: &mut World) -> Result {
    world.load_spawn_parms(entity(world, 0)?)
}

pub(crate) fn precache_model(world: &mut World) -> Result {
    world.precache_model(world.argument(0))?;
    precache_file(world)
}

pub(crate) fn precache_sound(world: &mut World) -> Result {
    world.precache_sound(world.argument(0))?;
    precache_file(world)
}

/// It was a note to the compiler, which packed the files. To an engine it only returns the name.
pub(crate) fn precache_file(world: &mut World) -> Result {
    give(world, world.argument::<StringId>(0))
}
