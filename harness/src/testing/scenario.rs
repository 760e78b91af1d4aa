//! Scenario files: a set-up, and tests that each go on from it.

use std::collections::BTreeSet;
use std::sync::Arc;

use std::path::{Path, PathBuf};

use qcvm_world::text;

use super::discovery;
use crate::disk::{check_named_file, folder_of, read_within, shown};
use crate::error::{Error, Result};
use crate::language::ReplCommand;
use crate::language::command::{Action, Setting};
use crate::language::reader::escape_quoted;
use crate::run::{Description, PROJECT_FILE, map_name};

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
    pub(super) path: PathBuf,
    pub(super) origin: Origin,
    pub(super) set_up: Arc<[Line]>,
    pub(super) tests: Arc<Vec<Test>>,
}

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
                Action::Snapshot(new) if !snapshots.insert(new.name.to_ascii_lowercase()) => {
                    "an earlier snapshot has this name"
                }
                Action::Snapshot(_) if tests.is_empty() => {
                    "a snapshot belongs in a test, not in the set-up"
                }
                Action::Save(_)
                | Action::SaveTest(..)
                | Action::SaveInput(_)
                | Action::Reload
                | Action::Quit => "this command is only for the REPL",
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
            Action::Configure(Setting::Engine(own)) => {
                description.engine.is_some_and(|it| it != *own)
            }
            Action::Configure(Setting::Players(own)) => {
                description.players.is_some_and(|it| it != *own)
            }
            Action::Configure(Setting::Slots(own)) => {
                description.slots.is_some_and(|it| it != *own)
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

    /// The map that each test starts on, where its lines name one.
    pub fn maps(&self) -> impl Iterator<Item = Option<String>> {
        let named = |lines: &[Line]| {
            lines.iter().rev().find_map(|line| match &line.command.0 {
                Action::Map(map) => Some(map_name(map)),
                _ => None,
            })
        };
        let shared = named(&self.set_up);
        (self.tests.iter()).map(move |test| named(&test.lines).or_else(|| shared.clone()))
    }

    /// Whether it has no tests.
    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    /// The path of a file that the scenario names.
    pub(super) fn beside(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(name)
    }

    /// A scenario may be a stranger's, so what it names must be in its project or of the right kind.
    pub(super) fn check_file<'a>(&self, path: &'a Path, extensions: &[&str]) -> Result<&'a Path> {
        let own = dunce::canonicalize(folder_of(&self.path)).unwrap_or_default();
        let project = (own.ancestors()).find(|folder| folder.join(PROJECT_FILE).is_file());
        check_named_file(path, project.unwrap_or(&own), extensions).map(|()| path)
    }

    fn embedded(&self, path: &Path) -> Option<&'static [u8]> {
        let mut files = (qcvm_sample::TESTS.iter()).filter(|_| self.origin == Origin::Sample);
        let (_, bytes) = files.find(|(name, _)| Path::new(name).file_name() == path.file_name())?;
        Some(bytes)
    }

    pub(super) fn has_file(&self, path: &Path) -> bool {
        self.embedded(path).is_some() || path.exists()
    }

    pub(super) fn read_file(&self, path: &Path, mebibytes: usize) -> Result<Vec<u8>> {
        match self.embedded(path) {
            Some(bytes) => Ok(bytes.to_vec()),
            None => read_within(self.check_file(path, &["input", "gz"])?, mebibytes),
        }
    }
}
