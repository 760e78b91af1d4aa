//! The compact form of a machine, for a host that keeps many.

use std::sync::Arc;

use super::{Control, InterruptedCall, Vm};
use crate::interpreter::State;
use crate::program::Program;
use crate::sparse::Sparse;
use crate::store::Store;

/// All that a clone of a [`Vm`] has, without the memory that is still as it began.
#[derive(Clone, Debug)]
pub struct VmSnapshot {
    program: Arc<Program>,
    globals: Sparse<u32>,
    fields: Sparse<u32>,
    temporaries: Sparse<u8>,
    /// It lacks the fields, the temporary strings and the unused part of the stack, so it cannot run.
    state: State,
    entries: Vec<InterruptedCall>,
    store: Store,
    control: Control,
}

impl Vm {
    /// The machine as it is now, to [restore](Self::restore) later.
    pub fn snapshot(&self) -> VmSnapshot {
        let (entities, fields) = self.state.entities.pack();
        let (strings, temporaries) = self.state.strings.pack();
        VmSnapshot {
            program: self.program.clone(),
            globals: self.globals.pack(self.program.initial_globals()),
            fields,
            temporaries,
            state: State {
                entities,
                strings,
                stack: self.state.stack.pack(),
                far: self.state.far.clone(),
                fault: self.state.fault.clone(),
                ..self.state
            },
            entries: self.entries.clone(),
            store: self.store.clone(),
            control: self.control,
        }
    }

    /// Becomes the machine that a snapshot was taken of, whatever program this one had. Its own
    /// memory is used again, which is quicker than a clone.
    pub fn restore(&mut self, snapshot: &VmSnapshot) {
        let (packed, own) = (&snapshot.state, &mut self.state);
        (self.globals).unpack(&snapshot.globals, snapshot.program.initial_globals());
        self.state = State {
            entities: packed.entities.unpack(&snapshot.fields, &mut own.entities),
            strings: packed.strings.unpack(&snapshot.temporaries),
            stack: packed.stack.unpack(&snapshot.control.limits),
            far: packed.far.clone(),
            fault: packed.fault.clone(),
            ..*packed
        };
        self.program.clone_from(&snapshot.program);
        self.entries.clone_from(&snapshot.entries);
        self.store.clone_from(&snapshot.store);
        self.control = snapshot.control;
    }
}

impl VmSnapshot {
    /// About how much memory it has allocated, without the program or what is in its [`Store`].
    pub fn bytes(&self) -> usize {
        let State {
            entities,
            strings,
            stack,
            far,
            ..
        } = &self.state;
        let sparse = self.globals.bytes() + self.fields.bytes() + self.temporaries.bytes();
        sparse + entities.bytes() + strings.bytes() + stack.bytes() + size_of_val(&**far)
    }
}
