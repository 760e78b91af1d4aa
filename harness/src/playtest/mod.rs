//! Playing a game unattended: a bot, a search for code that has yet to run, and short scenarios
//! for whatever goes wrong.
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

mod bot;
mod listeners;
mod occurrence;
mod opening;
mod reach;
mod reproduction;
mod run;
mod search;
mod shrink;
mod spots;
mod summary;

pub use bot::Bot;
pub use reproduction::FoundFault;
pub use search::{Playtest, PlaytestOptions};
pub use summary::{PlaytestSummary, Untriggered};
