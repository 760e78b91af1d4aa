//! The server's console: cvars, commands, errors and what is printed for developers.

use std::io::Write;

use qcvm_vm::{Definition, Entity, Field, Function, Type};
use qcvm_world::{Error, ErrorKind, Event, Result, Warning, World, text as game_text};

use crate::arguments::{Text, copied_text, entity, give, joined_text, own};
use crate::standard::strings::{push_float, push_vector};

const STEPS_FOR_A_FIELD: usize = 16;
/// Every field can hold a long string, so a listing is cut off here.
const MAX_LISTING_BYTES: usize = 1 << 20;

pub(crate) fn cvar(world: &mut World) -> Result {
    let value = world.read_cvar(world.argument(0))?;
    give(world, value)
}

/// Games set the renderer's cvars too, which a server lacks, so that is no fault.
pub(crate) fn set_cvar(world: &mut World) -> Result {
    world.set_cvar(&copied_text(world, 0)?, &copied_text(world, 1)?);
    Ok(())
}

pub(crate) fn server_command(world: &mut World) -> Result {
    let command = copied_text(world, 0)?;
    world.emit(|_| Event::ServerCommand(command.to_vec()));
    world.queue_console_text(&command);
    Ok(())
}

pub(crate) fn change_level(world: &mut World) -> Result {
    world.request_level(&copied_text(world, 0)?);
    Ok(())
}

pub(crate) fn debug_print(world: &mut World) -> Result {
    let text = joined_text(world, 0)?;
    world.emit(|_| Event::DebugPrint(text.to_vec()));
    Ok(())
}

pub(crate) fn error(world: &mut World) -> Result {
    let text = game_text::readable(&joined_text(world, 0)?);
    Err(ErrorKind::Raised(text.trim_end().to_owned()).into())
}

/// It removes `self`, and then the function that called it goes on.
pub(crate) fn object_error(world: &mut World) -> Result {
    let (entity, text) = (own(world)?, joined_text(world, 0)?);
    world.warn(|world| Warning::ObjectError {
        entity,
        classname: world.classname(entity).to_vec(),
        text: text.to_vec(),
    });
    world.remove(entity);
    Ok(())
}

pub(crate) fn fatal_object_error(world: &mut World) -> Result {
    let text = game_text::readable(&joined_text(world, 0)?);
    Err(Error::refused(format!(
        "the game called objerror(), which stops id's engine: {}",
        text.trim_end()
    )))
}

pub(crate) fn break_statement(_: &mut World) -> Result {
    Err(Error::refused(
        "the game called break(), which crashes QuakeSpasm on purpose",
    ))
}

pub(crate) fn trace_on(world: &mut World) -> Result {
    world.list_statements(true);
    Ok(())
}

pub(crate) fn trace_off(world: &mut World) -> Result {
    world.list_statements(false);
    Ok(())
}

pub(crate) fn print_entity(world: &mut World) -> Result {
    emit_listing(world, entity(world, 0)?)
}

pub(crate) fn print_all_entities(world: &mut World) -> Result {
    let entities: Vec<_> = world.entities().collect();
    (entities.into_iter()).try_for_each(|entity| emit_listing(world, entity))
}

/// The work is the same whether or not events are kept.
fn emit_listing(world: &mut World, entity: Entity) -> Result {
    world.spend(STEPS_FOR_A_FIELD * (1 + world.vm().program().fields().len()))?;
    world.emit(|world| Event::Console(listing(world, entity)));
    Ok(())
}

/// The fields of an entity that are not zero.
#[doc(alias = "ED_Print")]
fn listing(world: &World, entity: Entity) -> Vec<u8> {
    if !world.is_in_use(entity) {
        return b"FREE\n".to_vec();
    }
    let mut text = Text::new();
    _ = writeln!(text, "\nEDICT {}:", entity.0);
    let words = world.vm().entities().words(entity);
    for field in world.vm().program().fields() {
        if text.len() > MAX_LISTING_BYTES {
            break;
        }
        let is_component = matches!(field.name.as_bytes(), [.., b'_', _]);
        let mut value = words
            .iter()
            .skip(field.offset as usize)
            .take(field.kind.words());
        if field.kind != Type::Void && !is_component && value.any(|&word| word != 0) {
            _ = write!(text, "{:14} ", field.name);
            push_value(&mut text, world, entity, field);
            text.push(b'\n');
        }
    }
    text.into_vec()
}

fn push_value(text: &mut Text, world: &World, entity: Entity, field: &Definition) {
    let (entities, offset) = (world.vm().entities(), field.offset);
    let word: u32 = entities.get(entity, Field::at(offset));
    match field.kind {
        Type::Float => push_float(text, f32::from_bits(word)),
        Type::Vector => push_vector(text, entities.get(entity, Field::at(offset))),
        Type::String => {
            text.extend_from_slice(world.text(qcvm_vm::StringId(word)).unwrap_or_default())
        }
        Type::Function => {
            let function = world.vm().program().function(Function(word));
            _ = write!(
                text,
                "{}()",
                function.map_or("?", |function| &function.name)
            );
        }
        kind => _ = write!(text, "{kind} {word}"),
    }
}
