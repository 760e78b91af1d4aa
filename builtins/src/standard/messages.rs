//! Writing network messages by hand, a part at a time.

use qcvm_world::{Destination, Error, Item, Result, World, global};

use crate::arguments::{copied_text, entity, integer};

fn write(world: &mut World, item: Item<'_>) -> Result {
    let destination = match integer(world, 0) {
        0 => Destination::Broadcast,
        1 => Destination::Client(world.global(global::MESSAGE_ENTITY)),
        2 => Destination::All,
        3 => Destination::Signon,
        other => {
            return Err(Error::refused(format!(
                "a message goes to destination 0, 1, 2 or 3, not {other}"
            )));
        }
    };
    world.send(destination, &[item])
}

pub(crate) fn byte(world: &mut World) -> Result {
    write(world, Item::Byte(integer(world, 1)))
}

pub(crate) fn short(world: &mut World) -> Result {
    write(world, Item::Short(integer(world, 1)))
}

pub(crate) fn long(world: &mut World) -> Result {
    write(world, Item::Long(integer(world, 1)))
}

pub(crate) fn coordinate(world: &mut World) -> Result {
    write(world, Item::Coordinate(world.argument(1)))
}

pub(crate) fn angle(world: &mut World) -> Result {
    write(world, Item::Angle(world.argument(1)))
}

pub(crate) fn string(world: &mut World) -> Result {
    write(world, Item::Text(&copied_text(world, 1)?))
}

pub(crate) fn entity_number(world: &mut World) -> Result {
    write(world, Item::Short(entity(world, 1)?.0 as i32))
}
