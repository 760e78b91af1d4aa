//! How a chain of instructions gets from one to the next: jumps, calls, returns and stopping.

use glam::Vec3;

use super::general::{self, Sequel};
use super::lower::{Callee, Code, Slot};
use super::{STRETCH, State, Stop};
use crate::globals::Window;
use crate::value::{Function, Global, Value};

/// An instruction. Its parameters are the parts of [`Registers`], spread out so that each stays in
/// a machine register from one instruction to the next.
pub(super) type Handler = fn(&[Slot], &mut Window, &mut State, &Code, i64) -> Stop;

/// What a call of a pure builtin counts as, since trigonometry is among them.
const PURE_STATEMENTS: u32 = 16;

/// A builtin whose result depends on nothing but its one argument, so that the machine can call it
/// without returning to its host.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Pure {
    /// `float(float f)`
    Float(fn(f32) -> f32),
    /// `float(vector v)`, given the components, which then travel in registers.
    Measure(fn(f32, f32, f32) -> f32),
    /// `vector(vector v)`, likewise.
    Vector(fn(f32, f32, f32) -> Vec3),
}

impl Pure {
    /// A handler that kept the result on its own stack could not end in a jump.
    #[inline(never)]
    pub(crate) fn apply(self, globals: &mut Window) {
        let [argument, result] =
            [Global::<f32>::argument(0), Global::RESULT].map(|at| at.offset() as usize);
        let [x, y, z] = [0, 1, 2].map(|axis| f32::from_bits(globals[argument + axis]));
        match self {
            Self::Float(function) => globals[result] = function(x).to_bits(),
            Self::Measure(function) => globals[result] = function(x, y, z).to_bits(),
            Self::Vector(function) => function(x, y, z).to_words(&mut globals[result..result + 3]),
        }
    }
}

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
    /// From the statement being run to the end of the stretch.
    pub(super) rest: &'a [Slot],
    pub(super) globals: &'a mut Window,
    pub(super) state: &'a mut State,
    pub(super) code: &'a Code,
    /// What would be left of the spell at the end of the stretch. Only jumps change it, so
    /// statements are counted exactly without being counted one by one.
    pub(super) spare: i64,
    /// The last one-word result within this instruction.
    pub(super) result: u32,
}

