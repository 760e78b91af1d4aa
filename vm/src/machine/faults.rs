//! Working out what went wrong. The interpreter reports only the kind of a fault, which keeps its
//! loop small: the details are still in the operands of the statement that failed.

use super::Vm;
use crate::error::Fault;
use crate::interpreter::Stop;
use crate::opcode::Operand;
use crate::value::{Entity, Function, Global, StringId, Type};

impl Vm {
    #[cold]
    pub(super) fn uncallable(&self, function: Function) -> Fault {
        match function {
            Function::NULL => Fault::NullFunction,
            _ => Fault::BadFunction {
                index: function.0 as i32,
                count: self.program.functions().len(),
            },
        }
    }

    #[cold]
    pub(super) fn explain(&self, stop: Stop) -> Fault {
        match stop {
            Stop::CallDepth => Fault::CallDepth(self.control.limits.call_depth),
            Stop::LocalsOverflow => Fault::LocalsOverflow(self.control.limits.local_words),
            Stop::OutOfFuel
                if self.executed() >= self.control.entry_end && self.state.extra_cost.0 >= 0 =>
            {
                Fault::Runaway(self.control.entry_limit as u64)
            }
            Stop::OutOfFuel => Fault::Budget(self.control.budget),
            Stop::Recorded => self.state.fault.clone().unwrap_or(Fault::PastEnd),
            Stop::WorldAssignment => Fault::WorldAssignment,
            Stop::NoFrameFields => Fault::NoFrameFields,
            Stop::BadSelf => Fault::BadEntity {
                index: self
                    .program
                    .code
                    .frame_fields
                    .map_or(0, |fields| self.get(fields.own).0 as i32),
                count: self.entities().count(),
            },
            _ => self.bad_operand().unwrap_or(Fault::PastEnd),
        }
    }

    fn bad_operand(&self) -> Option<Fault> {
        let statement = self
            .program
            .statements()
            .get(self.next_statement().checked_sub(1)?)?;
        let roles = statement.opcode.operands();
        // A pointer's value may be anything at all, so only the pointer can be at fault.
        if roles[1] == Operand::Read(Type::Pointer) {
            return Some(Fault::BadPointer(
                self.get(Global::at(statement.operands[1])),
            ));
        }
        roles
            .into_iter()
            .zip(statement.operands)
            .find_map(|(role, offset)| {
                let word: u32 = self.get(Global::at(offset));
                match role {
                    Operand::Read(Type::Entity) => self.entities().check(Entity(word)).err(),
                    Operand::Read(Type::String) => self.strings().get(StringId(word)).err(),
                    Operand::Read(Type::Function) => Some(self.uncallable(Function(word))),
                    Operand::Read(Type::Field) => Some(Fault::BadField {
                        offset: word as i32,
                        words: self.program.entity_words(),
                    }),
                    _ => None,
                }
            })
    }
}
