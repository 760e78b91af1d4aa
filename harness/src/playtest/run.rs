//! One run of the bot, from a new game or from a snapshot.

use std::collections::BTreeSet;
use std::sync::Arc;

use qcvm_vm::Function;
use qcvm_world::{Observer, Result, World, global};

use super::bot::Bot;
use super::census::Census;
use super::opening::Opening;
use super::sighting::{Sighting, step};
use super::witness::Witness;
use crate::check::Monitor;
use crate::debugger::weight;
use crate::input::Cue;

/// A snapshot is taken at most this often, in ticks.
const SNAPSHOT_SPACING: u64 = 64;

/// Each is held with its history, and then shrunk at length.
pub(super) const MOST_FAILURES: usize = 256;

/// A game in progress, with the way there.
#[derive(Clone)]
pub(super) struct Snapshot {
    world: World,
    monitor: Monitor,
    census: Arc<Census>,
    opening: Opening,
    cues: Vec<Cue>,
}

pub(super) enum Start<'a> {
    New(Opening),
    From(&'a Snapshot),
}

/// What every run of a round is told.
pub(super) struct Round<'a> {
    pub(super) base: &'a World,
    pub(super) map: &'a str,
    pub(super) ticks: u64,
    /// By statement, whether it has run on this map.
    pub(super) seen: &'a [bool],
    /// By statement, the function that starts there, or the null function.
    pub(super) entries: &'a Arc<[Function]>,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub(super) ticks: u64,
    /// The statements that were not among those seen.
    pub(super) fresh: Vec<usize>,
    /// From soon after the last of them.
    pub(super) snapshot: Option<Snapshot>,
    pub(super) witnesses: Vec<Witness>,
    /// Each entity's label, and whether it was set off.
    pub(super) listeners: Vec<(String, bool)>,
    /// Why the run ended early, through no fault of the game's code.
    pub(super) note: Option<String>,
}

struct Scout {
    monitor: Monitor,
    seen: Vec<bool>,
    fresh: Vec<usize>,
    entries: Arc<[Function]>,
    census: Arc<Census>,
    set_off: Vec<bool>,
}

impl Observer for Scout {
    fn statement(&mut self, world: &mut World) -> Result {
        let index = world.vm().next_statement();
        if let Some(seen @ false) = self.seen.get_mut(index) {
            *seen = true;
            self.fresh.push(index);
        }
        if let Some(&function) = self.entries.get(index).filter(|function| function.0 != 0) {
            let entity = world.global(global::SELF);
            if self.census.is_set_off(world, entity, function) {
                self.set_off[entity.index()] = true;
            }
        }
        self.monitor.observe(world);
        Ok(())
    }
}

impl Snapshot {
    pub(super) fn weight(&self) -> usize {
        weight(&self.world) + size_of_val(self.cues.as_slice())
    }

    pub(super) fn tick(&self) -> u64 {
        self.world.current_tick()
    }
}

impl Round<'_> {
    pub(super) fn play(&self, start: &Start<'_>, seed: u64) -> Result<Outcome> {
        let Snapshot {
            mut world,
            monitor,
            census,
            opening,
            mut cues,
        } = match *start {
            Start::From(snapshot) => snapshot.clone(),
            Start::New(opening) => Snapshot {
                world: opening.world(self.base)?,
                monitor: Monitor::default(),
                census: Arc::default(),
                opening,
                cues: Vec::new(),
            },
        };
        let mut scout = Scout {
            monitor,
            seen: self.seen.to_vec(),
            fresh: Vec::new(),
            entries: self.entries.clone(),
            set_off: vec![false; census.0.len()],
            census,
        };
        let (mut outcome, mut bot) = (Outcome::default(), Bot::new(seed));
        let (mut keys, mut fresh_when_kept) = (BTreeSet::new(), 0);
        while outcome.ticks < self.ticks && !world.has_ended() {
            let is_spawning = !world.has_level();
            for &(player, command) in bot.commands(&world) {
                world.command(player, command)?;
                cues.push(Cue {
                    tick: world.current_tick() + 1,
                    player,
                    command,
                });
            }
            let (sightings, played): (Vec<Sighting>, _);
            (scout, sightings, played) =
                step(&mut world, scout, |scout| &mut scout.monitor, self.map)?;
            outcome.ticks += u64::from(!is_spawning);
            for sighting in sightings {
                if keys.len() <= MOST_FAILURES && keys.insert(sighting.key()) {
                    let (map, tick) = (self.map.to_owned(), world.current_tick());
                    outcome.witnesses.push(Witness {
                        sighting,
                        map,
                        opening,
                        cues: cues.clone(),
                        tick,
                    });
                }
            }
            match played {
                Ok(()) if world.map_name() == self.map => {}
                Err(error) if !error.is_game_failure() && is_spawning => return Err(error),
                Err(error) if !error.is_game_failure() => {
                    outcome.note = error.kind().to_string().lines().next().map(str::to_owned);
                    break;
                }
                _ => break,
            }
            if is_spawning {
                scout.census = Arc::new(Census::take(&world));
                scout.set_off = vec![false; scout.census.0.len()];
            }
            let is_due =
                outcome.ticks.is_multiple_of(SNAPSHOT_SPACING) || outcome.ticks == self.ticks;
            if is_due && scout.fresh.len() > fresh_when_kept {
                fresh_when_kept = scout.fresh.len();
                outcome.snapshot = Some(Snapshot {
                    world: world.clone(),
                    monitor: scout.monitor.clone(),
                    census: scout.census.clone(),
                    opening,
                    cues: cues.clone(),
                });
            }
        }
        let listeners = scout.census.0.iter().zip(scout.set_off);
        outcome.listeners = listeners
            .filter_map(|(listener, set_off)| Some((listener.as_ref()?.label.clone(), set_off)))
            .collect();
        outcome.fresh = scout.fresh;
        Ok(outcome)
    }
}
