//! A game over time: finding its files, scripting its players, and recording what it does.

mod call;
mod error;
mod input;
mod output;
mod setup;
mod signature;
mod spelling;
mod summary;
mod trace;

pub use call::call;
pub use error::{Error, Result};
pub use input::Script;
pub use output::OutputFile;
pub use setup::{Setup, Sources};
pub use summary::Summary;
pub use trace::Tracer;
