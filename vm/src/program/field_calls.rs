//! Finding the statements that call a function which was loaded from a certain field.

use super::{Program, Statement};
use crate::opcode::{Opcode, Operand};
use crate::value::{Field, Function};

/// How many statements a loaded function is followed for. Eight arguments fit with room to spare.
const MAX_DISTANCE: usize = 64;

impl Program {
    /// Marks each call of a function that was just loaded from this field, as in `self.use()`,
    /// directly or through a variable. [`crate::Vm::run`] returns [`crate::Exit::Paused`] before
    /// a marked call, and the host then [steps](crate::Vm::step) past it. No other statement is
    /// slowed.
    pub fn mark_calls_through(&mut self, field: Field<Function>) {
        let is_load = |statement: &Statement| {
            statement.opcode == Opcode::LoadFunction
                && self.initial_globals.get(statement.operands[1] as usize) == Some(&field.offset())
        };
        let loads = (0..self.statements.len()).filter(|&index| is_load(&self.statements[index]));
        let calls: Vec<_> = loads.flat_map(|load| self.calls_of_result(load)).collect();
        self.code.mark_calls(calls);
    }

    fn calls_of_result(&self, load: usize) -> Vec<u32> {
        let (mut holders, mut calls) = (vec![self.statements[load].operands[2]], Vec::new());
        for (statement, index) in self.statements[load..]
            .iter()
            .zip(load as u32..)
            .skip(1)
            .take(MAX_DISTANCE)
        {
            let Statement { opcode, operands } = *statement;
            if holders.is_empty() || matches!(opcode, Opcode::Done | Opcode::Return | Opcode::Goto)
            {
                break;
            }
            let reads_function = holders.contains(&operands[0]);
            if reads_function && opcode.argument_count().is_some() {
                calls.push(index);
            }
            for (role, offset) in opcode.operands().into_iter().zip(operands) {
                if let Operand::Write(kind) = role {
                    holders.retain(|held| held.wrapping_sub(offset) as usize >= kind.words());
                }
            }
            // Optimising compilers copy any one word with STORE_F.
            if reads_function && matches!(opcode, Opcode::StoreFunction | Opcode::StoreFloat) {
                holders.push(operands[1]);
            }
        }
        calls
    }
}
