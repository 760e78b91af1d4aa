//! Laying a save over a freshly spawned level.

use std::collections::BTreeSet;

use qcvm_vm::{Definition, Entity, Global, Type, truncate};

use super::Save;
use crate::console::cvars::Cvar;
use crate::entity::bindings::field::HEALTH;
use crate::error::{Error, Result};
use crate::event::Warning;
use crate::formats::entity_text::Pair;
use crate::number::read_integer;
use crate::text;
use crate::world::World;

const MAX_NAMED: usize = 20;

/// The names in a save that this program lacks.
#[derive(Default)]
struct Unknown {
    globals: BTreeSet<String>,
    fields: BTreeSet<String>,
    functions: BTreeSet<String>,
}

impl World {
    /// Goes on from a saved game, as [`Self::start`] begins a new one. This is tick 0.
    ///
    /// Globals, fields and functions that the program lacks are left out, with a warning.
    #[doc(alias = "Host_Loadgame_f")]
    pub fn start_from_save(&mut self, save: &Save) -> Result {
        self.check_can_save()?;
        self.run.server_flags = 0;
        self.begin_game(|world| world.restore(save))
    }

    /// Saves the game and loads it again, losing what the engine loses. Ticks go on counting, and
    /// entities keep their serial numbers. It is refused where the engine refuses to save.
    pub fn quickload(&mut self) -> Result {
        let save = Save::parse(&self.save()?, "the quicksave")?;
        if self.settings.players > 0 && self.get(Entity(1), HEALTH) <= 0.0 {
            return Err(Error::invalid("the engine cannot save a dead player"));
        } else if self.run.cvars[Cvar::NoMonsters] != 0.0 {
            return Err(Error::invalid("the engine cannot save with `nomonsters`"));
        }
        let (tick, precache) = (self.run.tick, self.level.precache.clone());
        let serial_numbers = self.level.slots.serial_numbers.clone();
        let loaded = self.begin_game(|world| {
            world.run.tick = tick;
            world.restore(&save)?;
            world.repeat_late_precaches(&precache)
        });
        self.level.slots.serial_numbers = serial_numbers;
        loaded
    }

    fn restore(&mut self, save: &Save) -> Result {
        let level = self.load_level(&save.map)?;
        let skill = truncate(f64::from(save.skill) + 0.1);
        self.run.cvars.set(b"skill", skill.to_string().as_bytes());
        self.run.cvars.set(b"nomonsters", b"0");
        self.run.disconnect_players();
        self.populate(level)?;

        for (style, pattern) in self.level.light_styles.iter_mut().zip(&save.light_styles) {
            *style = Some(pattern[..].into());
        }
        let mut unknown = Unknown::default();
        self.restore_globals(save, &mut unknown)?;
        self.set_slot_count(save.entities.len())
            .map_err(|error| Error::damaged(&save.label, error))?;
        for slot in 0..save.entities.len() {
            self.restore_entity(save, Entity(slot as u32), &mut unknown)?;
        }
        self.level.time = save.time.into();
        self.report_unknown(save, unknown);
        self.resume_player(save.spawn_parms)
    }

    #[doc(alias = "ED_ParseGlobals")]
    fn restore_globals(&mut self, save: &Save, unknown: &mut Unknown) -> Result {
        let program = self.game.program.clone();
        for pair in &save.globals.pairs {
            match program.find_global(&pair.key) {
                None => _ = unknown.globals.insert(text::name(&pair.key)),
                Some(global) if self.can_restore(save, global, pair, unknown)? => {
                    let words = self.parse_value(global, &pair.value)?;
                    for (offset, word) in (global.offset..).zip(words) {
                        self.level.vm.set(Global::at(offset), word);
                    }
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    fn restore_entity(&mut self, save: &Save, entity: Entity, unknown: &mut Unknown) -> Result {
        let program = self.game.program.clone();
        let pairs = &save.entities[entity.index()].pairs;
        self.reset_slot(entity, !pairs.is_empty() || entity == Entity::WORLD);
        for pair in pairs {
            if let Some(field) = program.find_field(&pair.key)
                && !self.can_restore(save, field, pair, unknown)?
            {
                continue;
            }
            // The engine keeps `alpha` itself for a program that does not.
            if !self.set_key(entity, &pair.key, &pair.value)? && pair.key != b"alpha" {
                unknown.fields.insert(text::name(&pair.key));
            }
        }
        self.link(entity);
        Ok(())
    }

    /// Whether what a value names exists.
    fn can_restore(
        &self,
        save: &Save,
        definition: &Definition,
        Pair { value, line, .. }: &Pair,
        unknown: &mut Unknown,
    ) -> Result<bool> {
        let (program, count) = (&self.game.program, save.entities.len());
        let lacking = match definition.kind {
            Type::Function if program.find_function(value).is_none() => &mut unknown.functions,
            Type::Field if program.find_field(value).is_none() => &mut unknown.fields,
            Type::Entity if read_integer(value) as usize >= count => {
                let (name, slot) = (&definition.name, read_integer(value));
                return Err(Error::damaged(
                    &save.label,
                    format!(
                        "line {line}: `{name}` is entity {slot}, but the save has only {count}; \
                         it may be cut short"
                    ),
                ));
            }
            _ => return Ok(true),
        };
        lacking.insert(text::name(value));
        Ok(false)
    }

    fn report_unknown(&mut self, save: &Save, unknown: Unknown) {
        for (kind, names) in [
            ("globals", unknown.globals),
            ("fields", unknown.fields),
            ("functions", unknown.functions),
        ] {
            let listed: Vec<&str> = names.iter().take(MAX_NAMED).map(String::as_str).collect();
            let rest = match names.len() - listed.len() {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            if !listed.is_empty() {
                self.warn(|_| {
                    Warning::Other(format!(
                        "{} has {kind} that this progs lacks, which were left out: {}{rest}",
                        save.label,
                        listed.join(", ")
                    ))
                });
            }
        }
    }
}
