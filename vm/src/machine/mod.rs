//! The state of a running program, and the host's side of the call protocol.

mod faults;
mod snapshot;

use std::sync::Arc;

use crate::entities::Entities;
use crate::error::Fault;
use crate::extra_cost::ExtraCost;
use crate::globals::{self, Globals};
use crate::interpreter::{self, Pure, State, Stop};
use crate::program::Program;
use crate::stack::{Frame, Stack};
use crate::store::Store;
use crate::strings::{Strings, Temporaries};
use crate::value::{Function, Global, Type, Value};
pub use snapshot::VmSnapshot;

/// Far beyond any real run, and small enough that sums of budgets cannot overflow.
const UNLIMITED: u64 = 1 << 60;

/// What a program may use before it is stopped. The defaults are QuakeSpasm's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The depth of calls that counts as a stack overflow.
    pub call_depth: usize,
    /// How many words of locals all running functions may have.
    pub local_words: usize,
    /// How many statements one [`Vm::enter`] may run, not counting entries nested in it.
    pub statements: Option<u64>,
    /// How long temporary strings last.
    pub temporaries: Temporaries,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            call_depth: 64,
            local_words: 2048,
            statements: Some(1 << 24),
            temporaries: Temporaries::Buffers(16),
        }
    }
}

/// Why the machine handed control back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// The function that was last entered has returned.
    Returned,
    /// The program calls this builtin. Leave its result, then run again.
    Builtin(Function),
    /// [`Vm::step`] has run its one statement, or [`Vm::run`] has come to a call that
    /// [`Program::mark_calls_through`] marked.
    Paused,
}

/// What a call from the host interrupted.
#[derive(Clone, Copy, Debug)]
struct InterruptedCall {
    floor: usize,
    /// How many more statements it could run.
    allowance: i64,
    argument_count: u16,
    between_statements: bool,
}

/// A program with its memory and its call stack.
#[derive(Clone, Debug)]
pub struct Vm {
    program: Arc<Program>,
    globals: Globals,
    state: State,
    /// The outermost call has none, since it interrupted nothing but perhaps a builtin.
    entries: Vec<InterruptedCall>,
    store: Store,
    control: Control,
}

/// How far the machine may run, and where it stands.
#[derive(Clone, Copy, Debug)]
struct Control {
    limits: Limits,
    outermost_argument_count: u16,
    /// These three are counts of statements: at which the innermost entry has run away, at which
    /// the budget is spent, and the sooner of the two, at which the fuel is gone.
    entry_end: i64,
    budget_end: i64,
    fuel_end: i64,
    budget: u64,
    entry_limit: i64,
    /// Whether the innermost frame waits before a statement, rather than within one.
    between_statements: bool,
}

impl Vm {
    /// A machine with the program's initial globals, and no entity but the world.
    pub fn new(program: Arc<Program>, limits: Limits) -> Self {
        let (globals, far) = Globals::new(program.initial_globals());
        Self {
            globals,
            state: State {
                entities: Entities::new(program.entity_words()),
                strings: Strings::new(program.strings.clone(), limits.temporaries),
                stack: Stack::new(limits.call_depth, limits.local_words),
                next: 0,
                fuel: 0,
                extra_cost: ExtraCost(UNLIMITED as i64),
                floor: 0,
                argument_count: 0,
                builtin: Function::NULL,
                far,
                subject: (Type::Float, [0; 3]),
                random: 0,
                fault: None,
            },
            program,
            entries: Vec::new(),
            store: Store::default(),
            control: Control {
                limits,
                outermost_argument_count: 0,
                entry_end: 0,
                budget_end: UNLIMITED as i64,
                fuel_end: 0,
                budget: UNLIMITED,
                entry_limit: bounded(limits.statements) as i64,
                between_statements: false,
            },
        }
    }

    /// The program that it runs.
    #[inline]
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// Entity memory.
    #[inline(always)]
    pub fn entities(&self) -> &Entities {
        &self.state.entities
    }

    /// Entity memory, to change.
    #[inline(always)]
    pub fn entities_mut(&mut self) -> &mut Entities {
        &mut self.state.entities
    }

    /// The texts of strings.
    #[inline(always)]
    pub fn strings(&self) -> &Strings {
        &self.state.strings
    }

    /// The texts of strings, to add to.
    #[inline(always)]
    pub fn strings_mut(&mut self) -> &mut Strings {
        &mut self.state.strings
    }

    /// The host's own state, which lasts as long as this machine.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The host's own state, to change.
    pub fn store_mut(&mut self) -> &mut Store {
        &mut self.store
    }

