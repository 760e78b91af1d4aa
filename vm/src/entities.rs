//! The fields of every entity, in one block of words.
//!
//! A program writes fields without telling its host. So that a host can still keep indexes over
//! them, every write, whoever makes it, leaves a trace here: see [`Entities::write_flags`] and
//! [`Entities::watch`].

use std::ops::Range;

use crate::error::Fault;
use crate::value::{Entity, Field, Value};

/// A pointer is an entity in its high half and a byte offset in its low half.
const POINTER_SHIFT: u32 = 16;
/// Leaves room below the 16,384 words that a pointer can reach for fields that a host reserves.
pub(crate) const MOST_DECLARED_WORDS: usize = 16_000;
const MOST_ENTITIES: usize = 1 << 15;
/// 160 MiB. Arcane Dimensions fits with every slot in use, and a host can afford a few snapshots.
const MOST_WORDS: usize = 40 << 20;

/// Any 16-bit offset, and the three words after it.
const ROW_WORDS: usize = (1 << 16) + 3;
/// In the list of reports, for an entity that is not in it, and for its end.
const UNREPORTED: u32 = u32::MAX;
const NO_MORE: u32 = u32::MAX - 1;

/// An entity's fields and whatever follows them, which is so much that a 16-bit offset needs no check.
#[doc(hidden)]
pub type Row = [u32; ROW_WORDS];

/// Entity memory. Slot 0, the world, always exists. Which slots are in use is the host's business.
///
/// Reading past the last entity gives zero, and writing there does nothing.
#[derive(Debug)]
pub struct Entities {
    /// It ends where the last entity's [`Row`] does, so an entity exists if its row does.
    words: Vec<u32>,
    stride: u32,
    write_flags: Vec<u8>,
    /// By field offset.
    watched: Box<[bool]>,
    /// The [`summary_bit`] of each of those.
    watched_summary: u64,
    /// The entity last reported, and by entity the one before it. A linked list never has to grow,
    /// so the instructions that add to it call nothing.
    last_report: u32,
    earlier_reports: Vec<u32>,
    /// Takes the writes to rows that do not exist.
    nowhere: Option<Box<Row>>,
    /// 1 while the world is read-only, so that one comparison checks for it.
    pub(crate) first_writable: u32,
}

impl Clone for Entities {
    /// Pages of the last row that are never touched cost nothing.
    fn clone(&self) -> Self {
        let (mut words, used) = (vec![0; self.words.len()], self.count() * self.stride());
        words[..used].copy_from_slice(&self.words[..used]);
        Self {
            words,
            write_flags: self.write_flags.clone(),
            watched: self.watched.clone(),
            earlier_reports: self.earlier_reports.clone(),
            nowhere: None,
            ..*self
        }
    }
}

impl Entities {
    pub(crate) fn new(stride: usize) -> Self {
        Self {
            words: vec![0; ROW_WORDS],
            stride: stride as u32,
            write_flags: vec![u8::MAX],
            watched: vec![false; stride].into(),
            watched_summary: 0,
            last_report: NO_MORE,
            earlier_reports: vec![UNREPORTED],
            nowhere: None,
            first_writable: 0,
        }
    }

    /// How many slots there are.
    #[inline]
    pub fn count(&self) -> usize {
        self.write_flags.len()
    }

    /// Adds a slot with every field zero.
    pub fn push(&mut self) -> Result<Entity, Fault> {
        let (count, stride) = (self.count(), self.stride());
        if count == MOST_ENTITIES || (count + 1) * stride > MOST_WORDS {
            return Err(Fault::TooManyEntities(count));
        }
        if self.words.capacity() < self.words.len() + stride {
            // Doubling would ask for twice the limit.
            self.words.reserve_exact(stride * (16 + count / 4));
        }
        self.words.resize(self.words.len() + stride, 0);
        self.write_flags.push(u8::MAX);
        self.earlier_reports.push(UNREPORTED);
        Ok(Entity(count as u32))
    }

    /// Sets every field of an entity to zero.
    pub fn clear(&mut self, entity: Entity) {
        if self.check(entity).is_ok() {
            let stride = self.stride();
            self.words[entity.index() * stride..][..stride].fill(0);
            self.write_flags[entity.index()] = u8::MAX;
            self.report(entity);
        }
    }

