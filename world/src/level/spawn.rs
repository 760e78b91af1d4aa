//! Starting a level: the first one, the next one, or the same one again.

use std::sync::Arc;

use qcvm_vm::{Entity, StringId, truncate};

use super::LevelState;
use super::assets::{External, LoadedMap, ModelFormat};
use super::caches::Caches;
use crate::console::cvars::Cvar;
use crate::entity::bindings::field::*;
use crate::entity::bindings::{GAME_CRC, QUAKEWORLD_CRC, global};
use crate::entity::kinds::{MoveType, Solid};
use crate::error::{Error, ErrorKind, Result};
use crate::event::{Event, Warning};
use crate::execute::Cause;
use crate::formats::entity_text::Block;
use crate::level::precache::LEVEL_MODEL;
use crate::work::steps;
use crate::world::World;

/// Two frames of this length let things settle before any player sees them.
const SETTLING_SECONDS: f64 = 0.1;

// The bits of `spawnflags` that keep an entity out of a mode.
const NOT_BY_SKILL: [i32; 4] = [256, 512, 1024, 1024];
const NOT_IN_DEATHMATCH: i32 = 2048;

impl World {
    /// Starts a new game on a map, such as `e1m1`, and has the players join. This is tick 0.
    ///
    /// On the map of a save given to [`crate::Game::resume_from`], it goes on from that save.
    pub fn start(&mut self, map: &str) -> Result {
        let game = self.game.clone();
        match game.save.as_ref().filter(|save| save.map() == map) {
            Some(save) => self.start_from_save(save),
            None => self.begin_game(|world| world.start_afresh(map)),
        }
    }

    pub(crate) fn begin_game(&mut self, begin: impl FnOnce(&mut Self) -> Result) -> Result {
        match self.game.program.header_crc() {
            GAME_CRC => {}
            QUAKEWORLD_CRC => return Err(ErrorKind::QuakeWorld.into()),
            crc => return Err(ErrorKind::NotAGame(crc).into()),
        }
        self.begin_step();
        self.run.tick = 0;
        let started = self.metered(begin).map_err(|error| self.with_scene(error));
        self.run.frame_time = 1.0 / self.settings.rate;
        started
    }

    /// Runs an entity's spawn function, as for an entity of the map, and says whether it has one.
    pub fn run_spawn_function(&mut self, entity: Entity) -> Result<bool> {
        let Some(function) = self.game.spawn_function(self.classname(entity)) else {
            return Ok(false);
        };
        self.set_global(global::SELF, entity);
        self.metered(|world| world.execute(function, Cause::Spawn(entity)))
            .map_err(|error| self.with_scene(error))?;
        Ok(true)
    }

    /// Like [`Self::run_spawn_function`], but once the level has loaded: the function may precache
    /// and assign to the world, which an engine would no longer allow.
    pub fn run_late_spawn_function(&mut self, entity: Entity) -> Result<bool> {
        let was_late = std::mem::replace(&mut self.level.spawning_late, true);
        self.level.vm.entities_mut().protect_world(false);
        self.set_global(global::TIME, self.level.time as f32);
        let precached = self.level.precache.count();
        let spawned = self.run_spawn_function(entity);
        if self.level.precache.count() != precached {
            self.revise_server_info();
        }
        self.level.spawning_late = was_late;
        self.level
            .vm
            .entities_mut()
            .protect_world(!self.level.loading && !was_late);
        spawned
    }

    #[doc(alias = "Host_Map_f")]
    pub(crate) fn start_afresh(&mut self, map: &str) -> Result {
        let level = self.load_level(map)?;
        self.run.server_flags = 0;
        self.run.disconnect_players();
        self.spawn_level(level)
    }

    #[doc(alias = "Host_Changelevel_f")]
    pub(crate) fn change_level(&mut self, map: &str) -> Result {
        let level = self.load_level(map)?;
        self.run.server_flags = truncate(self.global(global::SERVER_FLAGS));
        self.save_spawn_parms()?;
        self.spawn_level(level)
    }

    /// The players come back as they first entered the level.
    pub(crate) fn restart(&mut self) -> Result {
        self.spawn_level(self.level.map.clone())
    }

    pub(crate) fn load_level(&self, map: &str) -> Result<Arc<LoadedMap>> {
        let external = External {
            entities: self.run.cvars[Cvar::ExternalEntities] != 0.0,
            visibility: self.run.cvars[Cvar::ExternalVisibility] != 0.0,
        };
        self.game.assets.level(map, external)
    }

