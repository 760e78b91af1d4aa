//! What a play-test says when it is over.

use serde::Serialize;

use super::reproduction::WrittenScenario;
use crate::check::Finding;
use crate::symbols::Tally;

/// One distinct thing that went wrong.
#[derive(Clone, Debug, PartialEq)]
pub struct FoundFault {
    /// What went wrong, and where.
    pub finding: Finding,
    /// The tick of the scenario in which it does.
    pub tick: u64,
    /// How many commands the scenario gives its players.
    pub input_lines: usize,
    /// It fails until the fault is mended.
    pub scenario: WrittenScenario,
}

/// An entity whose `use`, or else `touch`, never ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Untriggered {
    /// Its map.
    pub map: String,
    /// Its classname, its place as the level spawns, and any targetname.
    pub entity: String,
}

/// How a play-test went.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlaytestSummary {
    /// The maps that were played.
    pub maps: Vec<String>,
    /// How many runs there were.
    pub runs: u64,
    /// The game time of all runs, without that of shrinking.
    pub seconds: f64,
    /// The statements of the functions that can be reached.
    pub statements: Tally,
    /// Those functions.
    pub functions: Tally,
    /// The names of those that never ran.
    pub functions_never_run: Vec<String>,
    /// How many statements the whole program has.
    pub program_statements: usize,
    /// The entities that wait to be used or touched.
    pub entities: Tally,
    /// Those that never were.
    pub untriggered: Vec<Untriggered>,
    /// Each distinct failure, shrunk.
    pub failures: Vec<FoundFault>,
    /// If they were asked for, scenarios that together run all that ran without a failure.
    pub kept: Vec<WrittenScenario>,
    /// What the user should be told, such as that an exit leads to a missing map.
    pub notes: Vec<String>,
}
