//! Playing a game unattended: a bot, a search for code that has yet to run, and short scenarios
//! for whatever goes wrong, or for whatever a new build does differently.
//!
//! ```
//! use qcvm_harness::Description;
//! use qcvm_harness::playtest::{Playtest, PlaytestOptions};
//!
//! let options = PlaytestOptions { runs: Some(4), ..PlaytestOptions::default() };
//! let report = Playtest::new(&Description::default().load()?, options)?.run(&mut |_| ())?;
//! assert!(report.statements.hit > 0 && report.failures.is_empty());
//! # Ok::<(), qcvm_harness::Error>(())
//! ```

mod aim;
mod bot;
mod differences;
mod explanation;
mod faults;
mod listeners;
mod occurrence;
mod opening;
mod reach;
mod regression;
mod reproduction;
mod run;
mod search;
mod shrink;
mod spots;
mod summary;

pub use bot::Bot;
pub use differences::{DifferenceOptions, DifferenceSearch, DifferenceSummary};
pub use explanation::FoundDifference;
pub use faults::{Playtest, PlaytestOptions};
pub use reproduction::WrittenScenario;
pub use summary::{FoundFault, PlaytestSummary, Untriggered};
