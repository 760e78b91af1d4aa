//! The builtins that DarkPlaces, FTE and QuakeSpasm-Spiked added. Where they disagree, these follow
//! DarkPlaces, with text as bytes.

mod buffers;
mod effects;
mod entities;
mod files;
pub(crate) mod format;
pub(crate) mod ironwail;
mod maths;
pub(crate) mod server;
mod strings;
mod surfaces;
mod table;
mod tokens;

use qcvm_vm::StringId;
use qcvm_world::{Builtin, Result, Warning, World};

pub use files::written_files;
pub use table::EXTENSIONS;
pub(crate) use table::{UNADVERTISED, named};

use crate::arguments::{Text, give, joined_up_to, text};
use crate::standard::strings::give_temporary;

/// The longest text that these builtins make, as in DarkPlaces. The rest is dropped.
const MAX_TEXT_BYTES: usize = 16_383;

/// Something that `checkextension` says yes to.
#[derive(Clone, Copy, Debug)]
pub struct Extension {
    /// The name that programs ask for.
    pub name: &'static str,
    /// What it adds.
    pub builtins: &'static [Builtin],
}

/// The names of the extensions that one game has.
#[derive(Clone, Default)]
pub(crate) struct Advertised(pub(crate) Vec<&'static str>);

/// All the arguments from this one on, as one text.
fn joined(world: &World, first: usize) -> Result<Text> {
    joined_up_to(world, first, MAX_TEXT_BYTES)
}

/// A copy of as much of an argument as these builtins keep.
fn bounded_text(world: &World, index: usize) -> Result<Text> {
    Ok(Text::from_slice(cut(text(world, index)?)))
}

fn cut(text: &[u8]) -> &[u8] {
    &text[..text.len().min(MAX_TEXT_BYTES)]
}

fn append(output: &mut Text, piece: &[u8]) {
    let room = MAX_TEXT_BYTES.saturating_sub(output.len());
    output.extend_from_slice(&piece[..piece.len().min(room)]);
}

fn give_text(world: &mut World, text: &[u8]) -> Result {
    give_temporary(world, cut(text))
}

/// No text is the null string, which `if` tells from an empty one.
fn give_optional_text(world: &mut World, text: Option<&[u8]>) -> Result {
    match text {
        Some(text) => give_text(world, text),
        None => give(world, StringId::NULL),
    }
}

/// A place in a text or a list, or -1.
fn give_place(world: &mut World, place: Option<usize>) -> Result {
    give(world, place.map_or(-1.0, |place| place as f32))
}

/// Warns of a misuse that engines put up with.
fn warn_of_misuse(world: &mut World, problem: impl std::fmt::Display) {
    world.warn(|world| {
        let builtin = world.game().builtin(world.current_builtin());
        let name = builtin.map_or("builtin", |builtin| builtin.name);
        Warning::Other(format!("{name}: {problem}"))
    });
}

/// Puts a value in the first empty place of a table of handles, if there is room.
fn insert_handle<T>(table: &mut Vec<Option<T>>, most: usize, value: T) -> Option<usize> {
    let handle = table
        .iter()
        .position(Option::is_none)
        .unwrap_or(table.len());
    if handle == table.len() && handle < most {
        table.push(None);
    }
    *table.get_mut(handle)? = Some(value);
    Some(handle)
}
