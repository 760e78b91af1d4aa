//! Why a game cannot start or go on, and where it was when it stopped.

use std::fmt;

use qcvm_vm::{Entity, Fault, Function};

use crate::execute::Cause;

/// The result of anything that reads game files or runs the game.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// What went wrong.
#[derive(Clone, Debug, thiserror::Error, PartialEq)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ErrorKind {
    #[error(transparent)]
    Fault(Fault),
    #[error("the game called error(): {0}")]
    Raised(String),
    /// The game asked for something that the engine refuses.
    #[error("{0}")]
    Refused(String),
    #[error(
        "runaway work: searches, traces, text and files went past the limit of {0} steps in one \
         tick; if the game means to do so much, raise --max-statements"
    )]
    Overwork(u64),
    #[error("unknown builtin #{number} (`{name}`): QuakeSpasm does not implement it")]
    UnknownBuiltin { number: u32, name: String },
    #[error(
        "the program is not a Quake game: its header CRC is {0}, and a game's is 5927. Its \
         functions can still be called without a level"
    )]
    NotAGame(u32),
    #[error(
        "the program is for QuakeWorld (header CRC 54730), whose server is not implemented. \
         `inspect`, `disasm`, `call`, and `repl` with no map, all work on it"
    )]
    QuakeWorld,
    /// A setting or a command from the user that cannot be followed.
    #[error("{0}")]
    Invalid(String),
    #[error("cannot read {file}: {reason}")]
    Unreadable { file: String, reason: String },
    #[error("{file}: {problem}")]
    Damaged { file: String, problem: String },
    #[error("cannot find map `{name}`{suggestion}\nlooked for maps/{name}.bsp in:\n  {}{advice}", searched.join("\n  "))]
    MapNotFound {
        name: String,
        searched: Vec<String>,
        suggestion: String,
        advice: String,
    },
    #[error("the run was stopped by its observer")]
    Halted,
}

/// One line of a backtrace.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// A running QuakeC function.
    Function {
        /// Which one.
        function: Function,
        /// Its name.
        name: String,
        /// Its source file.
        file: String,
        /// The line that it is at, if the program has a line table.
        line: Option<u32>,
        /// The statement that it is at.
        statement: usize,
        /// Its place among the machine's frames, the outermost being 0.
        depth: usize,
    },
    /// A running builtin, by name.
    Builtin(String),
    /// Why the engine called the function before it in the list.
    Engine(Cause),
}

/// Where a game was when it failed.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// The tick, or `None` when no level was being played.
    pub tick: Option<u64>,
    /// The value of `self`.
    pub own: Entity,
    /// The classname of `self`, in readable characters.
    pub classname: String,
    /// Innermost first.
    pub backtrace: Vec<Step>,
}

/// An [`ErrorKind`], with its [`Scene`] if the game was running. It is one pointer wide, so that
/// success costs nothing to pass on.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
struct Details {
    kind: ErrorKind,
    /// Which other engine would have gone on. It is no part of the kind, which traces record.
    advice: Option<String>,
    scene: Option<Scene>,
}

impl Error {
    /// The game asked for something that the engine refuses.
    #[cold]
    pub fn refused(reason: impl Into<String>) -> Self {
        ErrorKind::Refused(reason.into()).into()
    }

    #[cold]
    pub(crate) fn invalid(reason: impl Into<String>) -> Self {
        ErrorKind::Invalid(reason.into()).into()
    }

    #[cold]
    pub(crate) fn damaged(file: impl fmt::Display, problem: impl fmt::Display) -> Self {
        ErrorKind::Damaged {
            file: file.to_string(),
            problem: problem.to_string(),
        }
        .into()
    }

    #[cold]
    pub(crate) fn unreadable(file: impl fmt::Display, reason: impl fmt::Display) -> Self {
        ErrorKind::Unreadable {
            file: file.to_string(),
            reason: reason.to_string(),
        }
        .into()
    }

    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// What went wrong in words, with any other engine that would have gone on, and no scene.
    pub fn problem(&self) -> String {
        match &self.0.advice {
            Some(advice) => format!("{}; {advice}", self.kind()),
            None => self.kind().to_string(),
        }
    }

    pub(crate) fn with_advice(mut self, advice: Option<String>) -> Self {
        self.0.advice = advice.or(self.0.advice.take());
        self
    }

    /// Where the game was.
    pub fn scene(&self) -> Option<&Scene> {
        self.0.scene.as_ref()
    }

    /// Whether the game itself failed, rather than a file or a setting being unusable.
    pub fn is_game_failure(&self) -> bool {
        use ErrorKind::*;
        matches!(
            self.kind(),
            Fault(_) | Raised(_) | Refused(_) | Overwork(_) | UnknownBuiltin { .. }
        )
    }

    pub(crate) fn set_scene(&mut self, scene: Scene) {
        self.0.scene.get_or_insert(scene);
    }
}

impl From<ErrorKind> for Error {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Details {
            kind,
            advice: None,
            scene: None,
        }))
    }
}

impl From<Fault> for Error {
    #[cold]
    fn from(fault: Fault) -> Self {
        ErrorKind::Fault(fault).into()
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.problem())?;
        self.scene()
            .map_or(Ok(()), |scene| write!(formatter, "\n{scene}"))
    }
}

impl fmt::Display for Scene {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tick {
            Some(tick) => write!(formatter, "  in tick {tick}, self is {}", self.own)?,
            None => write!(formatter, "  self is {}", self.own)?,
        }
        if !self.classname.is_empty() {
            write!(formatter, " ({})", self.classname)?;
        }
        let lines: Vec<String> = self.backtrace.iter().map(Step::to_string).collect();
        let mut rest = &lines[..];
        while !rest.is_empty() {
            let (length, times) = first_cycle(rest);
            (rest[..length].iter()).try_for_each(|line| write!(formatter, "\n    {line}"))?;
            match (length, times) {
                (_, 1) => {}
                (1, _) => write!(formatter, ", {times} times")?,
                _ => write!(formatter, "\n    (those {length} lines {times} times)")?,
            }
            rest = &rest[length * times..];
        }
        Ok(())
    }
}

/// How many lines at the start repeat, and how many times they come.
fn first_cycle(lines: &[String]) -> (usize, usize) {
    const MAX_CYCLE: usize = 16;
    let repeats = |length| {
        let same = lines
            .chunks(length)
            .take_while(|&it| it == &lines[..length]);
        (length, same.count())
    };
    let cycles = (1..=MAX_CYCLE.min(lines.len())).rev().map(repeats);
    let cycles = cycles.filter(|&(_, times)| times > 1);
    cycles
        .max_by_key(|&(length, times)| length * times)
        .unwrap_or((1, 1))
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Function {
                name,
                file,
                line: Some(line),
                ..
            } => write!(formatter, "{name} at {file}:{line}"),
            Self::Function {
                name,
                file,
                statement,
                ..
            } if file.is_empty() => {
                write!(formatter, "{name} at statement {statement}")
            }
            Self::Function {
                name,
                file,
                statement,
                ..
            } => {
                write!(formatter, "{name} in {file}, at statement {statement}")
            }
            Self::Builtin(name) => write!(formatter, "[builtin {name}]"),
            Self::Engine(cause) => write!(formatter, "[engine: {cause}]"),
        }
    }
}
