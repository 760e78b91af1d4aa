//! The syntax of commands. A new one needs an [`Action`], a row in the manual with its parser, and
//! an arm in the session's `carry_out`.

use std::fmt;
use std::sync::Arc;

use qcvm_vm::Vec3;
use qcvm_world::{Command, text};

use super::expectation::Expectation;
use super::expression::Expression;
use super::manual::{self, MANUAL};
use super::motion::{Location, Motion};
use super::reader::{self, Reader, is_in_name};
use crate::error::Result;
use crate::run::{parse_command, parse_text};

/// One parsed line, which is displayed as it was typed.
#[derive(Clone, Debug)]
pub struct ReplCommand(pub(crate) Action, Arc<str>);

/// A setting that a level is spawned with.
#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    pub(crate) name: String,
    /// Its golden trace has the events, and the state only as it is now.
    pub(crate) is_brief: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Setting {
    Seed(u32),
    Rate(f64),
    Players(usize),
    Slots(usize),
    Engine(qcvm_builtins::Engine),
}

/// A key of a `spawn` line, and its value.
#[derive(Clone, Debug)]
pub(crate) struct SpawnKey {
    pub(crate) name: String,
    pub(crate) text: Vec<u8>,
    /// The same, if it can be read as one. The field's type decides which is meant.
    pub(crate) expression: Option<Expression>,
}

/// A call that the user makes in the game itself.
#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    pub(crate) call: Expression,
    /// What follows `as`.
    pub(crate) own: Option<Expression>,
    pub(crate) steps_in: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Duration {
    Seconds(f64),
    Ticks(u64),
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Go(Motion),
    Wait(Duration),
    WaitUntil(Expression, Duration),
    Walk(Expression, Option<Duration>),
    Call(Invocation),
    Use(Expression),
    Quickload,
    Map(String),
    Save(String),
    Load(String),
    Set(String, Vec<u8>),
    Player(usize, Command),
    /// A command that takes a point, which is a vector or the middle of an entity.
    PlayerAt(usize, fn(Vec3) -> Command, Expression),
    Break(Location, Option<Expression>),
    Watch(Expression),
    Breakpoints,
    Delete(Option<usize>),
    Let(String, Expression),
    Assign(Expression, Expression),
    Configure(Setting),
    Spawn(String, Vec<SpawnKey>),
    Input(String),
    Expect(Expectation),
    Test(String),
    Snapshot(Snapshot),
    /// With how much of the end of the history the test is to have.
    SaveTest(String, Option<Duration>),
    SaveInput(String),
    Rewind(Duration),
    Reload,
    Look(View),
    Help(Option<&'static str>),
    Quit,
}

/// Commands that only show something.
#[derive(Clone, Debug)]
pub(crate) enum View {
    Print(Expression),
    Locals,
    Backtrace,
    Frame(Option<usize>),
    List(Option<Location>),
    Disassembly(Option<String>),
    Entity(Expression),
    Entities(Option<Expression>),
    Globals,
}

/// How long `wait until` waits when it is not told.
const DEFAULT_WAIT: Duration = Duration::Seconds(60.0);

impl Duration {
    pub(crate) fn ticks(self, rate: f64) -> u64 {
        match self {
            // A product that should be whole can come out a hair above.
            Self::Seconds(seconds) => (seconds * rate - 1e-6).ceil() as u64,
            Self::Ticks(ticks) => ticks,
        }
    }
}

impl ReplCommand {
    /// `line` is what would parse as this action.
    pub(crate) fn new(action: Action, line: &str) -> Self {
        Self(action, line.into())
    }

    /// Whether the line has this name in it.
    pub(crate) fn mentions(&self, name: &str) -> bool {
        self.1
            .split(|letter| !is_in_name(letter))
            .any(|word| word == name)
    }

    /// Parses a line, which gives `None` if it is blank or a `//` or `#` comment.
    pub fn parse(line: &str) -> Result<Option<Self>> {
        let line = reader::clean(line)?;
        let mut reader = Reader::new(&line);
        // `#3.health = 0` names an entity.
        let after_hash = reader.rest().strip_prefix('#');
        let is_comment = after_hash
            .is_some_and(|rest| !rest.starts_with(|letter: char| letter.is_ascii_digit()));
        if reader.is_done() || is_comment {
            return Ok(None);
        }
        let order = reader.order()?;
        reader.symbol(";");
        match reader.is_done() {
            true => Ok(Some(Self(order, line.clone()))),
            false => Err(reader.expected("the end of the command")),
        }
    }

    /// Whether it is a step, which an empty line should repeat.
    pub fn repeats(&self) -> bool {
        matches!(&self.0, Action::Go(motion) if !matches!(motion, Motion::Goto(_)))
    }

    /// The step or jump that it is, if it is one.
    pub fn motion(&self) -> Option<Motion> {
        match self.0 {
            Action::Go(motion) => Some(motion),
            _ => None,
        }
    }

    /// The expression of a `print`.
    pub fn printed(&self) -> Option<&Expression> {
        match &self.0 {
            Action::Look(View::Print(expression)) => Some(expression),
            _ => None,
        }
    }

    /// Whether it asks to leave. Executing it does nothing.
    pub fn is_quit(&self) -> bool {
        matches!(self.0, Action::Quit)
    }
}

impl fmt::Display for ReplCommand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.1.trim_start())
    }
}

