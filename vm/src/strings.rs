//! The texts that string values name. They are bytes, in whatever character set the game uses.
//!
//! A string is an offset: into the program's table, or with the top bit set, into a block of
//! texts made while running. Both end in [`PADDING`] zeros, so every text ends, and can be read
//! eight bytes at a time.

use std::sync::Arc;

use crate::error::Fault;
use crate::value::StringId;

pub(crate) const PADDING: usize = 8;
const MADE: u32 = 1 << 31;
const TEMPORARY_COUNT: usize = 16;
const TEMPORARY_BYTES: usize = 1024;
const RING_BYTES: usize = TEMPORARY_COUNT * TEMPORARY_BYTES;
const MOST_BYTES: usize = 1 << 28;

/// All the strings of one machine.
#[derive(Clone, Debug)]
pub struct Strings {
    program: Arc<[u8]>,
    /// The ring of temporary buffers, then the lasting texts.
    made: Vec<u8>,
    last_temporary: usize,
}

impl Strings {
    pub(crate) fn new(program: Arc<[u8]>) -> Self {
        Self {
            program,
            made: vec![0; RING_BYTES + PADDING],
            last_temporary: 0,
        }
    }

    /// The text of a string.
    #[inline]
    pub fn get(&self, string: StringId) -> Result<&[u8], Fault> {
        let tail = self.checked_tail(string)?;
        let length = tail.iter().position(|&byte| byte == 0);
        Ok(&tail[..length.unwrap_or(tail.len())])
    }

    /// Whether two strings have the same text.
    #[inline(always)]
    pub fn equal(&self, left: StringId, right: StringId) -> Result<bool, Fault> {
        Ok(difference(self.checked_tail(left)?, self.checked_tail(right)?) == 0)
    }

    /// Keeps a text for as long as the machine lasts.
    pub fn add(&mut self, text: &[u8]) -> Result<StringId, Fault> {
        let start = self.made.len() - PADDING;
        if start + text.len() > MOST_BYTES {
            return Err(Fault::StringSpace(MOST_BYTES));
        }
        self.made.truncate(start);
        self.made.extend_from_slice(text);
        self.made.extend_from_slice(&[0; 1 + PADDING]);
        Ok(StringId(MADE | start as u32))
    }

    /// Puts up to 1,023 bytes of a text in the next of 16 buffers. A program that keeps the string
    /// sees it change when the buffer comes round again, as it would in an engine.
    pub fn add_temporary(&mut self, text: &[u8]) -> StringId {
        self.last_temporary = (self.last_temporary + 1) % TEMPORARY_COUNT;
        let start = self.last_temporary * TEMPORARY_BYTES;
        let text = &text[..text.len().min(TEMPORARY_BYTES - 1)];
        self.made[start..][..text.len()].copy_from_slice(text);
        self.made[start + text.len()] = 0;
        StringId(MADE | start as u32)
    }

    /// Whether this string's text can change while the string itself stays the same.
    pub fn is_volatile(&self, string: StringId) -> bool {
        (MADE..MADE + RING_BYTES as u32).contains(&string.0)
    }

    /// The bytes from a string's start to the end of its block.
    #[inline(always)]
    pub(crate) fn tail(&self, string: StringId) -> Option<&[u8]> {
        let block: &[u8] = if string.0 & MADE == 0 {
            &self.program
        } else {
            &self.made
        };
        let tail = block.get((string.0 & !MADE) as usize..)?;
        (tail.len() >= PADDING).then_some(tail)
    }

    #[inline(always)]
    fn checked_tail(&self, string: StringId) -> Result<&[u8], Fault> {
        self.tail(string).ok_or(Fault::BadString(string.0 as i32))
    }
}

/// The difference between the first bytes that differ, which is what glibc's `strcmp` returns
/// and a program can see as the value of `!=`.
#[inline(always)]
pub(crate) fn difference(mut left: &[u8], mut right: &[u8]) -> i32 {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    while let Some((left_bytes, left_rest)) = left.split_first_chunk()
        && let Some((right_bytes, right_rest)) = right.split_first_chunk()
    {
        let (first, second) = (
            u64::from_le_bytes(*left_bytes),
            u64::from_le_bytes(*right_bytes),
        );
        // The lowest bit set here is in the first zero byte.
        let ends = first.wrapping_sub(ONES) & !first & (ONES << 7);
        let stops = ends | (first ^ second);
        if stops != 0 {
            let shift = stops.trailing_zeros() & !7;
            return i32::from((first >> shift) as u8) - i32::from((second >> shift) as u8);
        }
        (left, right) = (left_rest, right_rest);
    }
    0
}
