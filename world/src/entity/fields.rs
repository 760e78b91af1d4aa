//! One entity's fields, found once and then read or written with no further checks.

use std::ops::{Deref, Range};

use glam::{Vec3, Vec3A};
use qcvm_vm::{Entity, Row, Value};

use crate::collision::Bounds;
use crate::entity::bindings::field::{MAXS, MINS};
use crate::entity::bindings::{Bindings, FieldKey};
use crate::world::World;

#[derive(Clone, Copy)]
pub(crate) struct Fields<'a, Words = &'a Row> {
    row: Words,
    bindings: &'a Bindings,
}

pub(crate) type FieldsMut<'a> = Fields<'a, &'a mut Row>;

impl<Words: Deref<Target = Row>> Fields<'_, Words> {
    #[inline(always)]
    pub(crate) fn get<T: Value>(&self, key: FieldKey<T>) -> T {
        let offset = self.bindings.field(key).offset() as u16;
        if T::WORDS == 3 && key.is_read_after_write() {
            // With the sum in 16 bits, the compiler cannot tell that the words are neighbours.
            // One read across two recent writes would have to wait until both reached the cache.
            let places = [
                offset.into(),
                offset.wrapping_add(1).into(),
                usize::from(offset) + 2,
            ];
            return T::from_words(&places.map(|place| self.row[place]));
        }
        T::from_words(&self.row[self.place(key)])
    }

    /// Reads a vector in one piece, which is quickest unless it was only just written.
    #[inline(always)]
    pub(crate) fn settled(&self, key: FieldKey<Vec3>) -> Vec3A {
        let start = self.place(key).start;
        Vec3A::from_vec4(
            [0, 1, 2, 3]
                .map(|lane| f32::from_bits(self.row[start + lane]))
                .into(),
        )
    }

    /// The entity's box, around its origin.
    #[inline(always)]
    pub(crate) fn own_box(&self) -> Bounds {
        Bounds {
            min: self.settled(MINS),
            max: self.settled(MAXS),
        }
    }

    #[inline(always)]
    fn place<T: Value>(&self, key: FieldKey<T>) -> Range<usize> {
        let start = self.bindings.field(key).offset() as usize;
        start..start + T::WORDS
    }
}

impl FieldsMut<'_> {
    /// Any index that depends on the field is the caller's to bring up to date.
    #[inline(always)]
    pub(crate) fn set<T: Value>(&mut self, key: FieldKey<T>, value: T) {
        let place = self.place(key);
        value.to_words(&mut self.row[place]);
    }

    /// Replaces a field with a function of its value.
    #[inline(always)]
    pub(crate) fn update<T: Value>(&mut self, key: FieldKey<T>, change: impl FnOnce(T) -> T) {
        self.set(key, change(self.get(key)));
    }
}

impl World {
    #[inline(always)]
    pub(crate) fn fields(&self, entity: Entity) -> Fields<'_> {
        Fields {
            row: self.level.vm.entities().row(entity),
            bindings: &self.bindings,
        }
    }

    /// Counts as a write to the entity, whether or not one follows.
    #[inline(always)]
    pub(crate) fn fields_mut(&mut self, entity: Entity) -> FieldsMut<'_> {
        Fields {
            row: self.level.vm.entities_mut().row_mut(entity),
            bindings: &self.bindings,
        }
    }
}
