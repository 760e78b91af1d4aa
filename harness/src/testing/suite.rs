//! Choosing tests and running them in parallel. No result depends on the threads.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

use rayon::prelude::*;

use super::coverage::Coverage;
use super::golden::Recording;
use super::journal::Journal;
use super::referee::Referee;
use super::scenario::{Line, Origin, Scenario, Test};
use super::verdict::{Case, Failure, Report, Verdict};
use crate::debugger::{Motion, Session};
use crate::error::{Error, Result, shown};
use crate::language::command::{Order, Setting};

const MOST_CASES: usize = 1_000_000;
/// A session is held for each.
const MOST_RATES: usize = 256;
/// The names of all tests together, and likewise what all failures say.
const MOST_TEXT_BYTES: usize = 128 << 20;
const LONGEST_FAILURE: usize = 64 << 10;

/// Which tests to run, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Only tests whose names contain one of these, in any letter case. None means all.
    pub filters: Vec<String>,
    /// Only the I-th of every N tests, counting from 1.
    pub shard: Option<(usize, usize)>,
    /// Runs each test with this many seeds, counting up from the session's.
    pub seeds: Option<u32>,
    /// Runs each test at each of these rates, in place of the session's.
    pub rates: Vec<f64>,
    /// Writes the golden traces that are missing or differ.
    pub bless: bool,
    /// Counts the statements that run.
    pub coverage: bool,
    /// The map for tests written in QuakeC, if the session has none.
    pub map: Option<String>,
}

/// Tests that are ready to run.
#[derive(Debug)]
pub struct Suite {
    scenarios: Vec<Scenario>,
    /// A session for each seed and rate, and whether golden traces are of that one.
    variants: Vec<(Session, bool)>,
    cases: Vec<Case>,
    found: usize,
    options: Options,
}

/// A test in progress.
#[derive(Clone)]
struct Stage {
    session: Session,
    referee: Referee,
}

type Total = Option<Mutex<Coverage>>;

impl Test {
    fn takes_snapshot(&self) -> bool {
        self.lines
            .iter()
            .any(|line| matches!(line.command.0, Order::Snapshot(_)))
    }

    /// Whether it lets the level spawn just as the set-up left it.
    fn spawns_unchanged(&self) -> bool {
        let mut orders = self.lines.iter().map(|line| &line.command.0);
        let first = orders.find(|order| !matches!(order, Order::Player(..) | Order::Input(_)));
        first.is_none_or(|order| {
            order.needs_level() || matches!(order, Order::Wait(_) | Order::Go(Motion::Ticks(_)))
        })
    }
}

