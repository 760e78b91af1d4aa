//! Calls and returns.
//!
//! Nearly every call names a function that never changes, and nearly every return belongs to the
//! function that it stands in. Each gets an instruction made for that case, which checks that it
//! holds and otherwise leaves the statement to the general one.

use glam::Vec3;

use super::Stop;
use super::control::{Flow, Handler, Registers, Transfer, handler};
use super::lower::{Callee, Slot};
use crate::globals::Window;
use crate::value::{Function, Global, Value};

/// What a call of a pure builtin counts as, since trigonometry is among them.
const PURE_STATEMENTS: u32 = 16;

/// A builtin whose result depends on nothing but its one argument, so that the machine can call it
/// without returning to its host.
#[derive(Clone, Copy, Debug)]
pub enum Pure {
    /// `float(float f)`
    Float(fn(f32) -> f32),
    /// `float(vector v)`, given the components, which then travel in registers.
    Measure(fn(f32, f32, f32) -> f32),
    /// `vector(vector v)`, given the components.
    Vector(fn(f32, f32, f32) -> Vec3),
}

impl Pure {
    /// A handler that kept the result on its own stack could not end in a jump.
    #[inline(never)]
    pub(crate) fn apply(&self, globals: &mut Window) {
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

/// Fills in a call's spare operands with its count of arguments and the function that it expects,
/// and gives any instruction that is made for that function.
#[inline]
pub(super) fn lower_call(
    slot: &mut Slot,
    arguments: u8,
    callees: &[Callee],
    globals: &[u32],
) -> Option<Handler> {
    let expected = globals.get(usize::from(slot.a)).copied().unwrap_or(0);
    (slot.b, slot.c) = (arguments.into(), expected.try_into().unwrap_or(0));
    match callees.get(usize::from(slot.c).wrapping_sub(1))? {
        callee if callee.is_builtin() => Some(call_builtin),
        callee => instructions_for(callee.block).map(|[call, _]| call),
    }
}

/// Fills in where the words of a result are, and gives any instruction that is made for the
/// function that the return stands in.
#[inline]
pub(super) fn lower_return(slot: &mut Slot, within: Option<&Callee>) -> Option<Handler> {
    // Copied word by word, global 0 fills all three. Reading it thrice saves waiting for each.
    let first = slot.a;
    [slot.b, slot.c] = [1, 2].map(|word| {
        if first == 0 {
            0
        } else {
            first.wrapping_add(word)
        }
    });
    instructions_for(within?.block).map(|[_, leave]| leave)
}

fn instructions_for(block: Option<u8>) -> Option<[Handler; 2]> {
    match block? {
        0 => Some([call_block::<0>, leave_block::<0>]),
        3 => Some([call_block::<3>, leave_block::<3>]),
        8 => Some([call_block::<8>, leave_block::<8>]),
        16 => Some([call_block::<16>, leave_block::<16>]),
        _ => None,
    }
}

impl Transfer<'_> {
    #[inline(always)]
    pub(super) fn enter(self, callee: &Callee) -> Stop {
        let (far, extra_cost) = (&mut self.state.far, &mut self.state.extra_cost);
        match self
            .state
            .stack
            .push(self.globals, far, extra_cost, callee, self.after)
        {
            Ok(()) => self.go_to(callee.first_statement),
            Err(stop) => self.fail(stop),
        }
    }

    #[inline(always)]
    fn enter_block<const BLOCK: usize>(self, callee: &Callee) -> Stop {
        match self
            .state
            .stack
            .push_block::<BLOCK>(self.globals, callee, self.after)
        {
            Some(()) => self.go_to(callee.first_statement),
            None => self.decline(),
        }
    }

    #[inline(always)]
    pub(super) fn go_to_caller(self) -> Stop {
        match self.state.stack.pop(self.globals, &mut self.state.far) {
            Some(caller) => self.return_to(caller),
            None => self.fail(Stop::PastEnd),
        }
    }

    #[inline(always)]
    fn return_to(self, caller: u32) -> Stop {
        match self.state.stack.depth == self.state.floor {
            true => self.stop_at(caller, Stop::Returned),
            false => self.go_to(caller),
        }
    }
}

impl<'a> Registers<'a> {
    #[inline(always)]
    pub(super) fn ask_host(self, builtin: Function, argument_count: u16) -> Stop {
        (self.state.builtin, self.state.argument_count) = (builtin, argument_count);
        self.stop_after(1, Stop::Builtin)
    }

