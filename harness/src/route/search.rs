//! The course of one attempt: which stage it works on, and which moments it keeps.
//!
//! The search tries each goal that it can get to in the current stage, and moves on to any new stage
//! at once. When no goal is left it plays at random for a while, and then goes back to another
//! stage, since this one may be a trap.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_world::field::ORIGIN;

use super::archive::{Archive, MomentNumber, Trail};
use super::attempt::Attempt;
use super::guide::Guide;
use super::level::{Change, Goal};
use super::manner::Manner;
use super::plan::Plan;
use super::prices::Prices;
use super::space::cell_of;
use super::stage::{Stage, State};
use super::travel::Outcome;
use crate::error::Result;

/// The ticks of random play in a stage with no goal left, and those added for each of its cells.
const RANDOM_TICKS: u64 = 4000;
const RANDOM_TICKS_BY_CELL: u64 = 20;
/// An attempt ends when it has met nothing new for this many ticks, and for a third of its life.
const PATIENCE: u64 = 150_000;
/// Shortening ends after so many searches, or when so many in a row have gained nothing.
const MOST_PASSES: usize = 6;
const MOST_FRUITLESS_PASSES: usize = 2;
/// Each of those may do this much work for each tick of the best route.
const WORK_BY_TICK_OF_ROUTE: u64 = 3;

pub(super) struct Search<'a> {
    pub(super) attempt: Attempt<'a>,
    pub(super) stages: Vec<Stage>,
    numbers: BTreeMap<BTreeSet<Change>, usize>,
    pub(super) current: usize,
    pub(super) prices: Prices,
    pub(super) guide: Guide,
    /// A state that random play goes on from.
    pub(super) latest: Option<usize>,
    /// The earliest so far. No state that is as late is kept.
    arrival: Option<MomentNumber>,
}

impl<'a> Search<'a> {
    pub(super) fn new(attempt: Attempt<'a>) -> Self {
        Self {
            attempt,
            stages: Vec::new(),
            numbers: BTreeMap::new(),
            current: 0,
            prices: Prices::default(),
            guide: Guide::default(),
            latest: None,
            arrival: None,
        }
    }

    /// Gives the moment of arrival, if one comes while `goes_on` allows so much work.
    pub(super) fn find(&mut self, goes_on: impl Fn(u64) -> bool) -> Result<Option<MomentNumber>> {
        let (mut known, mut last_news) = (0, 0);
        self.run(|attempt| {
            let work = attempt.work();
            if std::mem::replace(&mut known, attempt.findings.changes.len()) != known {
                last_news = work;
            }
            goes_on(work) && work - last_news <= PATIENCE.max(last_news / 2)
        })?;
        let furthest = &self.stages[self.furthest()];
        let trail = (self.attempt.archive).trail_to(furthest.states[0].moment);
        self.attempt.findings.furthest = (furthest.changes.len(), trail);
        Ok(self.arrival)
    }

    /// Searches again a few times, each with the best route as its guide, and gives the best of all.
    pub(super) fn shorten(&mut self, goes_on: impl Fn() -> bool) -> Result<Option<Trail>> {
        let mut fruitless = 0;
        for _ in 0..MOST_PASSES {
            let Some(best) = self.arrival.filter(|_| fruitless < MOST_FRUITLESS_PASSES) else {
                break;
            };
            let ticks = self.attempt.archive.tick(best) - self.attempt.archive.tick(Archive::FIRST);
            let limit = self.attempt.work() + ticks * WORK_BY_TICK_OF_ROUTE;
            self.guide = Guide::new(
                self.attempt.archive.steps_to(best),
                &self.attempt.start.logic,
                fruitless > 0,
            );
            self.run(|attempt| attempt.work() < limit && goes_on())?;
            fruitless = if self.arrival == Some(best) {
                fruitless + 1
            } else {
                0
            };
        }
        Ok(self.arrival.map(|it| self.attempt.archive.trail_to(it)))
    }

