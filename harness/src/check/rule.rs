//! The kinds of fault, and how much each matters.

use std::fmt;
use std::str::FromStr;

use qcvm_world::text;
use serde::{Deserialize, Deserializer, de};

use crate::error::Error;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Worth knowing, and no fault.
    Note,
    /// Probably a mistake, which players may never notice.
    Warning,
    /// Players lose something, or the game stops.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

macro_rules! rules {
    ($($(#[$doc:meta])* $rule:ident $name:literal $severity:ident,)*) => {
        /// A kind of fault.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $($(#[$doc])* $rule,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$rule,)*];

            /// The name that users know it by, such as `stuck-in-solid`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$rule => $name,)*
                }
            }

            /// What its findings are, unless one is known to matter more or less.
            pub fn severity(self) -> Severity {
                match self {
                    $(Self::$rule => Severity::$severity,)*
                }
            }
        }
    };
}

rules! {
    /// An item could not be dropped to the floor.
    FellOutOfLevel "fell-out-of-level" Error,
    /// A monster or a player start is inside something.
    StuckInSolid "stuck-in-solid" Error,
    /// The game does not know an entity's classname.
    NoSpawnFunction "no-spawn-function" Error,
    /// The game has no field for a key.
    UnknownKey "unknown-key" Warning,
    /// A value is not read as it was meant.
    BadValue "bad-value" Warning,
    /// Nothing answers to a `target` or a `killtarget`.
    DanglingTarget "dangling-target" Warning,
    /// A door needs a key that the level does not give, or gives too few of.
    MissingKey "missing-key" Error,
    /// Nothing ends the level.
    NoExit "no-exit" Error,
    /// An exit leads to a map that has no file.
    MissingMap "missing-map" Error,
    /// Something waits for a name that is never fired, or not often enough.
    NeverTriggered "never-triggered" Error,
    /// The total of monsters or of secrets is not what players can get.
    Miscount "miscount" Error,
    /// The map has no starts for the mode that was asked for.
    MissingStart "missing-start" Warning,
    /// A precached model or sound has no file.
    MissingAsset "missing-asset" Error,
    /// A file is there, but the engine would not find it.
    UnreachableFile "unreachable-file" Error,
    /// The engine stops when it loads a map, a model or a sound.
    BadFile "bad-file" Error,
    /// A model or a sound is used without having been precached.
    NotPrecached "not-precached" Warning,
    /// The level needs more than some engine has.
    Limit "limit" Warning,
    /// The game failed, or called `objerror`.
    RuntimeError "runtime-error" Error,
    /// The game wrote to an entity that it had removed, or to the next one in its slot.
    UseAfterRemove "use-after-remove" Warning,
    /// The game read a temporary string whose buffer had been reused.
    StaleTempString "stale-temp-string" Warning,
    /// A field that the engine or a comparison depends on is not a number.
    Nan "nan" Error,
    /// The engine stops when it meets an entity with these fields.
    BadEntity "bad-entity" Error,
    /// A client stops on what the game sends it.
    BadMessage "bad-message" Error,
    /// A text or a sound for one player goes to something else.
    NotAPlayer "not-a-player" Warning,
    /// The game's table of texts lacks a `$key`.
    Untranslated "untranslated" Warning,
    /// A saved game would not keep some of the game's state.
    LostInSave "lost-in-save" Warning,
    /// A saved game names what this build lacks.
    OldSave "old-save" Error,
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(name: D) -> Result<Self, D::Error> {
        String::deserialize(name)?
            .parse()
            .map_err(de::Error::custom)
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let mut rules = Self::ALL.iter().copied();
        let found = rules.find(|rule| rule.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|rule| rule.name()).collect();
            let help = match text::suggestion(name, names.iter().copied()) {
                near if near.is_empty() => format!("; the rules are {}", names.join(", ")),
                near => near,
            };
            Error::Usage(format!("there is no such rule{help}"))
        })
    }
}
