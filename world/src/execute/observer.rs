//! Running a statement at a time, for observers, for `traceon`, or past a call of a `use`
//! function.

use std::any::Any;

use qcvm_vm::{Entity, Exit};

use crate::entity::bindings::global;
use crate::error::{Error, Result};
use crate::event::{Event, EventKinds};
use crate::world::World;

/// Something that follows a run statement by statement, such as a debugger or a profiler.
///
/// While one is attached the machine steps through the statements as the compiler wrote them. A
/// run is the same with one as without, unless the observer changes it.
pub trait Observer: Any + Send + Sync {
    /// Called before each statement, which is [`qcvm_vm::Vm::next_statement`]. An error, such as
    /// [`crate::ErrorKind::Halted`], ends the run with every frame in place, and the observers
    /// after this one are not called.
    fn statement(&mut self, world: &mut World) -> Result;
}

bitflags::bitflags! {
    /// They share a byte, so that running tests them all at once.
    #[derive(Clone, Copy, Default)]
    pub(super) struct StepReasons: u8 {
        const OBSERVERS = 1;
        /// `traceon` is in force.
        const LISTING = 2;
    }
}

/// What makes the machine run a statement at a time.
#[derive(Default)]
pub(super) struct Stepping {
    pub(super) observers: Vec<Box<dyn Observer>>,
    pub(super) reasons: StepReasons,
}

impl Stepping {
    fn note_observers(&mut self) {
        self.reasons
            .set(StepReasons::OBSERVERS, !self.observers.is_empty());
    }
}

impl World {
    /// Adds an observer. Observers are called in the order in which they were attached.
    pub fn attach(&mut self, observer: impl Observer) {
        self.calls.stepping.0.observers.push(Box::new(observer));
        self.calls.stepping.0.note_observers();
    }

    /// Takes back the `T` that was attached last, if there is one.
    pub fn detach<T: Observer>(&mut self) -> Option<T> {
        let observer: Box<dyn Any> = self
            .calls
            .stepping
            .0
            .observers
            .remove(self.observer_index::<T>()?);
        self.calls.stepping.0.note_observers();
        observer.downcast().ok().map(|observer| *observer)
    }

    /// Borrows the `T` that was attached last. Within [`Observer::statement`] there are none.
    pub fn observer<T: Observer>(&self) -> Option<&T> {
        (&*self.calls.stepping.0.observers[self.observer_index::<T>()?] as &dyn Any).downcast_ref()
    }

    /// Borrows the `T` that was attached last, to change it.
    pub fn observer_mut<T: Observer>(&mut self) -> Option<&mut T> {
        let index = self.observer_index::<T>()?;
        (&mut *self.calls.stepping.0.observers[index] as &mut dyn Any).downcast_mut()
    }

    fn observer_index<T: Observer>(&self) -> Option<usize> {
        (self.calls.stepping.0.observers.iter())
            .rposition(|observer| (&**observer as &dyn Any).is::<T>())
    }

    /// Starts or stops listing each statement on the console, until the engine next calls QuakeC.
    #[doc(alias = "traceon")]
    #[inline]
    pub fn list_statements(&mut self, listing: bool) {
        self.calls
            .stepping
            .0
            .reasons
            .set(StepReasons::LISTING, listing);
    }

    #[inline(never)]
    pub(super) fn step_entered(&mut self) -> Result {
        loop {
            let is_watched = !self.calls.stepping.0.reasons.is_empty();
            let exit = match is_watched || self.level.vm.is_at_marked_call() {
                true => self.step_observed(),
                false => self.level.vm.run().map_err(Error::from),
            };
            self.reindex_written();
            match exit? {
                Exit::Returned => return Ok(()),
                Exit::Builtin(function) => self.run_builtin(function)?,
                Exit::Paused => {}
            }
        }
    }

    fn step_observed(&mut self) -> Result<Exit> {
        self.level.vm.pause();
        // They are taken out, so that an observer can call QuakeC without being called itself.
        let mut observers = std::mem::take(&mut self.calls.stepping.0.observers);
        self.calls.stepping.0.note_observers();
        let verdict = (observers.iter_mut()).try_for_each(|observer| observer.statement(self));
        observers.append(&mut self.calls.stepping.0.observers);
        self.calls.stepping.0.observers = observers;
        self.calls.stepping.0.note_observers();
        verdict?;
        if self.kept_events().contains(EventKinds::CONTACTS) && self.level.vm.is_at_marked_call() {
            self.emit_contact(|world| Event::Use {
                entity: world.global(global::SELF),
                activator: (world.game.activator)
                    .map_or(Entity::WORLD, |at| world.level.vm.get(at)),
            });
        }
        if self.calls.stepping.0.reasons.contains(StepReasons::LISTING) {
            self.emit(|world| Event::Console(world.next_statement_text().into_bytes()));
            self.spend(0)?;
        }
        Ok(self.level.vm.step()?)
    }

    fn next_statement_text(&self) -> String {
        let index = self.level.vm.next_statement();
        let statement = self.game.program.statements().get(index);
        statement.map_or_else(String::new, |statement| {
            let [a, b, c] = statement.operands.map(|operand| operand as i32);
            format!("{index:6} {:10} {a} {b} {c}\n", statement.opcode.mnemonic())
        })
    }
}
