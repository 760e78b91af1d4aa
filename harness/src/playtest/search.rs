//! The search: rounds of runs, each going on from where earlier ones reached new code.
//!
//! A round's runs are planned before any starts, and their outcomes are merged in that order, so
//! nothing depends on the threads. The maps are played one after another, and nothing of one is held
//! after it but its results, so memory does not grow with their number.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use fastrand::Rng;
use qcvm_vm::Function;
use qcvm_world::World;
use rayon::prelude::*;

use super::opening::{AS_GIVEN, Opening, Variant, variants_of};
use super::reach::reachable;
use super::report::{Report, Untriggered};
use super::run::{MOST_FAILURES, Outcome, Round, Snapshot, Start};
use super::shrink::shrink;
use super::witness::Witness;
use crate::check::Rule;
use crate::error::{Error, Result};
use crate::setup::{Setup, map_name};
use crate::symbols::Symbols;
use crate::testing::Tally;

const RUNS_FOR_A_MAP: u64 = 200;
const SECONDS_IN_A_RUN: f64 = 30.0;
/// Divided by the number of maps, but each may keep at least [`FEWEST_SNAPSHOTS`].
const MOST_SNAPSHOTS: usize = 128;
const FEWEST_SNAPSHOTS: usize = 4;
const MOST_SNAPSHOT_BYTES: usize = 256 << 20;
/// A history is at most this many runs long, so that it can still be shrunk.
const LONGEST_HISTORY: u64 = 6;

/// What to play, and for how long. The seed is that of the world's settings.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The maps' names. With none, it is every map that has a player start.
    pub maps: Vec<String>,
    /// How many runs, over all maps; by default 200 for each.
    pub runs: Option<u64>,
    /// The most ticks in a run; by default those of 30 seconds.
    pub ticks: Option<u64>,
    /// Leaves skill, coop and deathmatch as the world has them, instead of varying them.
    pub keeps_mode: bool,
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
struct Territory {
    seen: Vec<bool>,
    /// Oldest first.
    snapshots: VecDeque<Snapshot>,
    openings: usize,
    listeners: BTreeMap<String, bool>,
}

/// What is known of them all.
#[derive(Default)]
struct Harvest {
    ticks: u64,
    /// By statement, whether it has run on any map.
    seen: Vec<bool>,
    /// By map, each entity's label and whether it was set off.
    listeners: Vec<BTreeMap<String, bool>>,
    /// By key, the earliest that each fault has been seen.
    witnesses: BTreeMap<(Rule, String), Witness>,
    notes: BTreeSet<String>,
}

