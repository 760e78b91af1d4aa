//! Where one function differs in two programs, in words.

use std::ops::Range;

use qcvm_vm::{Body, Function, Opcode};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::Edit;
use super::form::{Forms, Shape, Texts};
use crate::excerpt::shortened;
use crate::symbols::Symbols;

/// Lining up takes time by the square of this, so a longer stretch counts as changed throughout.
const MOST_LINED_UP: usize = 4000;
const LONGEST_OPERAND: usize = 60;

pub(super) fn of_whole(new: &Symbols, function: Function, text: String) -> Edit {
    let statements = new.statements(function);
    Edit {
        line: (statements.clone().next()).and_then(|first| new.line(function, first)),
        text,
        statements,
    }
}

pub(super) fn between(
    forms: &mut [Forms<'_>; 2],
    functions: [Function; 2],
    texts: &mut Texts,
) -> Vec<Edit> {
    let (new, function) = (forms[1].symbols, functions[1]);
    let infos = [0, 1].map(|side| forms[side].symbols.program().function(functions[side]));
    let [Some(before), Some(after)] = infos else {
        return Vec::new();
    };
    let bodies = [before, after].map(|info| match info.body {
        Body::Builtin(number) => format!("builtin #{number}"),
        Body::Statements(_) => "QuakeC".to_owned(),
    });
    if bodies[0] != bodies[1] {
        return vec![of_whole(new, function, bodies.join(" became "))];
    } else if before.parameters != after.parameters && !new.statements(function).is_empty() {
        return vec![of_whole(new, function, "its parameters differ".into())];
    }
    let (old_shapes, old_flows) = forms[0].of(functions[0], texts);
    let (shapes, flows) = forms[1].of(function, texts);
    let mut stretches = unequal_stretches(&old_shapes, &shapes);
    if stretches.is_empty() {
        let mut moved = (0..flows.len()).filter(|&index| flows[index] != old_flows[index]);
        // One other local renumbers those after it, so only the first place says anything.
        stretches.extend(moved.next().map(|index| [(); 2].map(|()| index..index + 1)));
    }
    let all = new.statements(function);
    let edit = |[old, now]: [Range<usize>; 2]| {
        let first = (all.start + now.start).min(all.end - 1);
        Edit {
            line: new.line(function, first),
            statements: first..first + now.len().max(1),
            text: describe(&old_shapes[old], &shapes[now], texts),
        }
    };
    stretches.into_iter().map(edit).collect()
}

fn unequal_stretches(old: &[Shape], new: &[Shape]) -> Vec<[Range<usize>; 2]> {
    let is_equal = |(old, new): &(&Shape, &Shape)| old == new;
    let start = old.iter().zip(new).take_while(is_equal).count();
    let (old, new) = (&old[start..], &new[start..]);
    let ends = old.iter().rev().zip(new.iter().rev());
    let end = ends.take_while(is_equal).count();
    let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
    let moved = |range: Range<usize>| start + range.start..start + range.end;
    if old.len() + new.len() > MOST_LINED_UP {
        return vec![[0..old.len(), 0..new.len()].map(moved)];
    }
    let steps = capture_diff_slices(Algorithm::Myers, old, new).into_iter();
    steps
        .filter(|step| step.tag() != DiffTag::Equal)
        .map(|step| [step.old_range(), step.new_range()].map(moved))
        .collect()
}

fn describe(old: &[Shape], new: &[Shape], texts: &Texts) -> String {
    let count = |shapes: &[Shape]| match shapes.len() {
        1 => "1 statement".to_owned(),
        count => format!("{count} statements"),
    };
    let only_change = |(old, new): (&Shape, &Shape)| {
        let mut unequal = (old.operands.iter().zip(new.operands)).filter(|(old, new)| *old != new);
        let text = |number| shortened(texts.text(number).to_owned(), LONGEST_OPERAND);
        match (old.opcode == new.opcode, unequal.next(), unequal.next()) {
            (true, None, _) if new.opcode.operands().contains(&qcvm_vm::Operand::Jump) => {
                Some("a branch goes elsewhere".to_owned())
            }
            (true, None, _) => Some("it uses another local".to_owned()),
            (false, None, _) => Some([old.opcode, new.opcode].map(operator).join(" became ")),
            (true, Some((&old, new)), None) => Some([old, new].map(text).join(" became ")),
            _ => None,
        }
    };
    let changes = || old.iter().zip(new).map(only_change).collect();
    let changes: Option<Vec<String>> = (old.len() == new.len() && old.len() <= 3)
        .then(changes)
        .flatten();
    match (changes, old, new) {
        (Some(changes), ..) => changes.join(", "),
        (_, [], _) => format!("{} added", count(new)),
        (_, _, []) => format!("{} removed", count(old)),
        _ if old.len() == new.len() => format!("{} rewritten", count(old)),
        _ => format!("{} became {}", count(old), new.len()),
    }
}

fn operator(opcode: Opcode) -> String {
    let mnemonic = opcode.mnemonic();
    let sign = match mnemonic.split('_').next().unwrap_or_default() {
        "MUL" => "*",
        "DIV" => "/",
        "ADD" => "+",
        "SUB" => "-",
        "EQ" => "==",
        "NE" => "!=",
        "LE" => "<=",
        "GE" => ">=",
        "LT" => "<",
        "GT" => ">",
        "AND" => "&&",
        "OR" => "||",
        "BITAND" => "&",
        "BITOR" => "|",
        "IF" => "if (!x)",
        "IFNOT" => "if (x)",
        _ => mnemonic,
    };
    format!("`{sign}`")
}
