//! More ways to find, number, copy and turn entities.

use qcvm_vm::{Entity, Field, FieldOffset, StringId, Value, truncate};
use qcvm_world::{Error, Result, World, field};

use super::warn_of_misuse;
use crate::arguments::{entity, give, give_truth, integer};
use crate::standard::entities::next_after;

/// Whether a field's word matches the word that is sought.
pub(super) type Test = fn(&World, u32, u32) -> Result<bool>;

pub(super) fn same_text(world: &World, value: u32, sought: u32) -> Result<bool> {
    let strings = world.vm().strings();
    world.spend(strings.get(StringId(sought))?.len() / 4)?;
    Ok(strings.equal(StringId(value), StringId(sought))?)
}

/// Programs look for entities with this too, whose numbers compare as tiny floats.
pub(super) fn same_float(_: &World, value: u32, sought: u32) -> Result<bool> {
    Ok(f32::from_bits(value) == f32::from_bits(sought))
}

pub(super) fn shares_flag(_: &World, value: u32, sought: u32) -> Result<bool> {
    Ok(truncate(f32::from_bits(value)) & truncate(f32::from_bits(sought)) != 0)
}

fn field_argument<T: Value>(world: &World, index: usize) -> Result<Field<T>> {
    let FieldOffset(offset) = world.argument(index);
    Ok(world.vm().entities().check_field(Field::at(offset))?)
}

/// The arguments from `first` on are the field and what is sought.
fn next_match(world: &World, after: Entity, first: usize, test: Test) -> Result<Option<Entity>> {
    let (field, sought) = (field_argument(world, first)?, world.argument(first + 1));
    let mut last = after;
    while let Some(entity) = next_after(world, last)? {
        last = entity;
        if test(world, world.vm().entities().get(entity, field), sought)? {
            return Ok(Some(entity));
        }
    }
    Ok(None)
}

pub(super) fn find(world: &mut World, test: Test) -> Result {
    let found = next_match(world, entity(world, 0)?, 1, test)?;
    give(world, found.unwrap_or_default())
}

/// Links the matches together, last first, through `chain` or a field of the caller's choice.
pub(super) fn chain(world: &mut World, test: Test) -> Result {
    let link = (world.vm().argument_count() > 2)
        .then(|| field_argument(world, 2))
        .transpose()?;
    let mut last = Entity::WORLD;
    while let Some(entity) = next_match(world, last, 0, test)? {
        match link {
            Some(link) => world.edit(|vm| vm.entities_mut().set(entity, link, last)),
            None => world.set(entity, field::CHAIN, last),
        }
        last = entity;
    }
    give(world, last)
}

/// Whether an entity may be changed, with a warning if not.
fn is_changeable(world: &mut World, entity: Entity) -> bool {
    let is_changeable = entity != Entity::WORLD && world.is_in_use(entity);
    if !is_changeable {
        warn_of_misuse(
            world,
            format_args!("{entity} is the world or has been removed"),
        );
    }
    is_changeable
}

pub(super) fn copy(world: &mut World) -> Result {
    let source = entity(world, 0)?;
    // FTE makes the copy's entity if none is given.
    let target = if world.vm().argument_count() > 1 {
        entity(world, 1)?
    } else {
        world.spawn()?
    };
    if is_changeable(world, source) && is_changeable(world, target) {
        world.spend(world.vm().program().entity_words())?;
        world.edit(|vm| {
            let entities = vm.entities_mut();
            for field in (0..entities.words(source).len() as u32).map(Field::<u32>::at) {
                entities.set(target, field, entities.get(source, field));
            }
        });
        world.link(target);
    }
    give(world, target)
}

pub(super) fn change_pitch(world: &mut World) -> Result {
    let entity = entity(world, 0)?;
    let speed = (world.vm().program().find_field("pitch_speed")).ok_or_else(|| {
        Error::refused("changepitch needs the game to declare `.float pitch_speed`")
    })?;
    let entities = world.vm().entities();
    let speed: f32 = entities.get(entity, entities.check_field(Field::at(speed.offset))?);
    if !is_changeable(world, entity) {
        return Ok(());
    }
    let wrap =
        |degrees: f32| (f64::from(degrees) - 360.0 * (f64::from(degrees) / 360.0).floor()) as f32;
    let (angles, ideal) = (
        world.get(entity, field::ANGLES),
        world.get(entity, field::IDEAL_PITCH),
    );
    let gap = ideal - wrap(angles.x);
    if gap != 0.0 {
        let shortest = if gap.abs() >= 180.0 {
            gap - 360f32.copysign(gap)
        } else {
            gap
        };
        let turn = shortest.abs().min(speed) * shortest.signum();
        world.set(
            entity,
            field::ANGLES,
            angles.with_x(wrap(wrap(angles.x) + turn)),
        );
    }
    Ok(())
}

pub(super) fn number(world: &mut World) -> Result {
    give(world, entity(world, 0)?.0 as f32)
}

/// A slot that is not in use gives the world.
pub(super) fn by_number(world: &mut World) -> Result {
    let entity = Some(Entity(integer(world, 0) as u32)).filter(|&entity| world.is_in_use(entity));
    give(world, entity.unwrap_or_default())
}

pub(super) fn was_freed(world: &mut World) -> Result {
    give_truth(world, !world.is_in_use(entity(world, 0)?))
}