    /// Replaces everything that belongs to one level, leaving the world and the client slots.
    pub(crate) fn clear_level(
        &mut self,
        level: Arc<LoadedMap>,
        clients: usize,
    ) -> Result<StringId> {
        self.reset_streams();
        self.run.leave_level();
        self.settle_budget();
        self.spend(steps::LEVEL + level.file_bytes)?;
        let random_state = self.level.vm.random_state();
        self.caches = Caches::new(&level);
        self.level = LevelState::new(&self.game, &self.profile, &self.run, level, clients);
        self.level.vm.set_random_state(random_state);
        self.renew_budget();
        self.adopt_new_slots();
        for _ in 0..clients {
            self.add_slot()?;
        }
        self.precache_level()
    }

    fn spawn_level(&mut self, level: Arc<LoadedMap>) -> Result {
        self.populate(level)?;
        self.join_players()
    }

    /// Spawns a level's entities and lets them settle, with no player in it.
    #[doc(alias = "SV_SpawnServer")]
    pub(crate) fn populate(&mut self, level: Arc<LoadedMap>) -> Result {
        self.emit(|_| Event::Level(level.name.clone()));
        let coop = self.run.cvars[Cvar::Coop];
        if coop != 0.0 {
            self.run.cvars.set(b"deathmatch", b"0");
        }
        let skill = truncate(f64::from(self.run.cvars[Cvar::Skill]) + 0.5).clamp(0, 3) as u8;
        self.run.cvars.set(b"skill", &[b'0' + skill]);

        let file_name = self.clear_level(level.clone(), self.run.players.len())?;
        if level.format != ModelFormat::Plain {
            self.check_format(format!("maps/{}.bsp", level.name).as_bytes(), level.format)?;
        }
        self.level.skill = skill;
        self.bind_autocvars()?;
        self.set(Entity::WORLD, MODEL, file_name);
        self.set(Entity::WORLD, MODEL_INDEX, LEVEL_MODEL as f32);
        self.set(Entity::WORLD, SOLID, Solid::BRUSH);
        self.set(Entity::WORLD, MOVE_TYPE, MoveType::PUSH);
        if coop != 0.0 {
            self.set_global(global::COOP, coop);
        } else {
            self.set_global(global::DEATHMATCH, self.run.cvars[Cvar::Deathmatch]);
        }
        let name = self.level.vm.strings_mut().add(level.name.as_bytes())?;
        self.set_global(global::MAP_NAME, name);
        self.set_global(global::SERVER_FLAGS, self.run.server_flags as f32);
        self.set_global(global::TIME, self.level.time as f32);

        let no_monsters = self.run.cvars[Cvar::NoMonsters] != 0.0;
        for (index, block) in level.entities.iter().enumerate() {
            let entity = if index == 0 {
                Entity::WORLD
            } else {
                self.spawn()?
            };
            if !self.spawn_from_text(entity, block, skill.into(), no_monsters)? {
                self.remove(entity);
            }
        }
        self.level.loading = false;
        self.level.vm.entities_mut().protect_world(true);
        self.report_missing_files();

        self.run.frame_time = SETTLING_SECONDS;
        self.run_physics()?;
        self.run_physics()?;
        self.check_room_for_baselines()?;
        self.send_signon();
        Ok(())
    }

    /// Says whether the entity stays.
    #[doc(alias = "ED_LoadFromFile")]
    fn spawn_from_text(
        &mut self,
        entity: Entity,
        block: &Block,
        skill: usize,
        no_monsters: bool,
    ) -> Result<bool> {
        self.spend(steps::CALL * block.pairs.len())?;
        for pair in &block.pairs {
            self.set_key(entity, &pair.key, &pair.value)
                .map_err(|error| {
                    Error::refused(format!(
                        "{}: line {}: {error}",
                        self.level.map.entity_source, pair.line
                    ))
                })?;
        }
        // Read for each entity, since a spawn function can change it.
        let deathmatch = self.run.cvars[Cvar::Deathmatch] != 0.0;
        let excluding_flag = if deathmatch {
            NOT_IN_DEATHMATCH
        } else {
            NOT_BY_SKILL[skill]
        };
        if truncate(self.get(entity, SPAWN_FLAGS)) & excluding_flag != 0
            || no_monsters && self.classname(entity).starts_with(b"monster_")
        {
            return Ok(false);
        }
        let line = block.line;
        if self.classname(entity).is_empty() {
            self.warn(|_| Warning::NoClassname { line });
            return Ok(false);
        }
        let spawned = self.run_spawn_function(entity)?;
        if !spawned {
            self.warn(|world| Warning::NoSpawnFunction {
                classname: world.classname(entity).to_vec(),
                line,
            });
            if let Some(advice) = self.game.spawn_advice(self.classname(entity)) {
                self.warn(|_| Warning::Other(advice));
            }
        }
        Ok(spawned)
    }
}
