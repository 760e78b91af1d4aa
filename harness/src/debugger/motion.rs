//! Moving through history. Every motion is a run forwards, from here or from a snapshot.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use qcvm_world::ErrorKind;

use super::session::Session;
use super::stepper::{Goal, Memory, Stepper, Trail};
use super::stop::{Reason, Stop};
use super::timeline::Moment;
use crate::error::{Error, Result};
use crate::language::Motion;
use crate::run::Audience;
use crate::run::MAX_TICKS;

/// How much game time an open-ended motion takes, when nothing could interrupt it.
const LONGEST_SECONDS: f64 = 3600.0;

impl Session {
    /// Moves, and selects the innermost frame. If the game fails on the way, that is the error,
    /// and the session stays at the failure with its frames in place.
    pub fn go(&mut self, motion: Motion, audience: &mut dyn Audience) -> Result<Stop> {
        let depth = self.selected_depth().map(|depth| depth + 1);
        let goal = match motion {
            Motion::Ticks(count) => {
                let within_tick =
                    !self.now.is_at_rest() && !self.timeline.history.is_call(self.now.turn);
                let played = self.world.current_tick().saturating_add(count);
                let target = self.end_of_tick(played.saturating_sub(within_tick.into()))?;
                if target <= self.now {
                    return Ok(Stop::default());
                }
                Goal::Reach(target)
            }
            Motion::Goto(tick) => return self.go_to(self.end_of_tick(tick)?, audience),
            Motion::Continue => Goal::Run,
            Motion::Step => Goal::Line,
            Motion::Next => Goal::LineWithin(depth.unwrap_or(usize::MAX)),
            Motion::StepStatement => Goal::StatementWithin(usize::MAX),
            Motion::NextStatement => Goal::StatementWithin(depth.unwrap_or(usize::MAX)),
            Motion::Finish => Goal::Return(depth.ok_or_else(nothing_is_running)?),
            Motion::ReverseStatement => return self.go_back(|trail| trail.statement, false),
            Motion::ReverseStep => return self.go_back(|trail| trail.line, false),
            Motion::ReverseContinue => {
                return self.go_back(|trail| Some(trail.hits.as_ref()?.0), true);
            }
            Motion::ReverseNext => {
                return self.go_back(|trail| last_within(&trail.lines, depth), false);
            }
            Motion::ReverseNextStatement => {
                return self.go_back(|trail| last_within(&trail.statements, depth), false);
            }
        };
        self.advance(goal, true, audience)
    }

    /// Goes to a moment that [`Self::now`] once gave, past any breakpoint.
    pub fn go_to(&mut self, target: Moment, audience: &mut dyn Audience) -> Result<Stop> {
        if target > self.now {
            return self.advance(Goal::Reach(target), false, audience);
        }
        self.seek(target)?;
        Ok(Stop::default())
    }

    pub(crate) fn end_of_tick(&self, tick: u64) -> Result<Moment> {
        match self.timeline.history.map {
            Some(_) => Ok(self.timeline.history.end_of_tick(tick)),
            None => Err(no_level()),
        }
    }

    fn stepper(&self, goal: Goal, from: Moment) -> Stepper {
        Stepper {
            symbols: self.symbols.clone(),
            variables: self.variables.clone(),
            history: self.timeline.history.clone(),
            stop_points: Arc::default(),
            interrupt: None,
            live: None,
            goal,
            from,
            now: self.now,
            stops_before_changes: false,
            trail: None,
            coverage: None,
            stop: None,
            memory: Memory::default(),
        }
    }

    /// A failed call is abandoned and the game goes on, but a failed tick is the end.
    pub(super) fn leave_failure(&mut self) -> Result {
        if self.failure.is_none() {
            return Ok(());
        }
        if !self.timeline.history.is_call(self.now.turn) {
            return Err(Error::Usage(
                "the game has failed and cannot go on from here; go back with `rewind`, \
                 `reverse-step` or `goto`, mend it and `reload`, or start again with `map`"
                    .into(),
            ));
        }
        self.restore_turn(self.now.turn + 1)
    }

