//! Testing a mod: scenarios, golden traces, coverage, and telling two builds apart.
//!
//! ```
//! use qcvm_harness::testing::{Options, Scenario, Suite};
//! use qcvm_harness::{Session, Sources};
//! use qcvm_world::{Settings, World};
//!
//! let setup = Sources::default().load()?;
//! let session = Session::new(&setup, World::new(setup.game.clone(), Settings::default())?);
//! let text = "map sample\ntest pain\ncall hurt(player, 30)\nexpect player.health == 70";
//! let scenario = Scenario::parse(text.as_bytes(), "pain.qct".as_ref())?;
//! let report = Suite::new(&session, vec![scenario], Options::default())?.run(&|| ());
//! assert!(report.verdicts[0].failure.is_none());
//! # Ok::<(), qcvm_harness::Error>(())
//! ```

mod coverage;
mod difference;
mod discovery;
mod findings;
mod golden;
mod journal;
mod lockstep;
mod referee;
mod scenario;
mod suite;
mod ticks;
mod transcript;
mod verdict;

pub use coverage::{Coverage, FileCoverage, FunctionCoverage, Tally};
pub use difference::{Comparison, Difference, Divergence, compare_traces};
pub(crate) use findings::blamed_function;
pub use lockstep::compare_builds;
pub use referee::Referee;
pub use scenario::Scenario;
pub use suite::{Options, Suite};
pub use verdict::{Case, Failure, Report, Verdict};
