//! Finding a map's and a mod's faults by rule.

mod finding;
mod monitor;
mod rule;
mod temporaries;

pub use finding::Finding;
pub use monitor::Monitor;
pub use rule::{Rule, Severity};
