//! The search: rounds of runs, each going on from where earlier ones reached new code.
//!
//! A round's runs are planned before any starts, and their outcomes are merged in that order, so
//! nothing depends on the threads. The maps are played one after another, and nothing of one is held
//! after it but its results, so memory does not grow with their number.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fastrand::Rng;
use rayon::prelude::*;

use super::aim::Target;
use super::bot::Bot;
use super::occurrence::{Key, Subject};
use super::opening::{AS_GIVEN, Opening, Variant, variants_of};
use super::reproduction::{History, Reproduction};
use super::run::{Checkpoint, MAX_FAILURES, Round, RunResult, Start};
use super::shrink::shrink;
use super::spots::pick;
use crate::check::Rule;
use crate::error::Result;
use crate::run::Setup;

const MAX_SNAPSHOTS: usize = 64;
const MAX_SNAPSHOT_BYTES: usize = 256 << 20;
/// A history is at most this many runs long, so that it can still be shrunk.
const LONGEST_HISTORY: u64 = 6;

/// A map to play.
#[derive(Debug)]
pub(super) struct Level {
    pub(super) name: String,
    pub(super) classnames: BTreeSet<Vec<u8>>,
    /// Its place among all maps, which a shard does not change.
    pub(super) number: usize,
    variants: Vec<Variant>,
}

/// The maps of a set-up, and a note for each that cannot be read.
pub(super) fn levels_of(setup: &Setup) -> Result<(Vec<Level>, BTreeSet<String>)> {
    let ((maps, notes), mut levels) = (setup.playable_maps()?, Vec::new());
    for map in maps {
        let mut variants = variants_of(&map);
        if variants.is_empty() || setup.description().fixes_mode() {
            variants = vec![AS_GIVEN];
        }
        levels.push(Level {
            name: map.name().to_owned(),
            classnames: map
                .entities()
                .iter()
                .map(|block| block.classname().to_vec())
                .collect(),
            number: levels.len(),
            variants,
        });
    }
    Ok((levels, notes.into_iter().collect()))
}

/// A search in progress.
pub(super) struct Search<'a> {
    subject: &'a Subject,
    /// The most ticks in a run.
    run_ticks: u64,
    /// Rules whose findings are left out.
    pub(super) allowed: &'a [Rule],
    pub(super) runs: u64,
    pub(super) ticks: u64,
    /// By [sign](super::aim::Aim), whether it has been seen on any map.
    pub(super) seen: Vec<bool>,
    /// The games that were the first to show a sign, if they are wanted.
    pub(super) histories: Option<Vec<History>>,
    /// By key, the earliest that each thing has been seen.
    pub(super) reproductions: BTreeMap<Key, Reproduction>,
    pub(super) notes: BTreeSet<String>,
}

/// What is known of one map.
#[derive(Default)]
pub(super) struct Explored {
    pub(super) seen: Vec<bool>,
    /// Each entity's label, and whether it was set off.
    pub(super) listeners: BTreeMap<String, bool>,
    /// Oldest first.
    snapshots: VecDeque<Checkpoint>,
    openings: usize,
}

impl<'a> Search<'a> {
    pub(super) fn new(subject: &'a Subject, run_ticks: u64, notes: BTreeSet<String>) -> Self {
        let statements = subject.base.game().program().statements().len();
        Self {
            subject,
            run_ticks,
            allowed: &[],
            runs: 0,
            ticks: 0,
            seen: vec![false; subject.aim().map_or(statements, |aim| aim.signs())],
            histories: None,
            reproductions: BTreeMap::new(),
            notes,
        }
    }

    /// Plays a map for so many runs, or until `is_done` says so after a round. Each `visit` of one
    /// map plays other games.
    pub(super) fn explore(
        &mut self,
        level: &Level,
        visit: u64,
        runs: u64,
        is_done: &mut dyn FnMut(&Self) -> bool,
    ) -> Result<Explored> {
        let seed = u64::from(self.subject.base.settings().seed);
        let mut random = Rng::with_seed(seed | (level.number as u64) << 32 | visit << 60);
        let mut explored = Explored {
            seen: vec![false; self.seen.len()],
            // Each map begins with another mode, so that a short search still tries them all.
            openings: level.number,
            ..Explored::default()
        };
        // Loaded here, it is not loaded by every thread at once.
        self.subject.base.game().map(&level.name)?;
        let (last, round_size) = (self.runs + runs, (runs / 8).clamp(4, 32));
        while self.runs < last {
            let size = round_size.min(last - self.runs);
            for outcome in self.play_round(level, &mut explored, size, &mut random)? {
                self.merge(outcome, &mut explored);
            }
            self.runs += size;
            if is_done(self) {
                break;
            }
        }
        explored.snapshots.clear();
        Ok(explored)
    }

