//! Plays failed tests again, for a report or for demos, so that tests that pass pay nothing.

use std::path::{Path, PathBuf};

use clap::Args;
use qcvm_harness::report::{Pin, Recording, Report, Severity};
use qcvm_harness::testing::{Case, Failure, Referee, Scenario, Verdict};
use qcvm_harness::{Command, Error, Moment, OutputFile, Session, Setup};
use qcvm_vm::Entity;
use qcvm_world::{Protocol, text};

use crate::display::shown;
use crate::failure::{Outcome, complain};
use crate::options::GameOptions;
use crate::outputs;

/// One bug can fail a test under a thousand seeds.
const MOST_REPLAYS: usize = 20;
/// Engines keep a path in 64 bytes.
const LONGEST_NAME: usize = 40;

#[derive(Args)]
pub struct ReplayOptions {
    /// Writes a web page that shows each failed test on its level
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Writes a demo of each failed test into this folder
    #[arg(long, value_name = "DIR")]
    demos: Option<PathBuf>,
}

/// Where the replays go.
pub struct Outputs<'a> {
    report: Option<OutputFile>,
    demos: Option<&'a Path>,
}

/// What the tests were run with.
pub struct Replayer<'a> {
    pub setup: &'a Setup,
    pub options: &'a GameOptions,
    pub scenarios: &'a [Scenario],
    /// The one that tests written in QuakeC were given for want of --map.
    pub map: Option<&'a str>,
}

impl ReplayOptions {
    /// Called before the tests, so that a place that cannot be written to wastes no time.
    pub fn open(&self) -> Outcome<Outputs<'_>> {
        let report = outputs::create(self.report.as_deref())?;
        if let Some(folder) = &self.demos {
            outputs::make_folder(folder)?;
        }
        Ok(Outputs {
            report,
            demos: self.demos.as_deref(),
        })
    }
}

impl Outputs<'_> {
    /// The page is written even if all passed, so that an old one never tells of a mended failure.
    pub fn write(self, replayer: &Replayer<'_>, verdicts: &[Verdict]) -> Outcome {
        if self.report.is_none() && self.demos.is_none() {
            return Ok(());
        }
        let failures: Vec<_> = (verdicts.iter())
            .filter_map(|verdict| Some((&verdict.case, verdict.failure.as_ref()?)))
            .collect();
        if failures.len() > MOST_REPLAYS {
            let note = "failed tests are played again; --filter chooses others";
            complain("note", format!("only the first {MOST_REPLAYS} {note}"));
        }
        let title = format!("{} of {} tests failed", failures.len(), verdicts.len());
        let mut report = Report::new(&title);
        for (number, &(case, failure)) in (1..=MOST_REPLAYS).zip(&failures) {
            let session = replayer.play(case, failure)?;
            if self.report.is_some() {
                report.add(&case.full_name(), record(&session, case, failure)?);
            }
            let Some(folder) = self.demos else { continue };
            let name = text::name(case.full_name().as_bytes());
            match demo(&session) {
                Ok(demo) => {
                    let path = folder.join(demo_name(number, case));
                    OutputFile::write_whole(&path, &demo)?;
                    complain("note", format!("wrote {} for {name}", shown(&path)));
                }
                Err(reason) => complain("note", format!("no demo for {name}: {reason}")),
            }
        }
        if let Some(mut file) = self.report {
            file.append(report.html().as_bytes())?;
            file.finish()?;
        }
        Ok(())
    }
}

impl Replayer<'_> {
    /// `None` for a test written in QuakeC.
    fn scenario(&self, case: &Case) -> Option<&Scenario> {
        let is_its = |scenario: &&Scenario| shown(scenario.path()).replace('\\', "/") == case.file;
        (self.scenarios.iter().find(is_its)).filter(|_| !case.is_function)
    }

    /// A session that stands where the test failed.
    fn play(&self, case: &Case, failure: &Failure) -> Outcome<Session> {
        let mut options = self.options.clone();
        (options.seed, options.rate) = (Some(case.seed), Some(case.rate));
        let scenario = self.scenario(case);
        let mut session = Session::new(self.setup, options.world(self.setup)?);
        let has_level = options.map.is_some() || self.setup.is_resumed || self.setup.is_sample;
        let map = has_level.then_some(self.setup.map.as_str());
        if let Some(map) = map.or(self.map.filter(|_| scenario.is_none())) {
            session.start(map)?;
        }
        session.set_script(self.options.script()?.unwrap_or_default())?;
        // The failure is known already, and is what is wanted.
        let mut referee = Referee::default();
        if let Some(scenario) = scenario {
            _ = scenario.replay(failure.line, &mut session, &mut referee);
        } else if let Some(command) = Command::parse(&failure.command)? {
            _ = referee.execute(&mut session, &command, &mut ());
        }
        Ok(session)
    }
}

fn demo(failed: &Session) -> Outcome<Vec<u8>> {
    let demo = failed.demo(Protocol::default())?;
    Ok(demo.ok_or_else(|| Error::Usage("it played no level that could be recorded".into()))?)
}

/// Goes through a session's history from its start.
fn record(failed: &Session, case: &Case, failure: &Failure) -> Outcome<Recording> {
    let mut session = failed.clone();
    session.go_to(Moment::default(), &mut ())?;
    let mut recording = Recording::of(session.world());
    _ = session.go_to(failed.now(), &mut recording);
    let world = failed.world();
    recording.catch_up(world);
    let scene = failed.failure().and_then(qcvm_world::Error::scene);
    let player = Entity((world.settings().players > 0).into());
    let (file, line, command) = (&case.file, failure.line, &failure.command);
    recording.pin(Pin::on(
        world,
        scene.map_or(player, |scene| scene.own),
        Severity::Error,
        format!("{file}:{line}: {command}\n{}", failure.message),
    ));
    Ok(recording)
}

/// Plain enough for any file system and for `playdemo`. The number keeps like names apart.
fn demo_name(number: usize, case: &Case) -> String {
    let words = case
        .name
        .split(|letter: char| !letter.is_ascii_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let mut name = format!("{number}-{}", words.join("-")).to_ascii_lowercase();
    name.truncate(LONGEST_NAME);
    name + ".dem"
}
