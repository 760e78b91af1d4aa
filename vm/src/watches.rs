//! The fields that a host watches, and the entities in which they have been written.

use crate::value::{Entity, Field, Value};

/// In the list of reports, for an entity that is not in it, and for its end.
const UNREPORTED: u32 = u32::MAX;
const NO_MORE: u32 = u32::MAX - 1;

#[derive(Clone, Debug)]
pub(crate) struct Watches {
    /// By field offset.
    watched: Box<[bool]>,
    /// The [`summary_bit`] of each of those.
    summary: u64,
    /// The entity last reported, and by entity the one before it. A linked list never has to grow,
    /// so the instructions that add to it call nothing.
    last_report: u32,
    earlier_reports: Vec<u32>,
}

impl Watches {
    /// For entities of this many words, and with room for the world.
    pub(crate) fn new(words: usize) -> Self {
        Self {
            watched: vec![false; words].into(),
            summary: 0,
            last_report: NO_MORE,
            earlier_reports: vec![UNREPORTED],
        }
    }

    /// Makes room for the next entity.
    pub(crate) fn grow(&mut self) {
        self.earlier_reports.push(UNREPORTED);
    }

    pub(crate) fn add<T: Value>(&mut self, field: Field<T>) {
        let words = self.watched.iter_mut().enumerate();
        for (offset, watched) in words.skip(field.offset() as usize).take(T::WORDS) {
            *watched = true;
            self.summary |= summary_bit(offset);
        }
    }

    /// Whether any word of a field is watched, if the field lies within an entity.
    #[inline(always)]
    pub(crate) fn covers<T: Value>(&self, field: Field<T>) -> Option<bool> {
        let offset = field.offset() as usize;
        let words = self.watched.get(offset..offset + T::WORDS)?;
        Some(words.iter().fold(false, |any, &word| any | word))
    }

    #[inline(always)]
    pub(crate) fn covers_any<const COUNT: usize>(&self, fields: &FieldSet<COUNT>) -> bool {
        if self.summary & fields.summary == 0 {
            return false;
        }
        std::hint::cold_path();
        fields
            .offsets
            .iter()
            .any(|&offset| self.watched.get(usize::from(offset)) == Some(&true))
    }

    #[inline(always)]
    pub(crate) fn report(&mut self, entity: Entity) {
        if let Some(earlier @ &mut UNREPORTED) = self.earlier_reports.get_mut(entity.index()) {
            *earlier = std::mem::replace(&mut self.last_report, entity.0);
        }
    }

    #[inline(always)]
    pub(crate) fn take_report(&mut self) -> Option<Entity> {
        if self.last_report == NO_MORE {
            return None;
        }
        let entity = Entity(self.last_report);
        self.last_report = std::mem::replace(&mut self.earlier_reports[entity.index()], UNREPORTED);
        Some(entity)
    }
}

/// Fields that lie within an entity, and are written together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FieldSet<const COUNT: usize> {
    pub(crate) offsets: [u16; COUNT],
    summary: u64,
}

impl<const COUNT: usize> FieldSet<COUNT> {
    pub(crate) fn new(fields: [Field<u32>; COUNT]) -> Self {
        let offsets = fields.map(|field| field.offset() as u16);
        Self {
            offsets,
            summary: offsets
                .iter()
                .fold(0, |summary, &offset| summary | summary_bit(offset.into())),
        }
    }
}

/// Sets of fields with no such bit in common have no field in common.
fn summary_bit(offset: usize) -> u64 {
    1 << (offset % 64)
}
