//! The interpreter: one loop, compiled once to run fused instructions and once to step.
//!
//! `operations` says what each statement does, `instructions` which runs of them are dispatched as
//! one, and `lower` turns a program into those. A fused instruction calls the same operations as
//! its statements would, so the two cannot disagree.

mod instructions;
mod lower;
mod operations;

use crate::entities::Entities;
use crate::globals::Window;
use crate::stack::Stack;
use crate::strings::Strings;
use crate::value::Function;

pub(crate) use lower::{Callee, Code};
use operations::Registers;

/// Everything but the globals that running changes.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub(crate) entities: Entities,
    pub(crate) strings: Strings,
    pub(crate) stack: Stack,
    /// The statement to run next.
    pub(crate) next: u32,
    /// How many more statements may run. It is checked only where control may loop or leave.
    pub(crate) fuel: i64,
    /// The depth at which a return goes back to the host.
    pub(crate) floor: usize,
    /// Of the builtin last called.
    pub(crate) argument_count: u16,
    pub(crate) builtin: Function,
}

/// Why the loop ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Returned,
    Builtin,
    Paused,
    BadOperand,
    BadSelf,
    NoFrameFields,
    WorldAssignment,
    CallDepth,
    LocalsOverflow,
    OutOfFuel,
    PastEnd,
}

#[inline(never)]
pub(crate) fn run<const STEPPING: bool>(
    code: &Code,
    globals: &mut Window,
    state: &mut State,
) -> Stop {
    let mut registers = Registers::resume(code, globals, state);
    let stop = instructions::dispatch::<STEPPING>(&code.slots, &mut registers);
    registers.suspend();
    stop
}
