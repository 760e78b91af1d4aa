//! Cutting a history down to the few commands that make a fault appear.

use std::mem::discriminant;

use qcvm_world::{Result, World};

use super::sighting::{Sighting, step};
use super::witness::Witness;
use crate::check::Monitor;
use crate::input::{Cue, Script};

/// How many ticks may be spent on one fault. A clock would make the result vary.
const BUDGET: u64 = 250_000;
/// What starting a trial counts as.
const TICKS_FOR_A_TRIAL: u64 = 30;
/// How much later than before the fault may appear.
const GRACE: u64 = 72;

struct Shrinker {
    /// The level as it has just spawned.
    start: (World, Monitor),
    best: Witness,
    budget: u64,
}

/// The shortest history that it can find with the same fault.
pub(super) fn shrink(witness: Witness, base: &World) -> Result<Witness> {
    if witness.tick == 0 {
        return Ok(witness);
    }
    let mut world = witness.opening.world(base)?;
    let (monitor, _, spawned) = step(&mut world, Monitor::default(), |own| own, &witness.map)?;
    spawned?;
    let mut shrinker = Shrinker {
        start: (world, monitor),
        best: witness,
        budget: BUDGET,
    };
    shrinker.attempt(Vec::new(), 0);
    loop {
        let before = (shrinker.best.cues.len(), shrinker.best.tick);
        shrinker.drop_beginning();
        shrinker.drop_kinds();
        shrinker.drop_stretches();
        shrinker.shorten_pauses();
        if (shrinker.best.cues.len(), shrinker.best.tick) == before {
            return Ok(shrinker.best);
        }
    }
}

impl Shrinker {
    /// The fault and its tick, if these commands bring it about by the last tick.
    fn trial(&mut self, script: &Script, last: u64) -> Option<(Sighting, u64)> {
        self.budget = self.budget.checked_sub(TICKS_FOR_A_TRIAL)?;
        let (mut world, mut monitor) = self.start.clone();
        let wanted = &self.best.sighting;
        while world.current_tick() < last && world.map_name() == self.best.map && !world.has_ended()
        {
            self.budget = self.budget.checked_sub(1)?;
            script.queue(&mut world).ok()?;
            let (mut sightings, played);
            if wanted.is_fatal {
                // This needs no observer, and is several times faster without.
                played = world.tick();
                world.take_events();
                sightings = Vec::from_iter(Sighting::of_outcome(&world, &played));
            } else {
                (monitor, sightings, played) =
                    step(&mut world, monitor, |own| own, &self.best.map).ok()?;
            }
            sightings.retain(|sighting| sighting.key() == wanted.key());
            if let Some(sighting) = sightings.into_iter().next() {
                return Some((sighting, world.current_tick()));
            }
            played.ok()?;
        }
        None
    }

    /// Takes these commands for the best if they do as well. They are `saved` ticks ahead of it.
    fn attempt(&mut self, cues: Vec<Cue>, saved: u64) -> bool {
        let mut script = Script { cues };
        let Some((sighting, tick)) =
            self.trial(&script, self.best.tick.saturating_sub(saved) + GRACE)
        else {
            return false;
        };
        script.cues.retain(|cue| cue.tick <= tick);
        let is_better = (script.cues.len(), tick) < (self.best.cues.len(), self.best.tick);
        if is_better {
            (self.best.cues, self.best.sighting, self.best.tick) = (script.cues, sighting, tick);
        }
        is_better
    }

    /// Tries without the commands `from..to`, and with the later ones `saved` ticks sooner.
    fn cut(&mut self, from: usize, to: usize, saved: u64) -> bool {
        let cues = &self.best.cues;
        let later = cues[to..].iter().map(|&cue| Cue {
            tick: cue.tick - saved,
            ..cue
        });
        self.attempt(cues[..from].iter().copied().chain(later).collect(), saved)
    }

    fn tick_of(&self, index: usize) -> u64 {
        self.best
            .cues
            .get(index)
            .map_or(self.best.tick, |cue| cue.tick)
    }

    /// Many faults need only the last few commands, and those trials are the cheapest.
    fn drop_beginning(&mut self) {
        let mut kept = 2;
        while let Some(first @ 1..) = self.best.cues.len().checked_sub(kept) {
            // A level takes a moment to settle: items drop, and monsters wake.
            if self.cut(0, first, self.tick_of(first).saturating_sub(GRACE)) {
                return;
            }
            kept *= 2;
        }
    }

    /// Tries without all of one player's looks, all of its jumps, and so on.
    fn drop_kinds(&mut self) {
        let kind = |cue: &Cue| (cue.player, discriminant(&cue.command));
        let mut tried = Vec::new();
        while let Some(next) = self
            .best
            .cues
            .iter()
            .map(kind)
            .find(|kind| !tried.contains(kind))
        {
            tried.push(next);
            let others = self.best.cues.iter().filter(|cue| kind(cue) != next);
            self.attempt(others.copied().collect(), 0);
        }
    }

    /// Tries without each half, each quarter, and so on down to each command.
    fn drop_stretches(&mut self) {
        let mut length = self.best.cues.len();
        while length > 1 {
            length = length.div_ceil(2);
            let mut from = 0;
            while from < self.best.cues.len() && self.budget >= TICKS_FOR_A_TRIAL {
                let to = (from + length).min(self.best.cues.len());
                let span = self.tick_of(to) - self.tick_of(from);
                if !(span > 0 && self.cut(from, to, span) || self.cut(from, to, 0)) {
                    from = to;
                }
            }
        }
    }

    fn shorten_pauses(&mut self) {
        let mut index = 0;
        while index < self.best.cues.len() {
            let previous = index.checked_sub(1).map_or(0, |index| self.tick_of(index));
            let pause = self.tick_of(index) - previous;
            if pause < 2
                || !(self.cut(index, index, pause - 1) || self.cut(index, index, pause / 2))
            {
                index += 1;
            }
        }
    }
}
