//! Deciding what to try next.
//!
//! A stage is a set of lasting changes, and a state is a stage, a cell and an arrangement of the
//! movers. The search tries each goal that it can get to in the current stage, nearest first, and
//! moves on to any new stage at once. When no goal is left it plays at random for a while, and
//! then goes back to another stage, since this one may be a trap.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::{HashMap, HashSet};
use qcvm_vm::Vec3;
use qcvm_world::field::ORIGIN;

use super::archive::{Archive, MomentNumber, Trail};
use super::attempt::Attempt;
use super::guide::{Advice, Guide};
use super::level::{Change, Goal, ride};
use super::plan::{Plan, has_ammunition};
use super::player::Destination;
use super::prices::{Prices, REPEAT_PRICE};
use super::space::{Cell, cell_of, flat};
use super::travel::{Manner, Outcome};
use crate::error::Result;

/// The price of each place by which a goal comes later in the advice of a guide.
const ADVICE_PRICE: u32 = 3000;
const RETRY_PRICE: u32 = 800;
const RANDOM_PRICE: u32 = 3000;
const TRIES_IN_A_STAGE: usize = 3;
const WAITS_IN_A_STAGE: u32 = 48;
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

#[derive(Clone, Copy, Debug)]
struct State {
    moment: MomentNumber,
    arrangement: u64,
    picks: u32,
    has_waited: bool,
    /// How much of the guide is done.
    progress: usize,
}

#[derive(Debug, Default)]
struct Stage {
    changes: BTreeSet<Change>,
    /// The stage that it first came from, and by which goal.
    source: Option<(usize, Goal)>,
    states: Vec<State>,
    keys: HashSet<(Cell, u64, usize)>,
    /// The places in `states` of those from which a goal may be left, with the latest last.
    open: Vec<usize>,
    /// For each goal and progress, the arrangement at each try that worked, or else `None`.
    tries: HashMap<(Goal, usize), Vec<Option<u64>>>,
    waits: u32,
    visits: HashMap<Cell, u32>,
    random_ticks: u64,
    /// How many times the search has given up on it.
    stalls: u64,
}

