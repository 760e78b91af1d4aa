//! Running tests in parallel. No result depends on the threads.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

use qcvm_builtins::Engine;
use rayon::prelude::*;

use super::expectations::Expectations;
use super::golden::{Goldens, TraceText};
use super::scenario::{Line, Scenario, Test};
use super::selection::{MAX_TEXT_BYTES, Selection};
use super::verdict::{Case, SuiteResult, TestFailure, Verdict};
use crate::debugger::Session;
use crate::error::{Error, Result};
use crate::language::Motion;
use crate::language::command::{Action, Setting, Snapshot};
use crate::run::{START_MAP, Setup, Shard};
use crate::symbols::Coverage;
use crate::symbols::Symbols;

const LONGEST_FAILURE: usize = 64 << 10;

/// Which tests to run, and how.
#[derive(Clone, Debug, Default)]
pub struct SuiteOptions {
    /// Only tests whose names contain one of these, in any letter case. None means all.
    pub filters: Vec<String>,
    /// Only some of the tests.
    pub shard: Option<Shard>,
    /// Runs each test with this many seeds, counting up from the session's.
    pub seeds: Option<u32>,
    /// Runs each test at each of these rates, in place of the session's.
    pub rates: Vec<f64>,
    /// Runs each test in each of these engines, in place of the session's.
    pub engines: Vec<Engine>,
    /// Writes the golden traces that are missing or differ, for the tests that then pass.
    pub bless: bool,
    /// Counts the statements that run.
    pub coverage: bool,
}

/// Tests that are ready to run.
#[derive(Debug)]
pub struct Suite {
    scenarios: Vec<Scenario>,
    /// A session for each engine and rate.
    variants: Vec<Session>,
    cases: Vec<Case>,
    found: usize,
    /// The map for tests written in QuakeC, if the set-up names none but the game has a `start`.
    usual_map: Option<String>,
    options: SuiteOptions,
}

/// A test in progress.
#[derive(Clone)]
struct TestState {
    session: Session,
    expectations: Expectations,
}

type Total = Option<Mutex<Coverage>>;

impl Test {
    pub(super) fn takes_snapshot(&self) -> bool {
        self.lines
            .iter()
            .any(|line| matches!(line.command.0, Action::Snapshot(_)))
    }

    /// Whether it lets the level spawn just as the set-up left it.
    fn spawns_unchanged(&self) -> bool {
        let mut orders = self.lines.iter().map(|line| &line.command.0);
        let first = orders.find(|order| !matches!(order, Action::Player(..)));
        first.is_none_or(|order| {
            order.needs_level() || matches!(order, Action::Wait(_) | Action::Go(Motion::Ticks(_)))
        })
    }
}

impl TestState {
    fn failure(&self, line: &Line, error: &Error) -> TestFailure {
        TestFailure {
            line: line.number,
            command: line.command.to_string(),
            message: error.on_line(line.number),
            tick: self.session.world().current_tick(),
            events: self.expectations.event_log.last_lines(),
            entity: self.expectations.subject,
            is_in_the_past: false,
        }
    }

    /// Does something, and adds what it ran to any total.
    fn counting<T>(&mut self, total: &Total, act: impl FnOnce(&mut Self) -> T) -> T {
        let program = self.session.symbols().program();
        self.session.coverage = total.as_ref().map(|_| Coverage::new(program));
        let outcome = act(self);
        if let (Some(total), Some(counted)) = (total, self.session.coverage.take()) {
            total
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .merge(&counted);
        }
        outcome
    }
}

