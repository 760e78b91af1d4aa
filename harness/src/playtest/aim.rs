//! What a search for differences knows of the changed code: how to reach it, and how near it is.
//!
//! Maps come in the order of how near their entities are to a change, and the bot prefers those
//! entities. A state that ran a change, or brought one of its comparisons nearer to the boundary, is
//! explored further. The bot is given the health, armour and ammunition that the changed code reads,
//! at and beside the constants of those comparisons, and sends the impulses that its callers look for.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Function, Global, Opcode, Operand, Statement, Type, Vm};
use qcvm_world::{Supply, World};

use super::bot::Interests;
use super::reach::{Names, entry_points};
use crate::symbols::layout::operands;
use crate::symbols::{CodeChanges, Symbols};

/// Each takes a walk over the whole program. With more, there is nothing left to aim at.
const MOST_AIMED_AT: usize = 500;
/// How many calls further away than the nearest a class may be, and still be sought.
const SLACK: usize = 2;
/// Equality, and twelve sizes of difference on each side of it.
const DISTANCES: usize = 25;
/// The comparisons this many statements before a change are taken to decide it.
const NEARBY: usize = 6;

const SUPPLY_FIELDS: [(&str, &[Supply]); 7] = {
    use Supply::*;
    [
        ("ammo_shells", &[Shells]),
        ("ammo_nails", &[Nails]),
        ("ammo_rockets", &[Rockets]),
        ("ammo_cells", &[Cells]),
        ("currentammo", &[Shells, Nails, Rockets, Cells]),
        ("health", &[Health]),
        ("armorvalue", &[Armor]),
    ]
};

/// A statement of a function that has changed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Probe {
    /// Its function's place among the [`Aim::targets`].
    pub(super) target: usize,
    pub(super) is_changed: bool,
    /// For a comparison, the first of the signs that say how near it came to its boundary.
    signs: Option<usize>,
}

/// A function that has changed.
#[derive(Debug)]
pub(super) struct Target {
    pub(super) name: String,
    pub(super) interests: Interests,
    /// How many steps it is from an entry point, and from each class that can reach it.
    from_engine: Option<usize>,
    from_classes: BTreeMap<Vec<u8>, usize>,
}

/// A sign is anything that a run can be the first to show: a statement, by its number, or after
/// those, a distance between the two sides of a comparison.
#[derive(Debug)]
pub(super) struct Aim {
    pub(super) targets: Vec<Target>,
    /// By statement.
    probes: Vec<Option<Probe>>,
    /// The statements that have signs, in the order of those.
    comparisons: Vec<usize>,
}

fn is_comparison(statement: &Statement) -> bool {
    use Opcode::*;
    matches!(
        statement.opcode,
        Less | LessOrEqual | Greater | GreaterOrEqual | EqualFloat | NotEqualFloat | And | Or
    )
}

fn uses_field(symbols: &Symbols, function: Function, name: &str) -> bool {
    let program = symbols.program();
    let offset = program.find_field(name).map(|field| &field.offset);
    let mut all = program.statements()[symbols.statements(function)]
        .iter()
        .flat_map(operands);
    offset.is_some()
        && all.any(|(role, word)| {
            role == Operand::Read(Type::Field)
                && program.initial_globals().get(word as usize) == offset
        })
}

/// The small whole numbers on either side of these statements' comparisons. What is not a constant
/// starts as zero, which is a boundary worth trying too.
fn compared_numbers(symbols: &Symbols, statements: impl Iterator<Item = usize>) -> BTreeSet<u16> {
    let program = symbols.program();
    let comparisons = statements
        .map(|index| &program.statements()[index])
        .filter(|it| is_comparison(it));
    let words = comparisons.flat_map(|statement| &statement.operands[..2]);
    let words = words.filter_map(|&offset| program.initial_globals().get(offset as usize));
    let values = words.map(|&word| f32::from_bits(word));
    let is_small = |value: &f32| (0.0..=1000.0).contains(value) && value.fract() == 0.0;
    values.filter(is_small).map(|value| value as u16).collect()
}

