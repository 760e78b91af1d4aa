//! Which functions a set of levels could ever run.

use std::collections::BTreeSet;

use qcvm_vm::{Function, Operand, Type};
use qcvm_world::{World, global};

use crate::symbols::Symbols;
use crate::symbols::layout::operands;

/// The engine's entry points and these classes' spawn functions, and every function that one of
/// those names, and so on. Whether the naming statement can run is not asked.
pub(super) fn reachable(
    symbols: &Symbols,
    world: &World,
    classnames: &BTreeSet<Vec<u8>>,
) -> BTreeSet<usize> {
    let program = symbols.program();
    let entry_points = [
        global::START_FRAME,
        global::PLAYER_PRE_THINK,
        global::PLAYER_POST_THINK,
        global::CLIENT_KILL,
        global::CLIENT_CONNECT,
        global::PUT_CLIENT_IN_SERVER,
        global::CLIENT_DISCONNECT,
        global::SET_NEW_PARMS,
        global::SET_CHANGE_PARMS,
    ];
    let spawners = classnames
        .iter()
        .filter_map(|classname| program.find_function(classname));
    let mut pending: Vec<Function> = entry_points
        .iter()
        .map(|&key| world.global(key))
        .chain(spawners)
        .collect();
    // A compiler may copy a function with an opcode meant for floats.
    let declared = program
        .globals()
        .iter()
        .filter(|known| known.kind == Type::Function);
    let declared: BTreeSet<u32> = declared.map(|known| known.offset).collect();
    let mut reached = BTreeSet::new();
    while let Some(function) = pending.pop() {
        let function = symbols.layout.owner(function);
        if function.index() == 0
            || program.function(function).is_none()
            || !reached.insert(function.index())
        {
            continue;
        }
        for statement in &program.statements()[symbols.statements(function)] {
            for (role, word) in operands(statement) {
                if matches!(role, Operand::Read(kind) if kind == Type::Function || declared.contains(&word))
                {
                    pending.extend(
                        program
                            .initial_globals()
                            .get(word as usize)
                            .map(|&number| Function(number)),
                    );
                }
            }
        }
    }
    reached
}
