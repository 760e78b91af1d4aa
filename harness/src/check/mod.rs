//! Finding a map's and a mod's faults by rule.

mod assets;
mod baseline;
mod exits;
mod finding;
mod hints;
mod inspector;
mod keys;
mod limits;
mod messages;
mod monitor;
mod numbers;
mod operands;
mod placement;
mod references;
mod replay;
mod retail;
mod rule;
mod saves;
pub(crate) mod standing;
mod state;
mod survey;
mod targets;
mod temporaries;
mod trial;

pub use baseline::Baseline;
pub use finding::Finding;
pub use monitor::Monitor;
pub(crate) use replay::spawn_noting_lines;
pub use rule::{Rule, Severity};
pub use survey::{CheckPlan, CheckResult};
