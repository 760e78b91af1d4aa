//! Setting a scene: a run's settings, extra entities and input.

use std::path::Path;
use std::sync::Arc;

use qcvm_vm::Entity;
use qcvm_world::{ErrorKind, Protocol, Settings, World, global, text};

use super::Audience;
use super::session::Session;
use super::timeline::{Change, Moment, Timeline};
use crate::error::{Error, Result};
use crate::input::{Cue, Script};
use crate::language::Value;
use crate::language::command::{Placement, Setting};

impl Placement {
    pub(super) fn make(&self, world: &mut World) -> qcvm_world::Result<Entity> {
        let (own, entity) = (world.global(global::SELF), world.spawn()?);
        world.set_key(entity, b"classname", self.classname.as_bytes())?;
        for (key, value) in &self.pairs {
            if !world.set_key(entity, key.as_bytes(), value)? {
                let fields = world.game().program().fields().iter();
                let suggestion = text::suggestion(key, fields.map(|field| field.name.as_str()));
                let key = text::name(key.as_bytes());
                return Err(ErrorKind::Invalid(format!(
                    "the game has no field `{key}`{suggestion}"
                ))
                .into());
            }
        }
        world.run_late_spawn_function(entity)?;
        world.set_global(global::SELF, own);
        Ok(entity)
    }
}

/// A new world with the game and cvars of an old one, which keeps events.
pub(crate) fn with_settings(old: &World, settings: Settings) -> qcvm_world::Result<World> {
    let mut origin = World::new(old.game().clone(), settings)?;
    for name in old.cvars().names() {
        let value = old.cvars().text(name.as_bytes());
        if value != origin.cvars().text(name.as_bytes()) {
            origin.define_cvar(name, value.unwrap_or_default());
        }
    }
    origin.keep_events(qcvm_world::EventKinds::STORY);
    Ok(origin)
}

impl Session {
    /// Makes the first world again with another setting, keeping all that was said so far.
    pub(crate) fn configure(&mut self, setting: Setting) -> Result {
        if self.now != Moment::default() {
            return Err(Error::Usage(
                "the level has already spawned; `seed`, `rate` and `players` go straight after `map`".into(),
            ));
        }
        let mut settings = *self.timeline.origin.settings();
        match setting {
            Setting::Seed(seed) => settings.seed = seed,
            Setting::Rate(rate) => settings.rate = rate,
            Setting::Players(players) => settings.players = players,
        }
        self.begin_again(settings)
    }

    /// A demo of the history up to now, unless no level was played. Snapshots do not record, so
    /// the history is played again.
    pub fn demo(&self, protocol: Protocol) -> Result<Option<Vec<u8>>> {
        let mut replay = self.clone();
        replay.go_to(Moment::default(), &mut ())?;
        replay.world.record_demo(protocol)?;
        // Where the game failed, the replay fails again at the same moment.
        let outcome = replay.go_to(self.now, &mut ());
        if replay.now != self.now {
            outcome?;
        }
        Ok(replay.world.finish_demo())
    }

    fn begin_again(&mut self, settings: Settings) -> Result {
        let origin = with_settings(&self.timeline.origin, settings)?;
        let mut world = origin.clone();
        self.timeline.plan.apply_changes(self.now, &mut world)?;
        let plan = self.timeline.branch(self.now).clone();
        (self.timeline, self.world) = (Timeline::new(Arc::new(origin), plan), world);
        Ok(())
    }

    /// Adds an entity and names it `spawned`. If that fails, the game is as it was.
    pub(super) fn place(
        &mut self,
        placement: &Placement,
        audience: &mut dyn Audience,
    ) -> Result<Entity> {
        self.leave_failure()?;
        if !self.now.is_at_rest() {
            return Err(Error::Usage(
                "entities are placed between ticks; `tick` finishes this one".into(),
            ));
        }
        self.symbols.function(&placement.classname)?;
        let mut world = self.world.clone();
        if let Some(coverage) = self.coverage.take() {
            world.attach(coverage);
        }
        let made = placement.make(&mut world);
        self.coverage = world.detach();
        let entity = made?;
        self.world = world;
        self.remember(Change::Spawn(placement.clone()), audience);
        Arc::make_mut(&mut self.variables).insert("spawned".into(), Value::Entity(entity));
        Ok(entity)
    }

    /// Replaces the input that is yet to come with a script whose ticks count from now.
    pub(crate) fn play_input(&mut self, script: Script) -> Result {
        let (tick, plan) = (self.world.current_tick(), &self.timeline.plan);
        if tick > 0 && plan.script_yields && !plan.script.cues.is_empty() {
            return Err(Error::Usage(
                "the sample's own walk has begun; start again with `map` first".into(),
            ));
        }
        let past = plan
            .script
            .cues
            .iter()
            .filter(|cue| cue.tick.max(1) <= tick);
        let future = script.cues.iter().map(|&cue| Cue {
            tick: tick.saturating_add(cue.tick.max(1)),
            ..cue
        });
        let cues = past.copied().chain(future).collect();
        let plan = self.timeline.branch(self.now);
        (plan.script, plan.script_yields) = (Arc::new(Script { cues }), false);
        Ok(())
    }

    /// The map that the history starts on.
    pub(crate) fn first_map(&self) -> Option<&str> {
        self.timeline.plan.map.as_deref()
    }

    /// The saved game that it goes on from, if the game was set up with one.
    pub(crate) fn first_save(&self) -> Option<&Path> {
        let (map, file) = self.resumed.as_ref()?;
        (self.first_map() == Some(map)).then_some(file)
    }

    /// Whether a demonstration has the controls.
    pub(crate) fn is_demonstrating(&self) -> bool {
        let plan = &self.timeline.plan;
        plan.script_yields && plan.first_player_command.is_none() && !plan.script.cues.is_empty()
    }
}
