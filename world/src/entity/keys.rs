//! Setting fields from the keys and values of entity text.

use glam::Vec3;
use qcvm_vm::{Definition, Entity, Field, Global, Type, Value};

use crate::entity::slots::Alpha;
use crate::error::{Error, Result};
use crate::number::{read_c_integer, read_cvar, read_float, read_integer, read_number};
use crate::text;
use crate::world::World;

/// The engine copies a vector's text into a buffer of this size.
const MAX_VECTOR_BYTES: usize = 127;

impl World {
    /// Sets a field as a map's key and value would. Says whether the game has such a field, or the
    /// key is one that games never see.
    #[doc(alias = "ED_ParseEdict")]
    pub fn set_key(&mut self, entity: Entity, key: &[u8], value: &[u8]) -> Result<bool> {
        let yaw_only;
        let (name, value) = match key {
            [b'_', ..] => return Ok(true),
            b"angle" => {
                yaw_only = [b"0 ", value, b" 0"].concat();
                (&b"angles"[..], &yaw_only[..])
            }
            // `light` is taken by the spawn function of that name.
            b"light" => (&b"light_lev"[..], value),
            _ => (
                &key[..key.len() - key.iter().rev().take_while(|&&byte| byte == b' ').count()],
                value,
            ),
        };
        if name == b"alpha" {
            self.level
                .slots
                .set_alpha(entity, Alpha::new(read_cvar(value)));
        }
        let program = self.game.program.clone();
        let Some(field) = program.find_field(name) else {
            return Ok(false);
        };
        for (offset, word) in (field.offset..).zip(self.parse_value(field, value)?) {
            self.level
                .vm
                .entities_mut()
                .set(entity, Field::at(offset), word);
        }
        self.reindex_written();
        Ok(true)
    }

    pub(crate) fn set_global_from_text(&mut self, global: &Definition, value: &[u8]) -> Result {
        for (offset, word) in (global.offset..).zip(self.parse_value(global, value)?) {
            self.level.vm.set(Global::at(offset), word);
        }
        Ok(())
    }

    /// The words that a text stands for in a field or a global.
    #[doc(alias = "ED_ParseEpair")]
    fn parse_value(
        &mut self,
        definition: &Definition,
        value: &[u8],
    ) -> Result<impl Iterator<Item = u32> + use<>> {
        let program = &self.game.program;
        let unknown = |what: &str| {
            let (key, value) = (&definition.name, text::name(value));
            Error::refused(format!(
                "`{key}` is set to `{value}`, but the game has no such {what}"
            ))
        };
        let mut words = [0; 3];
        let mut count = definition.kind.words();
        match definition.kind {
            Type::Float => words[0] = read_float(value).to_bits(),
            Type::Vector => read_vector(value).to_words(&mut words),
            Type::String => words[0] = self.level.vm.strings_mut().add(&unescape(value))?.0,
            Type::Entity => words[0] = read_integer(value) as u32,
            Type::Function => {
                words[0] = program
                    .find_function(value)
                    .ok_or_else(|| unknown("function"))?
                    .0
            }
            // The engine takes the field's offset for that of a global, and stores what is there.
            Type::Field => {
                words[0] = self.level.vm.get(Global::at(
                    program
                        .find_field(value)
                        .ok_or_else(|| unknown("field"))?
                        .offset,
                ))
            }
            kind if kind.is_extended_number() && self.profile.rules.runs_extended_opcodes => {
                let bits = match kind {
                    Type::Double => read_number(value).unwrap_or_default().to_bits(),
                    _ => read_c_integer(value),
                };
                words = [bits as u32, (bits >> 32) as u32, 0];
            }
            _ => count = 0,
        }
        Ok(words.into_iter().take(count))
    }
}

/// Each single space ends a component, so two in a row make one zero.
fn read_vector(value: &[u8]) -> Vec3 {
    let mut parts = value[..value.len().min(MAX_VECTOR_BYTES)].split(|&byte| byte == b' ');
    Vec3::from_array([(); 3].map(|()| parts.next().map_or(0.0, read_float)))
}

/// `\n` is a line feed. Any other byte after a backslash is lost, even in a Windows path.
#[doc(alias = "ED_NewString")]
fn unescape(value: &[u8]) -> Vec<u8> {
    let mut bytes = value.iter().copied();
    let next = || match bytes.next()? {
        b'\\' if bytes.next() == Some(b'n') => Some(b'\n'),
        byte => Some(byte),
    };
    std::iter::from_fn(next).collect()
}
