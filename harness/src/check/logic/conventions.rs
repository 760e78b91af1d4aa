//! What the trials must know of a program beyond the engine's own fields and globals.

use std::collections::BTreeSet;

use qcvm_vm::{Body, Entity, Field, Function, FunctionInfo, Global, Opcode, Program};
use qcvm_vm::{Statement, StringId, Type, Value};
use qcvm_world::{Game, World};

use crate::check::targets::NAME_KEY;

/// The function through which a game does damage. Its first parameter is the victim.
#[derive(Clone, Copy)]
pub(super) struct Damage {
    pub(super) function: Function,
    /// Which parameter is the amount. Those between the victim and this are who does the damage.
    pub(super) amount: usize,
}

pub(super) struct Conventions {
    pub(super) damage: Option<Damage>,
    pub(super) activator: Option<Global<Entity>>,
    /// The offset of `parm1`, which the other fifteen follow.
    pub(super) first_parm: Option<u32>,
    /// A function that does nothing.
    pub(super) nothing: Option<Function>,
    /// `targetname`, and what mods add beside it.
    pub(super) names: Vec<Field<StringId>>,
    /// Every other field that holds a string.
    pub(super) texts: Vec<Field<StringId>>,
    /// The fields in whose bits a player may carry keys, with `items` first.
    pub(super) inventory: Vec<Field<f32>>,
    pub(super) killtarget: Option<Field<StringId>>,
    pub(super) map: Option<Field<StringId>>,
}

fn fields<T: Value>(
    program: &Program,
    kind: Type,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<Field<T>> {
    let wanted = (program.fields().iter()).filter(|it| it.kind == kind && is_wanted(&it.name));
    let offsets = BTreeSet::from_iter(wanted.map(|field| field.offset));
    offsets.into_iter().map(Field::at).collect()
}

/// A function's statements, up to the `DONE` that ends it.
fn body<'a>(program: &'a Program, info: &FunctionInfo) -> impl Iterator<Item = &'a Statement> {
    let first = match info.body {
        Body::Statements(first) => first as usize,
        Body::Builtin(_) => usize::MAX,
    };
    let statements = program.statements().iter().skip(first);
    statements.take_while(|statement| statement.opcode != Opcode::Done)
}

/// id's function, or else one that takes a later parameter from the health of its first.
fn find_damage(program: &Program) -> Option<Damage> {
    if let Some(function) = program.find_function("T_Damage") {
        return Some(Damage {
            function,
            amount: 3,
        });
    }
    let health = program.find_field("health")?.offset;
    let mut functions = program.functions().iter().zip(0..);
    functions.find_map(|(info, number)| {
        let (first, count) = (info.locals.start, info.parameters.len() as u32);
        if count < 2 || info.parameters.iter().any(|&words| words != 1) {
            return None;
        }
        let is_victim = |operand: u32| {
            let mut copies = body(program, info).filter(|it| it.operands[0] == first);
            operand == first
                || copies.any(|it| it.opcode == Opcode::StoreEntity && it.operands[1] == operand)
        };
        let mut pairs = body(program, info).zip(body(program, info).skip(1));
        pairs.find_map(|(load, subtraction)| {
            let ([victim, field, _], [_, amount, _]) = (load.operands, subtraction.operands);
            ((load.opcode, subtraction.opcode) == (Opcode::LoadFloat, Opcode::SubtractFloat)
                && program.initial_globals().get(field as usize) == Some(&health)
                && (first + 1..first + count).contains(&amount)
                && is_victim(victim))
            .then(|| Damage {
                function: Function(number),
                amount: (amount - first) as usize,
            })
        })
    })
}

/// The texts that an entity has in some fields, leaving out the empty ones.
pub(super) fn texts<'a>(
    world: &'a World,
    entity: Entity,
    fields: &[Field<StringId>],
) -> Vec<&'a [u8]> {
    let strings = fields
        .iter()
        .map(|&it| world.vm().entities().get(entity, it));
    let set = strings.filter(|&string| string != StringId::NULL);
    let texts = set.filter_map(|string| world.text(string).ok());
    texts.filter(|text| !text.is_empty()).collect()
}

impl Conventions {
    pub(super) fn of(program: &Program) -> Self {
        // Games compare `use` with an empty function that they define early, so the last is taken.
        let nothing = program.functions().iter().rposition(|info| {
            matches!(info.body, Body::Statements(1..)) && body(program, info).next().is_none()
        });
        let activator = (program.find_global("activator")).filter(|it| it.kind == Type::Entity);
        let text = |wanted| fields(program, Type::String, |name| name == wanted).pop();
        Self {
            damage: find_damage(program),
            activator: activator.map(|global| Global::at(global.offset)),
            first_parm: program.find_global("parm1").map(|global| global.offset),
            nothing: nothing.map(|number| Function(number as u32)),
            names: fields(program, Type::String, |name| name.starts_with(NAME_KEY)),
            texts: fields(program, Type::String, |name| !name.starts_with(NAME_KEY)),
            inventory: fields(program, Type::Float, |name| {
                name.contains("items") || name.contains("keys")
            }),
            killtarget: text("killtarget"),
            map: text("map"),
        }
    }
}

/// The texts that a program's code has as constants, and so may use as names.
pub(super) fn constant_texts(program: &Program) -> BTreeSet<&[u8]> {
    let table = program.string_table();
    let starts = BTreeSet::from_iter(program.statements().iter().filter_map(|statement| {
        // Optimising compilers copy any one word with STORE_F.
        use Opcode::{StoreFloat, StorePointerString, StoreString};
        let is_copy = matches!(
            statement.opcode,
            StoreString | StoreFloat | StorePointerString
        );
        let word = program
            .initial_globals()
            .get(statement.operands[0] as usize);
        let start = *word.filter(|_| is_copy)? as usize;
        (table.get(start.checked_sub(1)?) == Some(&0)).then_some(start)
    }));
    let text = |start: usize| table[start..].split(|&byte| byte == 0).next();
    starts.into_iter().filter_map(text).collect()
}

/// Whether a program has a call of the builtin `changelevel`.
pub(super) fn changes_level(game: &Game) -> bool {
    let program = game.program();
    let calls = (program.statements().iter()).filter(|it| it.opcode.argument_count().is_some());
    calls
        .filter_map(|call| program.initial_globals().get(call.operands[0] as usize))
        .filter_map(|&number| game.builtin(Function(number)))
        .any(|builtin| builtin.name == "changelevel")
}
