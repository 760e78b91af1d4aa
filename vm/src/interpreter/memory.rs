//! Memory as extended programs see it: through pointers, which count in bytes and are checked on
//! every use.
//!
//! | Pointer | What it points to |
//! |---|---|
//! | `0x0000_0000` on | A field of an entity, or to a load of bytes, the program's strings |
//! | `0x8000_0000` on | The strings made while running, by the byte |
//! | `0xc000_0000` on | The globals |
//! | `0xe000_0000` on | What running functions have pushed |

use std::cell::Cell;

use super::State;
use super::arithmetic::Words;
use crate::entities::Entities;
use crate::error::Fault;
use crate::globals::{self, Window};
use crate::value::{Entity, Field, StringId, Type};

pub(crate) const GLOBALS: u32 = 0xc000_0000;
pub(super) const STACK: u32 = 0xe000_0000;

pub(super) struct Memory<'a> {
    pub(super) window: &'a mut Window,
    pub(super) state: &'a mut State,
    /// How many globals the program has.
    pub(super) global_count: usize,
    /// How many words the statement has cleared or compared.
    pub(super) words_worked: Cell<u32>,
}

/// Reads a value a word at a time.
fn read_words(kind: Type, mut word: impl FnMut(u32) -> Result<u32, Fault>) -> Result<Words, Fault> {
    let mut words = [0; 3];
    for (place, value) in (0..).zip(&mut words[..kind.words()]) {
        *value = word(place)?;
    }
    Ok(words)
}

impl Memory<'_> {
    /// Reads a verified operand. It always takes three words, as a vector copy does.
    #[inline]
    pub(super) fn get(&self, offset: u32) -> Words {
        [0, 1, 2].map(|place| globals::read(self.window, &self.state.far, offset as usize + place))
    }

    /// Writes a verified operand.
    #[inline]
    pub(super) fn set(&mut self, offset: u32, kind: Type, words: Words) {
        for (at, &word) in (offset as usize..).zip(&words[..kind.words()]) {
            globals::write(self.window, &mut self.state.far, at, word);
        }
    }

    /// Returns a computed offset if a value there lies within the globals.
    pub(super) fn global(&self, offset: i64, kind: Type) -> Result<u32, Fault> {
        let end = self.global_count as i64 - kind.words() as i64 + 1;
        if !(0..end).contains(&offset) {
            return Err(Fault::BadIndex {
                index: offset,
                first: 0,
                end,
            });
        }
        Ok(offset as u32)
    }

    pub(super) fn load_field(&self, entity: u32, field: u32, kind: Type) -> Result<Words, Fault> {
        let entities = &self.state.entities;
        let entity = entities.check(Entity(entity))?;
        read_words(kind, |place| {
            Ok(entities.get(
                entity,
                entities.check_field(Field::at(field.saturating_add(place)))?,
            ))
        })
    }

    pub(super) fn field_address(&self, entity: u32, field: u32) -> Result<u32, Fault> {
        if entity < self.state.entities.first_writable {
            return Err(Fault::WorldAssignment);
        }
        self.load_field(entity, field, Type::Float)?;
        let pointer = self
            .state
            .entities
            .pointer(Entity(entity), Field::at(field));
        pointer.ok_or(Fault::BadPointer(field))
    }

    pub(super) fn load(&self, pointer: u32, kind: Type) -> Result<Words, Fault> {
        read_words(kind, |place| {
            self.load_word(pointer.wrapping_add(4 * place))
                .ok_or(Fault::BadPointer(pointer))
        })
    }

    /// Writes all of a value or none of it.
    pub(super) fn store(&mut self, pointer: u32, kind: Type, words: Words) -> Result<(), Fault> {
        self.load(pointer, kind)?;
        for (place, &word) in (0..).zip(&words[..kind.words()]) {
            self.store_word(pointer.wrapping_add(4 * place), word);
        }
        Ok(())
    }

    pub(super) fn load_byte(&self, pointer: u32) -> Result<u8, Fault> {
        let byte = match pointer {
            ..GLOBALS => self
                .state
                .strings
                .tail(StringId(pointer))
                .map(|tail| tail[0]),
            _ => self
                .load_word(pointer)
                .map(|word| word.to_le_bytes()[pointer as usize % 4]),
        };
        byte.ok_or(Fault::BadPointer(pointer))
    }

    pub(super) fn store_byte(&mut self, pointer: u32, byte: u8) -> Result<(), Fault> {
        let bad = Fault::BadPointer(pointer);
        if pointer < GLOBALS {
            *self.state.strings.byte_mut(StringId(pointer)).ok_or(bad)? = byte;
            return Ok(());
        }
        let mut bytes = self.load_word(pointer).ok_or(bad)?.to_le_bytes();
        bytes[pointer as usize % 4] = byte;
        self.store_word(pointer, u32::from_le_bytes(bytes));
        Ok(())
    }

    fn load_word(&self, pointer: u32) -> Option<u32> {
        match pointer {
            STACK.. => self
                .state
                .stack
                .pushed()
                .get((pointer - STACK) as usize / 4)
                .copied(),
            GLOBALS.. => Some(
                self.get(
                    self.global(i64::from((pointer - GLOBALS) / 4), Type::Float)
                        .ok()?,
                )[0],
            ),
            _ => {
                let (entity, field) = Entities::pointee(pointer);
                self.state.entities.load(entity, field)
            }
        }
    }

    /// For a word that [`Self::load_word`] has found.
    fn store_word(&mut self, pointer: u32, word: u32) {
        match pointer {
            STACK.. => self.state.stack.pushed_mut()[(pointer - STACK) as usize / 4] = word,
            GLOBALS.. => self.set((pointer - GLOBALS) / 4, Type::Float, [word, 0, 0]),
            _ => {
                let (entity, field) = Entities::pointee(pointer);
                self.state.entities.set(entity, field, word);
            }
        }
    }
}
