//! The state of a game being played, and the course of one tick.

use std::fmt;
use std::sync::Arc;

use glam::Vec3;
use qcvm_vm::{Entity, Store, Vm};

use crate::client::{Command, MAX_PLAYERS, Player};
use crate::console::Console;
use crate::console::cvars::Cvars;
use crate::entity::bindings::{Bindings, global};
use crate::error::{Error, Result};
use crate::event::EventLog;
use crate::execute::Calls;
use crate::game::Game;
use crate::level::LevelState;
use crate::level::assets::LoadedMap;
use crate::level::caches::Caches;
use crate::math::Axes;
use crate::net::{Network, Protocol};
use crate::profile::EngineProfile;
use crate::work::Work;

const RATES: std::ops::RangeInclusive<f64> = 0.1..=100_000.0;

/// What a run depends on besides its files, its cvars and its players' commands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// Ticks in a second of game time.
    pub rate: f64,
    /// The first state of the random number generator.
    pub seed: u32,
    /// How many players join in tick 0, up to [`MAX_PLAYERS`].
    pub players: usize,
    /// How many can be present at once, if that is more: see [`Self::slot_count`].
    pub slots: usize,
    /// How many statements one call from the engine may run. `None` leaves it to the game's
    /// [`crate::EngineProfile`], and zero means that there is no limit.
    pub max_statements: Option<u64>,
    /// Whether work that cannot change anything is skipped. Turning this off gives the same run
    /// more slowly, which is how the shortcuts are tested.
    pub shortcuts: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rate: 72.0,
            seed: 0,
            players: 1,
            slots: 1,
            max_statements: None,
            shortcuts: true,
        }
    }
}

impl Settings {
    /// How many client slots there are. Their entities are the first after the world.
    pub fn slot_count(&self) -> usize {
        self.slots.max(self.players).max(1)
    }
}

/// A game being played. A clone is a snapshot that goes on exactly as the original would. It
/// leaves behind the observers and the message streams, which only watch. To keep many, take
/// [`Self::snapshot`]s.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct World {
    /// A copy of the game's. It comes first, where the instructions that read it are shortest.
    pub(crate) bindings: Bindings,
    pub(crate) game: Arc<Game>,
    pub(crate) settings: Settings,
    /// A copy of the game's, with [`Settings::max_statements`] applied.
    pub(crate) profile: EngineProfile,

    pub(crate) run: RunState,
    pub(crate) level: LevelState,
    pub(crate) caches: Caches,

    // Between ticks, these hold nothing that the game depends on.
    pub(crate) calls: Calls,
    pub(crate) work: Work,
    pub(crate) network: NotCloned<Option<Box<Network>>>,
}

/// Something that watches a world and is no part of it, so that a clone gets the default instead.
#[derive(Default)]
pub(crate) struct NotCloned<T>(pub(crate) T);

impl<T: Default> Clone for NotCloned<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<T> fmt::Debug for NotCloned<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("NotCloned")
    }
}

/// What lasts from one level to the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct RunState {
    pub(crate) cvars: Cvars,
    pub(crate) console: Console,
    /// One for each client slot.
    pub(crate) players: Vec<Player>,
    /// What the players do in the next tick, each with its number.
    pub(crate) commands: Vec<(usize, Command)>,
    pub(crate) is_paused: bool,
    pub(crate) server_flags: i32,
    pub(crate) tick: u64,
    /// The serial number of the latest entity.
    pub(crate) entities_made: u32,
    /// The length of the physics frame that is running or ran last.
    pub(crate) frame_time: f64,
    /// The player that the engine last dealt with, which it reads in places where it means the
    /// current one.
    pub(crate) last_player: Entity,
    /// How the messages of each new level are encoded.
    pub(crate) protocol: Protocol,
    pub(crate) missing_files_reported: bool,
    pub(crate) events: EventLog,
    /// What builtins keep.
    pub(crate) store: Store,
}

