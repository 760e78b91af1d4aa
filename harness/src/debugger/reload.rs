//! `reload`: the same history under a new build of the program.

use std::sync::Arc;

use qcvm_vm::{Definition, Type};
use qcvm_world::{Result as WorldResult, World};

use super::session::Session;
use super::stop::Reason;
use super::stop_points::{Site, Watch};
use super::timeline::{History, Moment, Timeline};
use crate::comparison::{BuildPair, Divergence, Journal, name_writers};
use crate::error::{Error, Result};
use crate::language::Motion;
use crate::language::command::Action;
use crate::language::place::{Home, Place};
use crate::language::scope::Variable;
use crate::run::{Audience, Played, Setup, copy_cvars, with_settings};
use crate::symbols::{CodeChanges, Symbols};

impl Session {
    /// Compiles or reads the program again, and plays the history under it up to now, or to the
    /// end of a tick that has stopped or failed half-way. Maps stay as they were read.
    ///
    /// `listener` hears the replay. The result is the answer for the user, which says where the
    /// two builds first differ. If it is an error, as when the program does not compile or fails in
    /// an earlier tick, the session is as it was. Otherwise the world is a new one, with no message
    /// sinks, and [`Self::failure`] says whether the last tick has failed under the new code.
    pub fn reload(&mut self, listener: &mut dyn Audience) -> Result<Vec<String>> {
        let setup = self.setup.reloaded()?;
        let is_new = |note: &&String| !self.setup.notes().contains(note);
        let mut notes = Vec::from_iter(setup.notes().iter().filter(is_new).cloned());
        let mut new = self.at_start_under(setup)?;
        new.repeat(self, listener, &mut notes)?;
        let divergence = self.first_difference(&new)?;
        new.adopt_stop_points(self, &mut notes);

        let location = new.setup.program_location();
        let mut answer = vec![
            match CodeChanges::between(&self.symbols, &new.symbols).is_empty() {
                true => format!("Reloaded {location}, whose code has not changed."),
                false => format!("Reloaded {location}."),
            },
        ];
        match (divergence, new.tick()) {
            (Some(divergence), _) => {
                let text = format!(
                    "The game first differs in {}",
                    divergence.describe(["old", "new"])
                );
                answer.extend(text.lines().map(str::to_owned));
            }
            (None, Some(tick)) => answer.push(format!("The game is the same up to tick {tick}.")),
            (None, None) => {}
        }
        if self.failure.is_some() && new.failure.is_none() {
            answer.push("It no longer fails.".into());
        }
        answer.extend(notes);
        new.live = self.live.take();
        *self = new;
        Ok(answer)
    }

    /// A session of another build that starts as this one did, with its input and named values.
    fn at_start_under(&self, setup: Setup) -> Result<Self> {
        let (old, mut world) = (&self.timeline, setup.world());
        if world.settings() != old.origin.settings() {
            world = with_settings(&world, *old.origin.settings())?;
        }
        copy_cvars(&old.origin, &mut world);
        world.set_protocol(old.origin.protocol())?;
        world.keep_events(old.origin.kept_events());
        let history = History {
            map: old.history.map.clone(),
            save: old.history.save.clone(),
            script: old.history.script.clone(),
            script_yields: old.history.script_yields,
            live: old.history.live.clone(),
            ..History::default()
        };
        let mut variables = (*self.variables).clone();
        // These are numbers that mean something else in the new program.
        variables.retain(|_, variable| {
            !matches!(variable, Variable::Value(value) if matches!(value.kind(), Type::Function | Type::Field))
        });
        Ok(Self {
            symbols: Arc::new(Symbols::new(&setup)),
            setup: Arc::new(setup),
            timeline: Timeline::new(Arc::new(world.clone()), history),
            world,
            now: Moment::default(),
            failure: None,
            selected: 0,
            variables: Arc::new(variables),
            stop_points: Arc::default(),
            coverage: None,
            // Clients are not to watch the replay.
            live: None,
            ..self.clone()
        })
    }

    /// Plays up to where another session is, with each command that was typed there at its tick.
    fn repeat(
        &mut self,
        old: &Self,
        listener: &mut dyn Audience,
        notes: &mut Vec<String>,
    ) -> Result {
        for entry in old.logged() {
            let command = &entry.command;
            self.replay_to(entry.last_tick, old, listener)?;
            let problem = match &command.0 {
                action if action.is_check() && entry.is_repeatable => {
                    self.log(command, entry.tick);
                    continue;
                }
                _ if !entry.is_repeatable => "it was typed while QuakeC was running".into(),
                _ => match self.execute(command, listener) {
                    Ok(Some(stop)) if stop.reason == Reason::Interrupted => {
                        return Err(interrupted());
                    }
                    Ok(_) => String::new(),
                    Err(error) => error.to_string(),
                },
            };
            // A change drops the input that follows it.
            Arc::make_mut(&mut self.timeline.history).live = old.timeline.history.live.clone();
            if !problem.is_empty() && !command.0.is_check() && !matches!(command.0, Action::Let(..))
            {
                let problem = problem.lines().next().unwrap_or_default();
                notes.push(format!("`{command}` could not be repeated: {problem}"));
            }
        }
        self.replay_to(old.tick(), old, listener)
    }

