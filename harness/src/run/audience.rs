//! The trait of everything that follows a run.

use qcvm_world::{Command, Error, Event, EventKinds, World};

/// A sink for what happens in a [`super::Runner`] or a [`crate::Session`]. `()` ignores everything.
pub trait Audience {
    /// The events that it needs. A runner has its world make only those that some sink needs.
    fn needs(&self) -> EventKinds {
        EventKinds::STORY
    }

    /// A line of a debugger command's answer.
    fn say(&mut self, _line: &str) {}

    /// A line of news from a live game, such as a client's arrival, which cannot wait for an answer.
    fn notify(&mut self, line: &str) {
        self.say(line);
    }

    /// What a runner's input tells the players, counted from 1, to do in the next tick.
    fn commands(&mut self, _world: &World, _commands: &[(usize, Command)]) {}

    /// What the game did while moving forwards, in order. Going backwards has no events.
    fn events(&mut self, _world: &World, _events: &[Event]) {}

    /// A tick has been played to its end, after its events. Spawning the level is tick 0.
    fn tick_ended(&mut self, _world: &World) {}

    /// A runner's tick has failed, after its events. The world is as the error left it.
    fn tick_failed(&mut self, _world: &World, _error: &Error) {}

    /// Whether a debugger's motion is to stop after the tick that has just ended.
    fn wants_stop(&self) -> bool {
        false
    }

    /// Why the run cannot go on, such as a full disk. A runner asks after each tick.
    fn check(&mut self) -> crate::error::Result {
        Ok(())
    }
}

impl Audience for () {
    fn needs(&self) -> EventKinds {
        EventKinds::empty()
    }
}

/// Collects the answers.
impl Audience for Vec<String> {
    fn say(&mut self, line: &str) {
        self.push(line.to_owned());
    }
}