    pub(super) fn advance(
        &mut self,
        goal: Goal,
        uses_stop_points: bool,
        audience: &mut dyn Audience,
    ) -> Result<Stop> {
        self.leave_failure()?;
        if goal == Goal::Reach(self.now) {
            return Ok(Stop::default());
        }
        let from = self.now;
        if !from.is_at_rest() {
            self.restore_turn(from.turn)?;
        }
        let mut stepper = self.stepper(goal, from);
        stepper.interrupt.clone_from(&self.interrupt);
        stepper.coverage = self.coverage.take();
        if uses_stop_points {
            stepper.stop_points = self.stop_points.clone();
            stepper.live.clone_from(&self.live);
        }
        let stop = self.run(stepper, audience).1;
        if stop
            .as_ref()
            .is_ok_and(|stop| stop.reason == Reason::Interrupted)
        {
            self.take_interrupt();
        }
        stop
    }

    pub(super) fn take_interrupt(&self) -> bool {
        (self.interrupt.as_ref()).is_some_and(|flag| flag.swap(false, Ordering::Relaxed))
    }

    /// Plays turns, from a moment of rest, until the stepper stops it. Gives any trail that it kept.
    fn run(
        &mut self,
        mut stepper: Stepper,
        audience: &mut dyn Audience,
    ) -> (Option<Trail>, Result<Stop>) {
        let settings = *self.world.settings();
        // Only the stepper can interrupt a turn, and with a raised limit one may never end.
        let may_hang = stepper.interrupt.is_some() && settings.max_statements.is_some();
        let is_open_ended = !matches!(stepper.goal, Goal::Reach(_)) && stepper.interrupt.is_none();
        let last_turn = self.now.turn + MAX_TICKS.min((LONGEST_SECONDS * settings.rate) as u64);
        self.selected = 0;
        stepper.begin(&self.world);
        let outcome = loop {
            let start = self.now;
            let is_call = stepper.history.is_call(start.turn);
            if !is_call && stepper.history.map.is_none() {
                break Err(no_level());
            } else if !is_call && self.world.has_ended() {
                break Ok(Reason::Ended.into());
            } else if is_open_ended && start.turn > last_turn {
                break Ok(Reason::GaveUp.into());
            }
            let turn = match self.begin_live_turn(&mut stepper, audience) {
                Continue(turn) => turn,
                Break(outcome) => break outcome.map(Stop::from),
            };
            let history = stepper.history.clone();
            let played;
            if may_hang || stepper.is_needed() {
                self.world.attach(stepper);
                played = history.play(start.turn, &mut self.world);
                let Some(detached) = self.world.detach() else {
                    return (None, Err(qcvm_world::Error::from(ErrorKind::Halted).into()));
                };
                stepper = detached;
            } else if let Some(coverage) = stepper.coverage.take() {
                self.world.attach(coverage);
                played = history.play(start.turn, &mut self.world);
                stepper.coverage = self.world.detach();
            } else {
                played = history.play(start.turn, &mut self.world);
            }
            if let Some((live, turn)) = stepper.live.as_ref().zip(turn) {
                live.end_turn(&mut self.world, turn, played.is_ok());
            }
            let events = self.world.take_events();
            if !events.is_empty() {
                audience.events(&self.world, &events);
            }
            if let Some(stop) = stepper.stop.take() {
                self.now = stepper.now;
                break Ok(stop);
            }
            match played {
                Ok(Some(result)) => stepper.call_returned(start, result),
                Ok(None) => audience.tick_ended(&self.world),
                Err(_)
                    if is_call
                        && matches!(stepper.goal, Goal::Reach(target) if target.turn > start.turn) =>
                {
                    self.world.unwind();
                }
                Err(error) => {
                    self.now.statement = Moment::FAILED;
                    self.failure = Some(error.clone());
                    // A search must still see what the last statement wrote.
                    stepper.now = self.now;
                    _ = stepper.arrive(&mut self.world);
                    break Err(error.into());
                }
            }
            self.now = Moment::before(start.turn + 1);
            self.timeline.offer(self.now.turn, &self.world);
            stepper.now = self.now;
            if stepper.goal == Goal::Reach(self.now) && stepper.stops_before_changes {
                break Ok(Stop::default());
            }
            if let Err(error) = stepper.rest(&mut self.world) {
                break Err(error.into());
            }
            if let Some(stop) = stepper.stop.take() {
                break Ok(stop);
            } else if audience.wants_stop() {
                break Ok(Stop::default());
            }
        };
        self.coverage = self.coverage.take().or(stepper.coverage);
        (stepper.trail, outcome)
    }

