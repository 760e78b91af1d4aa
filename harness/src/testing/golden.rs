//! Golden traces: a gzip file of a header and then a complete trace.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::Compression;
use flate2::write::GzEncoder;
use qcvm_builtins::Engine;
use qcvm_vm::Entity;
use qcvm_world::{Event, EventKinds, World};

use super::scenario::{Origin, Scenario};
use crate::comparison::{
    Header, Lost, VERSION, change_of, compare_texts, complete_tracer, name_writers, whole_state,
};
use crate::debugger::Session;
use crate::disk::shown;
use crate::disk::{OutputFile, is_windows_device};
use crate::disk::{refuse_stream, unpack};
use crate::error::{Error, Result};
use crate::excerpt;
use crate::language::command::Snapshot;
use crate::run::{Tracer, usual_world};

/// Each thread holds the trace of its run, and then the golden one too.
const MAX_BYTES: usize = 256 << 20;
/// A golden trace of version 1 may be of any of these, and its name does not say which.
const ENGINES_OF_VERSION_1: [Engine; 3] = [Engine::QuakeSpasm, Engine::Id, Engine::Extended];

/// The trace of a run so far.
#[derive(Clone, Debug)]
pub(super) struct TraceText {
    tracer: Tracer,
    /// One that has said nothing yet.
    unused_tracer: Arc<Tracer>,
    events: Vec<Event>,
    event_bytes: usize,
    text: String,
    /// Where each tick of the text starts.
    starts: Vec<usize>,
    /// The limit that it has passed, after which it keeps nothing.
    overflow: Option<String>,
}

impl TraceText {
    /// The session has not begun.
    pub(super) fn new(session: &mut Session) -> Result<Self> {
        session.keep_events(EventKinds::MESSAGES);
        // A cvar is told alike whether an option or a line has set it.
        let tracer = complete_tracer(session.symbols(), Some(&usual_world(session.world())?));
        Ok(Self {
            unused_tracer: Arc::new(tracer.clone()),
            tracer,
            events: Vec::new(),
            event_bytes: 0,
            overflow: None,
            text: String::new(),
            starts: Vec::new(),
        })
    }

    pub(super) fn hear(&mut self, events: &[Event]) {
        if self.overflow.is_none() {
            self.events.extend_from_slice(events);
            self.event_bytes += events.iter().map(excerpt::weight).sum::<usize>();
            self.check_size();
        }
    }

    pub(super) fn end_tick(&mut self, world: &World) {
        if self.overflow.is_some() {
            return;
        }
        self.starts.push(self.text.len());
        let recorded = self.tracer.record(world, &self.events, &mut self.text);
        self.overflow = recorded.err().map(|error| error.to_string());
        self.events.clear();
        self.event_bytes = 0;
        self.check_size();
    }

    fn check_size(&mut self) {
        if self.text.len() + self.event_bytes > MAX_BYTES {
            self.overflow = Some(format!(
                "this run's trace passes the limit of {} MiB; take the snapshot sooner",
                MAX_BYTES >> 20
            ));
        }
        if self.overflow.is_some() {
            (self.text, self.events) = Default::default();
        }
    }

    /// The golden trace of the run from after so many ticks.
    fn golden(&self, session: &Session, skipped: usize, is_brief: bool) -> Result<String> {
        let (symbols, world) = (session.symbols(), session.world());
        let mut text = Header::text(symbols, skipped, is_brief);
        let ticks = &self.text[self.starts.get(skipped).copied().unwrap_or(self.text.len())..];
        // Calls and assignments since the last tick belong to the run too.
        if !is_brief {
            return Ok(text + ticks + &whole_state(self.tracer.clone(), world, &self.events)?);
        }
        let last = whole_state(Tracer::clone(&self.unused_tracer), world, &self.events)?;
        let is_kept = |line: &&str| change_of(line).is_none();
        let (mut heading, mut written) = ("", "");
        for line in ticks.lines().filter(is_kept).chain(last.lines()) {
            if line.starts_with("tick ") {
                heading = line;
                continue;
            } else if std::mem::replace(&mut written, heading) != heading {
                text.extend([heading, "\n"]);
            }
            text.extend([line, "\n"]);
        }
        Ok(text)
    }
}

/// The golden traces of one test.
pub(super) struct Goldens<'a> {
    scenario: &'a Scenario,
    may_bless: bool,
    /// Whether one that is missing fails the test.
    are_needed: bool,
    /// Those that were missing, and not needed.
    pub(super) lacking: Vec<PathBuf>,
    /// How many ticks its earlier snapshots have covered.
    covered: usize,
    /// The goldens to write, should the test pass.
    blessed: Vec<(PathBuf, String)>,
    /// The tick in which the run left a golden, and the entity that differs.
    pub(super) left_at: Option<(u64, Option<Entity>)>,
}

impl<'a> Goldens<'a> {
    pub(super) fn new(scenario: &'a Scenario, bless: bool, are_needed: bool) -> Self {
        Self {
            scenario,
            are_needed,
            lacking: Vec::new(),
            may_bless: bless && scenario.origin == Origin::Disk,
            covered: 0,
            blessed: Vec::new(),
            left_at: None,
        }
    }

