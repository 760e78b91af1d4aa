//! The texts that string values name. They are bytes, in whatever character set the game uses.
//!
//! A string is an offset: into the program's table, or with the top bit set, into a block of
//! texts made while running. Both end in [`PADDING`] zeros, so every text ends, and can be read
//! eight bytes at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::Fault;
use crate::sparse::Sparse;
use crate::value::StringId;

pub(crate) const PADDING: usize = 8;
const RUNTIME_BIT: u32 = 1 << 31;

const TEMPORARY_BYTES: usize = 1024;
const BUFFER_BYTES: usize = 32;
const PACKED_BYTES: usize = 1 << 18;
const MAX_PACKED_BYTES: usize = PACKED_BYTES / 8;
const MAX_BYTES: usize = 1 << 28;
/// Hosts copy texts freely, which is safe only if each is bounded.
const MAX_LENGTH: usize = 1 << 20;

/// Where temporary strings live. Each is overwritten when its place comes round again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temporaries {
    /// In this many buffers of 1,023 bytes, used in turn. QuakeSpasm has 16, and id's engine one.
    Buffers(u16),
    /// End to end in 256 KiB, each up to 32 KiB long, for games that build much text.
    Packed,
}

impl Temporaries {
    fn bytes(self) -> usize {
        match self {
            Self::Buffers(count) => usize::from(count.max(1)) * TEMPORARY_BYTES,
            Self::Packed => PACKED_BYTES,
        }
    }
}

/// All the strings of one machine.
#[derive(Clone, Debug)]
pub struct Strings {
    program: Arc<[u8]>,
    /// The ring of temporary buffers, then the lasting texts.
    made: Vec<u8>,
    temporaries: Temporaries,
    /// Where the next temporary string goes, if it fits.
    next_temporary: usize,
    temporaries_made: u64,
    revision: u64,
    latest: StringId,
    /// The room of each text that can be released, by where it starts. It is a power of two.
    allocated: BTreeMap<usize, usize>,
    /// Where released room starts, by its size.
    released: BTreeMap<usize, Vec<usize>>,
    /// The strings that the host can rewrite.
    buffers: Vec<StringId>,
}

impl Strings {
    pub(crate) fn new(program: Arc<[u8]>, temporaries: Temporaries) -> Self {
        Self {
            program,
            made: vec![0; temporaries.bytes() + PADDING],
            temporaries,
            next_temporary: 0,
            temporaries_made: 0,
            revision: 0,
            latest: StringId::NULL,
            allocated: BTreeMap::new(),
            released: BTreeMap::new(),
            buffers: Vec::new(),
        }
    }

    fn with_made(&self, made: Vec<u8>) -> Self {
        Self {
            made,
            program: self.program.clone(),
            allocated: self.allocated.clone(),
            released: self.released.clone(),
            buffers: self.buffers.clone(),
            ..*self
        }
    }

    /// A copy with only the lasting texts, and the temporary ones.
    pub(crate) fn pack(&self) -> (Self, Sparse<u8>) {
        let (ring, lasting) = self.made.split_at(self.temporaries.bytes());
        (self.with_made(lasting.to_vec()), Sparse::new(ring, &[]))
    }

    /// Undoes [`Self::pack`].
    pub(crate) fn unpack(&self, ring: &Sparse<u8>) -> Self {
        let mut made = vec![0; ring.length() + self.made.len()];
        ring.apply(&mut made);
        made[ring.length()..].copy_from_slice(&self.made);
        self.with_made(made)
    }

    pub(crate) fn bytes(&self) -> usize {
        // A tree's nodes may be half empty.
        self.made.len() + self.allocated.len() * 2 * size_of::<(usize, usize)>()
    }

    /// The text of a string.
    #[inline]
    pub fn get(&self, string: StringId) -> Result<&[u8], Fault> {
        let tail = self.checked_tail(string)?;
        let length = tail.iter().take(MAX_LENGTH + 1).position(|&byte| byte == 0);
        Ok(&tail[..length.ok_or(Fault::LongString(MAX_LENGTH))?])
    }

    /// Whether two strings have the same text.
    #[inline(always)]
    pub fn equal(&self, left: StringId, right: StringId) -> Result<bool, Fault> {
        Ok(difference(self.checked_tail(left)?, self.checked_tail(right)?).0 == 0)
    }

    /// Keeps a text for as long as the machine lasts.
    pub fn add(&mut self, text: &[u8]) -> Result<StringId, Fault> {
        let start = self.grow(text.len() + 1)?;
        Ok(self.put(start, text))
    }

    /// Writes up to 31 bytes over a string that this method gave, so that each copy of it changes
    /// too. Given any other string, it makes a new one.
    pub fn rewrite(&mut self, string: StringId, text: &[u8]) -> Result<StringId, Fault> {
        let text = &text[..text.len().min(BUFFER_BYTES - 1)];
        if self.buffers.contains(&string) {
            return Ok(self.put((string.0 ^ RUNTIME_BIT) as usize, text));
        }
        let start = self.grow(BUFFER_BYTES)?;
        let string = self.put(start, text);
        self.buffers.push(string);
        Ok(string)
    }

