//! One run of the bot, from a new game or from a snapshot.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use qcvm_vm::Entity;
use qcvm_world::{EventKinds, Observer, World};

use super::aim::Aim;
use super::bot::Bot;
use super::listeners::Listeners;
use super::occurrence::{Key, Occurrence, StoredGame, Subject};
use super::opening::Opening;
use super::reproduction::{History, Reproduction};
use crate::error::{Error, Result};
use crate::run::{InputLine, Runner};

/// A snapshot is taken at most this often, in ticks.
const SNAPSHOT_SPACING: u64 = 64;

/// Each is held with its history, and then shrunk at length.
pub(super) const MAX_FAILURES: usize = 256;

/// A game in progress, with the way there.
#[derive(Clone)]
pub(super) struct Checkpoint {
    game: StoredGame,
    listeners: Arc<Listeners>,
    history: History,
    /// It was taken for a sign of changed code.
    pub(super) is_aimed: bool,
}

pub(super) enum Start<'a> {
    New(Opening),
    From(&'a Checkpoint),
}

/// What every run of a round is told.
pub(super) struct Round<'a> {
    pub(super) subject: &'a Subject,
    pub(super) map: &'a str,
    pub(super) ticks: u64,
    /// By [sign](Aim), whether it has been seen on this map.
    pub(super) seen: &'a [bool],
}

#[derive(Default)]
pub(super) struct RunResult {
    pub(super) ticks: u64,
    /// The signs that were not among those seen.
    pub(super) fresh: Vec<usize>,
    /// From soon after the last of them, or the last that is of changed code.
    pub(super) snapshot: Option<Checkpoint>,
    /// Up to the last of them that came in a tick that did not fail.
    pub(super) history: Option<History>,
    /// A difference has the key of the changed function that is most likely behind it.
    pub(super) reproductions: Vec<(Key, Reproduction)>,
    /// Each entity's label, and whether it was set off.
    pub(super) listeners: Vec<(String, bool)>,
    /// Why the run ended early, other than for what is looked for.
    pub(super) note: Option<String>,
}

/// Notes the signs that are seen for the first time.
struct SignObserver {
    seen: Vec<bool>,
    fresh: Vec<usize>,
    aim: Option<Arc<Aim>>,
    /// By changed function, the last tick in which a change ran, and how often one has.
    changes_run: Vec<Option<(u64, Reverse<u64>)>>,
}

impl SignObserver {
    #[inline]
    fn note(&mut self, sign: usize) {
        if let Some(seen @ false) = self.seen.get_mut(sign) {
            *seen = true;
            self.fresh.push(sign);
        }
    }

    /// Of the changes that ran last, the one that has run least, since the others have run
    /// before with no effect.
    fn suspect(&self) -> Option<String> {
        let targets = self.changes_run.iter().zip(&self.aim.as_ref()?.targets);
        let (_, target) = targets
            .filter(|(run, _)| run.is_some())
            .max_by_key(|(run, _)| *run)?;
        Some(target.name.clone())
    }
}

impl Observer for SignObserver {
    fn statement(&mut self, world: &mut World) -> qcvm_world::Result {
        let index = world.vm().next_statement();
        self.note(index);
        if let Some(probe) = self.aim.as_ref().and_then(|aim| aim.probe(index)) {
            probe
                .sign(world.vm())
                .into_iter()
                .for_each(|sign| self.note(sign));
            if probe.is_changed {
                let last = &mut self.changes_run[probe.target];
                let count = last.map_or(0, |(_, Reverse(count))| count);
                *last = Some((world.current_tick(), Reverse(count + 1)));
            }
        }
        Ok(())
    }
}

impl Checkpoint {
    pub(super) fn weight(&self) -> usize {
        self.game.bytes() + size_of_val(self.history.lines.as_slice())
    }

    pub(super) fn tick(&self) -> u64 {
        self.history.tick
    }
}

