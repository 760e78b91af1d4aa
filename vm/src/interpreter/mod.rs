//! The interpreter.
//!
//! `operations` says what each statement does, `instructions` which runs of them are dispatched as
//! one, and `lower` and `fusion` turn a program into those. A fused instruction calls the same
//! operations as its statements would, so the two cannot disagree. `calls` has calls and returns.
//! Statements too rare or too wide for an instruction are left to `general`.
//!
//! Each instruction is a function that ends by calling the next, which an optimising build turns
//! into a jump. Nothing relies on that: a chain of them sees only a short span of the program, and
//! stops at its end or after a quantum of statements, so even unoptimised it takes little stack.

mod arithmetic;
mod calls;
mod control;
mod fusion;
mod general;
mod instructions;
mod lower;
mod memory;
mod operations;

use crate::entities::Entities;
use crate::error::Fault;
use crate::extra_cost::ExtraCost;
use crate::globals::Window;
use crate::stack::Stack;
use crate::strings::Strings;
use crate::value::{Function, Type};
pub use calls::Pure;
pub(crate) use lower::{Callee, Code};
pub(crate) use memory::GLOBALS as GLOBAL_POINTERS;

/// How many slots a chain of instructions sees from each place that it goes back, calls or returns
/// to.
const SPAN: usize = 256;
/// After this many statements, a chain stops the next time that it goes back, calls or returns.
const QUANTUM: i64 = 256;

/// Everything but the window of globals that running changes.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub(crate) entities: Entities,
    pub(crate) strings: Strings,
    pub(crate) stack: Stack,
    /// The statement to run next. While a chain runs, it is the end of that chain's span.
    pub(crate) next: u32,
    /// How many more statements may run. While a chain runs, it is less that chain's quantum.
    pub(crate) fuel: i64,
    pub(crate) extra_cost: ExtraCost,
    /// The depth at which a return goes back to the host.
    pub(crate) floor: usize,
    /// Of the builtin last called.
    pub(crate) argument_count: u16,
    pub(crate) builtin: Function,
    /// The globals beyond the window.
    pub(crate) far: Box<[u32]>,
    /// What the last `switch` is about.
    pub(crate) subject: (Type, [u32; 3]),
    pub(crate) random: u32,
    /// The reason for [`Stop::Recorded`].
    pub(crate) fault: Option<Fault>,
}

/// Why running ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Returned,
    Builtin,
    Paused,
    /// Paused before a statement that its own instruction has declined to run.
    Declined,
    /// Before a call that the host has marked.
    Marked,
    BadOperand,
    BadSelf,
    NoFrameFields,
    WorldAssignment,
    CallDepth,
    LocalsOverflow,
    OutOfFuel,
    PastEnd,
    Recorded,
}

/// Runs until something other than a pause. The last of the fuel is spent a statement at a time,
/// so a runaway program stops at the same place whether it is run or stepped.
#[inline(always)]
pub(crate) fn run(code: &Code, globals: &mut Window, state: &mut State) -> Stop {
    loop {
        let at = state.next as usize;
        let stop = match code.slots.get(at..at + SPAN) {
            Some(span) if state.fuel > QUANTUM + SPAN as i64 => {
                state.next += SPAN as u32;
                state.fuel -= QUANTUM;
                (span[0].fused)(span, globals, state, code, QUANTUM - SPAN as i64)
            }
            _ => step_unless_marked(code, globals, state),
        };
        match stop {
            Stop::Paused => {}
            Stop::Declined => {
                std::hint::cold_path();
                match step_unless_marked(code, globals, state) {
                    Stop::Paused => {}
                    stop => return stop,
                }
            }
            _ => return stop,
        }
    }
}

#[inline(never)]
fn step_unless_marked(code: &Code, globals: &mut Window, state: &mut State) -> Stop {
    match code.is_marked_call(state.next) {
        true => Stop::Marked,
        false => step(code, globals, state),
    }
}

/// Runs one statement: a chain with a span too short for any more, and no quantum.
#[inline(never)]
pub(crate) fn step(code: &Code, globals: &mut Window, state: &mut State) -> Stop {
    let at = state.next as usize;
    let Some(span) = code.slots.get(at..at + 2) else {
        return Stop::PastEnd;
    };
    if state.fuel <= 0 {
        state.next += 1;
        return Stop::OutOfFuel;
    }
    state.next += 2;
    span[0].single.handler()(span, globals, state, code, -2)
}
