//! Cutting a history down to the few commands that make a fault or a difference appear.

use std::mem::discriminant;

use super::occurrence::{Occurrence, StoredGame, Subject};
use super::reproduction::{History, Reproduction};
use crate::error::Result;
use crate::run::{InputLine, Runner, Script};

/// How many ticks may be spent on one fault. A clock would make the result vary.
const BUDGET: u64 = 250_000;
/// Likewise on one difference, for which someone is waiting, and each tick is played twice.
const BUDGET_FOR_A_DIFFERENCE: u64 = 40_000;
/// What starting a trial counts as.
const TICKS_FOR_A_TRIAL: u64 = 30;
/// How much later than before the fault may appear.
const SLACK_TICKS: u64 = 72;

struct Shrinker<'a> {
    subject: &'a Subject,
    /// The level as it has just spawned.
    start: StoredGame,
    occurrence: Occurrence,
    best: History,
    budget: u64,
}

/// The shortest history that it can find with the same fault.
pub(super) fn shrink(reproduction: Reproduction, subject: &Subject) -> Result<Reproduction> {
    if reproduction.history.tick == 0 {
        return Ok(reproduction);
    }
    let Reproduction {
        occurrence,
        history,
    } = reproduction;
    let (mut world, mut judge) = subject.open(history.opening)?;
    judge.attach(&mut world);
    Runner::new(&history.map, 0).run_until(&mut world, |world, played| {
        judge.occurrences(&history.map, world, played);
        true
    })?;
    let mut shrinker = Shrinker {
        subject,
        start: StoredGame::new(&world, &judge),
        occurrence,
        best: history,
        budget: subject
            .old
            .as_ref()
            .map_or(BUDGET, |_| BUDGET_FOR_A_DIFFERENCE),
    };
    shrinker.attempt(Vec::new(), 0);
    loop {
        let before = (shrinker.best.lines.len(), shrinker.best.tick);
        shrinker.drop_beginning();
        shrinker.drop_kinds();
        shrinker.drop_stretches();
        shrinker.shorten_pauses();
        if (shrinker.best.lines.len(), shrinker.best.tick) == before {
            return Ok(Reproduction {
                occurrence: shrinker.occurrence,
                history: shrinker.best,
            });
        }
    }
}

impl Shrinker<'_> {
    /// The fault and its tick, if these commands bring it about by the last tick.
    fn trial(&mut self, script: &Script, last: u64) -> Option<(Occurrence, u64)> {
        self.budget = self.budget.checked_sub(TICKS_FOR_A_TRIAL)?;
        let ((mut world, mut judge), wanted) =
            (self.start.restore(&self.subject.base), &self.occurrence);
        // A failure shows without an observer, and play is several times faster so.
        if !matches!(wanted, Occurrence::Fault { is_fatal: true, .. }) {
            judge.attach(&mut world);
        }
        let (mut input, mut found) = (script.input(), None);
        let runner = Runner::new(&self.best.map, last.min(self.budget)).input(&mut input);
        _ = runner.run_until(&mut world, |world, played| {
            let occurrences = judge.occurrences(&self.best.map, world, played);
            // Builds that have parted in another way do not meet again.
            let have_parted = matches!(occurrences[..], [Occurrence::Difference(_)]);
            found = occurrences.into_iter().find(|it| it.key() == wanted.key());
            found.is_some() || have_parted || world.map_name() != self.best.map
        });
        self.budget -= world.current_tick();
        Some((found?, world.current_tick()))
    }

    /// Takes these commands for the best if they do as well. They are `saved` ticks ahead of it.
    fn attempt(&mut self, lines: Vec<InputLine>, saved: u64) -> bool {
        let mut script = Script { lines };
        let Some((occurrence, tick)) =
            self.trial(&script, self.best.tick.saturating_sub(saved) + SLACK_TICKS)
        else {
            return false;
        };
        script.lines.retain(|line| line.tick <= tick);
        let is_better = (script.lines.len(), tick) < (self.best.lines.len(), self.best.tick);
        if is_better {
            (self.best.lines, self.occurrence, self.best.tick) = (script.lines, occurrence, tick);
        }
        is_better
    }

    /// Tries without the commands `from..to`, and with the later ones `saved` ticks sooner.
    fn cut(&mut self, from: usize, to: usize, saved: u64) -> bool {
        let lines = &self.best.lines;
        let later = lines[to..].iter().map(|line| InputLine {
            tick: line.tick - saved,
            ..line.clone()
        });
        self.attempt(lines[..from].iter().cloned().chain(later).collect(), saved)
    }

    fn tick_of(&self, index: usize) -> u64 {
        self.best
            .lines
            .get(index)
            .map_or(self.best.tick, |line| line.tick)
    }

    /// Many faults need only the last few commands, and those trials are the cheapest.
    fn drop_beginning(&mut self) {
        let mut kept = 2;
        while let Some(first @ 1..) = self.best.lines.len().checked_sub(kept) {
            // A level takes a moment to settle: items drop, and monsters wake.
            if self.cut(0, first, self.tick_of(first).saturating_sub(SLACK_TICKS)) {
                return;
            }
            kept *= 2;
        }
    }

    /// Tries without all of one player's looks, all of its jumps, and so on.
    fn drop_kinds(&mut self) {
        let kind = |line: &InputLine| (line.player, discriminant(&line.command));
        let mut tried = Vec::new();
        while let Some(next) = self
            .best
            .lines
            .iter()
            .map(kind)
            .find(|kind| !tried.contains(kind))
        {
            tried.push(next);
            let others = self.best.lines.iter().filter(|line| kind(line) != next);
            self.attempt(others.cloned().collect(), 0);
        }
    }

    /// Tries without each half, each quarter, and so on down to each command.
    fn drop_stretches(&mut self) {
        let mut length = self.best.lines.len();
        while length > 1 {
            length = length.div_ceil(2);
            let mut from = 0;
            while from < self.best.lines.len() && self.budget >= TICKS_FOR_A_TRIAL {
                let to = (from + length).min(self.best.lines.len());
                let span = self.tick_of(to) - self.tick_of(from);
                if !(span > 0 && self.cut(from, to, span) || self.cut(from, to, 0)) {
                    from = to;
                }
            }
        }
    }

    fn shorten_pauses(&mut self) {
        let mut index = 0;
        while index < self.best.lines.len() {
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
