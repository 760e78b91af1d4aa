//! The search for what a change does: two builds in lockstep, aimed at the changed code.
//!
//! Every map is surveyed first, the nearest to a change before the others. The remaining runs go
//! to the maps on which the changes that have shown no difference yet came nearest to one.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::aim::Aim;
use super::explanation::{FoundDifference, explain};
use super::occurrence::{OldBuild, Subject};
use super::search::{Level, Search, levels_of};
use crate::comparison::BuildPair;
use crate::error::Result;
use crate::run::{Setup, Shard};
use crate::symbols::{ChangedLine, CodeChanges};

const RUNS_FOR_A_MAP: u64 = 24;
const FEWEST_RUNS: u64 = 200;
const SECONDS_IN_A_RUN: f64 = 30.0;
/// For each changed function, how many maps are played again after the survey.
const MAPS_PLAYED_AGAIN: usize = 3;
/// A change that shows on every map at once would otherwise be shrunk without end.
const MAX_DIFFERENCES: usize = 16;

/// What such a search needs besides the two set-ups. The new one's `ticks` are the most in one run.
#[derive(Clone, Debug, Default)]
pub struct DifferenceOptions {
    /// The most runs, over all maps; by default 24 for each, and at least 200.
    pub runs: Option<u64>,
    /// Fields, globals, cvars, `rng`, `event` or `message`, to leave out.
    pub ignored: Vec<String>,
    /// Only some of the maps.
    pub shard: Option<Shard>,
}

/// A search for differences that is ready to run.
#[derive(Debug)]
pub struct DifferenceSearch<'a> {
    setups: [&'a Setup; 2],
    subject: Subject,
    pair: BuildPair,
    aim: Arc<Aim>,
    changes: CodeChanges,
    /// The nearest to a change first.
    levels: Vec<Level>,
    runs: u64,
    notes: BTreeSet<String>,
}

/// How such a search went.
#[derive(Clone, Debug, Default)]
pub struct DifferenceSummary {
    /// The maps that were played, in order.
    pub maps: Vec<String>,
    /// How many runs there were.
    pub runs: u64,
    /// The game time of all runs, without that of shrinking.
    pub seconds: f64,
    /// Each distinct difference, shrunk.
    pub differences: Vec<FoundDifference>,
    /// Both builds failed to spawn any level, so nothing was compared.
    pub both_failed: bool,
    /// The new build's.
    pub changed_lines: Vec<ChangedLine>,
    /// The fields that were left out because only one build has them.
    pub unmatched_fields: Vec<String>,
    /// What the user should be told, such as that both builds failed alike in some runs.
    pub notes: Vec<String>,
}