    /// Passes on an entity that exists.
    #[inline]
    pub fn check(&self, entity: Entity) -> Result<Entity, Fault> {
        if entity.index() < self.count() {
            return Ok(entity);
        }
        Err(Fault::BadEntity {
            index: entity.0 as i32,
            count: self.count(),
        })
    }

    /// Passes on a field that lies within an entity.
    #[inline]
    pub fn check_field<T: Value>(&self, field: Field<T>) -> Result<Field<T>, Fault> {
        if self.holds(field) {
            return Ok(field);
        }
        Err(Fault::BadField {
            offset: field.offset() as i32,
            words: self.stride(),
        })
    }

    /// All the words of an entity.
    #[inline]
    pub fn words(&self, entity: Entity) -> &[u32] {
        self.existing_row(entity)
            .map_or(&[], |row| &row[..self.stride()])
    }

    /// For a host that reads several fields. An entity that does not exist has a row of zeros.
    #[doc(hidden)]
    #[inline(always)]
    pub fn row(&self, entity: Entity) -> &Row {
        static ZEROS: Row = [0; ROW_WORDS];
        self.existing_row(entity).unwrap_or(&ZEROS)
    }

    /// For a host that writes several fields as [`Self::set_unwatched`] does. It must keep to the
    /// entity's own.
    #[doc(hidden)]
    #[inline(always)]
    pub fn row_mut(&mut self, entity: Entity) -> &mut Row {
        let range = self.row_range(entity);
        if let Some(flags) = self.write_flags.get_mut(entity.index())
            && let Some(row) = self.words.get_mut(range).and_then(<[u32]>::first_chunk_mut)
        {
            *flags = u8::MAX;
            return row;
        }
        blank(&mut self.nowhere)
    }

    /// Reads a field.
    #[inline(always)]
    pub fn get<T: Value>(&self, entity: Entity, field: Field<T>) -> T {
        self.load(entity, field)
            .unwrap_or_else(crate::value::absent)
    }

    /// Writes a field.
    #[inline(always)]
    pub fn set<T: Value>(&mut self, entity: Entity, field: Field<T>, value: T) {
        self.store(entity, field, value);
    }

    /// Writes a field without reporting it as [`Self::watch`] would, for a host that updates its
    /// own indexes.
    #[inline(always)]
    pub fn set_unwatched<T: Value>(&mut self, entity: Entity, field: Field<T>, value: T) {
        if self.holds(field) && entity.index() < self.count() {
            value.to_words(&mut self.row_mut(entity)[within_row(field)]);
        }
    }

    /// Makes it a fault for the program to assign to the world's fields, or allows it again.
    pub fn protect_world(&mut self, protected: bool) {
        self.first_writable = protected.into();
    }

    /// A byte for each entity. Any write to the entity sets all eight bits, and the host clears
    /// each for a purpose of its own.
    #[inline(always)]
    pub fn write_flags(&mut self) -> &mut [u8] {
        &mut self.write_flags
    }

    /// One of those bytes.
    #[doc(hidden)]
    #[inline(always)]
    pub fn write_flags_of(&self, entity: Entity) -> u8 {
        self.write_flags
            .get(entity.index())
            .copied()
            .unwrap_or(u8::MAX)
    }

    /// Has [`Self::take_report`] name each entity in which this field is written.
    pub fn watch<T: Value>(&mut self, field: Field<T>) {
        let words = self.watched.iter_mut().skip(field.offset() as usize);
        words.take(T::WORDS).for_each(|watched| *watched = true);
        for word in 0..T::WORDS as u32 {
            self.watched_summary |= summary_bit(field.offset().saturating_add(word));
        }
    }

    /// An entity in which a watched field was written since it was last reported.
    #[inline(always)]
    pub fn take_report(&mut self) -> Option<Entity> {
        if self.last_report == NO_MORE {
            return None;
        }
        let entity = Entity(self.last_report);
        self.last_report = std::mem::replace(&mut self.earlier_reports[entity.index()], UNREPORTED);
        Some(entity)
    }

    #[inline(always)]
    fn holds<T: Value>(&self, field: Field<T>) -> bool {
        u64::from(field.offset()) + T::WORDS as u64 <= u64::from(self.stride)
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        self.stride as usize
    }

