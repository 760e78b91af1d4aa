//! What can go wrong around a run.

use std::ops::Range;
use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// The result of setting up, scripting or recording a run.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Why something could not be done.
#[derive(Debug, thiserror::Error)]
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
    /// The compiler has failed. Its report names files from the folder that it ran in.
    #[error("{report}")]
    Compilation { report: String, folder: PathBuf },
    /// A command or an expression is at fault.
    #[error("{}", .0.on_line(1))]
    Mistake(Box<Mistake>),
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
    /// Its message, where any command that it points into is this line of a file.
    pub fn on_line(&self, number: usize) -> String {
        match self {
            Self::Mistake(mistake) => mistake.on_line(number),
            _ => self.to_string(),
        }
    }

    /// Whether the game itself failed, rather than a file or a request being unusable.
    pub fn is_game_failure(&self) -> bool {
        matches!(self, Self::Unmet(_))
            || matches!(self, Self::World(error) if error.is_game_failure())
    }
}

/// What is wrong with a command or an expression, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    /// What is wrong, and what to do.
    pub problem: String,
    /// The line, with no control characters.
    pub line: String,
    /// The bytes of the line that are at fault.
    pub span: Range<usize>,
}

impl Mistake {
    pub(crate) fn at(line: &str, span: Range<usize>, problem: impl Into<String>) -> Error {
        Error::Mistake(Box::new(Self {
            problem: problem.into(),
            line: line.to_owned(),
            span,
        }))
    }

    fn on_line(&self, number: usize) -> String {
        let pointer = AnnotationKind::Primary.span(self.span.clone());
        let snippet = Snippet::source(&self.line).line_start(number);
        let group = Group::with_level(Level::ERROR).element(snippet.annotation(pointer));
        format!("{}\n{}", self.problem, Renderer::plain().render(&[group]))
    }
}