    /// Keeps a text until it is [released](Self::release).
    #[doc(alias = "strzone")]
    pub fn allocate(&mut self, text: &[u8]) -> Result<StringId, Fault> {
        /// So that the records of tiny texts cannot outweigh the limit on the texts themselves.
        const MIN_CAPACITY: usize = 64;
        let room = (text.len() + 1).next_power_of_two().max(MIN_CAPACITY);
        let start = match self.released.get_mut(&room).and_then(Vec::pop) {
            Some(start) => start,
            None => self.grow(room)?,
        };
        self.allocated.insert(start, room);
        Ok(self.put(start, text))
    }

    /// Empties an [allocated](Self::allocate) string for reuse, and says whether it was one.
    #[doc(alias = "strunzone")]
    pub fn release(&mut self, string: StringId) -> bool {
        let start = (string.0 ^ RUNTIME_BIT) as usize;
        let Some(room) = self.allocated.remove(&start) else {
            return false;
        };
        self.made[start] = 0;
        self.revision += 1;
        self.released.entry(room).or_default().push(start);
        true
    }

    /// Keeps as much of a text as fits, for a while: see [`Temporaries`]. A program that keeps the
    /// string sees it change, as it would in an engine.
    pub fn add_temporary(&mut self, text: &[u8]) -> StringId {
        let room = match self.temporaries {
            Temporaries::Buffers(_) => TEMPORARY_BYTES,
            Temporaries::Packed => (text.len() + 1).min(MAX_PACKED_BYTES),
        };
        let fits = self.next_temporary + room <= self.temporaries.bytes();
        let start = if fits { self.next_temporary } else { 0 };
        self.next_temporary = start + room;
        self.temporaries_made += 1;
        self.latest = self.put(start, &text[..text.len().min(room - 1)]);
        self.latest
    }

    /// How many temporary strings there have been, and the latest of them.
    pub fn latest_temporary(&self) -> (u64, StringId) {
        (self.temporaries_made, self.latest)
    }

    /// A number that grows whenever a text is made or changed.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Whether each string made while running has the same text here as in another machine.
    pub fn has_made_the_same(&self, other: &Self) -> bool {
        self.made == other.made
    }

    /// Whether this string is a temporary one.
    pub fn is_temporary(&self, string: StringId) -> bool {
        ((string.0 ^ RUNTIME_BIT) as usize) < self.temporaries.bytes()
    }

    /// Whether this string's text can change while the string itself stays the same.
    pub fn is_volatile(&self, string: StringId) -> bool {
        let start = (string.0 ^ RUNTIME_BIT) as usize;
        let is_released = || self.released.values().any(|starts| starts.contains(&start));
        self.is_temporary(string)
            || self.buffers.contains(&string)
            || self.allocated.contains_key(&start)
            || is_released()
    }

    /// One byte of a text made while running, to change. Those of the program are shared.
    pub(crate) fn byte_mut(&mut self, at: StringId) -> Option<&mut u8> {
        let end = self.made.len() - PADDING;
        self.revision += 1;
        self.made[..end].get_mut((at.0 ^ RUNTIME_BIT) as usize)
    }

    fn grow(&mut self, bytes: usize) -> Result<usize, Fault> {
        let start = self.made.len() - PADDING;
        if start + bytes > MAX_BYTES {
            return Err(Fault::StringSpace(MAX_BYTES));
        }
        self.made.resize(start + bytes + PADDING, 0);
        Ok(start)
    }

    fn put(&mut self, start: usize, text: &[u8]) -> StringId {
        self.made[start..][..text.len()].copy_from_slice(text);
        self.made[start + text.len()] = 0;
        self.revision += 1;
        StringId(RUNTIME_BIT | start as u32)
    }

    /// The bytes from a string's start to the end of its block.
    #[inline(always)]
    pub(crate) fn tail(&self, string: StringId) -> Option<&[u8]> {
        let block: &[u8] = if string.0 & RUNTIME_BIT == 0 {
            &self.program
        } else {
            &self.made
        };
        let tail = block.get((string.0 & !RUNTIME_BIT) as usize..)?;
        (tail.len() >= PADDING).then_some(tail)
    }

    #[inline(always)]
    fn checked_tail(&self, string: StringId) -> Result<&[u8], Fault> {
        self.tail(string).ok_or(Fault::BadString(string.0 as i32))
    }
}

/// The difference between the first bytes that differ, which is what glibc's `strcmp` returns
/// and a program can see as the value of `!=`. With it comes how many words were read.
#[inline(always)]
pub(crate) fn difference(mut left: &[u8], mut right: &[u8]) -> (i32, u32) {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let mut words = 0;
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
            return (
                i32::from((first >> shift) as u8) - i32::from((second >> shift) as u8),
                words,
            );
        }
        (left, right, words) = (left_rest, right_rest, words + 4);
    }
    (0, words)
}
