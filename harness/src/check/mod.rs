//! Finding a map's and a mod's faults by rule.

mod assets;
mod finding;
mod hints;
mod inspector;
mod keys;
mod limits;
mod monitor;
mod operands;
mod placement;
mod replay;
mod rule;
pub(crate) mod standing;
mod survey;
mod targets;
mod temporaries;
mod trial;

pub use finding::Finding;
pub use monitor::Monitor;
pub(crate) use replay::spawn_noting_lines;
pub use rule::{Rule, Severity};
pub use survey::{CheckPlan, CheckResult};
