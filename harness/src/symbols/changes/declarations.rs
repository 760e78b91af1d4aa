//! Fields, globals and constants that differ, and the names that maps and saves may miss.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Body, Definition, Function, Global, Operand, Type};

use super::{DeclarationChange, Status};
use crate::excerpt::shortened;
use crate::run::traced_fields;
use crate::symbols::Symbols;
use crate::symbols::layout::operands;

const LONGEST_VALUE: usize = 60;

/// By whether it is a field and by name: its kind, its type and any first value.
type Declared = BTreeMap<(bool, String), (&'static str, Type, String)>;

fn declared(symbols: &Symbols) -> Declared {
    let vm = symbols.constants();
    let is_component = |global: &Definition| {
        let whole = ["_x", "_y", "_z"].map(|axis| global.name.strip_suffix(axis));
        let whole = whole.into_iter().flatten().next();
        (whole.and_then(|name| symbols.global(name))).is_some_and(|it| it.kind == Type::Vector)
    };
    let globals = symbols.globals().filter(|global| !is_component(global));
    let globals = globals.filter_map(|global| {
        let is_variable = symbols.varies(global);
        let words = [0, 1, 2].map(|place| vm.get(Global::at(global.offset + place)));
        let value = symbols.layout.spell(vm, global.kind, &words);
        let kind = match global.kind {
            // These only repeat the tables of fields and functions.
            Type::Field | Type::Function if !is_variable => return None,
            _ if is_variable => "global",
            _ => "constant",
        };
        Some(((false, global.name.clone()), (kind, global.kind, value)))
    });
    let fields = traced_fields(symbols.program()).into_iter();
    let fields = fields.map(|field| ((true, field.name), ("field", field.kind, String::new())));
    globals.chain(fields).collect()
}

pub(super) fn between(old: &Symbols, new: &Symbols) -> Vec<DeclarationChange> {
    let (mut earlier, mut changes) = (declared(old), Vec::new());
    let mut add = |status, kind, name, text| {
        // A constant has its value wherever it is used, and compilers drop the names of some.
        if status == Status::Changed || kind != "constant" {
            changes.push(DeclarationChange {
                status,
                kind,
                name,
                text,
            });
        }
    };
    for (key, (kind, type_now, value)) in declared(new) {
        let (status, text) = match earlier.remove(&key) {
            None => (Status::New, type_now.to_string()),
            Some((_, was, _)) if was != type_now => {
                (Status::Changed, format!("{was} became {type_now}"))
            }
            Some((_, _, was)) if was != value => {
                let values = [was, value].map(|value| shortened(value, LONGEST_VALUE));
                (Status::Changed, values.join(" became "))
            }
            Some(_) => continue,
        };
        add(status, kind, key.1, text);
    }
    for ((_, name), (kind, was, _)) in earlier {
        add(Status::Removed, kind, name, was.to_string());
    }
    changes.sort_by_key(|change| change.status);
    changes
}

pub(super) fn breaks(
    old: &Symbols,
    removed: &[Function],
    declarations: &[DeclarationChange],
) -> Vec<String> {
    let program = old.program();
    let (mut called, mut stored) = (BTreeSet::new(), BTreeSet::new());
    for statement in program.statements() {
        for (place, (role, offset)) in operands(statement).enumerate() {
            let is_function = role == Operand::Read(Type::Function)
                || matches!(role, Operand::Read(_))
                    && old.layout.defined_type(offset) == Some(Type::Function);
            let is_call = place == 0 && statement.opcode.argument_count().is_some();
            let named = program.initial_globals().get(offset as usize);
            let set = if is_call { &mut called } else { &mut stored };
            set.extend(named.filter(|_| is_function).copied());
        }
    }
    let mut breaks = Vec::new();
    let mut removed = removed.to_vec();
    removed.sort_by_key(|function| function.index());
    for (function, info) in removed
        .into_iter()
        .filter_map(|function| Some((function.0, program.function(function)?)))
    {
        let name = &info.name;
        if stored.contains(&function) {
            breaks.push(format!(
                "a saved game that holds the function `{name}` no longer loads"
            ));
        } else if matches!(info.body, Body::Statements(_))
            && info.parameters.is_empty()
            && !called.contains(&function)
        {
            breaks.push(format!(
                "a map loses each entity whose classname is `{name}`"
            ));
        }
    }
    for DeclarationChange {
        status, kind, name, ..
    } in declarations
    {
        let is_saved = || old.global(name).is_some_and(|global| global.saved);
        breaks.extend(match (status, *kind) {
            (Status::Removed, "field") => {
                Some(format!("maps and saved games lose the key `{name}`"))
            }
            (Status::Changed, "field") => Some(format!(
                "maps and saved games have the key `{name}` read as another type"
            )),
            (Status::Removed, _) if is_saved() => {
                Some(format!("saved games lose the global `{name}`"))
            }
            _ => None,
        });
    }
    breaks
}
