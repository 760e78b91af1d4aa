//! Scenario files: a set-up, and tests that each go on from it.

use std::collections::BTreeSet;
use std::sync::Arc;

use std::path::{Path, PathBuf};

use qcvm_world::text;

use super::discovery;
use super::event_log::EventLog;
use super::expectations::Expectations;
use crate::debugger::{Reason, Session};
use crate::disk::shown;
use crate::disk::{check_named_file, folder_of, read_within};
use crate::error::{Error, Result};
use crate::language::Motion;
use crate::language::ReplCommand;
use crate::language::command::{Action, Duration, Setting};
use crate::language::expectation::{EventKind, Expectation};
use crate::language::reader::{escape_quoted, is_in_name};
use crate::run::{Description, MAX_INPUT_MEBIBYTES, MAX_TICKS, PROJECT_FILE, Script, map_name};
use crate::symbols::Symbols;

/// These are for all the scenarios of a suite together, since all are held at once.
const MAX_MEBIBYTES: usize = 16;
const MAX_COMMANDS: usize = 500_000;

/// How much of those limits has been used.
#[derive(Clone, Debug, Default)]
pub(super) struct SizeBudget {
    bytes: usize,
    commands: usize,
}

impl SizeBudget {
    pub(super) fn spend(&mut self, bytes: usize, commands: usize) {
        self.bytes += bytes;
        self.commands += commands;
    }

