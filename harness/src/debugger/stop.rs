//! Why the game stopped.

use qcvm_vm::{Frame, Function};

use crate::language::Value;

/// How a motion ended, unless the game failed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stop {
    /// Why.
    pub reason: Reason,
    /// The breakpoints and watches that fired there.
    pub hits: Vec<Hit>,
    /// The result of the call or the frame that has just finished.
    pub returned: Option<Value>,
}

/// Why a motion ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reason {
    /// It did what was asked.
    #[default]
    Arrived,
    /// A breakpoint or a watch fired.
    Hit,
    /// The interrupt flag was raised.
    Interrupted,
    /// A [server](crate::live::Server) was asked to give way, between two ticks.
    GaveWay,
    /// There is no earlier history.
    Beginning,
    /// The game has shut the server down.
    Ended,
    /// Nothing could have interrupted it, and an hour of game time has passed.
    GaveUp,
}

/// A breakpoint or a watch that fired.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the variants document their fields")]
pub enum Hit {
    /// The breakpoint with this number, and the problem if its condition could not be evaluated.
    Breakpoint {
        number: usize,
        problem: Option<String>,
    },
    /// The watch with this number saw its value change in this tick.
    Watch {
        number: usize,
        old: Value,
        new: Value,
        writer: Writer,
        tick: u64,
    },
}

/// Who changed a watched value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writer {
    /// This statement.
    Statement(Frame),
    /// A builtin, called from there.
    Builtin(Function, Frame),
    /// The engine, while no QuakeC was running: physics, mostly.
    Engine,
    /// A command to the debugger.
    User,
}

impl From<Reason> for Stop {
    fn from(reason: Reason) -> Self {
        Self {
            reason,
            ..Self::default()
        }
    }
}
