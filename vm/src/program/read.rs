//! Decodes the file format. Nothing is allocated for a section until it is known to fit the file.

use std::slice::ChunksExact;

use byteorder::{ByteOrder, LittleEndian};

use super::layout::{FunctionEntry, Layout, word};
use super::names::Names;
use super::verify::at_most;
use super::{Body, Definition, FunctionInfo, Program, Statement};
use crate::error::LoadError;
use crate::extension::Action;
use crate::globals::{MAX_WORDS, RESERVED_WORDS};
use crate::opcode::{ByOpcode, Opcode, Operand};
use crate::strings::PADDING;
use crate::value::Type;

const SAVED_FLAG: u32 = 0x8000;
/// Leaves out the flag that FTE sets on what several programs share, too.
const TYPE_MASK: u32 = 0x3fff;
const MAX_PARAMETERS: i32 = 8;
// Each entry takes many times its size in the file once it is read.
const MAX_STATEMENTS: usize = 1 << 22;
const MAX_FUNCTIONS: usize = 1 << 18;
const MAX_GLOBAL_DEFINITIONS: usize = 1 << 19;
const MAX_FIELD_DEFINITIONS: usize = 1 << 15;
const MAX_STRING_BYTES: usize = 1 << 26;

pub(super) fn program(bytes: &[u8]) -> Result<Program, LoadError> {
    let layout = Layout::of(bytes)?;
    let [statement_bytes, definition_bytes, function_bytes] = layout.sizes();
    let entries = |name, place, size| {
        section(bytes, name, place, size).map(|entries| entries.chunks_exact(size))
    };
    let code = section(bytes, "statements", 2, statement_bytes)?;
    let statements = code.chunks_exact(statement_bytes);
    let globals = entries("global definitions", 4, definition_bytes)?;
    let fields = entries("field definitions", 6, definition_bytes)?;
    let functions = entries("functions", 8, function_bytes)?;
    let strings = section(bytes, "strings", 10, 1)?;
    let values = section(bytes, "globals", 12, 4)?.chunks_exact(4);
    at_most("statements", statements.len(), MAX_STATEMENTS)?;
    at_most("functions", functions.len(), MAX_FUNCTIONS)?;
    at_most("global definitions", globals.len(), MAX_GLOBAL_DEFINITIONS)?;
    at_most("field definitions", fields.len(), MAX_FIELD_DEFINITIONS)?;
    at_most("globals", values.len(), MAX_WORDS)?;
    at_most("bytes of strings", strings.len(), MAX_STRING_BYTES)?;
    let fingerprint = [globals.len(), values.len(), fields.len(), statements.len()];

    let mut initial_globals: Vec<u32> = values.map(LittleEndian::read_u32).collect();
    initial_globals.resize(initial_globals.len().max(RESERVED_WORDS), 0);
    let names = &Names::new(strings);
    let definition = |entry: &[u8]| definition(layout.definition(entry), names);
    let (statements, is_extended) = match layout {
        Layout::Narrow => read_statements(|| Layout::Narrow, code)?,
        _ => read_statements(|| layout, code)?,
    };
    Ok(Program {
        version: word(bytes, 0) as u32,
        lines: layout.lines(bytes, code),
        header_crc: word(bytes, 1) as u32,
        entity_words: unsigned(word(bytes, 14), || "entity size (field count)".into())?,
        is_extended,
        statements,
        functions: table("function", functions, |entry| {
            function(&layout.function(entry), names)
        })?,
        globals: table("global definition", globals, definition)?,
        fields: table("field definition", fields, definition)?,
        initial_globals,
        fingerprint,
        string_bytes: strings.len(),
        strings: [strings, &[0; PADDING]].concat().into(),
        ..Program::default()
    })
}

fn unsigned(value: i32, what: impl Fn() -> String) -> Result<usize, LoadError> {
    usize::try_from(value).map_err(|_| LoadError::Negative {
        what: what(),
        value,
    })
}

/// The bytes of the section whose offset and count stand at `place` in the header.
fn section<'a>(
    bytes: &'a [u8],
    name: &'static str,
    place: usize,
    entry_bytes: usize,
) -> Result<&'a [u8], LoadError> {
    let offset = unsigned(word(bytes, place), || format!("offset of the {name}"))?;
    let count = unsigned(word(bytes, place + 1), || format!("count of {name}"))?;
    bytes
        .get(offset..)
        .and_then(|rest| rest.get(..count.checked_mul(entry_bytes)?))
        .ok_or(LoadError::Section {
            section: name,
            offset,
            count,
            length: bytes.len(),
        })
}