    /// Searches from the first moment, until there is a new arrival.
    fn run(&mut self, mut goes_on: impl FnMut(&Attempt<'_>) -> bool) -> Result {
        let (start, arrival) = (self.attempt.start, self.arrival);
        (self.stages, self.numbers) = Default::default();
        self.attempt.go_to(Archive::FIRST)?;
        let changes = start.level.changes(&start.world, start.body.entity);
        self.enter(changes.into_iter().collect(), None, Archive::FIRST, 0);
        while self.arrival == arrival && goes_on(&self.attempt) {
            self.advance()?;
        }
        Ok(())
    }

    fn advance(&mut self) -> Result {
        let (number, work) = (self.current, self.attempt.work());
        let stage = &self.stages[number];
        let allowance = RANDOM_TICKS + RANDOM_TICKS_BY_CELL * stage.visits.len() as u64;
        if let Some(&state) = stage.open.last() {
            self.try_next_goal(state)?;
        } else if stage.random_ticks < allowance * (stage.stalls + 1) {
            self.play_at_random()?;
            self.stages[number].random_ticks += self.attempt.work() - work;
        } else {
            self.give_up_stage();
        }
        Ok(())
    }

    /// Carries out a plan from a state of the current stage, and says whether it worked. If it does,
    /// so much of the guide is done.
    pub(super) fn take(
        &mut self,
        state: usize,
        plan: &Plan,
        manner: Manner,
        progress: Option<usize>,
    ) -> bool {
        let stage = &mut self.stages[self.current];
        let mut taken = self.attempt.take(stage.states[state].moment, plan, manner);
        for &place in &taken.places {
            *stage.visits.entry(cell_of(place)).or_default() += 1;
        }
        let is_reached = taken.outcome == Some(Outcome::Reached);
        taken
            .changes
            .retain(|change| !stage.changes.contains(change));
        self.prices.learn(plan.goal, &taken, &stage.changes);
        let progress = (progress.filter(|_| is_reached)).unwrap_or(stage.states[state].progress);
        let archive = &self.attempt.archive;
        let is_late =
            (self.arrival).is_some_and(|best| archive.tick(taken.moment) >= archive.tick(best));
        if taken.has_arrived && !is_late {
            self.arrival = Some(taken.moment);
        } else if taken.outcome.is_some() && !is_late {
            self.attempt.findings.changes.extend(&taken.changes);
            taken.changes.extend(&stage.changes);
            self.enter(
                taken.changes,
                Some((self.current, plan.goal)),
                taken.moment,
                progress,
            );
        } else {
            self.attempt.discard(taken.moment);
        }
        is_reached
    }

    /// Keeps the moment that the world is at, if it is a new state, and goes on in its stage.
    fn enter(
        &mut self,
        changes: BTreeSet<Change>,
        source: Option<(usize, Goal)>,
        moment: MomentNumber,
        progress: usize,
    ) {
        let (start, world) = (self.attempt.start, &self.attempt.world);
        let place = world.get(start.body.entity, ORIGIN);
        let key = (
            cell_of(place),
            start.level.arrangement(world, place),
            progress,
        );
        let number = *self.numbers.entry(changes).or_insert_with_key(|changes| {
            self.stages.push(Stage {
                changes: changes.clone(),
                source,
                ..Stage::default()
            });
            self.stages.len() - 1
        });
        let stage = &mut self.stages[number];
        if !stage.keys.insert(key) {
            return self.attempt.discard(moment);
        }
        stage.open.push(stage.states.len());
        (self.current, self.latest) = (number, Some(stage.states.len()));
        stage.states.push(State {
            moment,
            arrangement: key.1,
            picks: 0,
            has_waited: false,
            progress,
        });
    }

    /// The stage with the most changes. A stage counts for less each time that it is given up.
    fn furthest(&self) -> usize {
        let worth = |stage: &Stage| stage.changes.len() as i64 - stage.stalls as i64;
        let numbers = 0..self.stages.len();
        (numbers.max_by_key(|&number| worth(&self.stages[number]))).unwrap_or_default()
    }

    fn give_up_stage(&mut self) {
        let stage = &mut self.stages[self.current];
        stage.stalls += 1;
        let (stalls, source) = (stage.stalls, stage.source);
        if let Some((_, goal)) = source.filter(|_| stalls == 1) {
            self.prices.regret(goal);
        }
        self.latest = None;
        if self.attempt.random.u8(0..3) == 0 {
            self.current = self.furthest();
            return;
        }
        let most = 2 << self.attempt.random.u64(0..=stalls.min(6));
        for _ in 0..self.attempt.random.u32(1..most) {
            let source = self.stages[self.current].source;
            self.current = source.map_or(self.current, |(earlier, _)| earlier);
        }
    }
}