pub(super) struct Search<'a> {
    pub(super) attempt: Attempt<'a>,
    stages: Vec<Stage>,
    numbers: BTreeMap<BTreeSet<Change>, usize>,
    current: usize,
    prices: Prices,
    guide: Guide,
    /// A state that random play goes on from.
    latest: Option<usize>,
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
            if std::mem::replace(&mut known, attempt.findings.count()) != known {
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

    /// The goals of the moment, each with whether it may lead anywhere.
    fn goals(&self) -> Vec<(Goal, bool)> {
        let (start, world) = (self.attempt.start, &self.attempt.world);
        let is_unarmed = !has_ammunition(world, start.body.entity);
        let is_allowed = |(goal, _): &(Goal, bool)| {
            !start.wanted.contains(goal)
                && goal.entity().is_none_or(|it| !start.shunned.contains(&it))
        };
        let with_exceptions = |(goal, matters): (Goal, bool)| match goal {
            Goal::Touch(_) if is_unarmed && !matters => (goal, true),
            Goal::Shoot(monster) if start.destination == Destination::Everywhere => (
                goal,
                matters || !self.attempt.findings.met.contains(&monster),
            ),
            _ => (
                goal,
                matters
                    && !self
                        .prices
                        .is_idle(goal, &self.stages[self.current].changes),
            ),
        };
        let goals = start.level.goals(world).into_iter().filter(is_allowed);
        let wanted = start.wanted.iter().map(|&goal| (goal, true));
        goals.map(with_exceptions).chain(wanted).collect()
    }

    /// The goals that are left for a state of the current stage, with their prices, and the advice
    /// of the guide. The world must be at that state.
    fn offers(&self, state: usize) -> (Vec<(Goal, u32)>, Advice) {
        let (start, stage) = (self.attempt.start, &self.stages[self.current]);
        let (
            goals,
            State {
                progress,
                arrangement,
                ..
            },
        ) = (self.goals(), stage.states[state]);
        let tries = |goal| {
            stage
                .tries
                .get(&(goal, progress))
                .map_or(&[][..], Vec::as_slice)
        };
        // A button may do something else when the movers stand elsewhere.
        let is_left = |goal: Goal| {
            let is_switch = || {
                goal.entity()
                    .is_some_and(|it| start.level.has_target(&self.attempt.world, it))
            };
            let allows =
                |earlier: &Option<u64>| earlier.is_none_or(|it| it != arrangement && is_switch());
            tries(goal).len() < TRIES_IN_A_STAGE && tries(goal).iter().all(allows)
        };
        let exists = |goal: Goal| goal.entity().is_none() || goals.iter().any(|it| it.0 == goal);
        let is_done =
            |goal: Goal| goal.entity().is_none() || self.prices.is_repeat(goal, &stage.changes);
        let advice = self
            .guide
            .advice(progress, |goal| exists(goal) && is_left(goal), is_done);
        let price = |goal| {
            advice.len() as u32 * ADVICE_PRICE
                + tries(goal).iter().flatten().count() as u32 * RETRY_PRICE
                + self.prices.price(
                    goal,
                    start.promise(&self.attempt.world, goal),
                    &stage.changes,
                )
        };
        let advised =
            (advice.iter().zip(0..)).map(|(&(goal, _), rank)| (goal, rank * ADVICE_PRICE));
        let others = goals
            .iter()
            .filter(|&&(goal, matters)| matters && is_left(goal));
        let offers = advised.chain(others.map(|&(goal, _)| (goal, price(goal))));
        // A wait needs no path, so it is not for the planner to choose.
        (
            offers.filter(|&(goal, _)| goal != Goal::Wait).collect(),
            advice,
        )
    }

    fn try_next_goal(&mut self, state: usize) -> Result {
        let State {
            moment,
            progress,
            has_waited,
            ..
        } = self.stages[self.current].states[state];
        self.attempt.go_to(moment)?;
        let (offers, advice) = self.offers(state);
        let plan = self.attempt.planner().cheapest(&offers);

        let (start, world, stage) = (
            self.attempt.start,
            &self.attempt.world,
            &mut self.stages[self.current],
        );
        let goal = plan.as_ref().map(|plan| plan.goal);
        let is_worthwhile = offers
            .iter()
            .any(|&(it, price)| Some(it) == goal && price < REPEAT_PRICE);
        let rank = |goal| advice.iter().position(|it| it.0 == goal && it.1 > progress);
        let advised = |goal| Some(advice.iter().find(|it| it.0 == goal)?.1);
        if rank(Goal::Wait).is_some_and(|wait| goal.and_then(rank).is_none_or(|it| wait < it)) {
            self.try_plan(state, &Plan::wait(), advised(Goal::Wait));
            return Ok(());
        }
        let waits = match ride(world, start.body.entity) {
            _ if has_waited || stage.waits >= WAITS_IN_A_STAGE => false,
            _ if !advice.is_empty() => {
                goal.and_then(rank).is_none() && start.level.has_busy_mover(world)
            }
            Some(velocity) if flat(velocity) != Vec3::ZERO => !matches!(goal, Some(Goal::Shoot(_))),
            Some(_) => !is_worthwhile,
            // What began the stage may still be opening the way.
            None if state == 0 && !is_worthwhile && start.level.has_busy_mover(world) => true,
            None => {
                let is_busy = || {
                    start
                        .level
                        .has_busy_mover_near(world, world.get(start.body.entity, ORIGIN))
                };
                goal.is_none()
                    && (stage.waits == 0 || stage.waits < WAITS_IN_A_STAGE / 3 && is_busy())
            }
        };
        if waits {
            (stage.states[state].has_waited, stage.waits) = (true, stage.waits + 1);
            self.take(state, &Plan::wait(), Manner::Plain, None);
        } else if let Some(plan) = plan {
            self.try_plan(state, &plan, advised(plan.goal));
        } else {
            stage.open.pop();
        }
        Ok(())
    }

    /// Takes a step, and counts it among the stage's tries.
    fn try_plan(&mut self, state: usize, plan: &Plan, progress: Option<usize>) {
        let manner = match self.prices.failures(plan.goal) {
            0 => Manner::Plain,
            _ => Manner::Varied(self.attempt.random.u64(..)),
        };
        let (number, before) = (self.current, self.stages[self.current].states[state]);
        let is_reached = self.take(state, plan, manner, progress);
        let tries = self.stages[number]
            .tries
            .entry((plan.goal, before.progress));
        tries
            .or_default()
            .push(is_reached.then_some(before.arrangement));
    }

    fn play_at_random(&mut self) -> Result {
        let (stage, random) = (&mut self.stages[self.current], &mut self.attempt.random);
        let goes_on = random.u8(0..5) < 3;
        let drawn = [(); 3].map(|()| random.u32(0..stage.states.len() as u32) as usize);
        let least_picked = drawn.into_iter().min_by_key(|&it| stage.states[it].picks);
        let state = (self.latest.take().filter(|_| goes_on).or(least_picked)).unwrap_or_default();
        stage.states[state].picks += 1;
        self.attempt.go_to(stage.states[state].moment)?;

        let (goals, visits) = (self.goals(), &self.stages[self.current].visits);
        let mut planner = self.attempt.planner();
        let plan = match planner.random.u8(0..10) {
            0 => None,
            1..5 => planner.somewhere(|cell| visits.get(&cell).copied().unwrap_or_default()),
            _ => {
                let mut price = |matters: bool| {
                    planner
                        .random
                        .u32(0..RANDOM_PRICE * if matters { 1 } else { 6 })
                };
                let offers = goals
                    .into_iter()
                    .map(|(goal, matters)| (goal, price(matters)));
                let offers = Vec::from_iter(offers);
                planner.cheapest(&offers)
            }
        };
        let manner = Manner::Wild(self.attempt.random.u64(..));
        self.take(state, &plan.unwrap_or_else(Plan::wait), manner, None);
        Ok(())
    }

    /// Carries out a plan from a state of the current stage, and says whether it worked. If it does,
    /// so much of the guide is done.
    fn take(&mut self, state: usize, plan: &Plan, manner: Manner, progress: Option<usize>) -> bool {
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
