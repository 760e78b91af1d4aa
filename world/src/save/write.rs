//! The text of a save, byte for byte as QuakeSpasm writes it.

use hashbrown::HashMap;
use qcvm_vm::{Definition, Entity, Fault, Function, Global, StringId, Type};

use super::VERSION;
use crate::entity::bindings::{field, global};
use crate::entity::slots::Alpha;
use crate::error::{Error, Result};
use crate::formats::entity_text::MAX_TEXT_BYTES;
use crate::number::write_fixed;
use crate::world::World;

const TITLE_BYTES: usize = 22;
const COMMENT_BYTES: usize = 39;
/// Engines read a value into a buffer of this size.
pub(super) const MAX_VALUE_BYTES: usize = 1023;
/// Four quotes, a space and a line feed.
const PUNCTUATION_BYTES: usize = 6;

impl World {
    /// The contents of a `.sav` for the game as it is now.
    #[doc(alias = "Host_Savegame_f")]
    pub fn save(&self) -> Result<Vec<u8>> {
        self.check_can_save()?;
        if !self.has_level() {
            return Err(Error::invalid("no level is loaded"));
        }
        let mut lines = vec![VERSION.into(), self.save_comment()];
        lines.extend(self.run.players[0].spawn_parms.map(|parm| fixed(&[parm])));
        lines.push(self.level.skill.to_string().into());
        lines.push(self.level.map.file_stem.clone().into());
        lines.push(format!("{:.6}", self.level.time).into());
        // An engine would skip a blank line, and a style with no pattern is at normal brightness.
        lines.extend(self.level.light_styles.iter().map(|style| match style {
            Some(pattern) if !pattern.is_empty() => one_word(pattern),
            _ => b"m".into(),
        }));
        let mut output = lines.join(&b'\n');
        output.extend(b"\n{\n");
        let mut writer = ValueWriter::new(self);
        for global in self.game.program.globals() {
            let is_kept = matches!(global.kind, Type::String | Type::Float | Type::Entity)
                || global.kind.is_extended_number() && self.profile.rules.runs_extended_opcodes;
            if global.saved && is_kept {
                let words =
                    [0, 1].map(|place| self.level.vm.get(Global::at(global.offset + place)));
                let words = &words[..global.kind.words()];
                write_pair(&mut output, &global.name, &writer.spell(global, words)?);
            }
        }
        output.extend(b"}\n");
        for entity in (0..self.entity_count() as u32).map(Entity) {
            output.extend(b"{\n");
            if self.is_in_use(entity) {
                self.write_fields(entity, &mut writer, &mut output)?;
            }
            output.extend(b"}\n");
        }
        Ok(output)
    }

    /// Refuses a game that the format cannot hold, so that a caller can find out before playing.
    pub fn check_can_save(&self) -> Result {
        match self.run.players.len() {
            1 => Ok(()),
            count => Err(Error::invalid(format!(
                "a saved game holds one player, and this run has {count} slots"
            ))),
        }
    }

    #[doc(alias = "Host_SavegameComment")]
    fn save_comment(&self) -> Vec<u8> {
        let title = self.text(self.get(Entity::WORLD, field::MESSAGE));
        let mut comment = title.unwrap_or_default().to_vec();
        comment.resize(TITLE_BYTES, b' ');
        let [killed, total] =
            [global::KILLED_MONSTERS, global::TOTAL_MONSTERS].map(|key| self.global(key) as i32);
        comment.extend(format!("kills:{killed:3}/{total:3}").bytes());
        comment.resize(COMMENT_BYTES, b' ');
        one_word(&comment)
    }

    /// A value as a save spells it.
    pub(crate) fn saved_text(&self, definition: &Definition, words: &[u32]) -> Result<Vec<u8>> {
        self.spend(self.game.program.fields().len())?;
        ValueWriter::new(self).text(definition, words)
    }

    /// The test is meant for `origin_x`, but only FTE looks at the last letter.
    pub(super) fn is_dropped_name(&self, name: &str) -> bool {
        let keeps_others = self.profile.rules.runs_extended_opcodes;
        matches!(name.as_bytes(), [.., b'_', last] if !keeps_others || b"xyz".contains(last))
    }

