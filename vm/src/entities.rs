//! The fields of every entity, in one block of words.
//!
//! A program writes fields without telling its host. So that a host can still keep indexes over
//! them, every write, whoever makes it, leaves a trace here: see [`Entities::write_flags`] and
//! [`Entities::watch`].

use std::ops::Range;

use crate::error::Fault;
use crate::sparse::Sparse;
use crate::value::{Entity, Field, Value};
use crate::watches::{FieldSet, Watches};

/// A pointer is an entity in its high half and a byte offset in its low half.
const POINTER_SHIFT: u32 = 16;
/// Leaves room below the 16,384 words that a pointer can reach for fields that a host reserves.
pub(crate) const MAX_DECLARED_WORDS: usize = 16_000;
const MAX_ENTITIES: usize = 1 << 15;
/// 160 MiB. Arcane Dimensions fits with every slot in use, and a host can afford a few snapshots.
const MAX_WORDS: usize = 40 << 20;

/// Growing may copy the last entity's whole [`Row`], so it is done seldom. Room that is never
/// used takes no memory.
const USUAL_GROWTH_WORDS: usize = 1 << 19;

/// Any 16-bit offset, and the three words after it.
const ROW_WORDS: usize = (1 << 16) + 3;

/// An entity's fields and whatever follows them, which is so much that a 16-bit offset needs no
/// check.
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
    watches: Watches,
    /// Takes the writes to rows that do not exist.
    nowhere: Option<Box<Row>>,
    /// 1 while the world is read-only, so that one comparison checks for it.
    pub(crate) first_writable: u32,
}

impl Clone for Entities {
    /// Pages of the last row that are never touched cost nothing.
    fn clone(&self) -> Self {
        // In a snapshot it has no words.
        let used = self.words.len().min(self.count() * self.stride());
        let mut words = vec![0; self.words.len()];
        words[..used].copy_from_slice(&self.words[..used]);
        self.with_words(words)
    }
}

impl Entities {
    fn with_words(&self, words: Vec<u32>) -> Self {
        Self {
            words,
            write_flags: self.write_flags.clone(),
            watches: self.watches.clone(),
            nowhere: None,
            ..*self
        }
    }

    /// A copy with no fields, and the fields.
    pub(crate) fn pack(&self) -> (Self, Sparse<u32>) {
        let used = &self.words[..self.count() * self.stride()];
        (self.with_words(Vec::new()), Sparse::new(used, &[]))
    }

    /// Undoes [`Self::pack`], in memory that it takes from `old`.
    pub(crate) fn unpack(&self, fields: &Sparse<u32>, old: &mut Self) -> Self {
        let mut words = std::mem::take(&mut old.words);
        words[..old.count() * old.stride()].fill(0);
        let length = (self.count() - 1) * self.stride() + ROW_WORDS;
        words.reserve_exact(length.saturating_sub(words.len()));
        words.resize(length, 0);
        fields.apply(&mut words);
        self.with_words(words)
    }

    /// Of all but the fields.
    pub(crate) fn bytes(&self) -> usize {
        self.count() * (size_of::<u8>() + size_of::<u32>()) + self.stride()
    }

    pub(crate) fn new(stride: usize) -> Self {
        // Only a host that reserves fields without end gets near this.
        let stride = stride.min(u16::MAX.into());
        Self {
            words: vec![0; ROW_WORDS],
            stride: stride as u32,
            write_flags: vec![u8::MAX],
            watches: Watches::new(stride),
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
        if count == MAX_ENTITIES || (count + 1) * stride > MAX_WORDS {
            return Err(Fault::TooManyEntities(count));
        }
        if self.words.capacity() < self.words.len() + stride {
            // Doubling would ask for twice the limit.
            (self.words).reserve_exact(
                USUAL_GROWTH_WORDS
                    .min(512 * stride)
                    .max(stride * (16 + count / 4)),
            );
        }
        self.words.resize(self.words.len() + stride, 0);
        self.write_flags.push(u8::MAX);
        self.watches.grow();
        Ok(Entity(count as u32))
    }

    /// Sets every field of an entity to zero.
    pub fn clear(&mut self, entity: Entity) {
        if self.check(entity).is_ok() {
            let stride = self.stride();
            self.words[entity.index() * stride..][..stride].fill(0);
            self.write_flags[entity.index()] = u8::MAX;
            self.watches.report(entity);
        }
    }

    /// Returns the entity, or a fault if it does not exist.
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

    /// Returns the field, or a fault if it does not lie within an entity.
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
    /// entity's own. An entity that does not exist has a scratch row.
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
        scratch(&mut self.nowhere)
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

    /// One entity's byte of [`Self::write_flags`].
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
        self.watches.add(field);
    }

    /// An entity in which a watched field was written since it was last reported.
    #[inline(always)]
    pub fn take_report(&mut self) -> Option<Entity> {
        self.watches.take_report()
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

    /// Writes for the program, which may name any entity and any field.
    #[inline(always)]
    pub(crate) fn store<T: Value>(
        &mut self,
        entity: Entity,
        field: Field<T>,
        value: T,
    ) -> Option<()> {
        let is_watched = self.watches.covers(field)?;
        value.to_words(&mut self.written_row(entity)?[within_row(field)]);
        if is_watched {
            std::hint::cold_path();
            self.watches.report(entity);
        }
        Some(())
    }

    #[inline(always)]
    fn written_row(&mut self, entity: Entity) -> Option<&mut Row> {
        let range = self.row_range(entity);
        *self.write_flags.get_mut(entity.index())? = u8::MAX;
        self.words.get_mut(range)?.first_chunk_mut()
    }

    /// Writes a word to each of some fields of one entity.
    #[inline(always)]
    pub(crate) fn store_each<const COUNT: usize>(
        &mut self,
        entity: Entity,
        fields: &FieldSet<COUNT>,
        words: [u32; COUNT],
    ) -> Option<()> {
        let row = self.written_row(entity)?;
        for (offset, word) in fields.offsets.into_iter().zip(words) {
            row[usize::from(offset)] = word;
        }
        if self.watches.covers_any(fields) {
            self.watches.report(entity);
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
}

/// For a field that lies within an entity.
#[inline(always)]
fn within_row<T: Value>(field: Field<T>) -> Range<usize> {
    let start = usize::from(field.offset() as u16);
    start..start + T::WORDS
}

#[cold]
#[inline(never)]
fn scratch(row: &mut Option<Box<Row>>) -> &mut Row {
    row.get_or_insert_with(|| {
        vec![0; ROW_WORDS]
            .try_into()
            .expect("the length is a row's")
    })
}