    /// Reads a global. One that is out of range reads as zero.
    #[inline(always)]
    pub fn get<T: Value>(&self, global: Global<T>) -> T {
        let start = global.offset() as usize;
        match self.globals.window.get(start..start + T::WORDS) {
            Some(words) => T::from_words(words),
            None => T::from_words(&self.get_far(start)[..T::WORDS]),
        }
    }

    /// Writes a global, unless it is out of range.
    #[inline(always)]
    pub fn set<T: Value>(&mut self, global: Global<T>, value: T) {
        let start = global.offset() as usize;
        match self.globals.window.get_mut(start..start + T::WORDS) {
            Some(words) => value.to_words(words),
            None => self.set_far(start, value),
        }
    }

    #[cold]
    fn get_far(&self, start: usize) -> [u32; 3] {
        [0, 1, 2].map(|place| globals::read(&self.globals.window, &self.state.far, start + place))
    }

    #[cold]
    fn set_far<T: Value>(&mut self, start: usize, value: T) {
        let words = &mut [0; 3][..T::WORDS];
        value.to_words(words);
        for (at, &word) in (start..).zip(&*words) {
            globals::write(&mut self.globals.window, &mut self.state.far, at, word);
        }
    }

    /// Draws a number from 0 to 32,767, from the generator that the random opcodes use.
    #[inline]
    pub fn random(&mut self) -> u32 {
        draw(&mut self.state.random)
    }

    /// The state of the random number generator, which starts at zero.
    pub fn random_state(&self) -> u32 {
        self.state.random
    }

    /// Seeds the random number generator.
    pub fn set_random_state(&mut self, state: u32) {
        self.state.random = state;
    }

    /// How many arguments the builtin being called was given.
    #[inline]
    pub fn argument_count(&self) -> usize {
        self.state.argument_count.into()
    }

    /// Says how many arguments there are, before the host itself calls one of its builtins.
    pub fn set_argument_count(&mut self, count: usize) {
        self.state.argument_count = count.min(8) as u16;
    }

    /// Calls a pure builtin on the argument that is in place.
    pub fn apply(&mut self, pure: Pure) {
        pure.apply(&mut self.globals.window);
    }

    /// How many statements have run. Fused instructions count as the statements that they stand for.
    pub fn statements_run(&self) -> u64 {
        self.executed() as u64
    }

    /// Limits the statements that all entries together may run from now on. Nested entries each
    /// have their own [`Limits::statements`], so that alone bounds nothing. Slow statements, such as
    /// comparisons of long strings, count as several.
    pub fn set_budget(&mut self, statements: Option<u64>) {
        self.control.budget = bounded(statements);
        self.state.extra_cost = ExtraCost(self.control.budget as i64);
        self.control.budget_end = self.executed() + self.control.budget as i64;
        self.allow(self.control.entry_end - self.executed());
    }

    /// Starts a call of a QuakeC function, with the arguments already in place, on top of whatever
    /// is running. Nothing runs until [`Self::run`] or [`Self::step`].
    #[inline]
    pub fn enter(&mut self, function: Function) -> Result<(), Fault> {
        let Some(callee) = self
            .program
            .code
            .callee(function)
            .filter(|callee| !callee.is_builtin())
        else {
            return Err(self.uncallable(function));
        };
        let floor = self.state.stack.depth;
        // A paused frame is remembered as if it had called, so that all outer frames read alike.
        let return_to = self.state.next + u32::from(self.control.between_statements);
        let first_statement = callee.first_statement;
        let State {
            extra_cost,
            stack,
            far,
            ..
        } = &mut self.state;
        let window = &mut self.globals.window;
        let pushed = match callee.block {
            Some(0) => stack.push_block::<0>(window, callee, return_to),
            Some(3 | 8) => stack.push_block::<8>(window, callee, return_to),
            _ => None,
        };
        if pushed.is_none()
            && let Err(stop) = stack.push(window, far, extra_cost, callee, return_to)
        {
            return Err(self.explain(stop));
        }
        if floor == 0 {
            self.control.outermost_argument_count = self.state.argument_count;
        } else {
            self.interrupt();
        }
        self.state.floor = floor;
        self.state.next = first_statement;
        self.allow(self.control.entry_limit);
        self.control.between_statements = true;
        Ok(())
    }

    /// A shortcut for entering and running a function that only returns, as games have for "do
    /// nothing". It says whether it could, which is only when nothing else is running.
    #[doc(hidden)]
    #[inline(always)]
    pub fn call_if_empty(&mut self, function: Function) -> bool {
        let code = &self.program.code;
        let is_done = self.state.stack.is_ready()
            && self
                .control
                .entry_limit
                .min(self.control.budget_end - self.executed())
                > 0
            && code
                .callee(function)
                .is_some_and(|callee| code.return_at_once(callee, &mut self.globals.window));
        self.state.fuel -= i64::from(is_done);
        is_done
    }