impl Round<'_> {
    fn checkpoint(&self, start: &Start<'_>) -> Result<Checkpoint> {
        let opening = match *start {
            Start::From(snapshot) => return Ok(snapshot.clone()),
            Start::New(opening) => opening,
        };
        let (mut world, judge) = self.subject.open(opening)?;
        if self.subject.old.is_none() {
            world.keep_events(EventKinds::STORY | EventKinds::CONTACTS);
        }
        Ok(Checkpoint {
            game: StoredGame::new(&world, &judge),
            listeners: Arc::default(),
            history: History {
                map: self.map.to_owned(),
                opening,
                lines: Vec::new(),
                tick: 0,
            },
            is_aimed: false,
        })
    }

    pub(super) fn play(&self, start: &Start<'_>, mut bot: Bot) -> Result<RunResult> {
        let Checkpoint {
            game,
            mut listeners,
            mut history,
            ..
        } = self.checkpoint(start)?;
        let ((mut world, mut judge), aim) = (game.restore(&self.subject.base), self.subject.aim());
        judge.attach(&mut world);
        world.attach(SignObserver {
            seen: self.seen.to_vec(),
            fresh: Vec::new(),
            changes_run: vec![None; aim.map_or(0, |aim| aim.targets.len())],
            aim: aim.cloned(),
        });
        let (mut outcome, mut keys, mut set_off) =
            (RunResult::default(), BTreeSet::new(), BTreeSet::new());
        let (first_tick, mut last_fresh, mut fresh_when_kept) = (history.tick, None, 0);
        let runner = Runner::new(self.map, first_tick.saturating_add(self.ticks)).input(&mut bot);
        let ending = runner.run_until(&mut world, |world, played| {
            let tick = world.current_tick();
            (history.tick, outcome.ticks) = (tick, tick - first_tick);
            history
                .lines
                .extend(
                    played
                        .commands
                        .iter()
                        .cloned()
                        .map(|(player, command)| InputLine {
                            tick,
                            player,
                            command,
                        }),
                );
            let occurrences = judge.occurrences(self.map, world, played);
            let Some(signs) = world.observer::<SignObserver>() else {
                return true;
            };
            let mut is_over = played.error.is_some();
            for occurrence in occurrences {
                let mut key = occurrence.key();
                if let Occurrence::Difference(_) = occurrence {
                    (key.1, is_over) = (signs.suspect().unwrap_or(key.1), true);
                }
                if keys.len() <= MAX_FAILURES && keys.insert(key.clone()) {
                    let history = history.clone();
                    outcome.reproductions.push((
                        key,
                        Reproduction {
                            occurrence,
                            history,
                        },
                    ));
                }
            }
            if !is_over && last_fresh.is_none_or(|(count, _)| count < signs.fresh.len()) {
                last_fresh = Some((signs.fresh.len(), tick));
            }
            if is_over || world.map_name() != self.map {
                return true;
            } else if tick == 0 && aim.is_none() {
                listeners = Arc::new(Listeners::take(world));
            }
            let events = played.events.iter();
            set_off.extend(events.filter_map(|event| listeners.set_off_by(world, event)));
            let is_due =
                outcome.ticks.is_multiple_of(SNAPSHOT_SPACING) || outcome.ticks == self.ticks;
            if is_due && signs.fresh.len() > fresh_when_kept {
                let mut fresh = signs.fresh[fresh_when_kept..].iter();
                let is_aimed =
                    aim.is_some_and(|aim| fresh.any(|&sign| aim.target_of(sign).is_some()));
                fresh_when_kept = signs.fresh.len();
                if is_aimed || !outcome.snapshot.as_ref().is_some_and(|kept| kept.is_aimed) {
                    outcome.snapshot = Some(Checkpoint {
                        game: StoredGame::new(world, &judge),
                        listeners: listeners.clone(),
                        history: history.clone(),
                        is_aimed,
                    });
                }
            }
            false
        });
        match ending {
            Err(error) if error.is_game_failure() && !outcome.reproductions.is_empty() => {}
            Err(Error::World(error)) if world.current_tick() > 0 || error.is_game_failure() => {
                outcome.note = error.kind().to_string().lines().next().map(str::to_owned);
            }
            other => other?,
        }
        let numbered = (0..).map(Entity).zip(&listeners.0);
        outcome.listeners = numbered
            .filter_map(|(entity, it)| {
                Some((it.as_ref()?.label.clone(), set_off.contains(&entity)))
            })
            .collect();
        outcome.history = last_fresh.map(|(_, tick)| History { tick, ..history });
        outcome.fresh = world
            .detach::<SignObserver>()
            .map_or(Vec::new(), |signs| signs.fresh);
        Ok(outcome)
    }
}
