//! What a suite says of its tests.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use qcvm_builtins::Engine;
use qcvm_vm::Entity;
use serde::{Serialize, Serializer};

use crate::excerpt::shortened;
use crate::symbols::Coverage;

/// One test, with one seed, rate and engine.
#[derive(Clone, Debug, Serialize)]
pub struct Case {
    /// The scenario file, or the source file of a test written in QuakeC.
    pub file: String,
    /// The line that it starts on, or 0 if that is not known.
    pub line: usize,
    /// Its name in that file, with the seed, rate and engine if those vary.
    pub name: String,
    /// The seed that it plays with.
    pub seed: u32,
    /// The rate that it plays at.
    pub rate: f64,
    /// The engine that it plays in.
    #[serde(serialize_with = "engine_name")]
    pub engine: Engine,
    /// Whether it is a QuakeC function.
    #[serde(skip)]
    pub is_function: bool,
    #[serde(skip)]
    pub(super) scenario: usize,
    #[serde(skip)]
    pub(super) test: usize,
    #[serde(skip)]
    pub(super) variant: usize,
    /// Whether golden traces are of its seed and rate.
    #[serde(skip)]
    pub(super) is_usual: bool,
    /// Whether a missing golden trace fails it. It does not where the test also runs in its own engine.
    #[serde(skip)]
    pub(super) needs_goldens: bool,
}

/// Where and why a test failed.
#[derive(Clone, Debug, Serialize)]
pub struct TestFailure {
    /// The number of the line that failed.
    pub line: usize,
    /// That line's text.
    pub command: String,
    /// What went wrong, with the values involved.
    pub message: String,
    /// The tick that the game was in, or the one in which it left a golden trace.
    pub tick: u64,
    /// Whether that tick came before the line.
    #[serde(skip)]
    pub is_in_the_past: bool,
    /// The last few events, oldest first.
    pub events: Vec<String>,
    /// The entity that the line was about, if it was about one.
    #[serde(serialize_with = "slot_number")]
    pub entity: Option<Entity>,
}

fn engine_name<S: Serializer>(engine: &Engine, to: S) -> Result<S::Ok, S::Error> {
    engine.name().serialize(to)
}

fn slot_number<S: Serializer>(entity: &Option<Entity>, to: S) -> Result<S::Ok, S::Error> {
    entity.map(|entity| entity.0).serialize(to)
}

/// How a test went.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// Which test.
    pub case: Case,
    /// `None` if it passed.
    pub failure: Option<TestFailure>,
    /// The golden traces that it wrote.
    pub blessed: Vec<PathBuf>,
    /// The golden traces that it did not compare, since its engine has none yet.
    pub lacking: Vec<PathBuf>,
    /// How long it took, without the set-up that it shares.
    pub duration: Duration,
}

/// How a suite went.
#[derive(Clone, Debug)]
pub struct SuiteResult {
    /// In the order of [`super::Suite::cases`].
    pub verdicts: Vec<Verdict>,
    /// If it was asked for. A shared set-up counts once.
    pub coverage: Option<Coverage>,
}

impl SuiteResult {
    /// The tests that failed, in order.
    pub fn failures(&self) -> impl Iterator<Item = (&Case, &TestFailure)> {
        (self.verdicts.iter())
            .filter_map(|verdict| Some((&verdict.case, verdict.failure.as_ref()?)))
    }

    /// For each of the [failures](Self::failures), the engines in which that test passed with the
    /// same seed and rate.
    pub fn engines_passing(&self) -> impl Iterator<Item = Vec<Engine>> {
        let run = |case: &Case| (case.scenario, case.test, case.seed, case.rate.to_bits());
        let mut passing =
            BTreeMap::from_iter(self.failures().map(|(case, _)| (run(case), Vec::new())));
        for Verdict { case, .. } in self.verdicts.iter().filter(|it| it.failure.is_none()) {
            passing
                .entry(run(case))
                .and_modify(|engines| engines.push(case.engine));
        }
        (self.failures()).map(move |(case, _)| passing[&run(case)].clone())
    }
}

impl Case {
    /// Its file and its name, which is what filters match.
    pub fn full_name(&self) -> String {
        format!("{}: {}", self.file, self.name)
    }
}

impl TestFailure {
    /// With its text cut to about this many bytes.
    pub(super) fn within(mut self, room: usize, case: &Case) -> Self {
        self.message = shortened(self.message, room / 2);
        // The call of a test in QuakeC is made again to show its failure, so it stays whole.
        if !case.is_function {
            self.command = shortened(self.command, room / 4);
        }
        let each = room / 4 / self.events.len().max(1);
        self.events = self
            .events
            .into_iter()
            .map(|event| shortened(event, each))
            .collect();
        self
    }
}
