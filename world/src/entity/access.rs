//! Reading and writing the fields, globals and arguments that the engine shares with the game.

use qcvm_vm::{Entity, Fault, Global, StringId, Value};

use crate::entity::bindings::{FieldKey, GlobalKey, field};
use crate::error::Result;
use crate::text;
use crate::work::steps;
use crate::world::World;

impl World {
    /// Reads one of the engine's fields.
    #[inline(always)]
    pub fn get<T: Value>(&self, entity: Entity, key: FieldKey<T>) -> T {
        self.fields(entity).get(key)
    }

    /// Writes one of the engine's fields.
    #[inline(always)]
    pub fn set<T: Value>(&mut self, entity: Entity, key: FieldKey<T>, value: T) {
        self.set_unindexed(entity, key, value);
        if key.is_indexed() {
            self.reindex(entity);
        }
    }

    #[inline(always)]
    pub(crate) fn set_unindexed<T: Value>(&mut self, entity: Entity, key: FieldKey<T>, value: T) {
        self.fields_mut(entity).set(key, value);
    }

    /// Replaces a field with a function of its value.
    #[inline(always)]
    pub(crate) fn update<T: Value>(
        &mut self,
        entity: Entity,
        key: FieldKey<T>,
        change: impl FnOnce(T) -> T,
    ) {
        self.fields_mut(entity).update(key, change);
        if key.is_indexed() {
            self.reindex(entity);
        }
    }

    /// Reads one of the engine's globals.
    #[inline(always)]
    pub fn global<T: Value>(&self, key: GlobalKey<T>) -> T {
        self.level.vm.get(self.bindings.global(key))
    }

    /// Writes one of the engine's globals.
    #[inline(always)]
    pub fn set_global<T: Value>(&mut self, key: GlobalKey<T>, value: T) {
        self.level.vm.set(self.bindings.global(key), value);
    }

    /// An argument of the builtin being called, counting from 0.
    #[inline(always)]
    pub fn argument<T: Value>(&self, index: usize) -> T {
        if T::WORDS == 3 && index < 8 {
            // It was just written a word at a time, and is quickest to read in the same way.
            let start = Global::<T>::argument(index).offset();
            let places = [0, std::hint::black_box(1u8).into(), 2];
            return T::from_words(
                &places.map(|place: u32| self.level.vm.get(Global::at(start + place))),
            );
        }
        self.level.vm.get(Global::argument(index))
    }

    /// Leaves the result of the builtin being called.
    #[inline(always)]
    pub fn set_result<T: Value>(&mut self, value: T) {
        self.level.vm.set(Global::RESULT, value);
    }

    /// The text of a string.
    #[inline]
    pub fn text(&self, string: StringId) -> Result<&[u8]> {
        let text = self.level.vm.strings().get(string);
        self.work.add(match text {
            Ok(text) => steps::TEXT + text.len(),
            Err(Fault::LongString(length)) => length,
            Err(_) => 0,
        });
        Ok(text?)
    }

    /// An entity for a message, such as `#12 (func_door)`.
    pub fn describe(&self, entity: Entity) -> String {
        match self.classname(entity) {
            [] => entity.to_string(),
            classname => format!("{entity} ({})", text::name(classname)),
        }
    }

    /// An entity's classname, or nothing if it has none.
    pub fn classname(&self, entity: Entity) -> &[u8] {
        self.text(self.get(entity, field::CLASSNAME))
            .unwrap_or_default()
    }
}
