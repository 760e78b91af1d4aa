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

impl World {
    /// Adds an observer. Observers are called in the order in which they were attached.
    pub fn attach(&mut self, observer: impl Observer) {
        self.calls.observers.0.push(Box::new(observer));
    }

    /// Takes back the `T` that was attached last, if there is one.
    pub fn detach<T: Observer>(&mut self) -> Option<T> {
        let observer: Box<dyn Any> = self.calls.observers.0.remove(self.observer_index::<T>()?);
        observer.downcast().ok().map(|observer| *observer)
    }

    /// Borrows the `T` that was attached last. Within [`Observer::statement`] there are none.
    pub fn observer<T: Observer>(&self) -> Option<&T> {
        (&*self.calls.observers.0[self.observer_index::<T>()?] as &dyn Any).downcast_ref()
    }

    /// Borrows the `T` that was attached last, to change it.
    pub fn observer_mut<T: Observer>(&mut self) -> Option<&mut T> {
        let index = self.observer_index::<T>()?;
        (&mut *self.calls.observers.0[index] as &mut dyn Any).downcast_mut()
    }

    fn observer_index<T: Observer>(&self) -> Option<usize> {
        (self.calls.observers.0.iter()).rposition(|observer| (&**observer as &dyn Any).is::<T>())
    }

    /// Starts or stops listing each statement on the console, until the engine next calls QuakeC.
    #[doc(alias = "traceon")]
    pub fn list_statements(&mut self, listing: bool) {
        self.calls.listing = listing;
    }

    #[inline(never)]
    pub(super) fn step_entered(&mut self) -> Result {
        loop {
            let is_watched = !self.calls.observers.0.is_empty() || self.calls.listing;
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
        let mut observers = std::mem::take(&mut self.calls.observers.0);
        let verdict = (observers.iter_mut()).try_for_each(|observer| observer.statement(self));
        observers.append(&mut self.calls.observers.0);
        self.calls.observers.0 = observers;
        verdict?;
        if self.kept_events().contains(EventKinds::CONTACTS) && self.level.vm.is_at_marked_call() {
            self.emit_contact(|world| Event::Use {
                entity: world.global(global::SELF),
                activator: (world.game.activator)
                    .map_or(Entity::WORLD, |at| world.level.vm.get(at)),
            });
        }
        if self.calls.listing {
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