impl Stage {
    fn failure(&self, line: &Line, error: &Error) -> Failure {
        Failure {
            line: line.number,
            command: line.command.to_string(),
            message: error.to_string(),
            tick: self.session.world().current_tick(),
            events: self.referee.journal.last_lines(),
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
    /// Chooses among the scenarios' tests. Each will start from a copy of the session, whose level
    /// must not have spawned.
    pub fn new(session: &Session, scenarios: Vec<Scenario>, options: Options) -> Result<Self> {
        let (usual, seeds) = (*session.world().settings(), options.seeds.unwrap_or(1));
        let rates = if options.rates.is_empty() {
            vec![usual.rate]
        } else {
            options.rates.clone()
        };
        let tests: usize = scenarios.iter().map(|scenario| scenario.tests.len()).sum();
        let runs = rates.len().saturating_mul(seeds as usize);
        if runs.saturating_mul(tests.max(1)) > MOST_CASES {
            return Err(Error::Usage(format!(
                "that makes more than {MOST_CASES} tests; use fewer seeds or rates"
            )));
        }
        let name_bytes = |scenario: &Scenario| -> usize {
            let file = scenario.path().as_os_str().len();
            scenario
                .tests
                .iter()
                .map(|test| file + test.name.len())
                .sum()
        };
        if runs.saturating_mul(scenarios.iter().map(name_bytes).sum()) > MOST_TEXT_BYTES {
            return Err(Error::Usage(format!(
                "the names of the tests pass the limit of {} MiB; use fewer seeds or rates",
                MOST_TEXT_BYTES >> 20
            )));
        } else if rates.len() > MOST_RATES {
            return Err(Error::Usage(format!(
                "that passes the limit of {MOST_RATES} rates"
            )));
        }
        let (index, shards) = options.shard.unwrap_or((1, 1));
        if !(1..=shards).contains(&index) {
            return Err(Error::Usage(format!(
                "there is no shard {index} of {shards}; they count from 1"
            )));
        }
        let mut variants = Vec::new();
        for rate in rates {
            let mut session = session.clone();
            session.configure(Setting::Rate(rate))?;
            variants.push((session, rate == usual.rate));
        }
        let mut cases = Vec::new();
        for (number, scenario) in scenarios.iter().enumerate() {
            let file = shown(scenario.path()).replace('\\', "/");
            for (test, Test { name, heading, .. }) in scenario.tests.iter().enumerate() {
                for run in 0..runs {
                    let variant = run / seeds as usize;
                    let seed = usual.seed.wrapping_add((run % seeds as usize) as u32);
                    let rate = variants[variant].0.world().settings().rate;
                    let name = match (options.seeds.is_some(), !options.rates.is_empty()) {
                        (false, false) => name.clone(),
                        (true, false) => format!("{name} [seed {seed}]"),
                        (false, true) => format!("{name} [rate {rate}]"),
                        (true, true) => format!("{name} [seed {seed}, rate {rate}]"),
                    };
                    let is_function = scenario.origin == Origin::Program;
                    cases.push(Case {
                        file: file.clone(),
                        line: heading.number,
                        name,
                        seed,
                        rate,
                        is_function,
                        scenario: number,
                        test,
                        variant,
                    });
                }
            }
        }
        let filters: Vec<String> = options
            .filters
            .iter()
            .map(|filter| filter.to_lowercase().replace('\\', "/"))
            .collect();
        cases.retain(|case| {
            let name = || case.full_name().to_lowercase().replace('\\', "/");
            filters.is_empty() || filters.iter().any(|filter| name().contains(filter))
        });
        if cases.is_empty() && tests > 0 {
            return Err(Error::Usage(format!(
                "the filter matches none of the {tests} tests; --list shows their names"
            )));
        }
        let cases = cases.into_iter().skip(index - 1).step_by(shards).collect();
        Ok(Self {
            scenarios,
            variants,
            cases,
            found: tests * runs,
            options,
        })
    }

    /// The tests that will run, in order.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// How many the filters and the shard leave out.
    pub fn left_out(&self) -> usize {
        self.found - self.cases.len()
    }

    /// Runs them on rayon's threads, calling `progress` as each ends.
    pub fn run(&self, progress: &(dyn Fn() + Sync)) -> Report {
        let program = self
            .variants
            .first()
            .map(|(session, _)| session.symbols().program());
        let total = program
            .filter(|_| self.options.coverage)
            .map(|program| Mutex::new(Coverage::new(program)));
        let set_up_of = |&(_, case): &(usize, &Case)| (case.scenario, case.variant, case.seed);
        let mut cases: Vec<(usize, &Case)> = self.cases.iter().enumerate().collect();
        cases.sort_by_key(set_up_of);
        let groups = cases.par_chunk_by(|first, second| set_up_of(first) == set_up_of(second));
        let mut verdicts: Vec<_> = groups
            .flat_map(|group| self.run_group(group, &total, progress))
            .collect();
        verdicts.sort_by_key(|(index, _)| *index);
        Report {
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
            let mut blessed = Vec::new();
            let start = prepared.as_ref().map(|stage| {
                let spawn = || {
                    let mut stage = stage.clone();
                    // Each test repeats a spawn that fails, to blame its own line or to expect it.
                    let spawn =
                        |stage: &mut Stage| stage.referee.spawn_level(&mut stage.session, &mut ());
                    stage.counting(total, spawn).is_ok().then_some(stage)
                };
                let shared = self
                    .test(case)
                    .spawns_unchanged()
                    .then(|| spawned.get_or_init(spawn));
                shared.and_then(Option::as_ref).unwrap_or(stage)
            });
            let clock = Instant::now();
            let failure = match start {
                Ok(stage) => stage
                    .clone()
                    .counting(total, |stage| self.play(case, stage, &mut blessed))
                    .err(),
                Err(failure) => Some(failure.clone()),
            };
            let room = LONGEST_FAILURE.min(MOST_TEXT_BYTES / self.cases.len());
            let failure = failure.map(|failure| failure.within(room, case));
            progress();
            (
                index,
                Verdict {
                    case: case.clone(),
                    failure,
                    blessed,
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
    ) -> std::result::Result<Stage, Failure> {
        let case = group[0].1;
        let (scenario, (session, is_usual_rate)) =
            (&self.scenarios[case.scenario], &self.variants[case.variant]);
        let mut stage = Stage {
            session: session.clone(),
            referee: Referee::default(),
        };
        let is_usual = *is_usual_rate && case.seed == session.world().settings().seed;
        if is_usual
            && group
                .iter()
                .any(|(_, case)| self.test(case).takes_snapshot())
        {
            stage.referee.recording = Some(Recording::new(session.symbols().program()));
        }
        let map = self
            .options
            .map
            .as_ref()
            .filter(|_| case.is_function && session.first_map().is_none());
        let configured = stage.session.configure(Setting::Seed(case.seed));
        let started = configured.and_then(|()| map.map_or(Ok(()), |map| stage.session.start(map)));
        started.map_err(|error| stage.failure(&self.test(case).heading, &error))?;
        let play = |stage: &mut Stage| {
            scenario.play(
                &scenario.set_up,
                &mut stage.session,
                &mut stage.referee,
                &mut |_, _, _| Ok(()),
            )
        };
        stage
            .counting(total, play)
            .map_err(|(line, error)| stage.failure(line, &error))?;
        stage.referee.journal = Journal::default();
        Ok(stage)
    }

    fn play(
        &self,
        case: &Case,
        stage: &mut Stage,
        blessed: &mut Vec<PathBuf>,
    ) -> std::result::Result<(), Failure> {
        let (scenario, test) = (&self.scenarios[case.scenario], self.test(case));
        stage.referee.recording.take_if(|_| !test.takes_snapshot());
        let mut snapshots = |name: &str, session: &Session, referee: &Referee| {
            // There is no recording with another seed or rate, which no golden trace would match.
            if let Some(recording) = &referee.recording {
                blessed.extend(recording.compare(
                    session.world(),
                    scenario,
                    name,
                    self.options.bless,
                )?);
            }
            Ok(())
        };
        let played = scenario.play(
            &test.lines,
            &mut stage.session,
            &mut stage.referee,
            &mut snapshots,
        );
        played.map_err(|(line, error)| stage.failure(line, &error))?;
        // Even a test that asks for nothing shows that its level loads.
        let spawned = stage.referee.spawn_level(&mut stage.session, &mut ());
        spawned
            .map(drop)
            .map_err(|error| stage.failure(test.lines.last().unwrap_or(&test.heading), &error))
    }
}
