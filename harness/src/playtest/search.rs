//! The search: rounds of runs, each going on from where earlier ones reached new code.
//!
//! A round's runs are planned before any starts, and their outcomes are merged in that order, so
//! nothing depends on the threads. Each round keeps to one map, since loading one is slow.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use fastrand::Rng;
use qcvm_vm::Function;
use qcvm_world::World;
use rayon::prelude::*;

use super::modes::{AS_GIVEN, Mode, Opening, modes_of};
use super::reach::reachable;
use super::run::{Outcome, Round, Snapshot, Start};
use super::shrink::shrink;
use super::witness::{Failure, Witness};
use crate::check::Rule;
use crate::error::{Error, Result};
use crate::setup::{Setup, map_name};
use crate::symbols::Symbols;
use crate::testing::Tally;

const RUNS_FOR_A_MAP: u64 = 200;
const SECONDS_IN_A_RUN: f64 = 30.0;
/// Shared among the maps, each of which may keep at least [`FEWEST_SNAPSHOTS`].
const MOST_SNAPSHOTS: usize = 128;
const FEWEST_SNAPSHOTS: usize = 4;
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

/// An entity whose `use`, or else `touch`, never ran.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Untriggered {
    /// Its map.
    pub map: String,
    /// Its classname, its place as the level spawns, and any targetname.
    pub entity: String,
}

/// How a play-test went.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The maps that were played.
    pub maps: Vec<String>,
    /// How many runs there were.
    pub runs: u64,
    /// The game time of all runs, without that of shrinking.
    pub seconds: f64,
    /// The statements of the functions that can be reached.
    pub statements: Tally,
    /// Those functions.
    pub functions: Tally,
    /// The names of those that never ran.
    pub functions_never_run: Vec<String>,
    /// How many statements the whole program has.
    pub program_statements: usize,
    /// The entities that wait to be used or touched.
    pub entities: Tally,
    /// Those that never were.
    pub untriggered: Vec<Untriggered>,
    /// Each distinct failure, shrunk.
    pub failures: Vec<Failure>,
    /// What the user should be told, such as that an exit leads to a missing map.
    pub notes: Vec<String>,
}

/// A play-test that is ready to run.
#[derive(Debug)]
pub struct Playtest {
    allowed: Vec<Rule>,
    base: World,
    symbols: Symbols,
    maps: Vec<(String, Vec<Mode>)>,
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
            let mut modes = modes_of(map.entities());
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
        let blank = |_| Territory {
            seen: vec![false; entries.len()],
            ..Territory::default()
        };
        let mut territories: Vec<Territory> = self.maps.iter().map(blank).collect();
        let mut harvest = Harvest {
            notes: self.notes.clone(),
            ..Harvest::default()
        };
        let mut random = Rng::with_seed(self.base.settings().seed.into());
        let count = self.maps.len() as u64;
        let (share, mut done) = (self.runs / count, 0);
        let round_size = (share / 4).clamp(4, 32).min(share);
        for index in (0..self.maps.len()).cycle() {
            let size = round_size.min(self.runs - done);
            if size == 0 {
                break;
            }
            let territory = &mut territories[index];
            for outcome in self.play_round(index, territory, size, &entries, &mut random)? {
                self.merge(outcome, territory, &mut harvest);
            }
            done += size;
            progress(done);
        }
        territories
            .iter_mut()
            .for_each(|territory| territory.snapshots.clear());
        self.report(&territories, harvest)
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
                let mode = modes[(index + territory.openings) % modes.len()];
                territory.openings += 1;
                Start::New(Opening {
                    mode,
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
        outcome
            .fresh
            .iter()
            .for_each(|&index| territory.seen[index] = true);
        let longest = self.ticks.saturating_mul(LONGEST_HISTORY - 1);
        territory.snapshots.extend(
            outcome
                .snapshot
                .filter(|snapshot| is_new && snapshot.tick() <= longest),
        );
        if territory.snapshots.len() > FEWEST_SNAPSHOTS.max(MOST_SNAPSHOTS / self.maps.len()) {
            territory.snapshots.pop_front();
        }
        for (label, set_off) in outcome.listeners {
            *territory.listeners.entry(label).or_default() |= set_off;
        }
        let is_wanted = |witness: &Witness| !self.allowed.contains(&witness.sighting.finding.rule);
        for witness in outcome.witnesses.into_iter().filter(is_wanted) {
            match harvest.witnesses.entry(witness.sighting.key()) {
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

    fn report(&self, territories: &[Territory], harvest: Harvest) -> Result<Report> {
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
        let has_run = |&index: &usize| territories.iter().any(|territory| territory.seen[index]);
        for (function, info) in self.symbols.functions() {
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
        for (map, territory) in report.maps.iter().zip(territories) {
            for (label, &set_off) in &territory.listeners {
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
