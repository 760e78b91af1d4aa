//! Playing a game unattended: a bot, a search for code that has yet to run, and short scenarios
//! for whatever goes wrong.
//!
//! ```
//! use qcvm_harness::Sources;
//! use qcvm_harness::playtest::{Options, Playtest};
//! use qcvm_world::{Settings, World};
//!
//! let setup = Sources::default().load()?;
//! let world = World::new(setup.game.clone(), Settings::default())?;
//! let mut options = Options::default();
//! (options.maps, options.runs) = (vec![setup.map.clone()], Some(4));
//! let report = Playtest::new(&setup, world, options)?.run(&mut |_| ())?;
//! assert!(report.statements.hit > 0 && report.failures.is_empty());
//! # Ok::<(), qcvm_harness::Error>(())
//! ```

mod bot;
mod census;
mod opening;
mod reach;
mod report;
mod run;
mod search;
mod shrink;
mod sighting;
mod spots;
mod witness;

pub use bot::Bot;
pub use report::{Report, Untriggered};
pub use search::{Options, Playtest};
pub use witness::Failure;
