//! Laying a save over a freshly spawned level.

use qcvm_vm::{Definition, Entity, Type, truncate};

use super::Save;
use crate::console::cvars::Cvar;
use crate::entity::bindings::field::HEALTH;
use crate::error::{Error, Result};
use crate::event::Warning;
use crate::formats::entity_text::Pair;
use crate::number::read_integer;
use crate::world::World;

impl World {
    /// Goes on from a saved game, as [`Self::start`] begins a new one. This is tick 0.
    ///
    /// Globals, fields and functions that the program lacks are left out, with a warning.
    #[doc(alias = "Host_Loadgame_f")]
    pub fn start_from_save(&mut self, save: &Save) -> Result {
        self.check_can_save()?;
        self.run.server_flags = 0;
        self.begin_game(|world| world.restore(save))?;
        for mismatch in self.mismatches_in_level(save) {
            self.warn(|_| Warning::OldSave(mismatch));
        }
        Ok(())
    }

    /// Saves the game and loads it again, losing what the engine loses. Ticks go on counting, and
    /// entities keep their serial numbers. It is refused where the engine refuses to save.
    pub fn quickload(&mut self) -> Result {
        let save = Save::parse(&self.save()?, "the quicksave")?;
        if self.is_present(Entity(1)) && self.get(Entity(1), HEALTH) <= 0.0 {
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
        save.check_brush_models(level.models.len())?;
        let skill = truncate(f64::from(save.skill) + 0.1);
        self.run.cvars.set(b"skill", skill.to_string().as_bytes());
        self.run.cvars.set(b"nomonsters", b"0");
        self.run.disconnect_players();
        self.populate(level)?;

        for (style, pattern) in self.level.light_styles.iter_mut().zip(&save.light_styles) {
            *style = Some(pattern[..].into());
        }
        self.restore_globals(save)?;
        self.set_slot_count(save.entities.len())
            .map_err(|error| Error::damaged(&save.label, error))?;
        for slot in 0..save.entities.len() {
            self.restore_entity(save, Entity(slot as u32))?;
        }
        self.level.time = save.time.into();
        self.resume_player(save.spawn_parms)
    }

    #[doc(alias = "ED_ParseGlobals")]
    fn restore_globals(&mut self, save: &Save) -> Result {
        let program = self.game.program.clone();
        for pair in &save.globals.pairs {
            if let Some(global) = program.find_global(&pair.key)
                && self.can_restore(save, global, pair)?
            {
                self.set_global_from_text(global, &pair.value)?;
            }
        }
        Ok(())
    }

    fn restore_entity(&mut self, save: &Save, entity: Entity) -> Result {
        let program = self.game.program.clone();
        let pairs = &save.entities[entity.index()].pairs;
        self.reset_slot(entity, !pairs.is_empty() || entity == Entity::WORLD);
        for pair in pairs {
            if let Some(field) = program.find_field(&pair.key)
                && !self.can_restore(save, field, pair)?
            {
                continue;
            }
            self.set_key(entity, &pair.key, &pair.value)?;
        }
        self.link(entity);
        Ok(())
    }

    /// Whether what a value names exists.
    fn can_restore(&self, save: &Save, definition: &Definition, pair: &Pair) -> Result<bool> {
        let (slot, count) = (read_integer(&pair.value), save.entities.len());
        if definition.kind == Type::Entity && slot as usize >= count {
            let (line, name) = (pair.line, &definition.name);
            return Err(Error::damaged(
                &save.label,
                format!(
                    "line {line}: `{name}` is entity {slot}, but the save has only {count}; it may \
                     be cut short"
                ),
            ));
        }
        Ok(self.lacks_value(definition, pair).is_none())
    }
}
