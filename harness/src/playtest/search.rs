//! The search: rounds of runs, each going on from where earlier ones reached new code.
//!
//! A round's runs are planned before any starts, and their outcomes are merged in that order, so
//! nothing depends on the threads. The maps are played one after another, and nothing of one is held
//! after it but its results, so memory does not grow with their number.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fastrand::Rng;
use qcvm_world::World;
use rayon::prelude::*;

use super::opening::{AS_GIVEN, Opening, Variant, variants_of};
use super::reach::reachable;
use super::reproduction::Reproduction;
use super::run::{Checkpoint, MAX_FAILURES, Round, RunResult, Start};
use super::shrink::shrink;
use super::summary::{PlaytestSummary, Untriggered};
use crate::check::Rule;
use crate::error::{Error, Result};
use crate::run::Setup;
use crate::symbols::Symbols;
use crate::symbols::Tally;

const RUNS_FOR_A_MAP: u64 = 200;
const SECONDS_IN_A_RUN: f64 = 30.0;
/// Divided by the number of maps, but each may keep at least [`FEWEST_SNAPSHOTS`].
const MAX_SNAPSHOTS: usize = 128;
const FEWEST_SNAPSHOTS: usize = 4;
const MAX_SNAPSHOT_BYTES: usize = 256 << 20;
/// A history is at most this many runs long, so that it can still be shrunk.
const LONGEST_HISTORY: u64 = 6;

/// What a play-test needs besides its set-up, whose `ticks` are the most in one run.
#[derive(Clone, Debug, Default)]
pub struct PlaytestOptions {
    /// How many runs, over all maps; by default 200 for each.
    pub runs: Option<u64>,
    /// Rules whose findings are left out.
    pub allowed: Vec<Rule>,
}

/// A play-test that is ready to run.
#[derive(Debug)]
pub struct Playtest {
    allowed: Vec<Rule>,
    base: World,
    symbols: Symbols,
    maps: Vec<(String, Vec<Variant>)>,
    reachable: BTreeSet<usize>,
    runs: u64,
    ticks: u64,
    notes: BTreeSet<String>,
}

/// What is known of one map so far.
#[derive(Default)]
struct MapProgress {
    seen: Vec<bool>,
    /// Oldest first.
    snapshots: VecDeque<Checkpoint>,
    openings: usize,
    listeners: BTreeMap<String, bool>,
}

/// What is known of them all.
#[derive(Default)]
struct Totals {
    ticks: u64,
    /// By statement, whether it has run on any map.
    seen: Vec<bool>,
    /// By map, each entity's label and whether it was set off.
    listeners: Vec<BTreeMap<String, bool>>,
    /// By key, the earliest that each fault has been seen.
    reproductions: BTreeMap<(Rule, String), Reproduction>,
    notes: BTreeSet<String>,
}

impl Playtest {
    /// Reads the set-up's maps.
    pub fn new(setup: &Setup, options: PlaytestOptions) -> Result<Self> {
        let (description, world) = (setup.description(), setup.world());
        let wants_all = description.all_maps;
        let (mut maps, mut classnames, mut notes) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        for name in setup.maps() {
            let map = match setup.game().map(&name) {
                Err(error) if wants_all => {
                    notes.insert(format!("a map was left out: {error}"));
                    continue;
                }
                map => map?,
            };
            let mut modes = variants_of(&map);
            if modes.is_empty() && wants_all || maps.iter().any(|(known, _)| known == map.name()) {
                continue;
            } else if modes.is_empty() || description.fixes_mode() {
                modes = vec![AS_GIVEN];
            }
            classnames.extend(
                map.entities()
                    .iter()
                    .map(|block| block.classname().to_vec()),
            );
            maps.push((map.name().to_owned(), modes));
        }
        if maps.is_empty() {
            return Err(Error::Usage(
                "no map with a player start was found; --basedir names the folder that holds id1"
                    .into(),
            ));
        }
        let symbols = Symbols::new(setup);
        let usual_ticks = (SECONDS_IN_A_RUN * world.settings().rate) as u64;
        Ok(Self {
            reachable: reachable(&symbols, &world, &classnames),
            runs: options
                .runs
                .unwrap_or(RUNS_FOR_A_MAP * maps.len() as u64)
                .max(maps.len() as u64),
            ticks: description.ticks.unwrap_or(usual_ticks).max(1),
            allowed: options.allowed,
            base: world,
            symbols,
            maps,
            notes,
        })
    }

    /// How many runs there will be, which is at least one for each map.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// Plays on rayon's threads, telling `progress` how many runs are over, and then shrinks.
    pub fn run(&self, progress: &mut dyn FnMut(u64)) -> Result<PlaytestSummary> {
        let statements = self.symbols.program().statements().len();
        let mut totals = Totals {
            seen: vec![false; statements],
            notes: self.notes.clone(),
            ..Totals::default()
        };
        let mut random = Rng::with_seed(self.base.settings().seed.into());
        let count = self.maps.len() as u64;
        let (share, mut done) = (self.runs / count, 0);
        let round_size = (share / 4).clamp(4, 32).min(share);
        for index in 0..self.maps.len() {
            let mut explored = MapProgress {
                seen: vec![false; statements],
                ..MapProgress::default()
            };
            let last = done + share + u64::from((index as u64) < self.runs % count);
            while done < last {
                let size = round_size.min(last - done);
                for outcome in self.play_round(index, &mut explored, size, &mut random)? {
                    self.merge(outcome, &mut explored, &mut totals);
                }
                done += size;
                progress(done);
            }
            totals.listeners.push(explored.listeners);
        }
        self.report(totals)
    }

