//! How each version of the file format lays out its statements, definitions and functions.

use byteorder::{ByteOrder, LittleEndian};

use crate::error::LoadError;

pub(super) const HEADER_BYTES: usize = 60;
const EXTENDED_HEADER_BYTES: usize = 92;
// The words that version 7 adds to the header.
const LINES_WORD: usize = 16;
const TYPE_COUNT_WORD: usize = 20;
const COMPRESSION_WORD: usize = 21;
const VARIANT_WORD: usize = 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    /// Version 3, from before Quake's release.
    QTest,
    /// Version 6, and version 7 with 16-bit statements.
    Narrow,
    /// Version 7 with 32-bit statements.
    Wide,
}

/// A function's entry, with nothing checked.
pub(super) struct FunctionEntry {
    pub(super) first_statement: i32,
    pub(super) locals_start: i32,
    pub(super) locals_count: i32,
    pub(super) name: i32,
    pub(super) file: i32,
    pub(super) parameter_count: i32,
    pub(super) parameter_sizes: [u8; 8],
}

pub(super) fn word(bytes: &[u8], index: usize) -> i32 {
    LittleEndian::read_i32(&bytes[index * 4..])
}

fn half(bytes: &[u8], index: usize) -> u32 {
    LittleEndian::read_u16(&bytes[index * 2..]).into()
}

fn needs(file: &[u8], needed: usize) -> Result<(), LoadError> {
    if file.len() < needed {
        return Err(LoadError::TooShort {
            length: file.len(),
            needed,
        });
    }
    Ok(())
}

impl Layout {
    pub(super) fn of(file: &[u8]) -> Result<Self, LoadError> {
        needs(file, HEADER_BYTES)?;
        match word(file, 0) {
            3 => return Ok(Self::QTest),
            6 => return Ok(Self::Narrow),
            7 => needs(file, EXTENDED_HEADER_BYTES)?,
            other => return Err(LoadError::Version(other)),
        }
        let mark = |name: &[u8; 4]| i32::from_le_bytes(*b"1FTE") ^ i32::from_le_bytes(*name);
        let layout = match word(file, VARIANT_WORD) {
            variant if variant == mark(b"PROG") => Self::Narrow,
            variant if variant == mark(b"32B ") => Self::Wide,
            _ => {
                return Err(LoadError::Unsupported(
                    "another version 7 than FTE's, such as KKQWSV's or uHexen2's",
                ));
            }
        };
        if word(file, COMPRESSION_WORD) != 0 {
            return Err(LoadError::Unsupported(
                "compressed sections; compile it without -Ocompress",
            ));
        }
        if word(file, TYPE_COUNT_WORD) != 0 {
            return Err(LoadError::Unsupported(
                "a table of types; compile it for `fte`, not `ftedebug`",
            ));
        }
        Ok(layout)
    }

    /// The bytes in a statement, in a definition and in a function.
    #[inline]
    pub(super) fn sizes(self) -> [usize; 3] {
        match self {
            Self::QTest => [12, 12, 64],
            Self::Narrow => [8, 8, 36],
            Self::Wide => [16, 12, 36],
        }
    }

    /// The opcode and the three operands.
    #[inline(always)]
    pub(super) fn statement(self, entry: &[u8]) -> [u32; 4] {
        match self {
            Self::QTest => std::array::from_fn(|place| half(entry, 2 + place)),
            Self::Narrow => {
                let halves = LittleEndian::read_u64(entry);
                [0, 16, 32, 48].map(|shift| u32::from((halves >> shift) as u16))
            }
            Self::Wide => std::array::from_fn(|place| word(entry, place) as u32),
        }
    }

    /// A jump's operand with its sign extended.
    #[inline(always)]
    pub(super) fn distance(self, operand: u32) -> u32 {
        if self == Self::Wide {
            operand
        } else {
            operand as i16 as u32
        }
    }

    /// The type, the offset and the name.
    pub(super) fn definition(self, entry: &[u8]) -> (u32, u32, i32) {
        match self {
            Self::QTest => (word(entry, 0) as u32, word(entry, 2) as u32, word(entry, 1)),
            Self::Narrow => (half(entry, 0), half(entry, 1), word(entry, 1)),
            Self::Wide => (word(entry, 0) as u32, word(entry, 1) as u32, word(entry, 2)),
        }
    }

    pub(super) fn function(self, entry: &[u8]) -> FunctionEntry {
        let is_early = self == Self::QTest;
        let size = |index: usize| match is_early {
            true => u8::try_from(word(entry, 8 + index)).unwrap_or(u8::MAX),
            false => entry[28 + index],
        };
        FunctionEntry {
            first_statement: word(entry, 0),
            locals_start: word(entry, if is_early { 7 } else { 1 }),
            locals_count: word(entry, 2),
            name: word(entry, 4),
            file: word(entry, 5),
            parameter_count: word(entry, 6),
            parameter_sizes: std::array::from_fn(size),
        }
    }

    /// The source lines that some versions keep in the file itself.
    pub(super) fn lines(self, file: &[u8], statements: &[u8]) -> Vec<u32> {
        let [size, ..] = self.sizes();
        let (entries, step) = match word(file, 0) {
            3 => (Some(statements), size),
            7 => {
                let start = usize::try_from(word(file, LINES_WORD))
                    .ok()
                    .filter(|&start| start != 0);
                (
                    start.and_then(|start| file.get(start..)?.get(..statements.len() / size * 4)),
                    4,
                )
            }
            _ => (None, 4),
        };
        entries
            .unwrap_or_default()
            .chunks_exact(step)
            .map(LittleEndian::read_u32)
            .collect()
    }
}
