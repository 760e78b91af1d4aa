//! The prompt: line editing, completion, history and Ctrl-C.

use std::env;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use qcvm_harness::testing::Expectations;
use qcvm_harness::{Audience, ReplCommand, Session};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context, Editor};

use super::screen::Screen;
use super::unreadable;
use crate::failure::{Outcome, complain};
use crate::interrupt;
use crate::render::is_coloured;

const REMEMBERED_LINES: usize = 1000;

struct Completion(Session);

impl rustyline::completion::Completer for Completion {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.0.complete(&line[..cursor]))
    }
}

impl rustyline::hint::Hinter for Completion {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Completion {}
impl rustyline::validate::Validator for Completion {}
impl rustyline::Helper for Completion {}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

fn history_file() -> Option<PathBuf> {
    let state = (variable("XDG_STATE_HOME").or_else(|| variable("LOCALAPPDATA")))
        .or_else(|| Some(env::home_dir()?.join(".local").join("state")))?;
    let folder = state.join("qcvm");
    std::fs::create_dir_all(&folder).ok()?;
    Some(folder.join("history"))
}

pub fn converse(mut session: Session, mut expectations: Expectations) -> Outcome {
    let interrupt = interrupt::divert();
    session.set_interrupt(interrupt.clone());
    let config = Config::builder()
        .completion_type(CompletionType::List)
        .auto_add_history(true);
    let config = config
        .max_history_size(REMEMBERED_LINES)
        .map_err(unreadable)?;
    let mut editor: Editor<Completion, FileHistory> =
        Editor::with_config(config.build()).map_err(unreadable)?;
    // History is a convenience: a first run has none, and a read-only home keeps none.
    let history = history_file();
    _ = history.as_ref().map(|file| editor.load_history(file));

    let mut screen = Screen::new(is_coloured());
    screen.say(
        "Type `help` for the commands. Tab completes, Ctrl-C stops the game, and Ctrl-D leaves.",
    );
    let mut last_step: Option<ReplCommand> = None;
    loop {
        editor.set_helper(Some(Completion(session.clone())));
        let line = match editor.readline("(qcvm) ") {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(ReadlineError::Io(cause)) if cause.kind() == io::ErrorKind::InvalidData => {
                complain("error", "that line is not UTF-8");
                continue;
            }
            Err(cause) => return Err(unreadable(cause)),
        };
        _ = history.as_ref().map(|file| editor.append_history(file));
        interrupt.store(false, Ordering::Relaxed);
        let command = match line.trim() {
            "" => Ok(last_step.take()),
            _ => ReplCommand::parse(&line),
        };
        last_step = None;
        let outcome = match command {
            Ok(Some(command)) if command.is_quit() => return Ok(()),
            Ok(Some(command)) => {
                let outcome = screen.execute(&mut session, &mut expectations, &command)?;
                last_step = Some(command).filter(ReplCommand::repeats);
                outcome
            }
            other => other.map(|_| None),
        };
        screen.conclude(&session, outcome, None)?;
    }
}