    /// The limit that has been passed, if one has.
    pub(super) fn passed_limit(&self) -> Option<String> {
        if self.bytes > MAX_MEBIBYTES << 20 {
            return Some(format!("the limit of {MAX_MEBIBYTES} MiB"));
        }
        (self.commands > MAX_COMMANDS).then(|| format!("the limit of {MAX_COMMANDS} commands"))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Line {
    pub(super) number: usize,
    pub(super) command: ReplCommand,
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
pub(super) type Snapshots<'a> = &'a mut dyn FnMut(&str, &Session, &Expectations) -> Result;

impl Scenario {
    /// Reads these files, and every `.qct` file under these folders, each once and in name order.
    pub fn find(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let mut size_budget = SizeBudget::default();
        let read = |path: &PathBuf| {
            Self::parse_within(&read_within(path, MAX_MEBIBYTES)?, path, &mut size_budget)
        };
        discovery::scenario_files(paths)?.iter().map(read).collect()
    }

    /// Reads a project's scenarios: those in its usual folder, which may also be in the working
    /// folder, and those under the further paths that its `qcvm.toml` names.
    pub fn of_project(project: &Path, usual: &str, further: &[String]) -> Result<Vec<Self>> {
        let resolve = |name: &str| {
            let path = project.join(name.replace('\\', "/"));
            let short = path.strip_prefix(".").ok().filter(|rest| rest.exists());
            short.map_or(path.clone(), Path::to_owned)
        };
        let usual = [usual.into(), resolve(usual)]
            .into_iter()
            .find(|path| path.is_dir());
        let paths = Vec::from_iter(
            usual
                .into_iter()
                .chain(further.iter().map(|it| resolve(it))),
        );
        let mut files = paths.iter().filter(|path| !path.is_dir());
        files.try_for_each(|path| check_named_file(path, project, &["qct"]))?;
        Self::find(&paths)
    }

    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&read_within(path, MAX_MEBIBYTES)?, path)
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
                ReplCommand::parse(&format!("call {name}()"))?,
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
        Self::parse_within(bytes, path, &mut SizeBudget::default())
    }

    fn parse_within(bytes: &[u8], path: &Path, size_budget: &mut SizeBudget) -> Result<Self> {
        let (mut set_up, mut tests) = (Vec::new(), Vec::<Test>::new());
        let (mut names, mut snapshots) = (BTreeSet::new(), BTreeSet::new());
        let fault = |line: usize, problem: String| Error::Line {
            file: shown(path),
            line,
            problem,
        };
        let mut spend = |line, bytes, commands| {
            size_budget.spend(bytes, commands);
            size_budget.passed_limit().map_or(Ok(()), |limit| {
                Err(fault(
                    line,
                    format!("the scenarios together pass {limit}; run fewer at once"),
                ))
            })
        };
        spend(1, bytes.len(), 0)?;
        let text = text::decode(&escape_quoted(&text::from_editor(bytes))).replace("\r\n", "\n");
        for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
            let parsed =
                ReplCommand::parse(line).map_err(|error| fault(number, error.on_line(number)))?;
            let Some(command) = parsed else { continue };
            spend(number, 0, 1)?;
            let line = Line { number, command };
            let problem = match &line.command.0 {
                Action::Test(name) if names.insert(name.clone()) => {
                    tests.push(Test {
                        name: name.clone(),
                        heading: line,
                        lines: Vec::new(),
                    });
                    continue;
                }
                Action::Test(_) => "an earlier test has this name",
                // Some file systems ignore letter case.
                Action::Snapshot(name) if !snapshots.insert(name.to_ascii_lowercase()) => {
                    "an earlier snapshot has this name"
                }
                Action::Snapshot(_) if tests.is_empty() => {
                    "a snapshot belongs in a test, not in the set-up"
                }
                Action::Save(_) | Action::SaveTest(_) | Action::Quit => {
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

    /// Its own file, and the input files and saved games that it names.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let named = self.lines().filter_map(|line| match &line.command.0 {
            Action::Input(name) | Action::Load(name) => Some(self.beside(name.replace('\\', "/"))),
            _ => None,
        });
        named.chain([self.path.clone()])
    }

    fn lines(&self) -> impl Iterator<Item = &Line> {
        (self.set_up.iter()).chain(self.tests.iter().flat_map(|test| &*test.lines))
    }

    /// The lines, each with its number, that set something for which `description` has another value.
    pub fn lines_overriding(&self, description: &Description) -> Vec<(usize, String)> {
        let cvars = description.cvars();
        let overrides = |line: &&Line| match &line.command.0 {
            Action::Configure(Setting::Seed(own)) => description.seed.is_some_and(|it| it != *own),
            Action::Configure(Setting::Rate(own)) => description.rate.is_some_and(|it| it != *own),
            Action::Configure(Setting::Players(own)) => {
                description.players.is_some_and(|it| it != *own)
            }
            Action::Set(name, own) => cvars.get(name).is_some_and(|it| it.as_bytes() != own),
            Action::Map(own) => {
                (description.map.first()).is_some_and(|it| !map_name(it).ends_with(&map_name(own)))
            }
            _ => false,
        };
        let lines = self.lines().filter(overrides);
        (lines.map(|line| (line.number, line.command.to_string()))).collect()
    }

    /// Whether it has no tests.
    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    /// Plays the set-up, and the test that has this line up to and including it, or until a line
    /// fails. Snapshots are not compared.
    pub fn replay(
        &self,
        last: usize,
        session: &mut Session,
        expectations: &mut Expectations,
    ) -> Result {
        let test = self.tests.iter().rfind(|test| test.heading.number <= last);
        let parts = [Some(&*self.set_up), test.map(|test| &*test.lines)];
        for (index, lines) in parts.into_iter().flatten().enumerate() {
            if index > 0 {
                expectations.event_log = EventLog::default();
            }
            let lines = &lines[..lines.partition_point(|line| line.number <= last)];
            self.play(lines, session, expectations, &mut |_, _, _| Ok(()))
                .map_err(|(_, error)| error)?;
        }
        expectations.spawn_level(session, &mut ()).map(drop)
    }

    /// The path of a file that the scenario names.
    pub(super) fn beside(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(name)
    }

    /// A scenario may be a stranger's, so what it names must be in its project or of the right kind.
    fn check_file<'a>(&self, path: &'a Path, extensions: &[&str]) -> Result<&'a Path> {
        let own = dunce::canonicalize(folder_of(&self.path)).unwrap_or_default();
        let project = (own.ancestors()).find(|folder| folder.join(PROJECT_FILE).is_file());
        check_named_file(path, project.unwrap_or(&own), extensions).map(|()| path)
    }

    pub(super) fn read_file(&self, path: &Path, mebibytes: usize) -> Result<Vec<u8>> {
        let mut embedded = qcvm_sample::TESTS
            .iter()
            .filter(|_| self.origin == Origin::Sample);
        match embedded.find(|(name, _)| Path::new(name).file_name() == path.file_name()) {
            Some((_, bytes)) => Ok(bytes.to_vec()),
            None => read_within(self.check_file(path, &["input", "gz"])?, mebibytes),
        }
    }

    /// Stops at the first line that fails.
    pub(super) fn play<'a>(
        &self,
        lines: &'a [Line],
        session: &mut Session,
        expectations: &mut Expectations,
        snapshots: Snapshots<'_>,
    ) -> std::result::Result<(), (&'a Line, Error)> {
        for (index, line) in lines.iter().enumerate() {
            let expects_error = matches!(
                lines.get(index + 1).map(|next| &next.command.0),
                Some(Action::Expect(Expectation::Event {
                    kind: EventKind::Error,
                    wanted: true,
                    ..
                }))
            );
            match self.carry_out(&line.command, session, expectations, snapshots) {
                Err(Error::World(error)) if expects_error && error.is_game_failure() => {}
                outcome => outcome.map_err(|error| (line, error))?,
            }
        }
        Ok(())
    }

    fn carry_out(
        &self,
        command: &ReplCommand,
        session: &mut Session,
        expectations: &mut Expectations,
        snapshots: Snapshots<'_>,
    ) -> Result {
        if let Action::Input(name) = &command.0 {
            let (path, players) = (
                self.beside(name.replace('\\', "/")),
                session.world().settings().players,
            );
            session.play_input(Script::parse(
                &self.read_file(&path, MAX_INPUT_MEBIBYTES)?,
                &shown(&path),
                players,
            )?)?;
            if let Some(transcript) = &mut expectations.transcript {
                transcript.add_input(path);
            }
            return Ok(());
        }
        let mut command = command.clone();
        if let Action::Load(name) = &mut command.0 {
            let path = self.beside(name.replace('\\', "/"));
            self.check_file(&path, &["sav"])?;
            *name = path.to_string_lossy().into();
        }
        keep_finite(&mut command.0, session)?;
        let stop = expectations
            .execute(session, &command, &mut ())?
            .unwrap_or_default();
        match (&command.0, stop.returned) {
            (Action::Snapshot(name), _) => snapshots(name, session, expectations),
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
fn keep_finite(order: &mut Action, session: &Session) -> Result {
    let (now, rate) = (
        session.world().current_tick(),
        session.world().settings().rate,
    );
    let left = MAX_TICKS.saturating_sub(now);
    let ticks = match order {
        Action::Go(Motion::Ticks(ticks)) => *ticks,
        Action::Go(Motion::Goto(tick)) => tick.saturating_sub(now),
        Action::Wait(duration) => duration.ticks(rate),
        Action::WaitUntil(_, limit) => {
            *limit = Duration::Ticks(limit.ticks(rate).min(left));
            0
        }
        _ => 0,
    };
    match ticks > left {
        true => Err(Error::Usage(format!(
            "this would pass the limit of {MAX_TICKS} ticks in a test"
        ))),
        false => Ok(()),
    }
}