    /// Each engine has its own, since engines number entities and round `random()` differently.
    fn path(&self, snapshot: &Snapshot, engine: Engine) -> PathBuf {
        let stem = self.scenario.path().file_stem().unwrap_or_default();
        let mark = (engine != Engine::default()).then(|| format!(".{engine}"));
        let name = format!("{}{}.trace.gz", snapshot.name, mark.unwrap_or_default());
        self.scenario.beside("snapshots").join(stem).join(name)
    }

    /// Nothing, if there is no such file.
    fn read(&self, path: &Path) -> Option<Result<String>> {
        self.scenario.has_file(path).then(|| {
            let bytes = self.scenario.read_file(path, MAX_BYTES >> 20)?;
            unpack(bytes, path, MAX_BYTES >> 20)
        })
    }

    /// A golden from before engines had their own is taken for that of the test's own engine.
    fn of_version_1(&self, snapshot: &Snapshot, engine: Engine) -> Option<(PathBuf, String)> {
        let path = self.path(snapshot, Engine::default());
        let may_be_its = self.are_needed && ENGINES_OF_VERSION_1.contains(&engine);
        let text = may_be_its.then(|| self.read(&path))??.ok()?;
        (Header::of(&text, "").ok()?.version == 1).then_some((path, text))
    }

    /// Compares the run since the last snapshot with a golden trace.
    pub(super) fn take(
        &mut self,
        trace: &TraceText,
        session: &Session,
        snapshot: &Snapshot,
    ) -> Result {
        if let Some(problem) = &trace.overflow {
            return Err(Error::Usage(problem.clone()));
        }
        let covered = std::mem::replace(&mut self.covered, trace.starts.len());
        let engine = session.setup().engine();
        let path = self.path(snapshot, engine);
        let (source, golden) = match self.read(&path) {
            None => (self.of_version_1(snapshot, engine))
                .map_or((path.clone(), None), |(path, text)| (path, Some(Ok(text)))),
            golden => (path.clone(), golden),
        };
        let is_needed = self.are_needed && self.scenario.origin == Origin::Disk;
        if golden.is_none() && !is_needed && !self.may_bless {
            self.lacking.push(path);
            return Ok(());
        }
        let file = shown(&source);
        let golden = golden.unwrap_or_else(|| {
            Err(Error::Unmet(format!(
                "there is no golden trace {file}; --bless writes it"
            )))
        });
        // A newer qcvm's golden holds more than this one could write, so it is never replaced.
        let header = golden.as_ref().ok().map(|golden| Header::of(golden, &file));
        let (version, skipped, is_brief) = (header.transpose()?).map_or((0, 0, false), |header| {
            (header.version, header.skipped, header.is_brief)
        });
        let divergence = golden.and_then(|golden| {
            if skipped > covered || is_brief != snapshot.is_brief {
                return Err(Error::Unmet(format!(
                    "{file} was made for other `snapshot` lines; --bless writes it again"
                )));
            }
            let text = trace.golden(session, skipped, is_brief)?;
            let sides = [(&*golden, &*file), (&*text, "this run")];
            Ok(compare_texts(sides, &[], Lost::Compared)?.divergence)
        });
        if self.may_bless && (version < VERSION || !matches!(divergence, Ok(None))) {
            let text = trace.golden(session, covered, snapshot.is_brief)?;
            self.blessed.push((path, text));
            return Ok(());
        }
        let Some(mut divergence) = divergence? else {
            return Ok(());
        };
        let journal = session.journal_of(divergence.tick);
        name_writers(&mut divergence, [None, journal.as_ref()]);
        let entity = divergence
            .differences
            .first()
            .and_then(|first| first.entity);
        self.left_at = Some((divergence.tick, entity.map(Entity)));
        Err(Error::Unmet(format!(
            "this run leaves {file} in {}\nIf that is intended, --bless records it.",
            divergence.describe(["golden", "now"])
        )))
    }

    /// Writes the goldens that were missing or differed, and gives their paths.
    pub(super) fn bless(self) -> Result<Vec<PathBuf>> {
        let written = |(path, text): (PathBuf, String)| write(&path, &text).map(|()| path);
        self.blessed.into_iter().map(written).collect()
    }
}

fn write(path: &Path, text: &str) -> Result {
    refuse_stream(path)?;
    let pack = || {
        // A link in someone else's tests could lead anywhere.
        if path.ancestors().take(3).any(Path::is_symlink) {
            return Err(std::io::Error::other("it is behind a symbolic link"));
        } else if is_windows_device(path) {
            return Err(std::io::Error::other(
                "that is a device; give the snapshot another name",
            ));
        }
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(text.as_bytes())?;
        encoder.finish()
    };
    let packed = pack().map_err(|cause| Error::Write {
        file: shown(path),
        cause,
    })?;
    OutputFile::write_whole(path, &packed)
}
