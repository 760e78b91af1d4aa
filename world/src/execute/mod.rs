//! Calls from the engine into QuakeC, and from there to builtins.
//!
//! The machine returns here for each builtin, so a builtin has the whole world to itself, and a
//! call back into QuakeC is plain recursion. An error leaves every frame where it is.

mod backtrace;
mod observer;

use glam::Vec3;
use qcvm_vm::{Body, Entity, Exit, Fault, Function, Store};

use crate::entity::bindings::global;
use crate::error::{Error, ErrorKind, Result};
use crate::event::Warning;
use crate::work::steps;
use crate::world::{NotCloned, World};
pub use backtrace::Cause;
pub use observer::Observer;
use observer::Stepping;

/// Builtins can be think and touch functions, so the machine's own depth limit is not enough.
const MAX_NESTING: usize = 128;
/// How many times the limit for one call all the calls of a tick may run together.
const CALLS_IN_BUDGET: u64 = 8;

#[derive(Clone, Copy, Debug)]
struct EngineCall {
    cause: Cause,
    /// How many frames were below it.
    depth: usize,
    /// The builtin that was running when it began, if any.
    within: Function,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Calls {
    entries: Vec<EngineCall>,
    /// The builtin that the innermost frame is in, if any.
    builtin: Function,
    stepping: NotCloned<Stepping>,
    /// How many had run when the budget was renewed.
    statements_before: u64,
}

impl World {
    /// Calls a function or a builtin whose arguments are in place, on top of whatever is running.
    /// Its result is left in [`qcvm_vm::Global::RESULT`].
    pub fn call(&mut self, function: Function) -> Result {
        if self.calls.entries.is_empty() {
            self.renew_budget();
        }
        self.metered(|world| world.execute(function, Cause::Host))
            .map_err(|error| self.with_scene(error))
    }

    /// State that builtins keep for the whole run. [`qcvm_vm::Vm::store`] lasts for one level.
    pub fn store(&self) -> &Store {
        &self.run.store
    }

    /// The state that builtins keep for the whole run, to change.
    pub fn store_mut(&mut self) -> &mut Store {
        &mut self.run.store
    }

    /// The builtin that is being called, as the program declares it.
    pub fn current_builtin(&self) -> Function {
        self.calls.builtin
    }

    /// Abandons whatever an error left running.
    pub fn unwind(&mut self) {
        self.level.vm.unwind();
        self.calls.entries.clear();
        self.calls.builtin = Function::NULL;
        self.caches.pending_touches.clear();
    }

    /// Makes ready for a tick or a new level.
    #[inline]
    pub(crate) fn begin_step(&mut self) {
        if !self.calls.entries.is_empty() {
            self.unwind();
        }
        self.renew_budget();
    }

    pub(crate) fn renew_budget(&mut self) {
        self.level.vm.set_budget(self.statement_budget());
        self.calls.statements_before = self.level.vm.statements_run();
    }

    /// Each level has a machine of its own, so a tick that changes level gets a new budget. What it
    /// has used of the old one counts as work.
    pub(crate) fn settle_budget(&self) {
        let used = self
            .level
            .vm
            .statements_run()
            .saturating_sub(self.calls.statements_before);
        self.work.add(used as usize);
    }

    pub(crate) fn statement_budget(&self) -> Option<u64> {
        let limit = self.profile.limits.statements?;
        Some(limit.max(1 << 24).saturating_mul(CALLS_IN_BUDGET))
    }

    /// The cause is stored by the caller, since copying what was only just written stalls a
    /// processor for longer than a small function takes to run.
    #[doc(alias = "PR_ExecuteProgram")]
    #[inline(always)]
    pub(crate) fn execute(&mut self, function: Function, cause: Cause) -> Result {
        let within = std::mem::take(&mut self.calls.builtin);
        let depth = self.level.vm.depth();
        self.calls.entries.extend([EngineCall {
            cause,
            depth,
            within,
        }]);
        self.run_entry(function, within)
    }

    /// Like [`Self::execute`], with a shortcut for a function that does nothing.
    #[inline(always)]
    pub(crate) fn execute_unless_empty(&mut self, function: Function, cause: Cause) -> Result {
        if self.settings.shortcuts
            && self.calls.stepping.0.observers.is_empty()
            && self.level.vm.call_if_empty(function)
        {
            return Ok(());
        }
        self.execute(function, cause)
    }

    #[inline(never)]
    fn run_entry(&mut self, function: Function, within: Function) -> Result {
        self.list_statements(false);
        self.spend_few(steps::CALL)?;
        if self.calls.entries.len() > MAX_NESTING {
            return Err(Fault::CallDepth(MAX_NESTING).into());
        }
        match self.level.vm.enter(function) {
            Ok(()) => self.run_entered()?,
            Err(Fault::BadFunction { .. }) if self.game.program.function(function).is_some() => {
                self.run_builtin(function)?;
            }
            Err(fault) => return Err(fault.into()),
        }
        self.calls.entries.pop();
        self.calls.builtin = within;
        Ok(())
    }

    #[inline(always)]
    fn run_entered(&mut self) -> Result {
        while self.calls.stepping.0.reasons.is_empty() {
            match self.level.vm.run() {
                Ok(Exit::Builtin(function)) => {
                    self.reindex_written();
                    self.run_builtin(function)?;
                }
                Ok(Exit::Paused) => {
                    std::hint::cold_path();
                    self.reindex_written();
                    break;
                }
                Ok(Exit::Returned) => {
                    self.reindex_written();
                    return Ok(());
                }
                Err(fault) => {
                    self.reindex_written();
                    return Err(fault.into());
                }
            }
        }
        self.step_entered()
    }

    #[inline(always)]
    fn run_builtin(&mut self, function: Function) -> Result {
        self.calls.builtin = function;
        match self.game.routines.get(function.index()).copied().flatten() {
            Some(run) => run(self)?,
            None => self.call_unbound(function)?,
        }
        self.spend_few(steps::CALL)?;
        self.calls.builtin = Function::NULL;
        Ok(())
    }

    #[cold]
    fn call_unbound(&mut self, function: Function) -> Result {
        let info = self
            .game
            .program
            .function(function)
            .ok_or(Fault::NullFunction)?;
        let name = info.name.clone();
        let explanation = self.game.explanations.get(&function);
        match info.body {
            // QuakeSpasm takes number 0 for a function's first statement, which returns at once.
            Body::Builtin(0) if self.has_level() => {
                let ending =
                    explanation.map_or(", as in QuakeSpasm".into(), |why| format!(": {why}"));
                self.set_result(Vec3::ZERO);
                self.warn(|_| {
                    Warning::Other(format!("unknown builtin `{name}` (#0) did nothing{ending}"))
                });
                Ok(())
            }
            Body::Builtin(number) => Err(match explanation {
                Some(why) => Error::refused(format!("unknown builtin #{number} (`{name}`): {why}")),
                None => ErrorKind::UnknownBuiltin { number, name }.into(),
            }),
            Body::Statements(_) => Err(Fault::NullFunction.into()),
        }
    }

    /// `self` and `other`.
    #[inline(always)]
    pub(crate) fn actors(&self) -> (Entity, Entity) {
        (self.global(global::SELF), self.global(global::OTHER))
    }

    #[inline(always)]
    pub(crate) fn set_actors(&mut self, (own, other): (Entity, Entity)) {
        self.set_global(global::SELF, own);
        self.set_global(global::OTHER, other);
    }
}