    fn play_round(
        &self,
        index: usize,
        explored: &mut MapProgress,
        size: u64,
        random: &mut Rng,
    ) -> Result<Vec<RunResult>> {
        let (map, modes) = &self.maps[index];
        let mut plan = || {
            let kept = explored.snapshots.len() as u32;
            let start = if kept > 0 && random.bool() {
                // The later of two draws, since the newest have been tried least.
                Start::From(
                    &explored.snapshots[random.u32(0..kept).max(random.u32(0..kept)) as usize],
                )
            } else {
                // Each map begins with another mode, so that a short test still tries them all.
                let variant = modes[(index + explored.openings) % modes.len()];
                explored.openings += 1;
                Start::New(Opening {
                    variant,
                    seed: random.u32(0..1_000_000),
                })
            };
            (start, random.u64(..))
        };
        let runs: Vec<_> = (0..size).map(|_| plan()).collect();
        let round = Round {
            base: &self.base,
            map,
            ticks: self.ticks,
            seen: &explored.seen,
        };
        // Loaded here, it is not loaded by every thread at once.
        self.base.game().map(map)?;
        let runs = runs.par_iter().with_max_len(1);
        let outcomes: Vec<_> = runs.map(|(start, seed)| round.play(start, *seed)).collect();
        outcomes.into_iter().collect()
    }

    fn merge(&self, outcome: RunResult, explored: &mut MapProgress, totals: &mut Totals) {
        let is_new = outcome.fresh.iter().any(|&index| !explored.seen[index]);
        for &index in &outcome.fresh {
            (explored.seen[index], totals.seen[index]) = (true, true);
        }
        let longest = self.ticks.saturating_mul(LONGEST_HISTORY - 1);
        explored.snapshots.extend(
            outcome
                .snapshot
                .filter(|snapshot| is_new && snapshot.tick() <= longest),
        );
        while explored.snapshots.len() > FEWEST_SNAPSHOTS.max(MAX_SNAPSHOTS / self.maps.len())
            || explored
                .snapshots
                .iter()
                .map(Checkpoint::weight)
                .sum::<usize>()
                > MAX_SNAPSHOT_BYTES
        {
            explored.snapshots.pop_front();
        }
        for (label, set_off) in outcome.listeners {
            *explored.listeners.entry(label).or_default() |= set_off;
        }
        let is_wanted = |reproduction: &Reproduction| {
            !self.allowed.contains(&reproduction.occurrence.finding.rule)
        };
        for reproduction in outcome.reproductions.into_iter().filter(is_wanted) {
            let is_full = totals.reproductions.len() >= MAX_FAILURES;
            match totals.reproductions.entry(reproduction.occurrence.key()) {
                Entry::Vacant(_) if is_full => {
                    totals.notes.insert(format!(
                        "failures past the limit of {MAX_FAILURES} are left out"
                    ));
                }
                Entry::Vacant(entry) => _ = entry.insert(reproduction),
                Entry::Occupied(mut entry) if reproduction.tick < entry.get().tick => {
                    _ = entry.insert(reproduction)
                }
                Entry::Occupied(_) => {}
            }
        }
        totals.ticks += outcome.ticks;
        totals.notes.extend(
            outcome
                .note
                .map(|note| format!("some runs ended early: {note}")),
        );
    }

    fn report(&self, totals: Totals) -> Result<PlaytestSummary> {
        let reproductions: Vec<Reproduction> = totals.reproductions.into_values().collect();
        let shrunk = reproductions.into_par_iter().with_max_len(1);
        let failures: Vec<_> = shrunk
            .map(|reproduction| Ok(shrink(reproduction, &self.base)?.failure(&self.base)?))
            .collect();
        let mut report = PlaytestSummary {
            maps: self.maps.iter().map(|(name, _)| name.clone()).collect(),
            runs: self.runs,
            seconds: totals.ticks as f64 / self.base.settings().rate,
            program_statements: self.symbols.program().statements().len(),
            failures: failures.into_iter().collect::<Result<_>>()?,
            notes: totals.notes.into_iter().collect(),
            ..PlaytestSummary::default()
        };
        report
            .failures
            .sort_by(|first, second| first.name.cmp(&second.name));
        let has_run = |&index: &usize| totals.seen[index];
        for (function, info) in self.symbols.distinct_functions() {
            let statements = self.symbols.statements(function);
            if statements.is_empty() || !self.reachable.contains(&function.index()) {
                continue;
            }
            let hit = statements.clone().filter(has_run).count();
            report.statements = report.statements
                + Tally {
                    hit,
                    total: statements.len(),
                };
            report.functions = report.functions
                + Tally {
                    hit: hit.min(1),
                    total: 1,
                };
            report
                .functions_never_run
                .extend((hit == 0).then(|| info.name.clone()));
        }
        for (map, listeners) in report.maps.iter().zip(&totals.listeners) {
            for (label, &set_off) in listeners {
                report.entities = report.entities
                    + Tally {
                        hit: set_off.into(),
                        total: 1,
                    };
                let untriggered = || Untriggered {
                    map: map.clone(),
                    entity: label.clone(),
                };
                report.untriggered.extend((!set_off).then(untriggered));
            }
        }
        Ok(report)
    }
}
