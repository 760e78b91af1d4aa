//! The `.lno` file: a source line for each statement.

use byteorder::{ByteOrder, LittleEndian};

use crate::error::LoadError;

const MAGIC_AND_VERSION: &[u8] = b"LNOF\x01\0\0\0";

/// `fingerprint` is the program's counts of global definitions, globals, field definitions and
/// statements, which the file repeats.
pub(super) fn read(bytes: &[u8], fingerprint: [usize; 4]) -> Result<Vec<u32>, LoadError> {
    let body = bytes
        .strip_prefix(MAGIC_AND_VERSION)
        .ok_or(LoadError::Lines("is not a version 1 `.lno` file"))?;
    let mut words = body.chunks_exact(4).map(LittleEndian::read_u32);
    let counts = words.by_ref().take(4).map(|count| count as usize);
    if !counts.eq(fingerprint) {
        return Err(LoadError::Lines("is from another build of the program"));
    }
    let statements = fingerprint[3];
    if words.len() < statements {
        return Err(LoadError::Lines("is cut short"));
    }
    Ok(words.take(statements).collect())
}