    /// Goes silently to the start of a turn that has been reached before.
    fn restore_turn(&mut self, turn: u64) -> Result {
        let (kept, snapshot) = self.timeline.nearest(turn);
        match snapshot {
            Some(snapshot) => self.world.restore_from(snapshot),
            None => self.world = (*self.timeline.origin).clone(),
        }
        (self.now, self.failure, self.selected) = (Moment::before(kept), None, 0);
        let history = self.timeline.history.clone();
        if kept < turn {
            history.apply_changes(self.now, &mut self.world)?;
            let mut stepper = self.stepper(Goal::Reach(Moment::before(turn)), self.now);
            stepper.stops_before_changes = true;
            self.run(stepper, &mut ()).1?;
            self.timeline.recent = Some((self.now.turn, Arc::new(self.world.snapshot())));
        }
        history.apply_changes(self.now, &mut self.world)?;
        self.world.take_events();
        Ok(())
    }

    /// Likewise, to any moment.
    fn seek(&mut self, target: Moment) -> Result {
        self.restore_turn(target.turn)?;
        if !target.is_at_rest() {
            let outcome = self
                .run(self.stepper(Goal::Reach(target), self.now), &mut ())
                .1;
            if self.now != target {
                outcome?;
            }
        }
        Ok(())
    }

    /// Searches ever earlier stretches of history, until `choose` likes a moment in one.
    fn go_back(
        &mut self,
        choose: impl Fn(&Trail) -> Option<Moment>,
        uses_stop_points: bool,
    ) -> Result<Stop> {
        let (from, mut end) = (self.now, self.now);
        while end > Moment::default() && (!uses_stop_points || !self.stop_points.is_empty()) {
            if self.take_interrupt() {
                self.seek(end)?;
                return Ok(Reason::Interrupted.into());
            }
            // Most searches end within a tick, so the first stretches are one turn long.
            let last_turn = end.turn - u64::from(end.is_at_rest());
            self.restore_turn(match last_turn + 1 >= from.turn {
                true => last_turn,
                false => self.timeline.nearest(last_turn).0,
            })?;
            let (start, mut stepper) = (self.now, self.stepper(Goal::Reach(end), from));
            stepper.trail = Some(Trail::default());
            if uses_stop_points {
                stepper.stop_points = self.stop_points.clone();
            }
            let (trail, outcome) = self.run(stepper, &mut ());
            if self.now != end {
                outcome?;
            }
            if let Some(trail) = trail
                && let Some(moment) = choose(&trail)
            {
                self.seek(moment)?;
                let mut stop = Stop::default();
                if let Some((_, hits)) = trail.hits {
                    (stop.reason, stop.hits) = (Reason::Hit, hits);
                }
                return Ok(stop);
            }
            end = start;
        }
        self.seek(Moment::default())?;
        Ok(Reason::Beginning.into())
    }
}

/// Of moments by depth, the deepest that is within this one, or else in the outermost function.
fn last_within(moments: &[Option<Moment>], depth: Option<usize>) -> Option<Moment> {
    (moments.iter().take(depth.unwrap_or(1)).rev()).find_map(|&moment| moment)
}

pub(super) fn no_level() -> Error {
    Error::Usage("no level is loaded; start one with `map NAME`, or run a function with `call F()` or `step F()`".into())
}

pub(super) fn nothing_is_running() -> Error {
    Error::Usage("no function is running; `step`, or `break` and `continue`, stop in one".into())
}