    /// The changed functions that no difference has been put down to, each with its place.
    pub(super) fn unexplained(&self) -> impl Iterator<Item = (usize, &Target)> {
        let targets = self.subject.aim().into_iter().flat_map(|aim| &aim.targets);
        let has_shown = |target: &Target| {
            self.reproductions
                .contains_key(&(None, target.name.clone()))
        };
        targets
            .enumerate()
            .filter(move |(_, target)| !has_shown(target))
    }

    fn play_round(
        &self,
        level: &Level,
        explored: &mut Explored,
        size: u64,
        random: &mut Rng,
    ) -> Result<Vec<RunResult>> {
        let all = Vec::from_iter(&explored.snapshots);
        let aimed = Vec::from_iter(explored.snapshots.iter().filter(|it| it.is_aimed));
        let targets = self.unexplained().map(|(_, target)| target);
        let targets = Vec::from_iter(targets.filter(|it| it.distance(&level.classnames).is_some()));
        let mut plan = || {
            let kept = if aimed.is_empty() || random.u8(0..3) == 0 {
                &all
            } else {
                &aimed
            };
            let count = kept.len() as u32;
            let start = if count > 0 && random.bool() {
                // The later of two draws, since the newest have been tried least.
                Start::From(kept[random.u32(0..count).max(random.u32(0..count)) as usize])
            } else {
                let variant = level.variants[explored.openings % level.variants.len()];
                explored.openings += 1;
                Start::New(Opening {
                    variant,
                    seed: random.u32(0..1_000_000),
                })
            };
            let interests = pick(&targets, random).map(|target| target.interests.clone());
            (start, Bot::new(random.u64(..)).with_interests(interests))
        };
        let runs: Vec<_> = (0..size).map(|_| plan()).collect();
        let round = Round {
            subject: self.subject,
            map: &level.name,
            ticks: self.run_ticks,
            seen: &explored.seen,
        };
        let runs = runs.into_par_iter().with_max_len(1);
        let outcomes: Vec<_> = runs.map(|(start, bot)| round.play(&start, bot)).collect();
        outcomes.into_iter().collect()
    }

    fn merge(&mut self, outcome: RunResult, explored: &mut Explored) {
        let is_new_to = |seen: &[bool]| outcome.fresh.iter().any(|&sign| !seen[sign]);
        let (is_new_here, is_new_anywhere) = (is_new_to(&explored.seen), is_new_to(&self.seen));
        for &sign in &outcome.fresh {
            (explored.seen[sign], self.seen[sign]) = (true, true);
        }
        if let Some(histories) = self.histories.as_mut().filter(|_| is_new_anywhere) {
            histories.extend(outcome.history);
        }
        let (kept, longest) = (
            &mut explored.snapshots,
            self.run_ticks.saturating_mul(LONGEST_HISTORY - 1),
        );
        kept.extend(
            outcome
                .snapshot
                .filter(|it| is_new_here && it.tick() <= longest),
        );
        while kept.len() > MAX_SNAPSHOTS
            || kept.iter().map(Checkpoint::weight).sum::<usize>() > MAX_SNAPSHOT_BYTES
        {
            kept.remove(kept.iter().position(|it| !it.is_aimed).unwrap_or_default());
        }
        for (label, set_off) in outcome.listeners {
            *explored.listeners.entry(label).or_default() |= set_off;
        }
        for (key, found) in outcome.reproductions {
            let is_full = self.reproductions.len() >= MAX_FAILURES;
            match self.reproductions.entry(key) {
                entry
                    if entry
                        .key()
                        .0
                        .is_some_and(|rule| self.allowed.contains(&rule)) => {}
                Entry::Vacant(_) if is_full => {
                    self.notes.insert(format!(
                        "failures past the limit of {MAX_FAILURES} are left out"
                    ));
                }
                Entry::Vacant(entry) => _ = entry.insert(found),
                Entry::Occupied(mut entry) if found.history.tick < entry.get().history.tick => {
                    _ = entry.insert(found)
                }
                Entry::Occupied(_) => {}
            }
        }
        self.ticks += outcome.ticks;
        self.notes.extend(
            outcome
                .note
                .map(|note| format!("some runs ended early: {note}")),
        );
    }

    /// Shrinks all that was found, on rayon's threads, and makes something of each.
    pub(super) fn shrink_each<T: Send>(
        &mut self,
        finish: impl Fn(Key, Reproduction) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let found = Vec::from_iter(std::mem::take(&mut self.reproductions));
        let finish = |(key, found)| finish(key, shrink(found, self.subject)?);
        let finished: Vec<_> = found.into_par_iter().with_max_len(1).map(finish).collect();
        finished.into_iter().collect()
    }
}
