//! What a search for the end of a level came to.

use qcvm_vm::Vec3;
use serde::Serialize;

use crate::run::Script;

/// A route, or else the play that got furthest and what may have stopped it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Answer {
    /// The level's name.
    pub map: String,
    /// How the play ends.
    pub end: End,
    /// The player's input, of which the first line is `god`.
    #[serde(skip)]
    pub script: Script,
    /// How many ticks the play has, with that in which the next level loads.
    pub ticks: u64,
    /// How many ticks the search took.
    pub searched: u64,
    /// The buttons, keys and teleporters of the play, in order.
    pub story: Vec<Remark>,
    /// With no route, what most likely stands in the way.
    pub obstacle: Option<Remark>,
    /// With no route, the exits, keys and switches that no play got to.
    pub unreached: Vec<Remark>,
    /// The first error of the game's that any play met, which ended that play.
    pub error: Option<String>,
    /// The secrets, if they were asked for.
    pub secrets: Option<Survey>,
    /// The monsters, if secrets were asked for.
    pub monsters: Option<Survey>,
    /// The player's places in the play, a stride apart.
    #[serde(skip)]
    pub path: Vec<[f32; 3]>,
    /// A place in each part of the level that any play got to. A part is 64 units square.
    #[serde(skip)]
    pub ground: Vec<[f32; 3]>,
}

/// How a play ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
#[allow(missing_docs, reason = "each variant says what its fields are")]
pub enum End {
    /// No route was found, though there may be one.
    #[default]
    NotFound,
    /// The next level has loaded.
    NextLevel { map: String },
    /// The game has shown a finale, and leads nowhere else.
    Finale,
    /// The player got to an exit, but the next level failed to load, with this error.
    BrokenExit { error: String },
}

/// A few words about a place.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Remark {
    /// The words, which are safe to print.
    pub text: String,
    /// The middle of the entity, if it is about one.
    pub place: Option<[f32; 3]>,
    /// When it happened in the play, if it did.
    pub tick: Option<u64>,
}

/// The entities of some kind that the search did and did not get to.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Survey {
    /// A secret was counted by the game. A monster was touched, killed or had in a line of fire.
    pub reached: Vec<Remark>,
    /// The others.
    pub unreached: Vec<Remark>,
}

impl Answer {
    /// Whether the level was played to its end, and the game went on as it should.
    pub fn is_finished(&self) -> bool {
        matches!(self.end, End::NextLevel { .. } | End::Finale)
    }
}

impl Remark {
    pub(super) fn new(text: String, place: Option<Vec3>) -> Self {
        Self {
            text,
            place: place.filter(|it| it.is_finite()).map(|it| it.to_array()),
            tick: None,
        }
    }
}