impl Suite {
    /// Chooses among the scenarios' tests, each of which will start from the set-up.
    pub fn new(setup: &Setup, scenarios: Vec<Scenario>, options: SuiteOptions) -> Result<Self> {
        let file = format!("maps/{START_MAP}.bsp");
        let is_usable = !setup.names_level() && setup.game().files().contains(file.as_bytes());
        let selection = Selection::new(&scenarios, &options, setup)?;
        let (mut sessions, mut variants) = (BTreeMap::new(), Vec::new());
        for &(engine, rate) in &selection.variants {
            let mut session = match sessions.entry(engine) {
                Entry::Occupied(known) => Session::clone(known.get()),
                // A set-up that names no engine leaves an input file free to.
                Entry::Vacant(place) if engine == setup.engine() && options.engines.is_empty() => {
                    place.insert(Session::new(setup)?).clone()
                }
                Entry::Vacant(place) => place
                    .insert(Session::new(&setup.with_engine(engine)?)?)
                    .clone(),
            };
            session.configure(Setting::Rate(rate))?;
            variants.push(session);
        }
        Ok(Self {
            scenarios,
            variants,
            cases: selection.cases,
            found: selection.found,
            usual_map: is_usable.then(|| START_MAP.to_owned()),
            options,
        })
    }

    /// The tests that will run, in order.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// The names and source of the program that is tested.
    pub fn symbols(&self) -> &Symbols {
        self.variants[0].symbols()
    }

    /// The map that a test written in QuakeC is given, where the set-up names none.
    pub fn map_of(&self, case: &Case) -> Option<&str> {
        self.usual_map.as_deref().filter(|_| case.is_function)
    }

    /// Plays a test again, and gives a session that stands where it ended. Tests keep no history,
    /// so that those that pass cost nothing more.
    pub fn replay(&self, case: &Case, failure: &TestFailure) -> Result<Session> {
        let mut session = self.variants[case.variant].clone();
        session.configure(Setting::Seed(case.seed))?;
        let (scenario, mut expectations) =
            (&self.scenarios[case.scenario], Expectations::default());
        // The failure is known already, and is what is wanted.
        if case.is_function {
            self.map_of(case).map_or(Ok(()), |map| session.start(map))?;
            _ = expectations.execute(&mut session, &self.test(case).heading.command, &mut ());
        } else {
            _ = scenario.replay(failure.line, &mut session, &mut expectations);
        }
        if failure.is_in_the_past {
            session.go(Motion::Goto(failure.tick), &mut ())?;
        }
        Ok(session)
    }

    /// Whether engines were asked for, in place of the set-up's.
    pub fn varies_engine(&self) -> bool {
        !self.options.engines.is_empty()
    }

    /// How many the filters and the shard leave out.
    pub fn left_out(&self) -> usize {
        self.found - self.cases.len()
    }

    /// Runs them on rayon's threads, calling `progress` as each ends.
    pub fn run(&self, progress: &(dyn Fn() + Sync)) -> SuiteResult {
        let count = || Mutex::new(Coverage::new(self.symbols().program()));
        let total = self.options.coverage.then(count);
        let set_up_of = |&(_, case): &(usize, &Case)| (case.scenario, case.variant, case.seed);
        let mut cases: Vec<(usize, &Case)> = self.cases.iter().enumerate().collect();
        cases.sort_by_key(set_up_of);
        let groups = cases.par_chunk_by(|first, second| set_up_of(first) == set_up_of(second));
        let mut verdicts: Vec<_> = groups
            .flat_map(|group| self.run_group(group, &total, progress))
            .collect();
        verdicts.sort_by_key(|(index, _)| *index);
        SuiteResult {
            verdicts: verdicts.into_iter().map(|(_, verdict)| verdict).collect(),
            coverage: total.map(|total| total.into_inner().unwrap_or_else(PoisonError::into_inner)),
        }
    }

    fn test(&self, case: &Case) -> &Test {
        &self.scenarios[case.scenario].tests[case.test]
    }