    #[inline(always)]
    fn called_function(&self) -> Function {
        self.rest.first().map_or(Function::NULL, |slot| {
            Function(self.globals[usize::from(slot.a)])
        })
    }

    /// It is found from the slot, so that the processor need not wait for the global.
    #[inline(always)]
    fn expected_callee(&self, slot: &Slot) -> Option<&'a Callee> {
        let expected = Function(slot.c.into());
        self.code
            .callee(expected)
            .filter(|_| self.called_function() == expected)
    }

    /// Whether a step is being taken, or the span ends as it would for one.
    #[inline(always)]
    fn may_be_stepping(&self) -> bool {
        self.rest.len() <= 2
    }
}

/// A return copies three words whatever its type. Its slot says where each is.
#[inline(always)]
pub(super) fn copy_result(globals: &mut Window, slot: &Slot) {
    let result = Global::<Vec3>::RESULT.offset() as usize;
    for (target, source) in (result..).zip([slot.a, slot.b, slot.c]) {
        globals[target] = globals[usize::from(source)];
    }
}

handler! {
    #[inline(never)]
    pub(super) fn call(registers) {
        let function = registers.called_function();
        match registers.code.callee(function) {
            None => registers.fail(Stop::BadOperand),
            Some(callee) if callee.block == Some(0) && !registers.may_be_stepping() => {
                registers.transfer().enter_block::<0>(callee)
            }
            Some(callee) if !callee.is_builtin() => registers.pass_to(call_function),
            // A host that steps wants to see every builtin, so it is left the pure ones too.
            Some(callee) if callee.pure.is_none() || registers.may_be_stepping() => {
                let argument_count = registers.rest.first().map_or(0, |slot| slot.b);
                registers.ask_host(function, argument_count)
            }
            Some(_) => registers.pass_to(call_pure),
        }
    }
}

handler! {
    pub(super) fn marked_call(registers) {
        // A step ends here when it has run the statement before.
        match registers.rest {
            [_, _, ..] => registers.stop_after(0, Stop::Declined),
            _ => registers.pause(),
        }
    }
}

handler! {
    /// Apart from [`call`], which then needs no registers saved.
    #[inline(never)]
    fn call_function(registers) {
        match registers.code.callee(registers.called_function()) {
            Some(callee) => registers.transfer().enter(callee),
            None => registers.fail(Stop::BadOperand),
        }
    }
}

handler! {
    fn call_block<BLOCK>(registers) {
        let [slot, _, ..] = registers.rest else {
            return registers.pause();
        };
        match registers.expected_callee(slot) {
            Some(callee) => registers.transfer().enter_block::<BLOCK>(callee),
            None => registers.pass_to(call),
        }
    }
}

handler! {
    fn call_builtin(registers) {
        let [slot, _, ..] = registers.rest else {
            return registers.pause();
        };
        match registers.expected_callee(slot) {
            Some(callee) if callee.pure.is_none() => registers.ask_host(Function(slot.c.into()), slot.b),
            Some(_) => registers.pass_to(call_pure),
            None => registers.pass_to(call),
        }
    }
}

handler! {
    #[inline(never)]
    fn call_pure(registers) {
        let (code, function) = (registers.code, registers.called_function());
        match code.callee(function).and_then(|callee| code.pure.get(usize::from(callee.pure?.get() - 1))) {
            Some(_) if registers.state.extra_cost.spend(PURE_STATEMENTS).is_err() => registers.fail(Stop::OutOfFuel),
            Some(pure) => {
                pure.apply(registers.globals);
                registers.follow(0, Flow::Onward)
            }
            None => registers.fail(Stop::BadOperand),
        }
    }
}

handler! {
    #[inline(never)]
    pub(super) fn leave(registers) {
        if let Some(slot) = registers.rest.first() {
            copy_result(registers.globals, slot);
        }
        registers.transfer().go_to_caller()
    }
}

handler! {
    fn leave_block<BLOCK>(registers) {
        let [slot, _, ..] = registers.rest else {
            return registers.pause();
        };
        let departure = registers.transfer();
        let copy = |globals: &mut Window| copy_result(globals, slot);
        match departure.state.stack.pop_block::<BLOCK>(departure.globals, copy) {
            Some(caller) => departure.return_to(caller),
            None => departure.decline(),
        }
    }
}
