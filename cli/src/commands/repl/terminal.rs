//! The prompt: line editing, completion, history and Ctrl-C.

use std::env;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use qcvm_harness::testing::Expectations;
use qcvm_harness::{Audience, ReplCommand, Session};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context, Editor, ExternalPrinter};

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

/// What the user did at a prompt.
pub enum Typed {
    Line(String),
    Interrupt,
    End,
}

pub struct Prompt {
    editor: Editor<Completion, FileHistory>,
    history: Option<PathBuf>,
}

impl Prompt {
    pub fn new() -> Outcome<Self> {
        let config = Config::builder()
            .completion_type(CompletionType::List)
            .auto_add_history(true);
        let config = config
            .max_history_size(REMEMBERED_LINES)
            .map_err(unreadable)?;
        let mut editor = Editor::with_config(config.build()).map_err(unreadable)?;
        // History is a convenience: a first run has none, and a read-only home keeps none.
        let history = history_file();
        _ = history.as_ref().map(|file| editor.load_history(file));
        Ok(Self { editor, history })
    }

    /// What writes above the line that is being typed, if the output goes to a terminal too.
    pub fn printer(&mut self) -> Option<impl ExternalPrinter + Send + use<>> {
        self.editor.create_external_printer().ok()
    }

    /// Names are completed from the session.
    pub fn read(&mut self, session: Session) -> Outcome<Typed> {
        self.editor.set_helper(Some(Completion(session)));
        let typed = loop {
            match self.editor.readline("(qcvm) ") {
                Ok(line) => break Typed::Line(line),
                Err(ReadlineError::Interrupted) => break Typed::Interrupt,
                Err(ReadlineError::Eof) => break Typed::End,
                Err(ReadlineError::Io(cause)) if cause.kind() == io::ErrorKind::InvalidData => {
                    complain("error", "that line is not UTF-8");
                }
                Err(cause) => return Err(unreadable(cause)),
            }
        };
        _ = (self.history.as_ref()).map(|file| self.editor.append_history(file));
        Ok(typed)
    }
}

/// The last command, if it is a step that an empty line repeats.
#[derive(Default)]
pub struct LastStep(Option<ReplCommand>);

impl LastStep {
    pub fn command_for(&mut self, line: &str) -> qcvm_harness::Result<Option<ReplCommand>> {
        let last = self.0.take();
        let command = match line.trim() {
            "" => last,
            _ => ReplCommand::parse(line)?,
        };
        self.0 = command.clone().filter(ReplCommand::repeats);
        Ok(command)
    }
}

pub fn converse(mut session: Session, mut expectations: Expectations) -> Outcome {
    let interrupt = interrupt::divert();
    session.set_interrupt(interrupt.clone());
    let (mut prompt, mut last_step) = (Prompt::new()?, LastStep::default());
    let mut screen = Screen::new(is_coloured());
    screen.say(
        "Type `help` for the commands. Tab completes, Ctrl-C stops the game, and Ctrl-D leaves.",
    );
    loop {
        let line = match prompt.read(session.clone())? {
            Typed::Line(line) => line,
            Typed::Interrupt => continue,
            Typed::End => return Ok(()),
        };
        interrupt.store(false, Ordering::Relaxed);
        let outcome = match last_step.command_for(&line) {
            Ok(Some(command)) if command.is_quit() => return Ok(()),
            Ok(Some(command)) => screen.execute(&mut session, &mut expectations, &command)?,
            other => other.map(|_| None),
        };
        screen.conclude(&session, outcome, None)?;
    }
}