impl World {
    /// A world with no level, in which functions can be [called](Self::call) and entities spawned.
    /// [`Self::start`] loads one.
    pub fn new(game: Arc<Game>, settings: Settings) -> Result<Self> {
        if settings.slot_count() > MAX_PLAYERS {
            return Err(Error::invalid(format!(
                "at most {MAX_PLAYERS} players can join, not {}",
                settings.slot_count()
            )));
        }
        if !RATES.contains(&settings.rate) {
            let (rate, lowest, highest) = (settings.rate, RATES.start(), RATES.end());
            return Err(Error::invalid(format!(
                "the rate must be {lowest} to {highest} ticks a second, not {rate}"
            )));
        }
        let mut profile = *game.profile();
        if let Some(limit) = settings.max_statements {
            profile.limits.statements = (limit != 0).then_some(limit);
        }
        let map = Arc::new(LoadedMap::empty());
        let run = RunState {
            players: Player::slots(&settings),
            ..RunState::default()
        };
        let mut world = Self {
            bindings: game.bindings,
            settings,
            profile,
            level: LevelState::new(&game, &profile, &run, map.clone(), 0),
            caches: Caches::new(&map),
            run,
            calls: Calls::default(),
            work: Work::default(),
            network: NotCloned::default(),
            game,
        };
        if !profile.missing_cvars.is_empty() {
            world.run.cvars.remove(profile.missing_cvars);
        }
        for (name, value) in profile.cvars {
            world.define_cvar(name, value.as_bytes());
        }
        world.level.vm.set_random_state(settings.seed);
        world.clear_level(map, 0)?;
        Ok(world)
    }

    /// Plays one tick: console commands, the players' commands and moves, physics, and what
    /// sending the result to clients does to the game.
    ///
    /// After an error the QuakeC frames stay as they were, to be looked at.
    #[doc(alias = "Host_ServerFrame")]
    pub fn tick(&mut self) -> Result {
        if !self.has_level() {
            return Err(Error::invalid("no level is loaded"));
        }
        self.begin_step();
        self.run.tick += 1;
        self.metered(
            #[inline(always)]
            |world| world.play_tick(),
        )
        .map_err(|error| self.with_scene(error))
    }

    #[inline(always)]
    fn play_tick(&mut self) -> Result {
        self.forget_sent_messages();
        self.run_console()?;
        self.run.frame_time = 1.0 / self.settings.rate;
        self.set_global(global::FRAME_TIME, self.run.frame_time as f32);
        self.check_level();
        self.move_players()?;
        if !self.run.is_paused {
            self.run_physics()?;
        }
        self.send_client_messages()?;
        self.clear_muzzle_flashes();
        self.spend(0)
    }

    /// The game that is being played.
    pub fn game(&self) -> &Arc<Game> {
        &self.game
    }

    /// What the world was made with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The machine, to read any global or field.
    #[inline]
    pub fn vm(&self) -> &Vm {
        &self.level.vm
    }

    /// Changes globals, fields or strings, as QuakeC could. Entities come from [`Self::spawn`].
    pub fn edit<T>(&mut self, change: impl FnOnce(&mut Vm) -> T) -> T {
        let result = change(&mut self.level.vm);
        self.adopt_new_slots();
        self.reindex_written();
        result
    }

    /// Whether a level has been started.
    pub fn has_level(&self) -> bool {
        !self.level.map.name.is_empty()
    }

    /// The name of the current level, such as `e1m1`.
    pub fn map_name(&self) -> &str {
        &self.level.map.name
    }

    /// The tick that is being played or was played last. Starting a level is tick 0.
    pub fn current_tick(&self) -> u64 {
        self.run.tick
    }

    /// The level's clock in seconds. It starts at 1.
    pub fn time(&self) -> f64 {
        self.level.time
    }

    /// The directions that a set of angles faces.
    #[inline(always)]
    pub fn axes(&mut self, angles: Vec3) -> Axes {
        self.caches.trigonometry.axes(angles)
    }

    /// Draws a number from 0 to 32,767.
    #[inline]
    pub fn random(&mut self) -> u32 {
        self.level.vm.random()
    }

    /// The state of the random number generator. Two runs that end on the same one have almost
    /// surely been the same.
    pub fn random_state(&self) -> u32 {
        self.level.vm.random_state()
    }
}
