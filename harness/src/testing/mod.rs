//! Testing a mod: scenarios and golden traces.
//!
//! ```
//! use qcvm_harness::testing::{SuiteOptions, Scenario, Suite};
//! use qcvm_harness::Description;
//!
//! let setup = Description::default().load()?;
//! let text = "map sample\ntest pain\ncall hurt(player, 30)\nexpect player.health == 70";
//! let scenario = Scenario::parse(text.as_bytes(), "pain.qct".as_ref())?;
//! let report = Suite::new(&setup, vec![scenario], SuiteOptions::default())?.run(&|| ());
//! assert!(report.verdicts[0].failure.is_none());
//! # Ok::<(), qcvm_harness::Error>(())
//! ```

mod discovery;
mod event_log;
mod expectations;
mod findings;
mod functions;
mod golden;
mod idle_lines;
mod object_errors;
mod playing;
mod scenario;
mod selection;
mod stretch;
mod suite;
mod transcript;
mod verdict;

pub use expectations::Expectations;
pub use scenario::Scenario;
pub use suite::{Suite, SuiteOptions};
pub use verdict::{Case, SuiteResult, TestFailure, Verdict};
