//! The types of a function's parameters and result.
//!
//! A compiled program does not record them, so they are worked out from its definitions and from
//! what its statements do.

use qcvm_vm::{Function, Global, Opcode, Operand, Statement, Type};
use qcvm_world::Game;

use crate::symbols::layout::{Layout, operands};

/// How far to follow functions that return what another returns.
const DEEPEST_FORWARDING: usize = 4;

/// The names and types of a builtin's parameters. Any other function has none.
pub(crate) fn builtin_parameters(
    game: &Game,
    function: Function,
) -> impl Iterator<Item = (&'static str, Type)> + use<> {
    let signature = game
        .builtin(function)
        .map_or("", |builtin| builtin.signature);
    let (_, list) = signature
        .trim_end_matches(')')
        .split_once('(')
        .unwrap_or_default();
    list.split(", ").filter_map(|declaration| {
        Some((declaration.rsplit(' ').next()?, declared_type(declaration)?))
    })
}

/// `None` for a parameter of one word whose type nothing shows.
pub(crate) fn parameter_types(
    game: &Game,
    layout: &Layout,
    function: Function,
) -> Vec<Option<Type>> {
    if game.builtin(function).is_some() {
        return builtin_parameters(game, function)
            .map(|(_, kind)| Some(kind))
            .collect();
    }
    let program = game.program();
    let Some(info) = program.function(function) else {
        return Vec::new();
    };
    let statements = &program.statements()[layout.statements(function)];
    let mut offset = info.locals.start;
    let parameter = |&words: &u8| {
        let start = offset;
        offset += u32::from(words);
        match words {
            3 => Some(Type::Vector),
            _ => layout
                .defined_type(start)
                .or_else(|| first_use(statements, start))
                .filter(|kind| kind.words() == 1),
        }
    };
    info.parameters.iter().map(parameter).collect()
}

pub(crate) fn result_type(game: &Game, layout: &Layout, function: Function) -> Type {
    forwarded_result_type(game, layout, function, 0).unwrap_or(Type::Float)
}

fn forwarded_result_type(
    game: &Game,
    layout: &Layout,
    function: Function,
    depth: usize,
) -> Option<Type> {
    if let Some(builtin) = game.builtin(function) {
        return Some(declared_type(builtin.signature).unwrap_or(Type::Void));
    }
    let program = game.program();
    let statements = &program.statements()[layout.statements(function)];
    let has_value =
        |statement: &Statement| statement.opcode == Opcode::Return && statement.operands[0] != 0;
    if !statements.iter().any(has_value) {
        return Some(Type::Void);
    }
    let returns = statements
        .iter()
        .enumerate()
        .filter(|(_, statement)| has_value(statement));
    returns.take(8).find_map(|(index, statement)| {
        let (offset, mut earlier) = (statement.operands[0], statements[..index].iter().rev());
        if offset != Global::<u32>::RESULT.offset() {
            let written = |statement: &Statement| role_of(statement, offset, true);
            let just_written = earlier.clone().take(1).find_map(written);
            return just_written
                .or_else(|| layout.defined_type(offset))
                .or_else(|| earlier.find_map(written));
        }
        let call = earlier.find(|statement| statement.opcode.argument_count().is_some())?;
        let callee = Function(*program.initial_globals().get(call.operands[0] as usize)?);
        let known = depth < DEEPEST_FORWARDING && callee != function;
        known
            .then(|| forwarded_result_type(game, layout, callee, depth + 1))?
            .filter(|&kind| kind != Type::Void)
    })
}

/// The type that a declaration such as `float f` starts with.
fn declared_type(declaration: &str) -> Option<Type> {
    let kinds = [Type::Float, Type::Vector, Type::String, Type::Entity];
    let named = kinds
        .into_iter()
        .find(|kind| declaration.starts_with(&kind.to_string()));
    let is_field = declaration.starts_with('.') && !declaration.starts_with("...");
    named.or(is_field.then_some(Type::Field))
}

fn first_use(statements: &[Statement], offset: u32) -> Option<Type> {
    statements
        .iter()
        .find_map(|statement| role_of(statement, offset, false))
}

/// The type as which a statement writes or reads a global.
fn role_of(statement: &Statement, offset: u32, writing: bool) -> Option<Type> {
    let mut roles = operands(statement);
    roles.find_map(|(role, operand)| match (role, writing) {
        (Operand::Write(kind), true) | (Operand::Read(kind), false)
            if operand == offset && kind != Type::Void =>
        {
            Some(kind)
        }
        _ => None,
    })
}
