//! Which functions can lead to which.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use qcvm_vm::{Function, Operand, Type};
use qcvm_world::{World, global};

use crate::symbols::Symbols;
use crate::symbols::layout::operands;

/// By function, those that its statements name and those that name it. Whether a naming statement
/// can run is not asked.
pub(super) struct Names {
    named: Vec<BTreeSet<usize>>,
    namers: Vec<BTreeSet<usize>>,
}

pub(super) fn entry_points(world: &World) -> [Function; 9] {
    let keys = [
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
    keys.map(|key| world.global(key))
}

/// How many steps each function that can be reached is from the nearest start.
fn walk(
    steps: &[BTreeSet<usize>],
    starts: impl Iterator<Item = Function>,
) -> BTreeMap<usize, usize> {
    let mut pending = VecDeque::from_iter(starts.map(|start| (start.index(), 0)));
    let mut reached = BTreeMap::new();
    while let Some((function, distance)) = pending.pop_front() {
        if let (Some(next), Entry::Vacant(entry)) = (steps.get(function), reached.entry(function)) {
            entry.insert(distance);
            pending.extend(next.iter().map(|&next| (next, distance + 1)));
        }
    }
    reached
}

impl Names {
    pub(super) fn new(symbols: &Symbols) -> Self {
        let program = symbols.program();
        // A compiler may copy a function with an opcode meant for floats.
        let declared = program
            .globals()
            .iter()
            .filter(|known| known.kind == Type::Function);
        let declared: BTreeSet<u32> = declared.map(|known| known.offset).collect();
        let mut named = vec![BTreeSet::new(); program.functions().len()];
        for (function, _) in symbols.functions() {
            let owner = symbols.layout.owner(function);
            if owner != function {
                named[function.index()].insert(owner.index());
                continue;
            }
            let all = program.statements()[symbols.statements(function)].iter();
            let words = all.flat_map(operands).filter(|(role, word)| {
                matches!(role, Operand::Read(kind) if *kind == Type::Function || declared.contains(word))
            });
            let numbers =
                words.filter_map(|(_, word)| program.initial_globals().get(word as usize));
            named[function.index()] = numbers.map(|&number| number as usize).collect();
        }
        let mut namers = vec![BTreeSet::new(); named.len()];
        for (function, others) in named.iter().enumerate() {
            for &other in others.range(..named.len()) {
                namers[other].insert(function);
            }
        }
        Self { named, namers }
    }

    /// The functions that these can lead to, with themselves.
    pub(super) fn reached_from(&self, starts: impl Iterator<Item = Function>) -> BTreeSet<usize> {
        walk(&self.named, starts).into_keys().collect()
    }

    /// By function, how many steps lead from it to this one.
    pub(super) fn distances_to(&self, function: Function) -> BTreeMap<usize, usize> {
        walk(&self.namers, [function].into_iter())
    }
}