fn table<T>(
    table: &'static str,
    entries: ChunksExact<'_, u8>,
    decode: impl Fn(&[u8]) -> Result<T, String>,
) -> Result<Vec<T>, LoadError> {
    let mut decoded = Vec::with_capacity(entries.len());
    for (index, entry) in entries.enumerate() {
        decoded.push(decode(entry).map_err(|problem| LoadError::Entry {
            table,
            index,
            problem,
        })?);
    }
    Ok(decoded)
}

/// Also says whether any is extended. The layout is a function so that the usual one gets a loop of
/// its own.
fn read_statements(
    layout: impl Fn() -> Layout,
    code: &[u8],
) -> Result<(Vec<Statement>, bool), LoadError> {
    let supported = ByOpcode::new(|opcode| {
        let jumps = (opcode.operands()).map(|role| u32::from(role == Operand::Jump) * u32::MAX);
        match opcode {
            Opcode::Extended(extension) if extension.action() == Action::Unsupported => None,
            _ => Some((opcode, jumps)),
        }
    });
    let entries =
        || (code.chunks_exact(layout().sizes()[0])).map(|entry| layout().statement(entry));
    let (mut highest, mut is_refused) = (0, false);
    let decode = |[number, a, b, c]: [u32; 4]| {
        highest = number.max(highest);
        let (opcode, jumps) =
            (supported.numbered(number).copied().flatten()).unwrap_or_else(|| {
                is_refused = true;
                (Opcode::Done, [0; 3])
            });
        // Only a jump is signed: large programs have globals above 32,767.
        let operands = [
            a | layout().distance(a) & jumps[0],
            b | layout().distance(b) & jumps[1],
            c | layout().distance(c) & jumps[2],
        ];
        Statement { opcode, operands }
    };
    let statements = entries().map(decode).collect();
    let is_unknown = |&(_, [number, ..]): &(usize, [u32; 4])| {
        !matches!(supported.numbered(number), Some(Some(_)))
    };
    if is_refused && let Some((index, [number, ..])) = entries().enumerate().find(is_unknown) {
        return Err(LoadError::Entry {
            table: "statement",
            index,
            problem: match Opcode::from_number(number) {
                Some(opcode) => format!("opcode {} ({number}) is not supported", opcode.mnemonic()),
                None => format!("unknown opcode {number}"),
            },
        });
    }
    let is_extended = matches!(Opcode::from_number(highest), Some(Opcode::Extended(_)));
    Ok((statements, is_extended))
}

fn definition(
    (code, offset, name_offset): (u32, u32, i32),
    names: &Names<'_>,
) -> Result<Definition, String> {
    Ok(Definition {
        name: names.name(name_offset)?,
        kind: Type::from_code((code & TYPE_MASK) as u16),
        offset,
        saved: code & SAVED_FLAG != 0,
    })
}

fn function(entry: &FunctionEntry, names: &Names<'_>) -> Result<FunctionInfo, String> {
    let FunctionEntry {
        first_statement,
        locals_start,
        locals_count,
        parameter_count,
        ..
    } = *entry;
    let (body, locals) = if first_statement > 0 {
        if parameter_count > MAX_PARAMETERS {
            return Err(format!(
                "it has {parameter_count} parameters, and the limit is {MAX_PARAMETERS}"
            ));
        }
        if locals_start < 0 || locals_count < 0 {
            return Err(format!(
                "its locals ({locals_count} words at offset {locals_start}) are out of range"
            ));
        }
        let start = locals_start as u32;
        let body = Body::Statements(first_statement as u32);
        (body, start..start + locals_count as u32)
    } else {
        // No engine reads the rest of a builtin's entry, so compilers leave anything there.
        (Body::Builtin(first_statement.unsigned_abs()), 0..0)
    };
    Ok(FunctionInfo {
        name: names.name(entry.name)?,
        file: names.file_name(entry.file),
        body,
        locals,
        parameters: entry.parameter_sizes[..parameter_count.clamp(0, MAX_PARAMETERS) as usize]
            .to_vec(),
    })
}
