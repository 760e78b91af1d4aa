//! The engines. Each has a file that says all that is particular to it.

mod extended;
mod id;
mod ironwail;
mod quakespasm;
mod rules;

use std::fmt;
use std::str::FromStr;

use qcvm_world::{Builtin, EngineProfile, text};

use crate::{ConfigurationError, Extension};
pub use quakespasm::QUAKESPASM;
pub(crate) use quakespasm::pure;
pub use rules::EngineRule;

struct EngineDefinition {
    title: &'static str,
    profile: fn() -> EngineProfile,
    /// Those that belong to no extension.
    builtins: fn() -> Vec<Builtin>,
    extensions: &'static [Extension],
    /// Finds the builtin that a declaration's name and number mean.
    select: fn(&[Builtin], &str, u32) -> Option<Builtin>,
}

/// Whose builtins, limits and rules a program gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Engine {
    /// QuakeSpasm's, exactly.
    #[default]
    QuakeSpasm,
    /// Ironwail's, exactly.
    Ironwail,
    /// Those of 1996, by number only, with an `objerror` that ends the game.
    Id,
    /// QuakeSpasm's and the [`crate::EXTENSIONS`].
    Extended,
}

impl Engine {
    /// Every engine, in the order in which messages suggest them.
    pub const ALL: &[Self] = &[Self::QuakeSpasm, Self::Ironwail, Self::Id, Self::Extended];
    /// The one that has the most builtins.
    pub(crate) const FULLEST: Self = Self::Extended;

    fn definition(self) -> &'static EngineDefinition {
        match self {
            Self::QuakeSpasm => &quakespasm::DEFINITION,
            Self::Ironwail => &ironwail::DEFINITION,
            Self::Id => &id::DEFINITION,
            Self::Extended => &extended::DEFINITION,
        }
    }

    /// Its name as an option's value, which [`str::parse`] reads.
    pub fn name(self) -> &'static str {
        self.profile().name
    }

    /// Its name in a sentence, such as "id's engine".
    pub fn title(self) -> &'static str {
        self.definition().title
    }

    /// Its limits, rules and cvars.
    pub fn profile(self) -> EngineProfile {
        (self.definition().profile)()
    }

    /// Its builtins. Of two with one number or name, the later is the one that counts.
    pub fn builtins(self) -> Vec<Builtin> {
        self.builtins_with(self.extensions().iter())
    }

    pub(crate) fn extensions(self) -> &'static [Extension] {
        self.definition().extensions
    }

    pub(crate) fn builtins_with<'a>(
        self,
        extensions: impl Iterator<Item = &'a Extension>,
    ) -> Vec<Builtin> {
        let mut table = (self.definition().builtins)();
        table.extend(extensions.flat_map(|extension| extension.builtins));
        table
    }

    /// Such as "try `--engine extended`", with each engine that has this builtin under its name.
    pub(crate) fn those_with(meant: &Builtin, number: u32) -> String {
        let has_it = |engine: &&Self| {
            let found = engine.select(&engine.builtins(), meant.name, number);
            found.is_some_and(|builtin| builtin.name == meant.name)
        };
        let options =
            (Self::ALL.iter().filter(has_it)).map(|engine| format!("`--engine {engine}`"));
        format!("try {}", Vec::from_iter(options).join(" or "))
    }

    pub(crate) fn select(self, table: &[Builtin], name: &str, number: u32) -> Option<Builtin> {
        (self.definition().select)(table, name, number)
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Engine {
    type Err = ConfigurationError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let mut engines = Self::ALL.iter().copied();
        (engines.find(|engine| engine.name().eq_ignore_ascii_case(name)))
            .ok_or_else(|| ConfigurationError::UnknownEngine(text::name(name.as_bytes())))
    }
}