    #[inline(always)]
    fn row_range(&self, entity: Entity) -> Range<usize> {
        let start = u64::from(entity.0) * u64::from(self.stride);
        let place = |word: u64| usize::try_from(word).unwrap_or(usize::MAX);
        place(start)..place(start + ROW_WORDS as u64)
    }

    #[inline(always)]
    fn existing_row(&self, entity: Entity) -> Option<&Row> {
        self.words.get(self.row_range(entity))?.first_chunk()
    }

    /// Reads for the program, which may name any entity and any field.
    #[inline(always)]
    pub(crate) fn load<T: Value>(&self, entity: Entity, field: Field<T>) -> Option<T> {
        if !self.holds(field) {
            return None;
        }
        Some(T::from_words(
            &self.existing_row(entity)?[within_row(field)],
        ))
    }

    /// Writes likewise.
    #[inline(always)]
    pub(crate) fn store<T: Value>(
        &mut self,
        entity: Entity,
        field: Field<T>,
        value: T,
    ) -> Option<()> {
        let (offset, row) = (field.offset() as usize, self.row_range(entity));
        let watched = self.watched.get(offset..offset + T::WORDS)?;
        let watched = watched.iter().fold(false, |any, &word| any | word);
        *self.write_flags.get_mut(entity.index())? = u8::MAX;
        value.to_words(
            &mut self.words.get_mut(row)?.first_chunk_mut::<ROW_WORDS>()?[within_row(field)],
        );
        if watched {
            std::hint::cold_path();
            self.report(entity);
        }
        Some(())
    }

    /// Writes a word to each of some fields of one entity.
    #[inline(always)]
    pub(crate) fn store_each<const COUNT: usize>(
        &mut self,
        entity: Entity,
        fields: &FieldSet<COUNT>,
        words: [u32; COUNT],
    ) -> Option<()> {
        let range = self.row_range(entity);
        *self.write_flags.get_mut(entity.index())? = u8::MAX;
        let row: &mut Row = self.words.get_mut(range)?.first_chunk_mut()?;
        for (offset, word) in fields.offsets.into_iter().zip(words) {
            row[usize::from(offset)] = word;
        }
        if self.watched_summary & fields.summary != 0 {
            std::hint::cold_path();
            if fields
                .offsets
                .iter()
                .any(|&offset| self.watched.get(usize::from(offset)) == Some(&true))
            {
                self.report(entity);
            }
        }
        Some(())
    }

    #[inline(always)]
    pub(crate) fn pointer(&self, entity: Entity, field: Field<u32>) -> Option<u32> {
        let exists = entity.index() < self.count() && self.holds(field);
        exists.then(|| entity.0 << POINTER_SHIFT | field.offset() << 2)
    }

    /// The entity and the field that a pointer names. Neither need exist.
    #[inline(always)]
    pub fn pointee<T: Value>(pointer: u32) -> (Entity, Field<T>) {
        let bytes = pointer & ((1 << POINTER_SHIFT) - 1);
        (Entity(pointer >> POINTER_SHIFT), Field::at(bytes >> 2))
    }

    #[inline(always)]
    fn report(&mut self, entity: Entity) {
        if let Some(earlier @ &mut UNREPORTED) = self.earlier_reports.get_mut(entity.index()) {
            *earlier = std::mem::replace(&mut self.last_report, entity.0);
        }
    }
}

/// Fields that lie within an entity, and are written together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FieldSet<const COUNT: usize> {
    offsets: [u16; COUNT],
    summary: u64,
}

impl<const COUNT: usize> FieldSet<COUNT> {
    pub(crate) fn new(fields: [Field<u32>; COUNT]) -> Self {
        Self {
            offsets: fields.map(|field| field.offset() as u16),
            summary: fields
                .iter()
                .fold(0, |summary, field| summary | summary_bit(field.offset())),
        }
    }
}

/// Sets of fields with no such bit in common have no field in common.
fn summary_bit(offset: u32) -> u64 {
    1 << (offset % 64)
}

/// For a field that lies within an entity.
#[inline(always)]
fn within_row<T: Value>(field: Field<T>) -> Range<usize> {
    let start = usize::from(field.offset() as u16);
    start..start + T::WORDS
}

#[cold]
#[inline(never)]
fn blank(row: &mut Option<Box<Row>>) -> &mut Row {
    row.insert(
        vec![0; ROW_WORDS]
            .try_into()
            .expect("the length is a row's"),
    )
}