impl Aim {
    pub(super) fn new(
        changes: &CodeChanges,
        symbols: &Symbols,
        world: &World,
        classnames: &BTreeSet<Vec<u8>>,
    ) -> Self {
        let (program, names) = (symbols.program(), Names::new(symbols));
        let mut aim = Self {
            targets: Vec::new(),
            probes: vec![None; program.statements().len()],
            comparisons: Vec::new(),
        };
        let spawners = classnames.iter();
        let spawners = spawners.filter_map(|name| Some((name, world.game().spawn_function(name)?)));
        let spawners = Vec::from_iter(spawners);
        let all = symbols.distinct_functions().map(|(function, _)| function);
        let impulse_readers = Vec::from_iter(all.filter(|&it| uses_field(symbols, it, "impulse")));
        for (function, change) in changes.with_statements(symbols).take(MOST_AIMED_AT) {
            let distances = names.distances_to(function);
            let distance = |from: Function| distances.get(&from.index()).copied();
            let mut reaching =
                Vec::from_iter(spawners.iter().filter(|it| distance(it.1).is_some()));
            let from_engine = entry_points(world).into_iter().filter_map(distance).min();
            let nearest = reaching
                .iter()
                .filter_map(|it| distance(it.1))
                .chain(from_engine)
                .min();
            let from_classes = (reaching.iter())
                .filter_map(|(name, spawner)| Some((name.to_vec(), distance(*spawner)?)))
                .collect();
            // A class's own code is usually in one file, even where shared code calls it.
            let is_in_file = |spawner| {
                let info = program.function(spawner);
                !change.file.is_empty() && info.is_some_and(|info| info.file == change.file)
            };
            match reaching.iter().any(|it| is_in_file(it.1)) {
                true => reaching.retain(|it| is_in_file(it.1)),
                false => reaching.retain(|it| distance(it.1) <= nearest.map(|steps| steps + SLACK)),
            }
            let changed = change.edits.iter().flat_map(|edit| edit.statements.clone());
            let changed = BTreeSet::from_iter(changed);
            let is_near = |&index: &usize| changed.range(index..=index + NEARBY).next().is_some();
            let supplies = SUPPLY_FIELDS
                .iter()
                .filter(|(name, _)| uses_field(symbols, function, name));
            let is_close = |reader: &&Function| distance(**reader).is_some_and(|steps| steps <= 1);
            let readers = impulse_readers.iter().filter(is_close);
            let interests = Interests {
                classes: reaching.iter().map(|(name, _)| name.to_vec()).collect(),
                supplies: supplies
                    .flat_map(|(_, supplies)| *supplies)
                    .copied()
                    .collect(),
                amounts: compared_numbers(symbols, symbols.statements(function).filter(is_near)),
                impulses: compared_numbers(symbols, readers.flat_map(|&it| symbols.statements(it))),
            };
            aim.add_probes(symbols, function, &changed);
            aim.targets.push(Target {
                name: change.name.clone(),
                interests,
                from_engine,
                from_classes,
            });
        }
        aim
    }

    fn add_probes(&mut self, symbols: &Symbols, function: Function, changed: &BTreeSet<usize>) {
        let (program, all) = (symbols.program(), symbols.statements(function));
        for index in all {
            let statement = &program.statements()[index];
            let signs = is_comparison(statement).then(|| self.signs());
            self.comparisons.extend(signs.map(|_| index));
            self.probes[index] = Some(Probe {
                target: self.targets.len(),
                is_changed: changed.contains(&index),
                signs,
            });
        }
    }

    /// How many signs there are.
    pub(super) fn signs(&self) -> usize {
        self.probes.len() + self.comparisons.len() * DISTANCES
    }

    #[inline]
    pub(super) fn probe(&self, statement: usize) -> Option<Probe> {
        *self.probes.get(statement)?
    }

    /// The changed function that a sign is of, if any.
    pub(super) fn target_of(&self, sign: usize) -> Option<usize> {
        let statement = match sign.checked_sub(self.probes.len()) {
            Some(later) => self.comparisons[later / DISTANCES],
            None => sign,
        };
        Some(self.probe(statement)?.target)
    }
}

impl Probe {
    /// The sign that the statement shows, if it is a comparison and is about to run.
    pub(super) fn sign(self, vm: &Vm) -> Option<usize> {
        let (first, statement) = (self.signs?, vm.program().statements()[vm.next_statement()]);
        let [left, right]: [f32; 2] =
            [0, 1].map(|side| vm.get(Global::at(statement.operands[side])));
        let gap = left - right;
        let exponent = (gap.to_bits() >> 23 & 0xff).clamp(125, 136) as usize - 125;
        Some(match statement.opcode {
            Opcode::And | Opcode::Or => {
                first + usize::from(left != 0.0) + 2 * usize::from(right != 0.0)
            }
            _ if gap == 0.0 || gap.is_nan() => first,
            _ => first + 1 + 2 * exponent + usize::from(gap < 0.0),
        })
    }
}

impl Target {
    /// How far it is from what a map holds, where the classes that are sought come first.
    pub(super) fn distance(&self, classnames: &BTreeSet<Vec<u8>>) -> Option<(bool, usize)> {
        let present = self
            .from_classes
            .iter()
            .filter(|(name, _)| classnames.contains(*name));
        let present = present.map(|(name, &steps)| (!self.interests.classes.contains(name), steps));
        present
            .chain(self.from_engine.map(|steps| (true, steps)))
            .min()
    }
}
