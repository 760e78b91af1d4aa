//! Decodes the file format. Nothing is allocated for a section until it is known to fit the file.

use std::slice::ChunksExact;

use byteorder::{ByteOrder, LittleEndian};

use super::{Body, Definition, FunctionInfo, Program, Statement, printable};
use crate::error::LoadError;
use crate::globals::RESERVED_WORDS;
use crate::opcode::{Opcode, Operand};
use crate::strings::PADDING;
use crate::value::Type;

const HEADER_BYTES: usize = 60;
const SAVED_FLAG: u16 = 0x8000;
const MOST_PARAMETERS: i32 = 8;
/// Longer names are cut, so that many entries sharing one huge string cannot exhaust memory.
const LONGEST_NAME: usize = 255;

pub(super) fn program(bytes: &[u8]) -> Result<Program, LoadError> {
    if bytes.len() < HEADER_BYTES {
        return Err(LoadError::TooShort {
            length: bytes.len(),
            needed: HEADER_BYTES,
        });
    }
    let version = word(bytes, 0);
    if version != 6 {
        return Err(LoadError::Version(version));
    }
    let statements = section(bytes, "statements", 2, 8)?.chunks_exact(8);
    let globals = section(bytes, "global definitions", 4, 8)?.chunks_exact(8);
    let fields = section(bytes, "field definitions", 6, 8)?.chunks_exact(8);
    let functions = section(bytes, "functions", 8, 36)?.chunks_exact(36);
    let strings = section(bytes, "strings", 10, 1)?;
    let values = section(bytes, "globals", 12, 4)?.chunks_exact(4);
    let fingerprint = [globals.len(), values.len(), fields.len(), statements.len()];

    let mut initial_globals: Vec<u32> = values.map(LittleEndian::read_u32).collect();
    initial_globals.resize(initial_globals.len().max(RESERVED_WORDS), 0);
    let definition = |entry: &[u8]| definition(entry, strings);
    Ok(Program {
        version: version as u32,
        header_crc: word(bytes, 1) as u32,
        entity_words: unsigned(word(bytes, 14), || "entity size (field count)".into())?,
        statements: table("statement", statements, statement)?,
        functions: table("function", functions, |entry| function(entry, strings))?,
        globals: table("global definition", globals, definition)?,
        fields: table("field definition", fields, definition)?,
        initial_globals,
        fingerprint,
        string_bytes: strings.len(),
        strings: [strings, &[0; PADDING]].concat().into(),
        ..Program::default()
    })
}

fn word(bytes: &[u8], index: usize) -> i32 {
    LittleEndian::read_i32(&bytes[index * 4..])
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

fn name(strings: &[u8], offset: i32, what: &str) -> Result<String, String> {
    let rest = usize::try_from(offset)
        .ok()
        .and_then(|at| strings.get(at..));
    let rest = rest.ok_or_else(|| {
        let length = strings.len();
        format!("its {what} is at string offset {offset}, out of range of the {length} bytes")
    })?;
    let letters = rest.iter().take(LONGEST_NAME);
    let length = letters.take_while(|&&byte| byte != 0).count();
    Ok(printable(&rest[..length]).into_owned())
}

fn statement(entry: &[u8]) -> Result<Statement, String> {
    let half = |index: usize| LittleEndian::read_u16(&entry[index * 2..]);
    let number = half(0);
    let opcode =
        Opcode::from_number(number.into()).ok_or_else(|| format!("unknown opcode {number}"))?;
    let roles = opcode.operands();
    // Only a jump is signed: large programs have globals above 32,767.
    let operands = std::array::from_fn(|place| match roles[place] {
        Operand::Jump => half(place + 1) as i16 as u32,
        _ => half(place + 1).into(),
    });
    Ok(Statement { opcode, operands })
}

fn definition(entry: &[u8], strings: &[u8]) -> Result<Definition, String> {
    let code = LittleEndian::read_u16(entry);
    Ok(Definition {
        name: name(strings, word(entry, 1), "name")?,
        kind: Type::from_code(code & !SAVED_FLAG),
        offset: LittleEndian::read_u16(&entry[2..]).into(),
        saved: code & SAVED_FLAG != 0,
    })
}

fn function(entry: &[u8], strings: &[u8]) -> Result<FunctionInfo, String> {
    let [first_statement, locals_start, locals_count] = [0, 1, 2].map(|index| word(entry, index));
    let parameter_count = word(entry, 6);
    let (body, locals) = if first_statement > 0 {
        if parameter_count > MOST_PARAMETERS {
            return Err(format!(
                "it has {parameter_count} parameters, and the limit is {MOST_PARAMETERS}"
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
        name: name(strings, word(entry, 4), "name")?,
        file: name(strings, word(entry, 5), "file name")?,
        body,
        locals,
        parameters: entry[28..][..parameter_count.clamp(0, MOST_PARAMETERS) as usize].to_vec(),
    })
}
