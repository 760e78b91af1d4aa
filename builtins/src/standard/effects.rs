//! What players read, hear and see.

use qcvm_vm::truncate;
use qcvm_world::{Result, World};

use crate::arguments::{Text, copied_text, entity, integer, joined_text};
use crate::localisation::note_pieces;

fn printed_text(world: &mut World, first: usize) -> Result<Text> {
    let text = joined_text(world, first)?;
    note_pieces(world, first, &text)?;
    Ok(text)
}

pub(crate) fn broadcast(world: &mut World) -> Result {
    let text = printed_text(world, 0)?;
    world.broadcast(&text);
    Ok(())
}

pub(crate) fn print(world: &mut World) -> Result {
    let (player, text) = (entity(world, 0)?, printed_text(world, 1)?);
    world.print(player, &text);
    Ok(())
}

pub(crate) fn center_print(world: &mut World) -> Result {
    let (player, text) = (entity(world, 0)?, printed_text(world, 1)?);
    world.center_print(player, &text);
    Ok(())
}

pub(crate) fn client_command(world: &mut World) -> Result {
    world.send_command(entity(world, 0)?, &copied_text(world, 1)?)
}

pub(crate) fn sound(world: &mut World) -> Result {
    let volume = truncate(world.argument::<f32>(3) * 255.0);
    world.start_sound(
        entity(world, 0)?,
        integer(world, 1),
        &copied_text(world, 2)?,
        volume,
        world.argument(4),
    )
}

pub(crate) fn ambient_sound(world: &mut World) -> Result {
    world.add_ambient_sound(
        world.argument(0),
        &copied_text(world, 1)?,
        world.argument(2),
        world.argument(3),
    )
}

pub(crate) fn local_sound(world: &mut World) -> Result {
    // Games for other engines call this number with other arguments, and the engine only complains.
    let player = entity(world, 0).unwrap_or(qcvm_vm::Entity::WORLD);
    world.play_local_sound(player, &copied_text(world, 1)?);
    Ok(())
}

pub(crate) fn particle(world: &mut World) -> Result {
    world.start_particles(
        world.argument(0),
        world.argument(1),
        integer(world, 2),
        integer(world, 3),
    )
}

pub(crate) fn light_style(world: &mut World) -> Result {
    world.set_light_style(integer(world, 0), &copied_text(world, 1)?);
    Ok(())
}
