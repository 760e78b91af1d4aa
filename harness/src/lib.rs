//! A game over time: finding its files, scripting its players, recording what it does, and
//! debugging it.

mod call;
pub mod check;
mod debugger;
mod error;
mod excerpt;
pub mod formats;
mod input;
pub mod inspection;
mod language;
mod layout;
mod mode;
mod output;
mod place;
pub mod playtest;
mod reading;
pub mod report;
mod setup;
mod signature;
mod spelling;
mod summary;
mod symbols;
pub mod testing;
mod trace;

pub use call::call;
pub use debugger::{Audience, Hit, Location, Moment, Motion, Reason, Session, Stop, Writer};
pub use error::{Error, Result};
pub use input::Script;
pub use language::{Command, Expression, Mistake, Value};
pub use output::{OutputFile, write_game_files};
pub use reading::read_within;
pub use setup::{Setup, Sources};
pub use summary::Summary;
pub use symbols::Symbols;
pub use trace::Tracer;