    #[inline(never)]
    fn interrupt(&mut self) {
        self.entries.push(InterruptedCall {
            floor: self.state.floor,
            allowance: self.control.entry_end - self.executed(),
            argument_count: self.state.argument_count,
            between_statements: self.control.between_statements,
        });
    }

    /// Runs until the function that was last entered returns, or a builtin is called.
    ///
    /// After a fault the frames stay as they were, for a backtrace, until [`Self::unwind`].
    #[inline]
    pub fn run(&mut self) -> Result<Exit, Fault> {
        self.resume::<false>()
    }

    /// Runs one statement, as the compiler wrote it.
    #[inline]
    pub fn step(&mut self) -> Result<Exit, Fault> {
        self.resume::<true>()
    }

    /// Says that the builtin last called is done, so that [`Self::frames`] shows the statement
    /// after the call. Running on does not need it.
    #[inline]
    pub fn pause(&mut self) {
        self.control.between_statements = true;
    }

    /// Abandons every running function, restoring the locals that each had saved.
    pub fn unwind(&mut self) {
        while self
            .state
            .stack
            .pop(&mut self.globals.window, &mut self.state.far)
            .is_some()
        {}
        self.entries.clear();
        self.state.floor = 0;
        self.control.between_statements = false;
    }

    /// How many functions are running.
    #[inline]
    pub fn depth(&self) -> usize {
        self.state.stack.depth
    }

    /// The statement that runs next.
    #[inline]
    pub fn next_statement(&self) -> usize {
        self.state.next as usize
    }

    /// Whether the next statement is a call that [`Program::mark_calls_through`] marked.
    pub fn is_at_marked_call(&self) -> bool {
        self.program.code.is_marked_call(self.state.next)
    }

    /// The running functions, outermost first.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = Frame> + ExactSizeIterator {
        let calls = self.state.stack.calls();
        let innermost = self.next_statement() + usize::from(self.control.between_statements);
        calls.iter().enumerate().map(move |(depth, call)| {
            let after = calls
                .get(depth + 1)
                .map_or(innermost, |inner| inner.return_to as usize);
            Frame {
                function: call.function,
                statement: after.saturating_sub(1),
            }
        })
    }

    /// Reads a global as the frame at this place in [`Self::frames`] will see it once the calls
    /// above it return.
    pub fn get_in_frame<T: Value>(&self, depth: usize, global: Global<T>) -> T {
        let words: [u32; 3] = std::array::from_fn(|place| {
            let word = Global::at(global.offset().saturating_add(place as u32));
            let hidden = self.state.stack.hidden_word(depth, word);
            hidden.unwrap_or_else(|| self.get(word))
        });
        T::from_words(&words[..T::WORDS])
    }

    #[inline(always)]
    fn resume<const STEPPING: bool>(&mut self) -> Result<Exit, Fault> {
        if self.state.stack.depth == 0 {
            return Ok(Exit::Returned);
        }
        let go = if STEPPING {
            interpreter::step
        } else {
            interpreter::run
        };
        let stop = go(
            &self.program.code,
            &mut self.globals.window,
            &mut self.state,
        );
        self.control.between_statements = STEPPING && stop == Stop::Paused;
        match stop {
            Stop::Builtin => Ok(Exit::Builtin(self.state.builtin)),
            Stop::Paused if STEPPING => Ok(Exit::Paused),
            Stop::Returned => {
                if let Some(entry) = self.entries.pop() {
                    self.state.floor = entry.floor;
                    self.state.argument_count = entry.argument_count;
                    self.state.next -= u32::from(entry.between_statements);
                    self.control.between_statements = entry.between_statements;
                    self.allow(entry.allowance);
                } else {
                    self.state.argument_count = self.control.outermost_argument_count;
                }
                Ok(Exit::Returned)
            }
            Stop::Marked => {
                std::hint::cold_path();
                self.pause();
                Ok(Exit::Paused)
            }
            _ => Err(self.explain(stop)),
        }
    }

    #[inline(always)]
    fn executed(&self) -> i64 {
        self.control.fuel_end - self.state.fuel
    }

    /// Lets the innermost entry run this many more statements, as far as the budget goes.
    #[inline(always)]
    fn allow(&mut self, statements: i64) {
        let executed = self.executed();
        self.control.entry_end = executed + statements;
        self.control.fuel_end = self.control.entry_end.min(self.control.budget_end);
        self.state.fuel = self.control.fuel_end - executed;
    }
}

fn bounded(statements: Option<u64>) -> u64 {
    statements.map_or(UNLIMITED, |count| count.min(UNLIMITED))
}

#[inline]
pub(crate) fn draw(state: &mut u32) -> u32 {
    *state = state.wrapping_mul(214_013).wrapping_add(2_531_011);
    *state >> 16 & 0x7fff
}
