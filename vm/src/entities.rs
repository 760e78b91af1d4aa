//! The fields of every entity, in one block of words.
//!
//! A program writes fields without telling its host. So that a host can still keep indexes over
//! them, every write, whoever makes it, leaves a trace here: see [`Entities::write_flags`] and
//! [`Entities::watch`].

use crate::error::Fault;
use crate::value::{Entity, Field, Value};

/// A pointer is an entity in its high half and a byte offset in its low half.
const POINTER_SHIFT: u32 = 16;
/// Leaves room below the 16,384 words that a pointer can reach for fields that a host reserves.
pub(crate) const MOST_DECLARED_WORDS: usize = 16_000;
const MOST_ENTITIES: usize = 1 << 15;
/// 160 MiB. Arcane Dimensions fits with every slot in use, and a host can afford a few snapshots.
const MOST_WORDS: usize = 40 << 20;

/// Entity memory. Slot 0, the world, always exists. Which slots are in use is the host's business.
///
/// Reading past the last entity gives zero, and writing there does nothing.
#[derive(Clone, Debug)]
pub struct Entities {
    words: Vec<u32>,
    stride: usize,
    write_flags: Vec<u8>,
    /// By field offset.
    watched: Box<[bool]>,
    reports: Vec<Entity>,
    /// By entity: whether it is in `reports`.
    reported: Vec<bool>,
    /// 1 while the world is read-only, so that one comparison checks for it.
    pub(crate) first_writable: u32,
}

impl Entities {
    pub(crate) fn new(stride: usize) -> Self {
        Self {
            words: vec![0; stride],
            stride,
            write_flags: vec![u8::MAX],
            watched: vec![false; stride].into(),
            reports: Vec::new(),
            reported: vec![false],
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
        let count = self.count();
        if count == MOST_ENTITIES || self.words.len() + self.stride > MOST_WORDS {
            return Err(Fault::TooManyEntities(count));
        }
        if self.words.capacity() < self.words.len() + self.stride {
            // Doubling would ask for twice the limit.
            self.words.reserve_exact(self.stride * (16 + count / 4));
        }
        self.words.resize(self.words.len() + self.stride, 0);
        self.write_flags.push(u8::MAX);
        self.reported.push(false);
        Ok(Entity(count as u32))
    }

    /// Sets every field of an entity to zero.
    pub fn clear(&mut self, entity: Entity) {
        if self.check(entity).is_ok() {
            self.words[entity.index() * self.stride..][..self.stride].fill(0);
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
            words: self.stride,
        })
    }

    /// All the words of an entity.
    #[inline]
    pub fn words(&self, entity: Entity) -> &[u32] {
        let start = entity.index().saturating_mul(self.stride);
        let range = start..start.saturating_add(self.stride);
        self.words.get(range).unwrap_or_default()
    }

    /// Reads a field.
    #[inline(always)]
    pub fn get<T: Value>(&self, entity: Entity, field: Field<T>) -> T {
        self.slice(entity, field)
            .map_or_else(crate::value::absent, T::from_words)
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
        let start = self.position(entity, field);
        if let Some(flags) = self.write_flags.get_mut(entity.index())
            && let Some(words) = self.words.get_mut(start..start + T::WORDS)
        {
            *flags = u8::MAX;
            value.to_words(words);
        } else {
            std::hint::cold_path();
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

    /// Has [`Self::take_report`] name each entity in which this field is written.
    pub fn watch<T: Value>(&mut self, field: Field<T>) {
        let words = self.watched.iter_mut().skip(field.offset() as usize);
        words.take(T::WORDS).for_each(|watched| *watched = true);
    }

    /// An entity in which a watched field was written since it was last reported.
    #[inline(always)]
    pub fn take_report(&mut self) -> Option<Entity> {
        let entity = self.reports.pop()?;
        self.reported[entity.index()] = false;
        Some(entity)
    }

    #[inline(always)]
    fn holds<T: Value>(&self, field: Field<T>) -> bool {
        u64::from(field.offset()) + T::WORDS as u64 <= self.stride as u64
    }

    #[inline(always)]
    fn position<T: Value>(&self, entity: Entity, field: Field<T>) -> usize {
        // The narrowing tells the compiler that nothing here can overflow.
        let position =
            u64::from(entity.0) * u64::from(self.stride as u16) + u64::from(field.offset());
        usize::try_from(position).unwrap_or(usize::MAX / 2)
    }

    #[inline(always)]
    fn slice<T: Value>(&self, entity: Entity, field: Field<T>) -> Option<&[u32]> {
        let start = self.position(entity, field);
        self.words.get(start..start + T::WORDS)
    }

    /// Reads for the program, which may name any entity and any field.
    #[inline(always)]
    pub(crate) fn load<T: Value>(&self, entity: Entity, field: Field<T>) -> Option<T> {
        if !self.holds(field) {
            return None;
        }
        self.slice(entity, field).map(T::from_words)
    }

    /// Writes likewise.
    #[inline(always)]
    pub(crate) fn store<T: Value>(
        &mut self,
        entity: Entity,
        field: Field<T>,
        value: T,
    ) -> Option<()> {
        let (offset, start) = (field.offset() as usize, self.position(entity, field));
        let watched = self.watched.get(offset..offset + T::WORDS)?;
        let watched = watched.iter().fold(false, |any, &word| any | word);
        *self.write_flags.get_mut(entity.index())? = u8::MAX;
        value.to_words(self.words.get_mut(start..start + T::WORDS)?);
        if watched {
            self.report(entity);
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

    #[cold]
    #[inline(never)]
    fn report(&mut self, entity: Entity) {
        if !std::mem::replace(&mut self.reported[entity.index()], true) {
            self.reports.push(entity);
        }
    }
}
