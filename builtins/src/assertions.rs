//! The builtins that tests written in QuakeC use, which no engine has.

use qcvm_vm::Vec3;
use qcvm_world::{Builtin, Error, Result, World, text};

use crate::arguments;

/// Known only by their names, so that they collide with no engine's numbers, and prefixed, so that
/// they collide with no mod's own. The last argument of each is an optional note.
#[rustfmt::skip]
pub const ASSERTIONS: &[Builtin] = &[
    Builtin::new(0, "qcvm_assert", "void(float condition, ...)", truth),
    Builtin::new(0, "qcvm_assert_equal", "void(float left, float right, ...)", floats),
    Builtin::new(0, "qcvm_assert_near", "void(float left, float right, float tolerance, ...)", near),
    Builtin::new(0, "qcvm_assert_vector", "void(vector left, vector right, float tolerance, ...)", vectors),
    Builtin::new(0, "qcvm_assert_string", "void(string left, string right, ...)", strings),
    Builtin::new(0, "qcvm_assert_entity", "void(entity left, entity right, ...)", entities),
];

/// Any note follows the `operands`.
fn failure(world: &World, operands: usize, sides: Option<[String; 2]>) -> Result {
    let mut message = "assertion failed".to_owned();
    let note = arguments::joined_text(world, operands)?;
    if !note.is_empty() {
        message += &format!(": {}", text::name(&note).trim_end());
    }
    if let Some([left, right]) = sides {
        message += &format!("\n   left: {left}\n  right: {right}");
    }
    Err(Error::refused(message))
}

fn compare<T>(
    world: &World,
    operands: usize,
    sides: [T; 2],
    agree: impl Fn(&T, &T) -> bool,
    spell: impl Fn(T) -> String,
) -> Result {
    match agree(&sides[0], &sides[1]) {
        true => Ok(()),
        false => failure(world, operands, Some(sides.map(spell))),
    }
}

fn is_near(world: &World, left: f32, right: f32) -> bool {
    left == right || (left - right).abs() <= world.argument(2)
}

fn truth(world: &mut World) -> Result {
    match world.argument::<f32>(0) != 0.0 {
        true => Ok(()),
        false => failure(world, 1, None),
    }
}

fn floats(world: &mut World) -> Result {
    let sides: [f32; 2] = [0, 1].map(|index| world.argument(index));
    compare(world, 2, sides, PartialEq::eq, |side| side.to_string())
}

fn near(world: &mut World) -> Result {
    let sides: [f32; 2] = [0, 1].map(|index| world.argument(index));
    compare(
        world,
        3,
        sides,
        |&left, &right| is_near(world, left, right),
        |side| side.to_string(),
    )
}

fn vectors(world: &mut World) -> Result {
    let sides: [Vec3; 2] = [0, 1].map(|index| world.argument(index));
    let agree =
        |left: &Vec3, right: &Vec3| (0..3).all(|axis| is_near(world, left[axis], right[axis]));
    compare(world, 3, sides, agree, |side| {
        format!("'{} {} {}'", side.x, side.y, side.z)
    })
}

fn strings(world: &mut World) -> Result {
    let sides = [arguments::text(world, 0)?, arguments::text(world, 1)?];
    compare(world, 2, sides, PartialEq::eq, text::quoted)
}

fn entities(world: &mut World) -> Result {
    let sides = [arguments::entity(world, 0)?, arguments::entity(world, 1)?];
    compare(world, 2, sides, PartialEq::eq, |side| world.describe(side))
}
