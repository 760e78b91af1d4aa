//! Turning values into text. Writing to a [`Text`] cannot fail.

use std::io::Write;

use qcvm_vm::{Vec3, truncate};
use qcvm_world::{Result, World, number};

use crate::arguments::{Text, give};

pub(crate) fn float_to_string(world: &mut World) -> Result {
    let value: f32 = world.argument(0);
    let mut text = Text::new();
    match truncate(value) {
        whole if whole as f32 == value => _ = write!(text, "{whole}"),
        _ => push_float(&mut text, value),
    }
    give_digits(world, &text)
}

pub(crate) fn vector_to_string(world: &mut World) -> Result {
    let mut text = Text::new();
    push_vector(&mut text, world.argument(0));
    give_digits(world, &text)
}

pub(crate) fn push_float(text: &mut Text, value: f32) {
    _ = number::write_fixed(text, value, 5, 1);
}

pub(crate) fn push_vector(text: &mut Text, vector: Vec3) {
    for (before, value) in b"'  ".iter().zip(vector.to_array()) {
        text.push(*before);
        push_float(text, value);
    }
    text.push(b'\'');
}

/// Digits are far more work to make than other text.
pub(crate) fn give_digits(world: &mut World, text: &[u8]) -> Result {
    world.spend(8 * text.len())?;
    give_temporary(world, text)
}

pub(crate) fn give_temporary(world: &mut World, text: &[u8]) -> Result {
    world.spend(2 * text.len())?;
    let string = world.edit(|vm| vm.strings_mut().add_temporary(text));
    give(world, string)
}
