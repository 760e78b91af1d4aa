//! A debugger that goes backwards as well as forwards. It has no terminal and no threads.
//!
//! A game is deterministic, so any [`Moment`] can be reached by cloning an earlier snapshot and
//! playing until a count of statements matches. Halting there unwinds the Rust stack and leaves
//! the QuakeC frames in place. Such a world can be looked at but never resumed: going on from it
//! means playing its tick again from the start.

mod audit;
mod commands;
mod completion;
mod motion;
mod probe;
mod session;
mod staging;
mod stop;
mod timeline;
mod traps;
mod views;

use qcvm_world::{Event, World};

pub(crate) use motion::MOST_TICKS;
pub use motion::Motion;
pub use session::Session;
pub(crate) use staging::with_settings;
pub use stop::{Hit, Reason, Stop, Writer};
pub use timeline::Moment;
pub(crate) use timeline::weight;
pub use traps::Location;

/// Whoever follows a [`Session`]. `()` ignores everything.
pub trait Audience {
    /// A line of a command's answer.
    fn say(&mut self, _line: &str) {}

    /// What the game did while moving forwards, in order. Going backwards has no events.
    fn events(&mut self, _world: &World, _events: &[Event]) {}

    /// A tick has been played to its end, after its events. Spawning the level is tick 0.
    fn tick_ended(&mut self, _world: &World) {}
}

impl Audience for () {}

/// Collects the answers.
impl Audience for Vec<String> {
    fn say(&mut self, line: &str) {
        self.push(line.to_owned());
    }
}
