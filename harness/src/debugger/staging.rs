//! Setting a scene: a run's settings and input.

use std::path::Path;
use std::sync::Arc;

use qcvm_builtins::Engine;
use qcvm_world::{EventKinds, Protocol, World};

use super::session::Session;
use super::timeline::{Change, Moment, Timeline};
use crate::error::{Error, Result};
use crate::language::command::Setting;
use crate::run::Audience;
use crate::run::{InputLine, Script, with_settings};
use crate::symbols::Symbols;

impl Session {
    /// Makes the first world again with another setting, keeping all that was said so far.
    pub(crate) fn configure(&mut self, setting: Setting) -> Result {
        if self.now != Moment::default() {
            return Err(Error::Usage(
                "the level has already spawned; `engine`, `seed`, `rate`, `players` and `slots` go straight after `map`".into(),
            ));
        }
        let mut settings = *self.timeline.origin.settings();
        match setting {
            Setting::Seed(seed) => settings.seed = seed,
            Setting::Rate(rate) => settings.rate = rate,
            Setting::Players(players) => settings.players = players,
            Setting::Slots(slots) => settings.slots = slots,
            Setting::Engine(engine) => return self.change_engine(engine),
        }
        self.begin_with(with_settings(&self.timeline.origin, settings)?)
    }

    /// The cvars that commands have changed are kept, and the others are the new engine's.
    fn change_engine(&mut self, engine: Engine) -> Result {
        if engine == self.setup.engine() {
            return Ok(());
        }
        let (setup, old) = (self.setup.with_engine(engine)?, &self.timeline.origin);
        let (mut origin, given) = (
            with_settings(&setup.world(), *old.settings())?,
            self.setup.world(),
        );
        for (name, text) in old.cvars().texts() {
            if given.cvars().text(name.as_bytes()) != Some(text) {
                origin.define_cvar(name, text);
            }
        }
        origin.keep_events(old.kept_events());
        self.begin_with(origin)?;
        (self.symbols, self.setup) = (Arc::new(Symbols::new(&setup)), Arc::new(setup));
        Ok(())
    }

    fn begin_with(&mut self, origin: World) -> Result {
        let mut world = origin.clone();
        self.timeline.history.apply_changes(self.now, &mut world)?;
        let history = self.timeline.branch(self.now).clone();
        (self.timeline, self.world) = (Timeline::new(Arc::new(origin), history), world);
        Ok(())
    }

    /// Plays the history again from its start, for an audience.
    pub fn replay(&self, audience: &mut dyn Audience) -> Result {
        self.replay_with(audience, |_| Ok(())).map(drop)
    }

    /// A demo of the history so far, unless that has no level.
    pub fn demo(&self, protocol: Protocol) -> Result<Option<Vec<u8>>> {
        let mut replayed = self.replay_with(&mut (), |world| world.record_demo(protocol))?;
        Ok(replayed.world.finish_demo())
    }

    /// Plays one tick of the history again, with all that the user did after the one before, and
    /// gives the world after it. `prepare` can attach observers.
    pub(crate) fn replay_tick(&self, tick: u64, prepare: impl FnOnce(&mut World)) -> Result<World> {
        let (mut session, history) = (self.clone(), &self.timeline.history);
        let start = tick.checked_sub(1).map(|tick| history.end_of_tick(tick));
        session.go_to(start.unwrap_or_default(), &mut ())?;
        prepare(&mut session.world);
        let is_last = tick == self.world.current_tick();
        let end = history.end_of_tick(tick);
        session.go_to(if is_last { self.now } else { end }, &mut ())?;
        Ok(session.world)
    }

    /// Has the game also make these kinds of event. It must not have begun.
    pub(crate) fn keep_events(&mut self, kinds: EventKinds) {
        self.world.keep_events(self.world.kept_events() | kinds);
        let history = self.timeline.branch(self.now).clone();
        self.timeline = Timeline::new(Arc::new(self.world.clone()), history);
    }

    fn replay_with(
        &self,
        audience: &mut dyn Audience,
        prepare: impl FnOnce(&mut World) -> qcvm_world::Result,
    ) -> Result<Self> {
        let mut session = self.clone();
        session.go_to(Moment::default(), &mut ())?;
        prepare(&mut session.world)?;
        let outcome = session.go_to(self.now, audience);
        // A history that ends in a failure ends in it again.
        if session.now != self.now {
            outcome?;
        }
        Ok(session)
    }

    /// Makes a change that runs QuakeC. If that fails, the game is as it was.
    pub(super) fn change_between_ticks<T>(
        &mut self,
        change: Change,
        make: impl FnOnce(&mut World) -> qcvm_world::Result<T>,
        audience: &mut dyn Audience,
    ) -> Result<T> {
        self.leave_failure()?;
        if !self.now.is_at_rest() {
            return Err(Error::Usage(
                "this is done between ticks; `tick` finishes this one".into(),
            ));
        }
        let mut world = self.world.clone();
        if let Some(coverage) = self.coverage.take() {
            world.attach(coverage);
        }
        let made = make(&mut world);
        self.coverage = world.detach();
        let made = made?;
        self.world = world;
        self.remember(change, audience);
        Ok(made)
    }

    /// Replaces the input that is yet to come with a script whose ticks count from now.
    pub(crate) fn play_input(&mut self, script: Script) -> Result {
        let (tick, history) = (self.world.current_tick(), &self.timeline.history);
        if tick > 0 && history.script_yields && !history.script.lines.is_empty() {
            return Err(Error::Usage(
                "the sample's own walk has begun; start again with `map` first".into(),
            ));
        }
        let past = history
            .script
            .lines
            .iter()
            .filter(|line| line.tick.max(1) <= tick);
        let future = script.lines.iter().map(|line| InputLine {
            tick: tick.saturating_add(line.tick.max(1)),
            ..line.clone()
        });
        let lines = past.cloned().chain(future).collect();
        let history = self.timeline.branch(self.now);
        (history.script, history.script_yields) = (Arc::new(Script { lines }), false);
        Ok(())
    }

    /// The world before anything happened in it.
    pub(crate) fn first_world(&self) -> &World {
        &self.timeline.origin
    }

    /// The map that the history starts on.
    pub(crate) fn first_map(&self) -> Option<&str> {
        self.timeline.history.map.as_deref()
    }

    /// The saved game that it goes on from, if there is one.
    pub(crate) fn first_save(&self) -> Option<&Path> {
        if let Some((_, file)) = &self.timeline.history.save {
            return Some(file);
        }
        let (map, file) = self.resumed.as_ref()?;
        (self.first_map() == Some(map)).then_some(file)
    }

    /// Whether a demonstration has the controls.
    pub(crate) fn is_demonstrating(&self) -> bool {
        let history = &self.timeline.history;
        history.script_yields
            && history.first_player_command.is_none()
            && !history.script.lines.is_empty()
    }
}
