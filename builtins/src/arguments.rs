//! Reading a builtin's arguments, which can be anything, into what the world can be given.

use qcvm_vm::{Entity, truncate};
use qcvm_world::{Result, World, global};
use smallvec::SmallVec;

/// The engine prints texts in a buffer of this size, and drops what does not fit.
const JOINED_BYTES: usize = 1024;

/// A copy of some text, so that the world is free to change. It lives on the stack.
pub(crate) type Text = SmallVec<[u8; JOINED_BYTES]>;

#[inline]
pub(crate) fn entity(world: &World, index: usize) -> Result<Entity> {
    Ok(world.vm().entities().check(world.argument(index))?)
}

/// `self`
#[inline]
pub(crate) fn own(world: &World) -> Result<Entity> {
    Ok(world.vm().entities().check(world.global(global::SELF))?)
}

#[inline]
pub(crate) fn integer(world: &World, index: usize) -> i32 {
    truncate(world.argument::<f32>(index))
}

/// A whole number that the caller may have left out.
pub(crate) fn optional_integer(world: &World, index: usize) -> Option<i32> {
    (index < world.vm().argument_count()).then(|| integer(world, index))
}

#[inline]
pub(crate) fn text(world: &World, index: usize) -> Result<&[u8]> {
    world.text(world.argument(index))
}

#[inline(always)]
pub(crate) fn copied_text(world: &World, index: usize) -> Result<Text> {
    text(world, index).map(Text::from_slice)
}

/// All the arguments from this one on, as one text.
#[doc(alias = "PF_VarString")]
pub(crate) fn joined_text(world: &World, first: usize) -> Result<Text> {
    joined_up_to(world, first, JOINED_BYTES - 1)
}

pub(crate) fn joined_up_to(world: &World, first: usize, longest: usize) -> Result<Text> {
    let mut joined = Text::new();
    for index in first..world.vm().argument_count() {
        let piece = text(world, index)?;
        joined.extend_from_slice(&piece[..piece.len().min(longest - joined.len())]);
    }
    Ok(joined)
}

/// Leaves a result, for a builtin that cannot fail from here on.
#[inline(always)]
pub(crate) fn give<T: qcvm_vm::Value>(world: &mut World, value: T) -> Result {
    world.set_result(value);
    Ok(())
}

#[inline(always)]
pub(crate) fn give_truth(world: &mut World, truth: bool) -> Result {
    give(world, f32::from(truth))
}
