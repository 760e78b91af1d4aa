//! Finding a way through a level with a player's own controls.
//!
//! Traces propose paths over the `ground`, a `plan` picks a goal, the player `travel`s there in the
//! real game, and the `search` keeps the moments that were new. No class of entity is known by name.
//!
//! ```
//! use qcvm_harness::Description;
//! use qcvm_harness::route::{SolveOptions, solve};
//!
//! let answer = solve(&Description::default().load()?, &SolveOptions::default())?;
//! assert!(answer.is_finished());
//! # Ok::<(), qcvm_harness::Error>(())
//! ```

mod answer;
mod archive;
mod attempt;
mod choice;
mod fighting;
mod findings;
mod ground;
mod guide;
mod level;
mod manner;
mod moves;
mod obstacle;
mod parallel;
mod plan;
mod player;
mod prices;
mod running;
mod search;
mod solve;
mod stage;
mod start;
mod story;
mod travel;
mod walk;

use crate::space;

pub use answer::{Answer, End, Remark, Survey};
pub(crate) use player::Destination;
pub use solve::{MAX_THREADS, SolveOptions, solve};
pub(crate) use walk::find_walk;