    #[doc(alias = "ED_Write")]
    fn write_fields(
        &self,
        entity: Entity,
        writer: &mut ValueWriter<'_>,
        output: &mut Vec<u8>,
    ) -> Result {
        let (program, all_words) = (&self.game.program, self.level.vm.entities().words(entity));
        for field in program.fields().iter().skip(1) {
            let words = all_words.get(field.offset as usize..);
            let words = words.and_then(|rest| rest.get(..field.kind.words()));
            if let Some(words) = words.filter(|words| words.iter().any(|&word| word != 0))
                && !self.is_dropped_name(&field.name)
                && !matches!(field.kind, Type::Other(_))
            {
                write_pair(output, &field.name, &writer.spell(field, words)?);
            }
        }
        let alpha = self.level.slots.alpha(entity);
        if alpha != Alpha::DEFAULT && program.find_field("alpha").is_none() {
            write_pair(output, "alpha", &fixed(&[alpha.to_float()]));
        }
        Ok(())
    }
}

/// Turns values into text, for as long as the save can still be loaded.
struct ValueWriter<'a> {
    world: &'a World,
    /// The first at each offset.
    field_names: HashMap<u32, &'a String>,
    bytes: usize,
}

impl<'a> ValueWriter<'a> {
    fn new(world: &'a World) -> Self {
        let fields = world.game.program.fields().iter().rev();
        let field_names = fields.map(|field| (field.offset, &field.name)).collect();
        Self {
            world,
            field_names,
            bytes: 0,
        }
    }

    fn spell(&mut self, definition: &Definition, words: &[u32]) -> Result<Vec<u8>> {
        let text = self.text(definition, words)?;
        self.bytes += definition.name.len() + text.len() + PUNCTUATION_BYTES;
        if self.bytes > MAX_TEXT_BYTES {
            return Err(Error::refused(format!(
                "the save would be larger than the limit of {} MiB",
                MAX_TEXT_BYTES >> 20
            )));
        }
        Ok(text)
    }

    #[doc(alias = "PR_UglyValueString")]
    fn text(&self, definition: &Definition, words: &[u32]) -> Result<Vec<u8>> {
        let (program, word) = (&self.world.game.program, words[0]);
        let name = |name: Option<&String>| name.cloned().unwrap_or_default().into_bytes();
        let wide = || u64::from(word) | u64::from(words[1]) << 32;
        Ok(match definition.kind {
            Type::Integer => (word as i32).to_string().into(),
            Type::Long => (wide() as i64).to_string().into(),
            Type::UnsignedLong => wide().to_string().into(),
            Type::Double => format!("{:.6}", f64::from_bits(wide())).into(),
            Type::Float | Type::Vector => {
                fixed(&Vec::from_iter(words.iter().copied().map(f32::from_bits)))
            }
            Type::String => match self.world.level.vm.strings().get(StringId(word)) {
                Err(fault @ Fault::LongString(_)) => return Err(fault.into()),
                text => text.unwrap_or_default().to_vec(),
            },
            Type::Entity | Type::Unsigned => word.to_string().into(),
            Type::Function => name(program.function(Function(word)).map(|info| &info.name)),
            Type::Field => name(self.field_names.get(&word).copied()),
            Type::Void => b"void".into(),
            _ => b"bad type 7".into(),
        })
    }
}

fn write_pair(output: &mut Vec<u8>, key: &str, value: &[u8]) {
    for (text, end) in [(key.as_bytes(), b"\" "), (value, b"\"\n")] {
        output.push(b'"');
        // The format has no escape for a quote, which would spoil the rest of the file.
        let unquoted = |&byte| if byte == b'"' { b'\'' } else { byte };
        output.extend(text.iter().take(MAX_VALUE_BYTES).map(unquoted));
        output.extend(end);
    }
}

fn fixed(values: &[f32]) -> Vec<u8> {
    let mut text = Vec::new();
    for &value in values {
        _ = write_fixed(&mut text, value, 0, 6);
        text.push(b' ');
    }
    text.pop();
    text
}

/// Engines read each line of the header as far as its first blank.
fn one_word(text: &[u8]) -> Vec<u8> {
    let joined = |&byte| match byte {
        b' ' | 9..=13 => b'_',
        _ => byte,
    };
    text.iter().map(joined).collect()
}
