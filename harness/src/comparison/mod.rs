//! Telling two runs apart: two traces by their text, or two builds or engines as they play.

mod builds;
mod difference;
mod engines;
mod journal;
mod lockstep;
mod pairing;
mod ticks;

pub(crate) use builds::BuildPair;
pub use builds::compare_builds;
pub use difference::{Comparison, Difference, Divergence, compare_traces};
pub(crate) use difference::{Lost, compare_texts};
pub use engines::{Consequence, EngineComparison, RuleDifference, compare_engines};
pub(crate) use journal::{Journal, name_writers};
pub(crate) use lockstep::Lockstep;
pub(crate) use pairing::{complete_tracer, whole_state};
pub(crate) use ticks::{Header, VERSION, change_of};
