//! A session that people play as it goes. What they do joins its history as lines of input.

use std::fmt::Debug;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use qcvm_world::{Command, Protocol, World};

use super::session::Session;
use super::stepper::Stepper;
use super::stop::Reason;
use super::timeline::{Moment, Timeline};
use crate::error::{Error, Result};
use crate::run::Audience;

/// What a session is about to play forwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// A tick that history has no input for.
    New,
    /// A tick that history has the input for.
    Recorded,
    /// A turn that was stopped half-way, and is played again from its start.
    Resumed,
    /// A call, or the spawn of the first level.
    Untimed,
}

/// Those who watch a session's turns, and give the input of its new ticks. A
/// [`Server`](crate::live::Server) has one for its clients.
pub trait Live: Debug + Send + Sync {
    /// Waits until the turn is due, and gives its commands if it is new, or else why to stop.
    fn begin_turn(
        &self,
        world: &mut World,
        turn: Turn,
        is_interrupted: &dyn Fn() -> bool,
        audience: &mut dyn Audience,
    ) -> ControlFlow<Result<Reason>, Vec<(usize, Command)>>;

    /// The turn has been played to its end, or else has been stopped or has failed.
    fn end_turn(&self, world: &mut World, turn: Turn, is_whole: bool);
}

impl Session {
    /// Has every motion forwards but `goto` played live. The level must not have spawned.
    ///
    /// A command that an input file could not hold, such as one with a NaN, ends the motion with an
    /// error and changes nothing.
    pub fn go_live(&mut self, protocol: Protocol, live: Arc<dyn Live>) -> Result {
        if self.now != Moment::default() {
            return Err(Error::Usage(
                "a game goes live before its level spawns".into(),
            ));
        }
        self.world.set_protocol(protocol)?;
        let mut origin = (*self.timeline.origin).clone();
        origin.set_protocol(protocol)?;
        let history = self.timeline.branch(self.now).clone();
        self.timeline = Timeline::new(Arc::new(origin), history);
        self.live = Some(live);
        Ok(())
    }

    /// Whether no turn has been stopped half-way, or has failed.
    pub fn is_between_ticks(&self) -> bool {
        self.now.is_at_rest()
    }

    /// If the motion is live, waits for the next turn, adds any input to history, and says what
    /// kind of turn it is.
    pub(super) fn begin_live_turn(
        &mut self,
        stepper: &mut Stepper,
        audience: &mut dyn Audience,
    ) -> ControlFlow<Result<Reason>, Option<Turn>> {
        let Some(live) = &stepper.live else {
            return Continue(None);
        };
        let (history, tick) = (&stepper.history, self.world.current_tick() + 1);
        let turn = if self.now < stepper.from {
            Turn::Resumed
        } else if history.is_call(self.now.turn) || !self.world.has_level() {
            Turn::Untimed
        } else if tick <= history.live.last_tick || Some(tick) <= history.script.last_tick() {
            Turn::Recorded
        } else {
            Turn::New
        };
        let is_interrupted = || stepper.is_interrupted();
        let commands = live.begin_turn(&mut self.world, turn, &is_interrupted, audience)?;
        if turn == Turn::New {
            // While the stepper shares the history, adding to it would copy it.
            stepper.history = Arc::default();
            let slots = self.world.settings().slot_count();
            let input = &mut self.timeline.branch(self.now).live;
            input.has_players = true;
            let added = input.add(tick, &commands, slots);
            stepper.history = self.timeline.history.clone();
            if let Err(error) = added {
                live.end_turn(&mut self.world, turn, false);
                return Break(Err(error));
            }
        }
        Continue(Some(turn))
    }
}
