//! Checks every index that a program's tables hold, so that damage is reported when the file is
//! loaded, and the interpreter need check only what running code computes.

use super::{Body, Definition, FunctionInfo, Program, Statement};
use crate::entities::MAX_DECLARED_WORDS;
use crate::error::LoadError;
use crate::opcode::Operand;
use crate::value::Type;

pub(super) fn program(program: &Program) -> Result<(), LoadError> {
    let globals = program.initial_globals.len();
    at_most("words of fields", program.entity_words, MAX_DECLARED_WORDS)?;
    each("statement", &program.statements, |index, entry| {
        // Nearly every statement's operands are in range whatever their roles.
        let [a, b, c] = entry.operands;
        let greatest = a.max(b).max(c) as usize;
        if greatest < globals && index + greatest < program.statements.len() {
            return Ok(());
        }
        statement(program, index, entry)
    })?;
    each("function", &program.functions, |_, entry| {
        function(program, entry).map_err(|problem| format!("`{}` {problem}", entry.name))
    })?;
    each("global definition", &program.globals, |_, entry| {
        definition(entry, globals)
    })?;
    each("field definition", &program.fields, |_, entry| {
        definition(entry, program.entity_words)
    })
}

pub(super) fn at_most(what: &'static str, count: usize, limit: usize) -> Result<(), LoadError> {
    if count > limit {
        return Err(LoadError::TooMany { what, count, limit });
    }
    Ok(())
}

fn each<T>(
    table: &'static str,
    entries: &[T],
    check: impl Fn(usize, &T) -> Result<(), String>,
) -> Result<(), LoadError> {
    entries.iter().enumerate().try_for_each(|(index, entry)| {
        check(index, entry).map_err(|problem| LoadError::Entry {
            table,
            index,
            problem,
        })
    })
}

#[inline(never)]
fn statement(program: &Program, index: usize, statement: &Statement) -> Result<(), String> {
    let mnemonic = statement.opcode.mnemonic();
    let globals = program.initial_globals.len();
    for (role, offset) in statement
        .opcode
        .operands()
        .into_iter()
        .zip(statement.operands)
    {
        // Only the first word counts: compilers pass a float at the very end of the globals with
        // a vector copy, and the machine keeps spare words there for that.
        let verb = match role {
            Operand::Read(_) => "reads",
            Operand::Write(_) => "writes",
            _ => continue,
        };
        if offset as usize >= globals {
            return Err(format!(
                "{mnemonic} {verb} global {offset}, an operand out of range of the {globals} globals"
            ));
        }
    }
    let count = program.statements.len();
    match statement.jump_target(index) {
        Some(target) if target >= count => Err(format!(
            "{mnemonic} jumps to statement {}, out of range of the {count} statements",
            target as isize
        )),
        _ => Ok(()),
    }
}

fn function(program: &Program, function: &FunctionInfo) -> Result<(), String> {
    let Body::Statements(first) = function.body else {
        return Ok(());
    };
    let statements = program.statements.len();
    if first as usize >= statements {
        return Err(format!(
            "has its entry at statement {first}, out of range of the {statements} statements"
        ));
    }
    if let Some(size) = function.parameters.iter().find(|&&size| size > 3) {
        return Err(format!("has a parameter of {size} words; a vector has 3"));
    }
    let parameter_words: usize = function.parameters.iter().map(|&size| size as usize).sum();
    let words = function.locals.len().max(parameter_words);
    let (start, globals) = (
        function.locals.start as usize,
        program.initial_globals.len(),
    );
    if start + words > globals {
        return Err(format!(
            "has {words} words of locals at offset {start}, out of range of the {globals} globals"
        ));
    }
    Ok(())
}

fn definition(definition: &Definition, words: usize) -> Result<(), String> {
    let Definition { name, offset, .. } = definition;
    // A void marker such as `end_sys_fields` takes no room, and may stand past the last word.
    if definition.kind != Type::Void && *offset as usize + definition.kind.words() > words {
        return Err(format!(
            "`{name}` is at offset {offset}, out of range of the {words} words"
        ));
    }
    Ok(())
}
