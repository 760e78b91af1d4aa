//! What can go wrong around a run.

use std::path::Path;

use qcvm_world::text;

/// The result of setting up, scripting or recording a run.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Why something could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    /// The game failed, or one of its files is unusable.
    #[error(transparent)]
    World(#[from] qcvm_world::Error),
    #[error(
        "{file}: {cause}\nThe file is damaged or is not a compiled QuakeC program; try compiling it again."
    )]
    Program {
        file: String,
        cause: qcvm_vm::LoadError,
    },
    /// A line of a text file cannot be followed.
    #[error("{file}:{line}: {problem}")]
    Line {
        file: String,
        line: usize,
        problem: String,
    },
    /// A command or an expression is at fault.
    #[error("{0}")]
    Mistake(Box<crate::Mistake>),
    /// The game did not do what was expected of it.
    #[error("{0}")]
    Unmet(String),
    /// The request itself is at fault.
    #[error("{0}")]
    Usage(String),
    #[error("cannot write {file}: {cause}")]
    Write { file: String, cause: std::io::Error },
}

impl Error {
    /// Whether the game itself failed, rather than a file or a request being unusable.
    pub fn is_game_failure(&self) -> bool {
        matches!(self, Self::Unmet(_))
            || matches!(self, Self::World(error) if error.is_game_failure())
    }
}

/// A path for a message.
pub(crate) fn shown(path: &Path) -> String {
    text::name(path.to_string_lossy().as_bytes())
}