impl Reader<'_> {
    fn order(&mut self) -> Result<Action> {
        let (start, mut ahead) = (self.position(), self.clone());
        let word = ahead.take_while(|letter| is_in_name(letter) || letter == '-');
        // `player.health = 5` and `n = 5` only start like commands.
        let assigns = self.rest()[word.len()..].starts_with('.') || ahead.rest().starts_with('=');
        if let Some(page) = manual::find(word).filter(|_| !assigns) {
            *self = ahead;
            return (page.parse)(self);
        }
        match self.expression() {
            Ok(target) if self.symbol("=") => Ok(Action::Assign(target, self.expression()?)),
            Err(error) if assigns => Err(error),
            _ => {
                let advice = match text::suggestion(word, MANUAL.iter().map(|page| page.name())) {
                    none if none.is_empty() => {
                        "; `help` lists them, and `print` shows a value".into()
                    }
                    suggestion => suggestion,
                };
                let problem = format!("this is not a command{advice}");
                Err(self.mistake(start..start + word.len(), problem))
            }
        }
    }

    /// Whatever `parse` reads, unless the line ends here.
    pub(super) fn optional<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        (!self.is_done()).then(|| parse(self)).transpose()
    }

    /// The expression after a keyword, if the keyword is there.
    pub(super) fn clause(&mut self, keyword: &str) -> Result<Option<Expression>> {
        self.keyword(keyword).then(|| self.expression()).transpose()
    }

    pub(crate) fn duration(&mut self) -> Result<Duration> {
        let before = self.clone();
        let digits = self.take_while(|letter| letter.is_ascii_digit() || letter == '.');
        let seconds = |scale: f64| Some(Duration::Seconds(digits.parse::<f64>().ok()? * scale));
        let duration = match self.take_while(is_in_name).to_ascii_lowercase().as_str() {
            "s" => seconds(1.0),
            "ms" => seconds(0.001),
            "tick" | "ticks" => digits.parse().ok().map(Duration::Ticks),
            _ => None,
        };
        duration.ok_or_else(|| before.expected("a time, such as `1.5s`, `200ms` or `30 ticks`"))
    }

    pub(super) fn wait(&mut self) -> Result<Action> {
        Ok(match self.clause("until")? {
            Some(condition) if self.keyword("within") => {
                Action::WaitUntil(condition, self.duration()?)
            }
            Some(condition) => Action::WaitUntil(condition, DEFAULT_WAIT),
            None => Action::Wait(self.duration()?),
        })
    }

    pub(super) fn walk(&mut self) -> Result<Action> {
        if !self.keyword("to") {
            return Err(self.expected("`to`"));
        }
        let mut ahead = self.clone();
        let numbers = [(); 3].map(|()| ahead.word());
        let target = match numbers.iter().all(|word| word.parse::<f32>().is_ok()) {
            true => {
                *self = ahead;
                Expression::parse(&format!("'{}'", numbers.join(" ")))?
            }
            false => self.expression()?,
        };
        let limit = self.keyword("within").then(|| self.duration());
        Ok(Action::Walk(target, limit.transpose()?))
    }

    pub(super) fn location(&mut self) -> Result<Location> {
        const WANTED: &str = "a function, or FILE:LINE";
        let before = self.clone();
        let text = self.text(WANTED)?;
        match text
            .rsplit_once(':')
            .map(|(file, line)| (file, line.parse()))
        {
            Some((file, Ok(line))) => Ok(Location::Line(file.to_owned(), line)),
            // fteqcc names a method `class::method`.
            Some((file, Err(_))) if !file.ends_with(':') => Err(before.expected(WANTED)),
            _ => Ok(Location::Function(text.trim_end_matches("()").to_owned())),
        }
    }

    pub(super) fn player(&mut self) -> Result<Action> {
        let player = match self
            .rest()
            .starts_with(|letter: char| letter.is_ascii_digit())
        {
            true => self.parsed("a player's number")?,
            false => 1,
        };
        let start = self.position();
        let name = self.name("what the player does, such as `move 400 0 0`")?;
        let mut ahead = self.clone();
        let rest = self.take(self.rest().len());
        // `#12` is an entity here, and not a comment.
        let command = match rest.split("//").next().is_some_and(|it| it.contains('#'))
            && !name.eq_ignore_ascii_case("cmd")
        {
            true => Err("expected numbers, or after `look at` or `teleport`, an entity".into()),
            false => parse_command(name, rest),
        };
        let at_point: Option<fn(Vec3) -> Command> = match name.to_ascii_lowercase().as_str() {
            "look" if ahead.keyword("at") => Some(Command::LookAt),
            "teleport" => Some(Command::Teleport),
            _ => None,
        };
        if let (Some(at_point), Err(_)) = (at_point, &command)
            && let Ok(point) = ahead.expression()
            && ahead.is_done()
        {
            return Ok(Action::PlayerAt(player, at_point, point));
        }
        let command = command.map_err(|problem| self.mistake(self.since(start), problem))?;
        Ok(Action::Player(player, command))
    }

    pub(super) fn console(&mut self) -> Result<Action> {
        let start = self.position();
        let text = parse_text(self.take(self.rest().len()));
        let text = text.map_err(|problem| self.mistake(self.since(start), problem))?;
        Ok(Action::Player(0, Command::Console(text)))
    }

    pub(super) fn binding(&mut self) -> Result<Action> {
        let name = self.name("a name for the value")?.to_owned();
        match self.symbol("=") {
            true => Ok(Action::Let(name, self.expression()?)),
            false => Err(self.expected("`=`")),
        }
    }

    pub(super) fn placement(&mut self) -> Result<Action> {
        let classname = self.name("a classname")?.to_owned();
        let mut keys = Vec::new();
        while !self.is_done() {
            let name = self.text("a key")?;
            let (mut ahead, mut after_word) = (self.clone(), self.clone());
            after_word.word();
            let is_quoted = self.rest().starts_with('"');
            let expression = match ahead.expression() {
                Err(error) if self.rest().starts_with('\'') => return Err(error),
                // One that stops inside a word is only the start of a text.
                parsed => parsed.ok().filter(|_| {
                    !is_quoted
                        && ahead.position() >= after_word.position()
                        && (ahead.is_done() || ahead.position() > ahead.last_end)
                }),
            };
            let text = match &expression {
                Some(expression) => {
                    *self = ahead;
                    expression.to_string().trim_matches('\'').into()
                }
                None => self.bytes("a value for that key; put one with spaces in quotes")?,
            };
            keys.push(SpawnKey {
                name,
                text,
                expression,
            });
        }
        Ok(Action::Spawn(classname, keys))
    }

    pub(super) fn invocation(&mut self, steps_in: bool) -> Result<Action> {
        Ok(Action::Call(Invocation {
            call: self.expression()?,
            own: self.clause("as")?,
            steps_in,
        }))
    }

    pub(super) fn save_test(&mut self) -> Result<Action> {
        let path = self.text("the path of a new .qct file")?;
        let length = self.keyword("last").then(|| self.duration());
        Ok(Action::SaveTest(path, length.transpose()?))
    }

    pub(super) fn title(&mut self) -> Result<Action> {
        let rest = self.rest();
        match self.take(rest.find(" //").unwrap_or(rest.len())).trim() {
            "" => Err(self.expected("a name for the test")),
            name => Ok(Action::Test(name.to_owned())),
        }
    }

    /// The name becomes that of a file.
    pub(super) fn snapshot(&mut self) -> Result<Action> {
        let (before, name) = (self.clone(), self.text("a name for the snapshot")?);
        match !name.is_empty()
            && name
                .chars()
                .all(|letter| is_in_name(letter) || letter == '-')
        {
            true => Ok(Action::Snapshot(Snapshot {
                name,
                is_brief: self.keyword("brief"),
            })),
            false => Err(before.expected("a name made of letters, digits, `-` and `_`")),
        }
    }

    pub(super) fn topic(&mut self) -> Result<&'static str> {
        let (start, word) = (self.position(), self.word());
        manual::topic(word).ok_or_else(|| {
            let suggestion = text::suggestion(word, manual::topics());
            self.mistake(
                self.since(start),
                format!("there is no help on this{suggestion}"),
            )
        })
    }
}
