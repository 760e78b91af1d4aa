//! Scenario files: a set-up, and tests that each go on from it.

use std::collections::BTreeSet;
use std::sync::Arc;

use std::path::{Path, PathBuf};

use qcvm_world::text;

use super::discovery;
use super::journal::Journal;
use super::referee::Referee;
use crate::debugger::{MOST_TICKS, Motion, Reason, Session};
use crate::error::{Error, Result, shown};
use crate::input::{MOST_INPUT_MEBIBYTES, Script};
use crate::language::Command;
use crate::language::command::{Duration, Order};
use crate::language::expectation::{EventKind, Expectation};
use crate::language::reader::{escape_quoted, is_in_name};
use crate::reading::{read_within, refuse_stream};
use crate::symbols::Symbols;

/// These are for all the scenarios of a suite together, since all are held at once.
const MOST_MEBIBYTES: usize = 16;
const MOST_COMMANDS: usize = 500_000;

/// How much of those limits has been used.
#[derive(Clone, Debug, Default)]
pub(super) struct Allowance {
    bytes: usize,
    commands: usize,
}

impl Allowance {
    pub(super) fn spend(&mut self, bytes: usize, commands: usize) {
        self.bytes += bytes;
        self.commands += commands;
    }

    /// The limit that has been passed, if one has.
    pub(super) fn passed_limit(&self) -> Option<String> {
        if self.bytes > MOST_MEBIBYTES << 20 {
            return Some(format!("the limit of {MOST_MEBIBYTES} MiB"));
        }
        (self.commands > MOST_COMMANDS).then(|| format!("the limit of {MOST_COMMANDS} commands"))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Line {
    pub(super) number: usize,
    pub(super) command: Command,
}

#[derive(Clone, Debug)]
pub(super) struct Test {
    pub(super) name: String,
    /// The `test` line itself.
    pub(super) heading: Line,
    pub(super) lines: Vec<Line>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Origin {
    Disk,
    Sample,
    /// Each test calls a function of this source file.
    Program,
}

/// The tests of one file, parsed.
#[derive(Clone, Debug)]
pub struct Scenario {
    path: PathBuf,
    pub(super) origin: Origin,
    pub(super) set_up: Arc<[Line]>,
    pub(super) tests: Arc<Vec<Test>>,
}

/// Deals with a `snapshot` line, given its name.
pub(super) type Snapshots<'a> = &'a mut dyn FnMut(&str, &Session, &Referee) -> Result;

impl Scenario {
    /// Reads these files, and every `.qct` file under these folders, each once and in name order.
    pub fn find(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let mut allowance = Allowance::default();
        let read = |path: &PathBuf| {
            Self::parse_within(&read_within(path, MOST_MEBIBYTES)?, path, &mut allowance)
        };
        discovery::scenario_files(paths)?.iter().map(read).collect()
    }

    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&read_within(path, MOST_MEBIBYTES)?, path)
    }

    /// Those of the sample game.
    pub fn samples() -> Result<Vec<Self>> {
        let files = qcvm_sample::TESTS
            .iter()
            .filter(|(name, _)| name.ends_with(".qct"));
        let parse = |(name, bytes): &(&str, &[u8])| {
            Ok(Self {
                origin: Origin::Sample,
                ..Self::parse(bytes, name.as_ref())?
            })
        };
        files.map(parse).collect()
    }

    /// The tests written in QuakeC, by source file: functions with no parameters whose names start
    /// with `test_` or `Test_`.
    pub fn of_program(symbols: &Symbols) -> Result<Vec<Self>> {
        let mut scenarios: Vec<Self> = Vec::new();
        for (function, info) in symbols.functions() {
            let name = &info.name;
            if !(name.starts_with("test_") || name.starts_with("Test_"))
                || !name.chars().all(is_in_name)
                || !info.parameters.is_empty()
            {
                continue;
            }
            let (Some(first), Some(command)) = (
                symbols.statements(function).next(),
                Command::parse(&format!("call {name}()"))?,
            ) else {
                continue;
            };
            let number = symbols.line(function, first).unwrap_or(0) as usize;
            let heading = Line { number, command };
            let test = Test {
                name: name.clone(),
                lines: vec![heading.clone()],
                heading,
            };
            let path = Path::new(if info.file.is_empty() {
                "progs.dat"
            } else {
                &info.file
            });
            match scenarios.last_mut() {
                Some(scenario) if scenario.path == path => {
                    Arc::make_mut(&mut scenario.tests).push(test)
                }
                _ => scenarios.push(Self {
                    path: path.to_owned(),
                    origin: Origin::Program,
                    set_up: Arc::default(),
                    tests: Arc::new(vec![test]),
                }),
            }
        }
        Ok(scenarios)
    }

    /// Parses a file's contents. Its input files and golden traces are found from `path`.
    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        Self::parse_within(bytes, path, &mut Allowance::default())
    }

