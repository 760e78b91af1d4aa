//! A debugger that goes backwards as well as forwards. It has no terminal and no threads.
//!
//! A game is deterministic, so any [`Moment`] can be reached by cloning an earlier snapshot and
//! playing until a count of statements matches. Halting there unwinds the Rust stack and leaves
//! the QuakeC frames in place. Such a world can be looked at but never resumed: going on from it
//! means playing its tick again from the start.

mod acting;
mod audit;
mod command_log;
mod commands;
mod completion;
mod input_history;
mod live;
mod live_input;
mod motion;
mod placement;
mod recording;
mod reload;
mod session;
mod staging;
mod stepper;
mod stop;
mod stop_points;
mod timeline;
mod views;
mod walking;

pub(crate) use command_log::LoggedCommand;
pub use live::{Live, Turn};
pub use session::Session;
pub use stop::{Hit, Reason, Stop, Writer};
pub use timeline::Moment;
