//! One run of the bot, from a new game or from a snapshot.

use std::collections::BTreeSet;
use std::sync::Arc;

use qcvm_vm::Entity;
use qcvm_world::{EventKinds, Observer, Snapshot, World};

use super::bot::Bot;
use super::listeners::Listeners;
use super::occurrence::Occurrence;
use super::opening::Opening;
use super::reproduction::Reproduction;
use crate::check::Monitor;
use crate::error::{Error, Result};
use crate::run::{InputLine, Runner};

/// A snapshot is taken at most this often, in ticks.
const SNAPSHOT_SPACING: u64 = 64;

/// Each is held with its history, and then shrunk at length.
pub(super) const MAX_FAILURES: usize = 256;

/// A game in progress, with the way there.
#[derive(Clone)]
pub(super) struct Checkpoint {
    world: Snapshot,
    monitor: Monitor,
    listeners: Arc<Listeners>,
    opening: Opening,
    lines: Vec<InputLine>,
}

pub(super) enum Start<'a> {
    New(Opening),
    From(&'a Checkpoint),
}

/// What every run of a round is told.
pub(super) struct Round<'a> {
    pub(super) base: &'a World,
    pub(super) map: &'a str,
    pub(super) ticks: u64,
    /// By statement, whether it has run on this map.
    pub(super) seen: &'a [bool],
}

#[derive(Default)]
pub(super) struct RunResult {
    pub(super) ticks: u64,
    /// The statements that were not among those seen.
    pub(super) fresh: Vec<usize>,
    /// From soon after the last of them.
    pub(super) snapshot: Option<Checkpoint>,
    pub(super) reproductions: Vec<Reproduction>,
    /// Each entity's label, and whether it was set off.
    pub(super) listeners: Vec<(String, bool)>,
    /// Why the run ended early, through no fault of the game's code.
    pub(super) note: Option<String>,
}

/// Notes the statements that run for the first time.
struct CoverageObserver {
    seen: Vec<bool>,
    fresh: Vec<usize>,
}

impl Observer for CoverageObserver {
    fn statement(&mut self, world: &mut World) -> qcvm_world::Result {
        let index = world.vm().next_statement();
        if let Some(seen @ false) = self.seen.get_mut(index) {
            *seen = true;
            self.fresh.push(index);
        }
        Ok(())
    }
}

impl Checkpoint {
    pub(super) fn weight(&self) -> usize {
        self.world.bytes() + size_of_val(self.lines.as_slice())
    }

    pub(super) fn tick(&self) -> u64 {
        self.world.tick()
    }
}

impl Round<'_> {
    pub(super) fn play(&self, start: &Start<'_>, seed: u64) -> Result<RunResult> {
        let Checkpoint {
            world: first,
            monitor,
            mut listeners,
            opening,
            mut lines,
        } = match *start {
            Start::From(snapshot) => snapshot.clone(),
            Start::New(opening) => Checkpoint {
                world: opening.world(self.base)?.snapshot(),
                monitor: Monitor::default(),
                listeners: Arc::default(),
                opening,
                lines: Vec::new(),
            },
        };
        let mut world = self.base.clone();
        world.restore_from(&first);
        world.keep_events(EventKinds::all());
        world.attach(monitor);
        world.attach(CoverageObserver {
            seen: self.seen.to_vec(),
            fresh: Vec::new(),
        });
        let (mut outcome, mut bot) = (RunResult::default(), Bot::new(seed));
        let (mut keys, mut fresh_when_kept) = (BTreeSet::new(), 0);
        let (first_tick, mut set_off) = (world.current_tick(), BTreeSet::new());
        let runner = Runner::new(self.map, first_tick.saturating_add(self.ticks)).input(&mut bot);
        let ending = runner.run_until(&mut world, |world, played| {
            let tick = world.current_tick();
            outcome.ticks = tick - first_tick;
            lines.extend(played.commands.iter().map(|&(player, command)| InputLine {
                tick,
                player,
                command,
            }));
            for occurrence in Occurrence::all_in(world, played) {
                if keys.len() <= MAX_FAILURES && keys.insert(occurrence.key()) {
                    outcome.reproductions.push(Reproduction {
                        occurrence,
                        map: self.map.to_owned(),
                        opening,
                        lines: lines.clone(),
                        tick,
                    });
                }
            }
            if played.error.is_some() || world.map_name() != self.map {
                return true;
            } else if tick == 0 {
                listeners = Arc::new(Listeners::take(world));
            }
            let events = played.events.iter();
            set_off.extend(events.filter_map(|event| listeners.set_off_by(world, event)));
            let coverage = world.observer::<CoverageObserver>();
            let fresh = coverage.map_or(0, |coverage| coverage.fresh.len());
            let is_due =
                outcome.ticks.is_multiple_of(SNAPSHOT_SPACING) || outcome.ticks == self.ticks;
            if is_due && fresh > fresh_when_kept {
                fresh_when_kept = fresh;
                outcome.snapshot = Some(Checkpoint {
                    world: world.snapshot(),
                    monitor: world.observer().cloned().unwrap_or_default(),
                    listeners: listeners.clone(),
                    opening,
                    lines: lines.clone(),
                });
            }
            false
        });
        match ending {
            Err(error) if error.is_game_failure() => {}
            Err(Error::World(error)) if world.current_tick() > 0 => {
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
        let coverage = world.detach::<CoverageObserver>();
        outcome.fresh = coverage.map_or(Vec::new(), |coverage| coverage.fresh);
        Ok(outcome)
    }
}