    fn parse_within(bytes: &[u8], path: &Path, allowance: &mut Allowance) -> Result<Self> {
        let (mut set_up, mut tests) = (Vec::new(), Vec::<Test>::new());
        let (mut names, mut snapshots) = (BTreeSet::new(), BTreeSet::new());
        let fault = |line: usize, problem: String| Error::Line {
            file: shown(path),
            line,
            problem,
        };
        let mut spend = |line, bytes, commands| {
            allowance.spend(bytes, commands);
            allowance.passed_limit().map_or(Ok(()), |limit| {
                Err(fault(
                    line,
                    format!("the scenarios together pass {limit}; run fewer at once"),
                ))
            })
        };
        spend(1, bytes.len(), 0)?;
        let text = text::decode(&escape_quoted(&text::from_editor(bytes))).replace("\r\n", "\n");
        for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
            let parsed = Command::parse(line).map_err(|error| fault(number, error.to_string()))?;
            let Some(command) = parsed else { continue };
            spend(number, 0, 1)?;
            let line = Line { number, command };
            let problem = match &line.command.0 {
                Order::Test(name) if names.insert(name.clone()) => {
                    tests.push(Test {
                        name: name.clone(),
                        heading: line,
                        lines: Vec::new(),
                    });
                    continue;
                }
                Order::Test(_) => "an earlier test has this name",
                // Some file systems ignore letter case.
                Order::Snapshot(name) if !snapshots.insert(name.to_ascii_lowercase()) => {
                    "an earlier snapshot has this name"
                }
                Order::Snapshot(_) if tests.is_empty() => {
                    "a snapshot belongs in a test, not in the set-up"
                }
                Order::Save(_) | Order::SaveTest(_) | Order::Quit => {
                    "this command is only for the REPL"
                }
                _ => {
                    tests
                        .last_mut()
                        .map_or(&mut set_up, |test| &mut test.lines)
                        .push(line);
                    continue;
                }
            };
            return Err(fault(number, problem.into()));
        }
        if let (Some(first), []) = (set_up.first(), tests.as_slice()) {
            return Err(fault(
                first.number,
                "no test follows this set-up; start one with `test NAME`".into(),
            ));
        }
        Ok(Self {
            path: path.to_owned(),
            origin: Origin::Disk,
            set_up: set_up.into(),
            tests: Arc::new(tests),
        })
    }

    /// The file that it came from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it has no tests.
    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    /// Plays the set-up, and the test that has this line up to and including it, or until a line
    /// fails. Snapshots are not compared.
    pub fn replay(&self, last: usize, session: &mut Session, referee: &mut Referee) -> Result {
        let test = self.tests.iter().rfind(|test| test.heading.number <= last);
        let parts = [Some(&*self.set_up), test.map(|test| &*test.lines)];
        for (index, lines) in parts.into_iter().flatten().enumerate() {
            if index > 0 {
                referee.journal = Journal::default();
            }
            let lines = &lines[..lines.partition_point(|line| line.number <= last)];
            self.play(lines, session, referee, &mut |_, _, _| Ok(()))
                .map_err(|(_, error)| error)?;
        }
        referee.spawn_level(session, &mut ()).map(drop)
    }

    /// The path of a file that the scenario names.
    pub(super) fn beside(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(name)
    }

    pub(super) fn read_file(&self, path: &Path, mebibytes: usize) -> Result<Vec<u8>> {
        let mut embedded = qcvm_sample::TESTS
            .iter()
            .filter(|_| self.origin == Origin::Sample);
        match embedded.find(|(name, _)| Path::new(name).file_name() == path.file_name()) {
            Some((_, bytes)) => Ok(bytes.to_vec()),
            None => refuse_stream(path).and_then(|()| read_within(path, mebibytes)),
        }
    }

    /// Stops at the first line that fails.
    pub(super) fn play<'a>(
        &self,
        lines: &'a [Line],
        session: &mut Session,
        referee: &mut Referee,
        snapshots: Snapshots<'_>,
    ) -> std::result::Result<(), (&'a Line, Error)> {
        for (index, line) in lines.iter().enumerate() {
            let expects_error = matches!(
                lines.get(index + 1).map(|next| &next.command.0),
                Some(Order::Expect(Expectation::Event {
                    kind: EventKind::Error,
                    wanted: true,
                    ..
                }))
            );
            match self.obey(&line.command, session, referee, snapshots) {
                Err(Error::World(error)) if expects_error && error.is_game_failure() => {}
                outcome => outcome.map_err(|error| (line, error))?,
            }
        }
        Ok(())
    }

    fn obey(
        &self,
        command: &Command,
        session: &mut Session,
        referee: &mut Referee,
        snapshots: Snapshots<'_>,
    ) -> Result {
        if let Order::Input(name) = &command.0 {
            let (path, players) = (
                self.beside(name.replace('\\', "/")),
                session.world().settings().players,
            );
            session.play_input(Script::parse(
                &self.read_file(&path, MOST_INPUT_MEBIBYTES)?,
                &shown(&path),
                players,
            )?)?;
            if let Some(transcript) = &mut referee.transcript {
                transcript.add_input(path);
            }
            return Ok(());
        }
        let mut command = command.clone();
        if let Order::Load(name) = &mut command.0 {
            let path = self.beside(name.replace('\\', "/"));
            refuse_stream(&path)?;
            *name = path.to_string_lossy().into();
        }
        keep_finite(&mut command.0, session)?;
        let stop = referee
            .execute(session, &command, &mut ())?
            .unwrap_or_default();
        match (&command.0, stop.returned) {
            (Order::Snapshot(name), _) => snapshots(name, session, referee),
            (_, Some(result)) if self.origin == Origin::Program && result.is_true() => {
                Err(Error::Unmet(format!(
                    "the test returned {}, and only 0 passes",
                    result.spelled(session.world())
                )))
            }
            _ if stop.reason == Reason::GaveUp => Err(Error::Unmet(
                "nothing stopped the game in an hour of its time".into(),
            )),
            _ => Ok(()),
        }
    }
}

/// Refuses a command that would play past the limit. One that may stop sooner is only cut short.
fn keep_finite(order: &mut Order, session: &Session) -> Result {
    let (now, rate) = (
        session.world().current_tick(),
        session.world().settings().rate,
    );
    let left = MOST_TICKS.saturating_sub(now);
    let ticks = match order {
        Order::Go(Motion::Ticks(ticks)) => *ticks,
        Order::Go(Motion::Goto(tick)) => tick.saturating_sub(now),
        Order::Wait(duration) => duration.ticks(rate),
        Order::WaitUntil(_, patience) => {
            *patience = Duration::Ticks(patience.ticks(rate).min(left));
            0
        }
        _ => 0,
    };
    match ticks > left {
        true => Err(Error::Usage(format!(
            "this would pass the limit of {MOST_TICKS} ticks in a test"
        ))),
        false => Ok(()),
    }
}
