//! Decodes the file format. Nothing is allocated for a section until it is known to fit the file.

use std::slice::ChunksExact;

use byteorder::{ByteOrder, LittleEndian};

use super::layout::{FunctionEntry, Layout, word};
use super::verify::at_most;
use super::{Body, Definition, FunctionInfo, Program, Statement, printable};
use crate::error::LoadError;
use crate::extension::Action;
use crate::globals::{MAX_WORDS, RESERVED_WORDS};
use crate::opcode::{Opcode, Operand};
use crate::strings::PADDING;
use crate::value::Type;

const SAVED_FLAG: u32 = 0x8000;
/// Leaves out the flag that FTE sets on what several programs share, too.
const TYPE_MASK: u32 = 0x3fff;
const MAX_PARAMETERS: i32 = 8;
/// Longer names are cut, so that many entries sharing one huge string cannot exhaust memory.
const MAX_NAME_BYTES: usize = 255;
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
    let definition = |entry: &[u8]| definition(layout.definition(entry), strings);
    Ok(Program {
        version: word(bytes, 0) as u32,
        lines: layout.lines(bytes, code),
        header_crc: word(bytes, 1) as u32,
        entity_words: unsigned(word(bytes, 14), || "entity size (field count)".into())?,
        statements: table("statement", statements, |entry| statement(layout, entry))?,
        functions: table("function", functions, |entry| {
            function(&layout.function(entry), strings)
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
    let decode_entry = |(index, entry)| {
        decode(entry).map_err(|problem| LoadError::Entry {
            table,
            index,
            problem,
        })
    };
    entries.enumerate().map(decode_entry).collect()
}

fn text_at(strings: &[u8], offset: i32) -> Option<&[u8]> {
    let rest = strings.get(usize::try_from(offset).ok()?..)?;
    let letters = rest.iter().take(MAX_NAME_BYTES);
    Some(&rest[..letters.take_while(|&&byte| byte != 0).count()])
}

fn name(strings: &[u8], offset: i32) -> Result<String, String> {
    let name = text_at(strings, offset).ok_or_else(|| {
        let length = strings.len();
        format!("its name is at string offset {offset}, out of range of the {length} bytes")
    })?;
    Ok(printable(name).into_owned())
}

/// It is used as a path, so the letters of every script are kept: as UTF-8, or else as Latin-1.
/// Engines read it only for a backtrace, so a bad offset is no fault.
fn file_name(strings: &[u8], offset: i32) -> String {
    let mut name = String::new();
    for chunk in text_at(strings, offset).unwrap_or_default().utf8_chunks() {
        let latin = chunk.invalid().iter().copied().map(char::from);
        for letter in chunk.valid().chars().chain(latin) {
            // These could move a terminal's cursor, reorder a line or spoil XML.
            match letter.is_control()
                || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
            {
                true => name += &printable(letter.encode_utf8(&mut [0; 4]).as_bytes()),
                false => name.push(letter),
            }
        }
    }
    name
}

fn statement(layout: Layout, entry: &[u8]) -> Result<Statement, String> {
    let [number, raw @ ..] = layout.statement(entry);
    let opcode = Opcode::from_number(number).ok_or_else(|| format!("unknown opcode {number}"))?;
    if matches!(opcode, Opcode::Extended(extension) if extension.action() == Action::Unsupported) {
        return Err(format!(
            "opcode {} ({number}) is not supported",
            opcode.mnemonic()
        ));
    }
    let roles = opcode.operands();
    // Only a jump is signed: large programs have globals above 32,767.
    let operands = std::array::from_fn(|place| match roles[place] {
        Operand::Jump => layout.distance(raw[place]),
        _ => raw[place],
    });
    Ok(Statement { opcode, operands })
}

fn definition(
    (code, offset, name_offset): (u32, u32, i32),
    strings: &[u8],
) -> Result<Definition, String> {
    Ok(Definition {
        name: name(strings, name_offset)?,
        kind: Type::from_code((code & TYPE_MASK) as u16),
        offset,
        saved: code & SAVED_FLAG != 0,
    })
}

fn function(entry: &FunctionEntry, strings: &[u8]) -> Result<FunctionInfo, String> {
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
        name: name(strings, entry.name)?,
        file: file_name(strings, entry.file),
        body,
        locals,
        parameters: entry.parameter_sizes[..parameter_count.clamp(0, MAX_PARAMETERS) as usize]
            .to_vec(),
    })
}