impl Playtest {
    /// Reads the maps. `world` has the settings and cvars, and no level.
    pub fn new(setup: &Setup, world: World, options: Options) -> Result<Self> {
        let wants_all = options.maps.is_empty();
        let names = if wants_all {
            setup.game.files().map_names()
        } else {
            options.maps.iter().map(|name| map_name(name)).collect()
        };
        let (mut maps, mut classnames, mut notes) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        for name in names {
            let map = match setup.game.map(&name) {
                Err(error) if wants_all => {
                    notes.insert(format!("a map was left out: {error}"));
                    continue;
                }
                map => map?,
            };
            let mut modes = variants_of(&map);
            if modes.is_empty() && wants_all || maps.iter().any(|(known, _)| known == map.name()) {
                continue;
            } else if modes.is_empty() || options.keeps_mode {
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
            ticks: options.ticks.unwrap_or(usual_ticks).max(1),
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
    pub fn run(&self, progress: &mut dyn FnMut(u64)) -> Result<Report> {
        let mut entries = vec![Function(0); self.symbols.program().statements().len()];
        for (function, _) in self.symbols.functions() {
            if let Some(first) = self.symbols.statements(function).next() {
                entries[first] = function;
            }
        }
        let entries: Arc<[Function]> = entries.into();
        let mut harvest = Harvest {
            seen: vec![false; entries.len()],
            notes: self.notes.clone(),
            ..Harvest::default()
        };
        let mut random = Rng::with_seed(self.base.settings().seed.into());
        let count = self.maps.len() as u64;
        let (share, mut done) = (self.runs / count, 0);
        let round_size = (share / 4).clamp(4, 32).min(share);
        for index in 0..self.maps.len() {
            let mut territory = Territory {
                seen: vec![false; entries.len()],
                ..Territory::default()
            };
            let last = done + share + u64::from((index as u64) < self.runs % count);
            while done < last {
                let size = round_size.min(last - done);
                for outcome in
                    self.play_round(index, &mut territory, size, &entries, &mut random)?
                {
                    self.merge(outcome, &mut territory, &mut harvest);
                }
                done += size;
                progress(done);
            }
            harvest.listeners.push(territory.listeners);
        }
        self.report(harvest)
    }

    fn play_round(
        &self,
        index: usize,
        territory: &mut Territory,
        size: u64,
        entries: &Arc<[Function]>,
        random: &mut Rng,
    ) -> Result<Vec<Outcome>> {
        let (map, modes) = &self.maps[index];
        let mut plan = || {
            let kept = territory.snapshots.len() as u32;
            let start = if kept > 0 && random.bool() {
                // The later of two draws, since the newest have been tried least.
                Start::From(
                    &territory.snapshots[random.u32(0..kept).max(random.u32(0..kept)) as usize],
                )
            } else {
                // Each map begins with another mode, so that a short test still tries them all.
                let variant = modes[(index + territory.openings) % modes.len()];
                territory.openings += 1;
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
            seen: &territory.seen,
            entries,
        };
        // Loaded here, it is not loaded by every thread at once.
        self.base.game().map(map)?;
        let runs = runs.par_iter().with_max_len(1);
        let outcomes: Vec<_> = runs.map(|(start, seed)| round.play(start, *seed)).collect();
        Ok(outcomes.into_iter().collect::<qcvm_world::Result<_>>()?)
    }

    fn merge(&self, outcome: Outcome, territory: &mut Territory, harvest: &mut Harvest) {
        let is_new = outcome.fresh.iter().any(|&index| !territory.seen[index]);
        for &index in &outcome.fresh {
            (territory.seen[index], harvest.seen[index]) = (true, true);
        }
        let longest = self.ticks.saturating_mul(LONGEST_HISTORY - 1);
        territory.snapshots.extend(
            outcome
                .snapshot
                .filter(|snapshot| is_new && snapshot.tick() <= longest),
        );
        while territory.snapshots.len() > FEWEST_SNAPSHOTS.max(MOST_SNAPSHOTS / self.maps.len())
            || territory
                .snapshots
                .iter()
                .map(Snapshot::weight)
                .sum::<usize>()
                > MOST_SNAPSHOT_BYTES
        {
            territory.snapshots.pop_front();
        }
        for (label, set_off) in outcome.listeners {
            *territory.listeners.entry(label).or_default() |= set_off;
        }
        let is_wanted = |witness: &Witness| !self.allowed.contains(&witness.sighting.finding.rule);
        for witness in outcome.witnesses.into_iter().filter(is_wanted) {
            let is_full = harvest.witnesses.len() >= MOST_FAILURES;
            match harvest.witnesses.entry(witness.sighting.key()) {
                Entry::Vacant(_) if is_full => {
                    harvest.notes.insert(format!(
                        "failures past the limit of {MOST_FAILURES} are left out"
                    ));
                }
                Entry::Vacant(entry) => _ = entry.insert(witness),
                Entry::Occupied(mut entry) if witness.tick < entry.get().tick => {
                    _ = entry.insert(witness)
                }
                Entry::Occupied(_) => {}
            }
        }
        harvest.ticks += outcome.ticks;
        harvest.notes.extend(
            outcome
                .note
                .map(|note| format!("some runs ended early: {note}")),
        );
    }

    fn report(&self, harvest: Harvest) -> Result<Report> {
        let witnesses: Vec<Witness> = harvest.witnesses.into_values().collect();
        let shrunk = witnesses.into_par_iter().with_max_len(1);
        let failures: Vec<_> = shrunk
            .map(|witness| shrink(witness, &self.base)?.failure(&self.base))
            .collect();
        let mut report = Report {
            maps: self.maps.iter().map(|(name, _)| name.clone()).collect(),
            runs: self.runs,
            seconds: harvest.ticks as f64 / self.base.settings().rate,
            program_statements: self.symbols.program().statements().len(),
            failures: failures.into_iter().collect::<qcvm_world::Result<_>>()?,
            notes: harvest.notes.into_iter().collect(),
            ..Report::default()
        };
        report
            .failures
            .sort_by(|first, second| first.name.cmp(&second.name));
        let has_run = |&index: &usize| harvest.seen[index];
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
        for (map, listeners) in report.maps.iter().zip(&harvest.listeners) {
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
