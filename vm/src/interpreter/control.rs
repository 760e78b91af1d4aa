//! How a chain of instructions gets from one to the next: jumps and stopping.

use super::calls::{call, leave};
use super::general::{self, NextStep};
use super::lower::{Code, Slot};
use super::{SPAN, State, Stop};
use crate::globals::Window;
use crate::value::{Entity, Field};

/// An instruction. Its parameters are the parts of [`Registers`], spread out so that each stays in
/// a machine register from one instruction to the next.
pub(super) type Handler = fn(&[Slot], &mut Window, &mut State, &Code, i64) -> Stop;

/// What follows a statement.
#[derive(Clone, Copy)]
pub(super) enum Flow {
    Onward,
    Skip(u16),
    Back(u16),
    Call,
    Return,
    /// It has no instruction of its own.
    General,
}

pub(super) struct Registers<'a> {
    /// From the statement being run to the end of the span.
    pub(super) rest: &'a [Slot],
    pub(super) globals: &'a mut Window,
    pub(super) state: &'a mut State,
    pub(super) code: &'a Code,
    /// What would be left of the quantum at the end of the span. Only jumps change it, so
    /// statements are counted exactly without being counted one by one.
    pub(super) spare: i64,
    /// The last one-word result within this instruction.
    pub(super) result: u32,
    /// Where that result belongs, if it is a truth that is not yet stored. A branch on it then
    /// stores a constant on each side.
    pub(super) unstored: Option<usize>,
    /// What the last `ADDRESS` within this instruction points to.
    pub(super) pointee: (Entity, Field<u32>),
}

/// Defines a function with the signature of a [`Handler`], whose body sees them as [`Registers`].
macro_rules! handler {
    ($(#[$attribute:meta])* $visibility:vis fn $name:ident$(<$block:ident>)?($registers:ident) $body:block) => {
        $(#[$attribute])*
        $visibility fn $name$(<const $block: usize>)?(
            rest: &[$crate::interpreter::lower::Slot],
            globals: &mut $crate::globals::Window,
            state: &mut $crate::interpreter::State,
            code: &$crate::interpreter::Code,
            spare: i64,
        ) -> Stop {
            #[allow(unused_mut)]
            let mut $registers = Registers::new(rest, globals, state, code, spare);
            $body
        }
    };
}
pub(super) use handler;

impl<'a> Registers<'a> {
    #[inline(always)]
    pub(super) fn new(
        rest: &'a [Slot],
        globals: &'a mut Window,
        state: &'a mut State,
        code: &'a Code,
        spare: i64,
    ) -> Self {
        Self {
            rest,
            globals,
            state,
            code,
            spare,
            result: 0,
            unstored: None,
            pointee: (Entity::WORLD, Field::at(0)),
        }
    }

    #[inline(always)]
    pub(super) fn pass_to(self, handler: Handler) -> Stop {
        handler(self.rest, self.globals, self.state, self.code, self.spare)
    }

    /// Goes on with the first statement of `rest`.
    #[inline(always)]
    pub(super) fn proceed(self) -> Stop {
        match self.rest.first().map(|slot| slot.fused) {
            Some(handler) => self.pass_to(handler),
            None => self.pause(),
        }
    }

    /// Stops before the first statement of `rest`.
    #[inline(always)]
    pub(super) fn pause(self) -> Stop {
        std::hint::cold_path();
        self.stop_after(0, Stop::Paused)
    }

    /// Stops because the first statement of `rest` has failed.
    #[inline(always)]
    pub(super) fn fail(self, stop: Stop) -> Stop {
        std::hint::cold_path();
        self.stop_after(1, stop)
    }

    /// Leaves the statement at this place in `rest` as it has asked.
    #[inline(always)]
    pub(super) fn follow(mut self, place: usize, flow: Flow) -> Stop {
        match flow {
            Flow::Onward => self.pass(place + 1),
            Flow::Skip(count) => {
                self.spare += i64::from(count);
                self.pass(place + 1 + usize::from(count))
            }
            Flow::Back(count) => {
                self.rest = &self.rest[place..];
                let target = self.after_first() - u32::from(count);
                self.transfer().go_to(target)
            }
            Flow::Call => self.pass_to(call),
            Flow::Return => self.pass_to(leave),
            Flow::General => self.pass_to(perform_general),
        }
    }

    #[inline(always)]
    fn pass(mut self, slots: usize) -> Stop {
        let left = self.rest.len().wrapping_sub(slots);
        if slots >= self.rest.len() {
            return pause_past_span(left as isize, self.state, self.spare);
        }
        self.rest = &self.rest[slots..];
        self.proceed()
    }

    /// The index of the statement after the one being run.
    #[inline(always)]
    fn after_first(&self) -> u32 {
        self.state.next - self.rest.len() as u32 + 1
    }

    /// What is left of the quantum once this many more slots have been passed.
    #[inline(always)]
    fn quantum_after(&self, slots: usize) -> i64 {
        self.spare + self.rest.len() as i64 - slots as i64
    }

    #[inline(always)]
    pub(super) fn stop_after(self, slots: usize, stop: Stop) -> Stop {
        self.state.fuel += self.quantum_after(slots);
        self.state.next = self.state.next - self.rest.len() as u32 + slots as u32;
        stop
    }

    /// Leaves the statement being run, which is about to go somewhere else.
    #[inline(always)]
    pub(super) fn transfer(self) -> Transfer<'a> {
        Transfer {
            quantum: self.quantum_after(1),
            after: self.after_first(),
            globals: self.globals,
            state: self.state,
            code: self.code,
        }
    }
}

/// What is left of [`Registers`] on the way out of a span, which is few enough that a call or a
/// return has machine registers to work in.
pub(super) struct Transfer<'a> {
    pub(super) globals: &'a mut Window,
    pub(super) state: &'a mut State,
    pub(super) code: &'a Code,
    /// What is left of the quantum once the statement has run.
    quantum: i64,
    /// The index of the statement after it.
    pub(super) after: u32,
}

