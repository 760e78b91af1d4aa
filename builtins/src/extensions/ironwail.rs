//! The extension builtins whose edge cases in Ironwail are not those of DarkPlaces.

use qcvm_vm::{StringId, Vec3};
use qcvm_world::{Result, World, global, math, number, text as game_text};

use super::{server, tokens};
use crate::arguments::{Text, give, integer, joined_up_to, optional_integer, text};
use crate::standard::strings::give_temporary;

/// The engine's buffers for a token and for a temporary string hold this much.
const BUFFER_BYTES: usize = 1023;
const MAX_TOKENS: usize = 64;
/// The engine has no limit, and this is the longest string that the machine can read.
const MAX_KEPT_BYTES: usize = 1 << 20;

/// Never 0 or 1, unless a cvar asks for the numbers of other engines.
pub(crate) fn random(world: &mut World) -> Result {
    world.spend(world.cvars().names().count())?;
    if world.cvars().value(b"sv_gameplayfix_random") == Some(0.0) {
        return crate::standard::maths::random(world);
    }
    let draw = world.random();
    give(world, (draw as f32 + 0.5) / 32768.0)
}

/// Where the limits cross, the lower one wins.
pub(crate) fn bound(world: &mut World) -> Result {
    let [low, value, high] = [0, 1, 2].map(|index| world.argument::<f32>(index));
    let value = if value > high { high } else { value };
    give(world, if value < low { low } else { value })
}

pub(crate) fn vector_vectors(world: &mut World) -> Result {
    let (forward, _) = math::direction_and_length(world.argument(0));
    let right = match forward.to_array() {
        [0.0, 0.0, 0.0] => Vec3::ZERO,
        [0.0, 0.0, _] => Vec3::NEG_Y,
        [x, y, _] => math::direction_and_length(Vec3::new(y, -x, 0.0)).0,
    };
    world.set_global(global::FORWARD, forward);
    world.set_global(global::RIGHT, right);
    world.set_global(global::UP, right.cross(forward));
    Ok(())
}

pub(crate) fn to_float(world: &mut World) -> Result {
    give(world, number::read_float(text(world, 0)?))
}

/// A quote mark is a token, so this cannot read what `vtos` writes.
pub(crate) fn to_vector(world: &mut World) -> Result {
    let mut numbers = game_text::tokens(text(world, 0)?).map(number::read_float);
    let components = [(); 3].map(|()| numbers.next().unwrap_or(0.0));
    drop(numbers);
    give(world, Vec3::from_array(components))
}

/// A start before the text does not shorten the part, and an empty part takes no buffer.
pub(crate) fn substring(world: &mut World) -> Result {
    let whole = text(world, 0)?;
    let (size, mut start, mut length) = (whole.len() as i32, integer(world, 1), integer(world, 2));
    if start < 0 {
        start += size;
    }
    if length < 0 {
        length = size.wrapping_sub(start).wrapping_add(length + 1);
    }
    let rest = whole.get(start.max(0) as usize..).unwrap_or_default();
    let length = rest.len().min(length.max(0) as usize).min(BUFFER_BYTES);
    if length == 0 {
        // Zeros follow the program's strings.
        let end = world.vm().program().string_table().len();
        return give(world, StringId(end as u32));
    }
    give_temporary(world, &Text::from_slice(&rest[..length]))
}

pub(crate) fn keep(world: &mut World) -> Result {
    let text = joined_up_to(world, 0, MAX_KEPT_BYTES)?;
    let string = world.edit(|vm| vm.strings_mut().allocate(&text))?;
    give(world, string)
}

/// A negative index counts from the end.
pub(crate) fn character(world: &mut World) -> Result {
    let (text, index) = (text(world, 0)?, optional_integer(world, 1).unwrap_or(0));
    let origin = if index < 0 { text.len() } else { 0 };
    let code = (origin.checked_add_signed(index as isize)).and_then(|at| text.get(at));
    give(world, code.map_or(0.0, |&code| f32::from(code)))
}

/// A zero ends the text, and a code that Quake's font lacks is a question mark.
pub(crate) fn from_characters(world: &mut World) -> Result {
    let character = |index| match unsigned(world.argument::<f32>(index).into()) {
        code @ (0..0x100 | 0xe000..0xe100) => code as u8,
        _ => b'?',
    };
    let text = (0..world.vm().argument_count()).map(character);
    give_temporary(world, &text.take_while(|&code| code != 0).collect::<Text>())
}

/// Converts as C's `(unsigned)` does on x86-64: the low half of a 64-bit integer.
pub(super) fn unsigned(value: f64) -> u32 {
    match value.abs() < i64::MAX as f64 {
        true => value as i64 as u32,
        false => 0,
    }
}

/// A token that is too long ends the text.
pub(crate) fn split(world: &mut World) -> Result {
    let words = game_text::tokens(text(world, 0)?).take_while(|word| word.len() <= BUFFER_BYTES);
    let words = words.take(MAX_TOKENS).map(tokens::Word::unplaced).collect();
    tokens::keep(world, words)
}

/// The engine forgets to say whose command it is, so the cheats and `kill` act on the player that it
/// last dealt with. `kill` leaves `self` changed.
pub(crate) fn client_command(world: &mut World) -> Result {
    server::run_for_player(world, world.last_player())
}