    /// Plays on to the end of a tick. Only the old session's last tick may fail.
    fn replay_to(&mut self, tick: Option<u64>, old: &Self, listener: &mut dyn Audience) -> Result {
        let Some(last) = tick.filter(|_| tick > self.tick()) else {
            return Ok(());
        };
        match self.go(Motion::Goto(last), listener) {
            Ok(stop) if stop.reason == Reason::Interrupted => Err(interrupted()),
            Err(_) if self.failure.is_some() && self.tick() == old.tick() => Ok(()),
            Err(error) if error.is_game_failure() => Err(Error::Unmet(format!(
                "the new code fails before the present, so the old code stays; mend it, or `rewind` \
                 to before tick {} and reload\n{error}",
                self.world.current_tick()
            ))),
            outcome => outcome.map(drop),
        }
    }

    fn first_difference(&self, new: &Self) -> Result<Option<Divergence>> {
        let Some(last) = new.tick() else {
            return Ok(None);
        };
        let pair = BuildPair::new([&self.setup, &new.setup], &[])?;
        let mut world = new.first_world().clone();
        let mut lockstep = pair.lockstep(self.first_world().clone(), &mut world);
        for tick in 0..=last {
            if self.take_interrupt() {
                return Err(interrupted());
            }
            let error = new.timeline.history.play_through(tick, &mut world).err();
            let events = world.take_events();
            let played = Played {
                commands: &[],
                events: &events,
                error: error.as_ref(),
            };
            let play_old = |old: &mut World| self.timeline.history.play_through(tick, old);
            if lockstep.follow_with(play_old, &mut world, played).is_some()
                && let Some(mut divergence) = lockstep.compare(&world, played)?.divergence
            {
                let journals = [self, new].map(|session| session.journal_of(tick));
                name_writers(&mut divergence, journals.each_ref().map(Option::as_ref));
                return Ok(Some(divergence));
            }
        }
        Ok(None)
    }

    /// Who wrote what in a tick of the history, found by playing it again.
    pub(crate) fn journal_of(&self, tick: u64) -> Option<Journal> {
        let begin = |world: &mut World| Journal::begin(self.symbols.clone(), world);
        Journal::finish(&mut self.replay_tick(tick, begin).ok()?, false)
    }

    /// Finds another session's breakpoints and watches in this one's program, by their names.
    fn adopt_stop_points(&mut self, old: &Self, notes: &mut Vec<String>) {
        let mut points = (*old.stop_points).clone();
        let mut note_loss = |number: usize, reason: String| {
            notes.push(format!(
                "{} is gone: {reason}",
                old.describe_stop_point(number)
            ));
        };
        points.breakpoints.retain(|&number, breakpoint| {
            let found = Site::find(&self.symbols, &breakpoint.location);
            let found = found.map_err(|error| note_loss(number, error.to_string()));
            found.map(|site| breakpoint.site = site).is_ok()
        });
        points.watches.retain(|&number, Watch { place, .. }| {
            let Some(place) = place else { return true };
            let found = same_place(*place, [&old.symbols, &self.symbols]);
            if found.is_none() {
                note_loss(number, "it is a local, or the new code lacks it".into());
            }
            found.map(|found| *place = found).is_some()
        });
        self.stop_points = Arc::new(points);
    }
}

impl History {
    /// Plays what was typed before a tick, and then the tick, with no debugger attached.
    fn play_through(&self, tick: u64, world: &mut World) -> WorldResult {
        let first = tick
            .checked_sub(1)
            .map_or(0, |last| self.end_of_tick(last).turn);
        for turn in first..self.end_of_tick(tick).turn {
            self.apply_changes(Moment::before(turn), world)?;
            match self.play(turn, world) {
                Err(_) if self.is_call(turn) => world.unwind(),
                played => _ = played?,
            }
        }
        Ok(())
    }
}

/// The global or field of the same name in the second program, or the same component of it.
fn same_place(place: Place, symbols: [&Symbols; 2]) -> Option<Place> {
    let [old, new] = symbols.map(|symbols| match place.home {
        Home::Globals => symbols.program().globals(),
        Home::Entity(_) => symbols.program().fields(),
        Home::Frame(..) => &[],
    });
    let holds = |known: &&Definition| {
        let is_component = (known.kind, place.kind) == (Type::Vector, Type::Float);
        (known.kind == place.kind || is_component)
            && place.offset.wrapping_sub(known.offset) <= 2 * u32::from(is_component)
    };
    let known = old.iter().find(holds)?;
    let found = (new.iter()).find(|it| it.name == known.name && it.kind == known.kind)?;
    Some(Place {
        offset: found.offset + (place.offset - known.offset),
        ..place
    })
}

fn interrupted() -> Error {
    Error::Usage("the reload was interrupted, so the old code stays".into())
}