impl<'a> DifferenceSearch<'a> {
    /// Compares the programs of an old set-up and a new one, and reads the new one's maps.
    pub fn new(setups: [&'a Setup; 2], options: DifferenceOptions) -> Result<Self> {
        let (pair, (levels, notes)) = (
            BuildPair::new(setups, &options.ignored)?,
            levels_of(setups[1])?,
        );
        let ([old, new], [old_base, base]) = (pair.symbols(), setups.map(Setup::world));
        let changes = CodeChanges::between(old, new);
        let count = levels.len() as u64;
        let runs = options
            .runs
            .unwrap_or(FEWEST_RUNS.max(RUNS_FOR_A_MAP * count));
        let mut levels = Vec::from_iter(Shard::select(options.shard, levels));
        let classnames = levels
            .iter()
            .flat_map(|level| level.classnames.iter().cloned());
        let aim = Arc::new(Aim::new(&changes, new, &base, &classnames.collect()));
        levels.sort_by_cached_key(|level| {
            let distances = aim.targets.iter();
            let nearest = distances
                .filter_map(|it| it.distance(&level.classnames))
                .min();
            (nearest.is_none(), nearest)
        });
        let old = OldBuild {
            base: old_base,
            pair: pair.clone(),
            aim: aim.clone(),
        };
        Ok(Self {
            runs: (runs / count).max(1).saturating_mul(levels.len() as u64),
            subject: Subject {
                base,
                old: Some(old),
            },
            setups,
            pair,
            aim,
            changes,
            levels,
            notes,
        })
    }

    /// The most runs that there will be. It stops sooner once every change has shown a difference.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// Plays on rayon's threads, telling `progress` how many runs are over, and then shrinks.
    pub fn run(&self, progress: &mut dyn FnMut(u64)) -> Result<DifferenceSummary> {
        let rate = self.subject.base.settings().rate;
        let ticks = self.setups[1].description().ticks;
        let ticks = ticks.unwrap_or((SECONDS_IN_A_RUN * rate) as u64).max(1);
        let mut search = Search::new(&self.subject, ticks, self.notes.clone());
        let mut is_done = |search: &Search<'_>| {
            progress(search.runs);
            let found = search.reproductions.len();
            found >= MAX_DIFFERENCES || found > 0 && search.unexplained().next().is_none()
        };
        // By map, how many signs of each changed function it has shown.
        let mut surveys = Vec::new();
        for level in &self.levels {
            let targets = &self.aim.targets;
            let can_reach = targets
                .iter()
                .any(|it| it.distance(&level.classnames).is_some());
            let share = if can_reach {
                self.runs / 3 / self.levels.len() as u64
            } else {
                0
            };
            let explored = search.explore(level, 0, share.max(1), &mut is_done)?;
            let mut signs = vec![0; targets.len()];
            let seen = (0..).zip(explored.seen).filter(|(_, seen)| *seen);
            seen.filter_map(|(sign, _)| self.aim.target_of(sign))
                .for_each(|target| signs[target] += 1);
            surveys.push(signs);
            if is_done(&search) {
                break;
            }
        }
        let again = self.best_levels(&search, &surveys);
        let share = self.runs.saturating_sub(search.runs) / again.len().max(1) as u64;
        for place in again {
            if !is_done(&search) {
                search.explore(&self.levels[place], 1, share, &mut is_done)?;
            }
        }
        let both_failed = search.ticks == 0 && search.runs > 0 && search.reproductions.is_empty();
        let found = search.shrink_each(|(_, name), found| {
            let is_change = self.aim.targets.iter().any(|target| target.name == name);
            explain(
                self.setups,
                &self.pair,
                found.history,
                is_change.then_some(&name),
            )
        })?;
        let mut differences = Vec::from_iter(found.into_iter().flatten());
        differences.sort_by_key(|found| {
            (
                found.cause.clone(),
                found.input_lines,
                found.divergence.tick,
            )
        });
        differences.dedup_by(|later, earlier| later.cause == earlier.cause);
        let played = &self.levels[..surveys.len()];
        Ok(DifferenceSummary {
            maps: played.iter().map(|level| level.name.clone()).collect(),
            runs: search.runs,
            seconds: search.ticks as f64 / rate,
            differences,
            both_failed,
            changed_lines: self
                .changes
                .lines(self.pair.symbols()[1], &|index| search.seen[index]),
            unmatched_fields: self.pair.unmatched_fields.clone(),
            notes: search.notes.into_iter().collect(),
        })
    }

    fn best_levels(&self, search: &Search<'_>, surveys: &[Vec<usize>]) -> BTreeSet<usize> {
        let best_for = |target: usize| {
            let ranked = surveys.iter().enumerate().filter_map(|(place, signs)| {
                let classnames = &self.levels[place].classnames;
                let distance = self.aim.targets[target].distance(classnames)?;
                Some((Reverse(signs[target]), distance, place))
            });
            let ranked = BTreeSet::from_iter(ranked);
            let is_as_near = |first: (bool, usize), other: (bool, usize)| first.0 || !other.0;
            let first = ranked.first().copied();
            let alike = ranked.into_iter().filter(move |it| {
                first.is_some_and(|first| it.0 < Reverse(0) || is_as_near(first.1, it.1))
            });
            alike.take(MAPS_PLAYED_AGAIN).map(|(.., place)| place)
        };
        match self.aim.targets.is_empty() {
            // A first value or an engine's setting has changed, which any map may show.
            true => (0..surveys.len()).collect(),
            false => search
                .unexplained()
                .flat_map(|(target, _)| best_for(target))
                .collect(),
        }
    }
}
