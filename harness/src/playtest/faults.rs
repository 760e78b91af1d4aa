//! A play-test: the search for faults, with an equal share of runs for each map.

use std::collections::{BTreeMap, BTreeSet};

use super::occurrence::{Occurrence, Subject, expectation};
use super::reach::{Names, entry_points};
use super::regression::covering_scenarios;
use super::reproduction::Reproduction;
use super::search::{Level, Search, levels_of};
use super::summary::{FoundFault, PlaytestSummary, Untriggered};
use crate::check::Rule;
use crate::error::Result;
use crate::run::{Setup, Shard};
use crate::symbols::{Symbols, Tally};

const RUNS_FOR_A_MAP: u64 = 200;
const SECONDS_IN_A_RUN: f64 = 30.0;

/// What a play-test needs besides its set-up, whose `ticks` are the most in one run.
#[derive(Clone, Debug, Default)]
pub struct PlaytestOptions {
    /// How many runs, over all maps; by default 200 for each.
    pub runs: Option<u64>,
    /// Rules whose findings are left out.
    pub allowed: Vec<Rule>,
    /// Only some of the maps, each played as it would be among all.
    pub shard: Option<Shard>,
    /// Also gives scenarios that together run all that the search ran.
    pub keep: bool,
}

/// A play-test that is ready to run.
#[derive(Debug)]
pub struct Playtest {
    options: PlaytestOptions,
    subject: Subject,
    symbols: Symbols,
    /// Each with its runs.
    levels: Vec<(Level, u64)>,
    ticks: u64,
    notes: BTreeSet<String>,
}

impl Playtest {
    /// Reads the set-up's maps.
    pub fn new(setup: &Setup, options: PlaytestOptions) -> Result<Self> {
        let ((levels, notes), base) = (levels_of(setup)?, setup.world());
        let count = levels.len() as u64;
        let runs = options.runs.unwrap_or(RUNS_FOR_A_MAP * count).max(count);
        let with_share = |level: Level| {
            let share = runs / count + u64::from((level.number as u64) < runs % count);
            (level, share)
        };
        let usual_ticks = (SECONDS_IN_A_RUN * base.settings().rate) as u64;
        Ok(Self {
            levels: Shard::select(options.shard, levels)
                .map(with_share)
                .collect(),
            ticks: setup.description().ticks.unwrap_or(usual_ticks).max(1),
            subject: Subject { base, old: None },
            symbols: Symbols::new(setup),
            options,
            notes,
        })
    }

    /// How many runs there will be, which is at least one for each map.
    pub fn runs(&self) -> u64 {
        self.levels.iter().map(|(_, runs)| runs).sum()
    }

    /// Plays on rayon's threads, telling `progress` how many runs are over, and then shrinks.
    pub fn run(&self, progress: &mut dyn FnMut(u64)) -> Result<PlaytestSummary> {
        let mut search = Search::new(&self.subject, self.ticks, self.notes.clone());
        search.allowed = &self.options.allowed;
        search.histories = self.options.keep.then(Vec::new);
        let mut summary = PlaytestSummary::default();
        for (level, runs) in &self.levels {
            let explored = search.explore(level, 0, *runs, &mut |search| {
                progress(search.runs);
                false
            })?;
            summary.add_map(&level.name, explored.listeners);
        }
        self.count_code(&search.seen, &mut summary);
        let failures = search.shrink_each(|_, found| self.failure(found))?;
        summary.failures = failures.into_iter().flatten().collect();
        summary
            .failures
            .sort_by(|first, second| first.scenario.name.cmp(&second.scenario.name));
        summary.kept =
            covering_scenarios(&self.subject.base, search.histories.unwrap_or_default())?;
        summary.runs = search.runs;
        summary.seconds = search.ticks as f64 / self.subject.base.settings().rate;
        summary.notes = search.notes.into_iter().collect();
        Ok(summary)
    }

    fn failure(
        &self,
        Reproduction {
            occurrence,
            history,
        }: Reproduction,
    ) -> Result<Option<FoundFault>> {
        let Occurrence::Fault { finding, .. } = occurrence else {
            return Ok(None);
        };
        let parts = [finding.rule.name(), finding.function().unwrap_or_default()];
        let comment = format!("Found by `qcvm playtest`:\n{finding}");
        Ok(Some(FoundFault {
            scenario: history.scenario(
                &self.subject.base,
                &parts,
                &comment,
                &[expectation(&finding)],
            )?,
            tick: history.tick,
            input_lines: history.lines.len(),
            finding: *finding,
        }))
    }

    /// Only what the engine's entry points and the maps' spawn functions can lead to is counted.
    fn count_code(&self, seen: &[bool], summary: &mut PlaytestSummary) {
        let program = self.symbols.program();
        let classnames = self.levels.iter().flat_map(|(level, _)| &level.classnames);
        let starts = classnames
            .filter_map(|classname| self.subject.base.game().spawn_function(classname.as_ref()));
        let reachable =
            Names::new(&self.symbols).reached_from(starts.chain(entry_points(&self.subject.base)));
        summary.program_statements = program.statements().len();
        for (function, info) in self.symbols.distinct_functions() {
            let statements = &seen[self.symbols.statements(function)];
            if statements.is_empty() || !reachable.contains(&function.index()) {
                continue;
            }
            let has_run = statements.contains(&true);
            summary.statements = summary.statements + Tally::of(statements.iter().copied());
            summary.functions = summary.functions + Tally::of([has_run]);
            summary
                .functions_never_run
                .extend((!has_run).then(|| info.name.clone()));
        }
    }
}

impl PlaytestSummary {
    fn add_map(&mut self, map: &str, listeners: BTreeMap<String, bool>) {
        self.maps.push(map.to_owned());
        self.entities = self.entities + Tally::of(listeners.values().copied());
        let waiting = listeners.into_iter().filter(|(_, set_off)| !set_off);
        self.untriggered
            .extend(waiting.map(|(entity, _)| Untriggered {
                map: map.to_owned(),
                entity,
            }));
    }
}