    /// Plays the set-up that these tests share, and then each of them.
    fn run_group(
        &self,
        group: &[(usize, &Case)],
        total: &Total,
        progress: &(dyn Fn() + Sync),
    ) -> Vec<(usize, Verdict)> {
        let prepared = self.set_up(group, total);
        let spawned = OnceLock::new();
        let run = |&(index, case): &(usize, &Case)| {
            let (mut blessed, mut lacking) = Default::default();
            let start = prepared.as_ref().map(|state| {
                let spawn = || {
                    let mut state = state.clone();
                    // Each test repeats a spawn that fails, to blame its own line or to expect it.
                    let spawn = |state: &mut TestState| {
                        state.expectations.spawn_level(&mut state.session, &mut ())
                    };
                    state.counting(total, spawn).is_ok().then_some(state)
                };
                let shared = self
                    .test(case)
                    .spawns_unchanged()
                    .then(|| spawned.get_or_init(spawn));
                shared.and_then(Option::as_ref).unwrap_or(state)
            });
            let clock = Instant::now();
            let failure = match start {
                Ok(state) => state
                    .clone()
                    .counting(total, |state| {
                        self.play(case, state, &mut blessed, &mut lacking)
                    })
                    .err(),
                Err(failure) => Some(failure.clone()),
            };
            let room = LONGEST_FAILURE.min(MAX_TEXT_BYTES / self.cases.len());
            let failure = failure.map(|failure| failure.within(room, case));
            progress();
            (
                index,
                Verdict {
                    case: case.clone(),
                    failure,
                    blessed,
                    lacking,
                    duration: clock.elapsed(),
                },
            )
        };
        group.par_iter().map(run).collect()
    }

    fn set_up(
        &self,
        group: &[(usize, &Case)],
        total: &Total,
    ) -> std::result::Result<TestState, TestFailure> {
        let case = group[0].1;
        let (scenario, session) = (&self.scenarios[case.scenario], &self.variants[case.variant]);
        let mut state = TestState {
            session: session.clone(),
            expectations: Expectations::default(),
        };
        if (group.iter()).any(|(_, case)| case.is_usual && self.test(case).takes_snapshot()) {
            let trace = TraceText::new(&mut state.session);
            let trace = trace.map_err(|error| state.failure(&self.test(case).heading, &error))?;
            state.expectations.trace = Some(trace);
        }
        let map = self.map_of(case);
        let configured = state.session.configure(Setting::Seed(case.seed));
        let started = configured.and_then(|()| map.map_or(Ok(()), |map| state.session.start(map)));
        started.map_err(|error| state.failure(&self.test(case).heading, &error))?;
        let play = |state: &mut TestState| {
            scenario.play_set_up(usize::MAX, &mut state.session, &mut state.expectations)
        };
        state
            .counting(total, play)
            .map_err(|(line, error)| state.failure(&line, &error))?;
        Ok(state)
    }

    fn play(
        &self,
        case: &Case,
        state: &mut TestState,
        blessed: &mut Vec<PathBuf>,
        lacking: &mut Vec<PathBuf>,
    ) -> std::result::Result<(), TestFailure> {
        let (scenario, test) = (&self.scenarios[case.scenario], self.test(case));
        state
            .expectations
            .trace
            .take_if(|_| !(case.is_usual && test.takes_snapshot()));
        let mut goldens = Goldens::new(scenario, self.options.bless, case.needs_goldens);
        let mut snapshots = |line: &Snapshot, session: &Session, expectations: &Expectations| {
            // There is no trace with another seed or rate, which no golden trace would match.
            let trace = expectations.trace.as_ref();
            trace.map_or(Ok(()), |trace| goldens.take(trace, session, line))
        };
        let (session, expectations) = (&mut state.session, &mut state.expectations);
        if let Err((line, error)) = scenario.play_test(test, session, expectations, &mut snapshots)
        {
            let failure = state.failure(&line, &error);
            let (tick, entity) = goldens.left_at.unwrap_or((failure.tick, failure.entity));
            return Err(TestFailure {
                is_in_the_past: tick < failure.tick,
                tick,
                entity,
                ..failure
            });
        }
        *lacking = std::mem::take(&mut goldens.lacking);
        *blessed = (goldens.bless()).map_err(|error| state.failure(&test.heading, &error))?;
        Ok(())
    }
}
