//! Running a statement at a time, for an observer or for `traceon`.

use std::any::Any;

use qcvm_vm::Exit;

use crate::error::{Error, Result};
use crate::event::Event;
use crate::world::World;

/// Something that follows a run statement by statement, such as a debugger or a profiler.
///
/// While one is attached the machine steps through the statements as the compiler wrote them. A
/// run is the same with one as without, unless the observer changes it.
pub trait Observer: Any + Send + Sync {
    /// Called before each statement, which is [`qcvm_vm::Vm::next_statement`]. An error, such as
    /// [`crate::ErrorKind::Halted`], ends the run with every frame in place.
    fn statement(&mut self, world: &mut World) -> Result;
}

impl World {
    /// Attaches an observer in place of any other.
    pub fn attach(&mut self, observer: impl Observer) {
        self.calls.observer = Some(Box::new(observer));
    }

    /// Takes the observer back, if it is a `T`.
    pub fn detach<T: Observer>(&mut self) -> Option<T> {
        let observer: Box<dyn Any> = self
            .calls
            .observer
            .take_if(|observer| (&**observer as &dyn Any).is::<T>())?;
        observer.downcast().ok().map(|observer| *observer)
    }

    /// Starts or stops listing each statement on the console, until the engine next calls QuakeC.
    #[doc(alias = "traceon")]
    pub fn list_statements(&mut self, listing: bool) {
        self.calls.listing = listing;
    }

    #[inline(never)]
    pub(super) fn step_entered(&mut self) -> Result {
        loop {
            let exit = match self.calls.observer {
                None if !self.calls.listing => self.vm.run().map_err(Error::from),
                _ => self.step_observed(),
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
        self.vm.pause();
        if let Some(mut observer) = self.calls.observer.take() {
            let verdict = observer.statement(self);
            self.calls.observer = Some(observer);
            verdict?;
        }
        if self.calls.listing {
            self.emit(|world| Event::Console(world.next_statement_text().into_bytes()));
            self.spend(0)?;
        }
        Ok(self.vm.step()?)
    }

    fn next_statement_text(&self) -> String {
        let index = self.vm.next_statement();
        let statement = self.game.program.statements().get(index);
        statement.map_or_else(String::new, |statement| {
            let [a, b, c] = statement.operands.map(|operand| operand as i32);
            format!("{index:6} {:10} {a} {b} {c}\n", statement.opcode.mnemonic())
        })
    }
}
