//! How a command fails, and the exit code for each way.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Once;

use qcvm_harness::world::Files;

use crate::installs;
use crate::render::above_prompt;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Harness(#[from] qcvm_harness::Error),
    #[error("cannot write to standard output: {0}")]
    Output(#[from] io::Error),
}

impl From<qcvm_harness::world::Error> for Failure {
    fn from(error: qcvm_harness::world::Error) -> Self {
        Self::Harness(error.into())
    }
}

impl Failure {
    fn is_game_failure(&self) -> bool {
        matches!(self, Self::Harness(error) if error.is_game_failure())
    }

    /// Once the work is done, a reader such as `head` that has seen enough is no failure.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }

    /// Tells the user, and gives the exit code: 1 if the game failed, 2 if it could not be run.
    pub fn report(self) -> ExitCode {
        if self.is_closed_pipe() {
            return ExitCode::SUCCESS;
        }
        complain("error", &self);
        ExitCode::from(if self.is_game_failure() { 1 } else { 2 })
    }
}

/// Writes to standard error. If that fails there is nobody left to tell.
pub fn complain(severity: &str, message: impl std::fmt::Display) {
    // Messages quote other crates' errors, which may in turn quote a stranger's file.
    let is_unsafe = |letter: char| letter.is_control() && letter != '\n';
    let line = format!("{severity}: {message}").replace(is_unsafe, " ");
    _ = writeln!(above_prompt::or(io::stderr()), "{line}");
    advise_on_base(&line);
}

/// If a message asks for a base directory, this names those that are installed, once.
pub fn advise_on_base(message: &str) {
    static ADVISED: Once = Once::new();
    if message.contains(Files::BASE_ADVICE) {
        ADVISED.call_once(|| {
            for advice in installs::advice() {
                _ = writeln!(above_prompt::or(io::stderr()), "note: {advice}");
            }
        });
    }
}
