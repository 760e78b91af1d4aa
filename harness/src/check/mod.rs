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
mod rule;
pub(crate) mod standing;
mod survey;
mod targets;
mod temporaries;
mod trial;

pub use finding::Finding;
pub use monitor::Monitor;
pub use rule::{Rule, Severity};
pub use survey::{CheckPlan, CheckResult};