/// Defines a function with the signature of a [`Handler`], whose body sees them as [`Registers`].
macro_rules! handler {
    ($(#[$attribute:meta])* fn $name:ident($registers:ident) $body:block) => {
        $(#[$attribute])*
        fn $name(
            rest: &[$crate::interpreter::lower::Slot],
            globals: &mut $crate::globals::Window,
            state: &mut $crate::interpreter::State,
            code: &$crate::interpreter::Code,
            spare: i64,
        ) -> Stop {
            #[allow(unused_mut)]
            let mut $registers = Registers { rest, globals, state, code, spare, result: 0 };
            $body
        }
    };
}
pub(super) use handler;

impl Registers<'_> {
    #[inline(always)]
    fn pass_to(self, handler: Handler) -> Stop {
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

    /// Leaves the first statement of `rest` as it has asked.
    #[inline(always)]
    pub(super) fn follow(mut self, flow: Flow) -> Stop {
        match flow {
            Flow::Onward => self.follow_skip(0),
            Flow::Skip(count) => {
                self.spare += i64::from(count);
                self.follow_skip(count.into())
            }
            Flow::Back(count) => {
                let target = self.after_first() - u32::from(count);
                self.go_to(target)
            }
            Flow::Call => self.pass_to(call),
            Flow::Return => self.pass_to(leave),
            Flow::General => self.pass_to(perform_general),
        }
    }

    #[inline(always)]
    fn follow_skip(mut self, count: usize) -> Stop {
        if count + 1 >= self.rest.len() {
            std::hint::cold_path();
            return self.stop_after(count + 1, Stop::Paused);
        }
        self.rest = &self.rest[count + 1..];
        self.proceed()
    }

    /// The index of the statement after the one being run.
    #[inline(always)]
    fn after_first(&self) -> u32 {
        self.state.next - self.rest.len() as u32 + 1
    }

    /// What is left of the spell once this many more slots have been passed.
    #[inline(always)]
    fn spell_after(&self, slots: usize) -> i64 {
        self.spare + self.rest.len() as i64 - slots as i64
    }

    #[inline(always)]
    fn stop_after(self, slots: usize, stop: Stop) -> Stop {
        self.state.fuel += self.spell_after(slots);
        self.state.next = self.state.next - self.rest.len() as u32 + slots as u32;
        stop
    }

    #[inline(always)]
    fn stop_at(self, target: u32, stop: Stop) -> Stop {
        self.state.fuel += self.spell_after(1);
        self.state.next = target;
        stop
    }

    /// Starts a new stretch, if the spell is not over.
    #[inline(always)]
    fn go_to(mut self, target: u32) -> Stop {
        let (spell, start) = (self.spell_after(1), target as usize);
        match self.code.slots.get(start..start + STRETCH) {
            Some(stretch) if spell > 0 => {
                (self.rest, self.spare) = (stretch, spell - STRETCH as i64);
                self.state.next = target + STRETCH as u32;
                self.proceed()
            }
            _ => self.stop_at(target, Stop::Paused),
        }
    }

    #[inline(always)]
    fn enter(self, function: Function, callee: &Callee) -> Stop {
        if let Err(stop) = self.state.overtime.spend_on_words(callee.locals_count) {
            return self.fail(stop);
        }
        let return_to = self.after_first();
        match self.state.stack.push(
            self.globals,
            &mut self.state.far,
            function,
            callee,
            return_to,
        ) {
            Ok(()) => self.go_to(callee.first_statement),
            Err(stop) => self.fail(stop),
        }
    }

    #[inline(always)]
    fn ask_host(self, builtin: Function, argument_count: u16) -> Stop {
        (self.state.builtin, self.state.argument_count) = (builtin, argument_count);
        self.stop_after(1, Stop::Builtin)
    }

    #[inline(always)]
    fn go_to_caller(self) -> Stop {
        match self.state.stack.pop(self.globals, &mut self.state.far) {
            Some(caller) if self.state.stack.depth == self.state.floor => {
                self.stop_at(caller, Stop::Returned)
            }
            Some(caller) => self.go_to(caller),
            None => self.fail(Stop::PastEnd),
        }
    }

    #[inline(always)]
    fn called_function(&self) -> Option<Function> {
        Some(Function(self.globals[usize::from(self.rest.first()?.a)]))
    }
}

handler! {
    #[inline(never)]
    fn call(registers) {
        let (code, function) = (registers.code, registers.called_function().unwrap_or_default());
        match code.callee(function) {
            None => registers.fail(Stop::BadOperand),
            Some(callee) if !callee.is_builtin() => registers.pass_to(call_function),
            // A host that steps wants to see every builtin, so it is left the pure ones too.
            Some(callee) if callee.pure.is_none() || registers.rest.len() <= 2 => {
                let argument_count = registers.rest.first().map_or(0, |slot| slot.b);
                registers.ask_host(function, argument_count)
            }
            Some(_) => registers.pass_to(call_pure),
        }
    }
}

handler! {
    /// Apart from [`call`], which then needs no registers saved.
    #[inline(never)]
    fn call_function(registers) {
        let function = registers.called_function().unwrap_or_default();
        match registers.code.callee(function) {
            Some(callee) => registers.enter(function, callee),
            None => registers.fail(Stop::BadOperand),
        }
    }
}

handler! {
    #[inline(never)]
    fn call_pure(registers) {
        let function = registers.called_function().unwrap_or_default();
        match registers.code.callee(function).and_then(|callee| callee.pure) {
            Some(_) if registers.state.overtime.spend(PURE_STATEMENTS).is_err() => registers.fail(Stop::OutOfFuel),
            Some(pure) => {
                pure.apply(registers.globals);
                registers.follow(Flow::Onward)
            }
            None => registers.fail(Stop::BadOperand),
        }
    }
}

handler! {
    /// A return copies three words whatever its type.
    #[inline(never)]
    fn leave(registers) {
        let source = registers.rest.first().map_or(0, |slot| usize::from(slot.a));
        // Copied word by word, global 0 fills all three. Reading it thrice saves waiting for each.
        let (result, step) = (Global::<Vec3>::RESULT.offset() as usize, source.min(1));
        for axis in 0..3 {
            registers.globals[result + axis] = registers.globals[source + axis * step];
        }
        match registers.state.stack.has_locals() {
            false => registers.go_to_caller(),
            true => registers.pass_to(leave_with_locals),
        }
    }
}

handler! {
    /// Apart from [`leave`], which then needs no registers saved.
    #[inline(never)]
    fn leave_with_locals(registers) {
        registers.go_to_caller()
    }
}

handler! {
    #[inline(never)]
    fn perform_general(registers) {
        let (code, index) = (registers.code, registers.after_first() - 1);
        match general::perform(code, registers.globals, registers.state, index as usize) {
            Sequel::Onward => registers.follow(Flow::Onward),
            Sequel::Jump(distance) => registers.go_to(index.wrapping_add(distance)),
            Sequel::Call(function, count) => match code.callee(function) {
                Some(callee) if callee.is_builtin() => registers.ask_host(function, count.into()),
                Some(callee) => registers.enter(function, callee),
                None => registers.fail(Stop::BadOperand),
            },
            Sequel::Return => registers.go_to_caller(),
            Sequel::Fail(stop) => registers.fail(stop),
        }
    }
}