impl Transfer<'_> {
    /// Starts a new span, if the quantum is not over.
    #[inline(always)]
    pub(super) fn go_to(self, target: u32) -> Stop {
        let start = target as usize;
        match self.code.slots.get(start..start + SPAN) {
            Some(span) if self.quantum > 0 => {
                self.state.next = target + SPAN as u32;
                let spare = self.quantum - SPAN as i64;
                (span[0].fused)(span, self.globals, self.state, self.code, spare)
            }
            _ => {
                std::hint::cold_path();
                self.stop_at(target, Stop::Paused)
            }
        }
    }

    #[inline(always)]
    pub(super) fn stop_at(self, target: u32, stop: Stop) -> Stop {
        self.state.fuel += self.quantum;
        self.state.next = target;
        stop
    }

    /// Stops because the statement has failed.
    #[inline(always)]
    pub(super) fn fail(self, stop: Stop) -> Stop {
        std::hint::cold_path();
        let after = self.after;
        self.stop_at(after, stop)
    }

    /// Stops before the statement, having done none of it, so that it is run as a step.
    #[inline(always)]
    pub(super) fn decline(mut self) -> Stop {
        (self.quantum, self.after) = (self.quantum + 1, self.after - 1);
        self.fail(Stop::Declined)
    }
}

/// `left` is how many slots the span has from there on, which is none or fewer.
#[cold]
#[inline(never)]
fn pause_past_span(left: isize, state: &mut State, spare: i64) -> Stop {
    state.fuel += spare + left as i64;
    state.next = state.next.wrapping_sub(left as u32);
    // Were the result known to its callers, they would call here instead of jumping.
    std::hint::black_box(Stop::Paused)
}

handler! {
    #[inline(never)]
    fn perform_general(registers) {
        let (code, index) = (registers.code, registers.after_first() - 1);
        match general::perform(code, registers.globals, registers.state, index as usize) {
            NextStep::Onward => registers.follow(0, Flow::Onward),
            NextStep::Jump(distance) => registers.transfer().go_to(index.wrapping_add(distance)),
            NextStep::Call(function, count) => match code.callee(function) {
                Some(callee) if callee.is_builtin() => registers.ask_host(function, count.into()),
                Some(callee) => registers.transfer().enter(callee),
                None => registers.fail(Stop::BadOperand),
            },
            NextStep::Return => registers.transfer().go_to_caller(),
            NextStep::Fail(stop) => registers.fail(stop),
        }
    }
}
