//! Deciding what to try next.
//!
//! A stage is a set of lasting changes, and a state is a stage, a cell and an arrangement of the
//! movers. The search tries each goal that it can get to in the current stage, nearest first, and
//! moves on to any new stage at once. When no goal is left it plays at random for a while, and
//! then goes back to another stage, since this one may be a trap.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::{HashMap, HashSet};
use qcvm_world::field::ORIGIN;

use super::archive::{Archive, MomentNumber, Trail};
use super::attempt::Attempt;
use super::guide::Guide;
use super::level::{Change, Goal, is_riding};
use super::plan::{Plan, has_ammunition};
use super::player::Destination;
use super::prices::{Prices, REPEAT_PRICE};
use super::space::{Cell, cell_of};
use super::travel::{Manner, Outcome};
use crate::error::Result;

/// The price of each place by which a goal comes later in the advice of a guide.
const ADVICE_PRICE: u32 = 3000;
const RANDOM_PRICE: u32 = 3000;
const TRIES_IN_A_STAGE: u8 = 3;
const RIDES_IN_A_STAGE: u32 = 40;
const WAITS_IN_A_STAGE: u32 = 12;
/// The ticks of random play in a stage with no goal left, and those added for each of its cells.
const RANDOM_TICKS: u64 = 4000;
const RANDOM_TICKS_BY_CELL: u64 = 20;
/// An attempt ends when it has met nothing new for this many ticks, and for half of its life.
const PATIENCE: u64 = 150_000;
/// Shortening ends after so many searches, or when so many in a row have gained nothing.
const MOST_PASSES: usize = 6;
const MOST_FRUITLESS_PASSES: usize = 2;
/// Each of those may do this much work for each tick of the best route.
const WORK_BY_TICK_OF_ROUTE: u64 = 3;

#[derive(Clone, Copy, Debug)]
struct State {
    moment: MomentNumber,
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
    tries: HashMap<(Goal, usize), u8>,
    waits: u32,
    rides: u32,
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
            goes_on(work) && work - last_news <= PATIENCE.max(last_news)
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
                &self.attempt.start.keys,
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

    fn try_next_goal(&mut self, state: usize) -> Result {
        let stage = &self.stages[self.current];
        self.attempt.go_to(stage.states[state].moment)?;
        let (goals, done) = (self.goals(), stage.states[state].progress);
        let is_left = |goal| {
            stage
                .tries
                .get(&(goal, done))
                .is_none_or(|&it| it < TRIES_IN_A_STAGE)
        };
        let exists = |goal: Goal| goal.entity().is_none() || goals.iter().any(|it| it.0 == goal);
        let advice = self
            .guide
            .advice(done, |goal| exists(goal) && is_left(goal));
        let price = |goal| {
            let promise = self.attempt.start.promise(&self.attempt.world, goal);
            advice.len() as u32 * ADVICE_PRICE + self.prices.price(goal, promise, &stage.changes)
        };
        let advised = (advice.iter().zip(0..))
            .filter(|(it, _)| it.0 != Goal::Wait)
            .map(|(&(goal, _), rank)| (goal, rank * ADVICE_PRICE));
        let others = goals
            .iter()
            .filter(|&&(goal, matters)| matters && is_left(goal));
        let offers = Vec::from_iter(advised.chain(others.map(|&(goal, _)| (goal, price(goal)))));
        let plan = self.attempt.planner().cheapest(&offers);
        let (start, world) = (self.attempt.start, &self.attempt.world);
        let next = |goal| advice.iter().position(|it| it.0 == goal && it.1 > done);
        let (planned, has_waited) = (
            plan.as_ref().map(|plan| plan.goal),
            stage.states[state].has_waited,
        );
        let is_worthwhile = offers
            .iter()
            .any(|&(goal, price)| Some(goal) == planned && price < REPEAT_PRICE);
        // A wait needs no path, so the planner never chooses one.
        let waits = match (planned.and_then(next), next(Goal::Wait)) {
            (rank, Some(wait)) => rank.is_none_or(|rank| wait < rank),
            _ if has_waited || is_worthwhile => false,
            (None, _) if !advice.is_empty() => start.level.has_busy_mover(world),
            _ => is_riding(world, start.body.entity),
        };
        if waits && next(Goal::Wait).is_none() && self.stages[self.current].rides < RIDES_IN_A_STAGE
        {
            let stage = &mut self.stages[self.current];
            (stage.states[state].has_waited, stage.rides) = (true, stage.rides + 1);
            self.take(state, &Plan::wait(), Manner::default(), None);
            return Ok(());
        }
        if let Some(plan) = if waits && next(Goal::Wait).is_some() {
            Some(Plan::wait())
        } else {
            plan
        } {
            let failures = self.prices.failures(plan.goal);
            let manner = Manner(self.attempt.random.u64(..) * u64::from(failures > 1));
            let (number, progress) = (self.current, advice.iter().find(|it| it.0 == plan.goal));
            let is_reached = self.take(state, &plan, manner, progress.map(|it| it.1));
            let tries = self.stages[number]
                .tries
                .entry((plan.goal, done))
                .or_default();
            *tries += if is_reached { TRIES_IN_A_STAGE } else { 1 };
            return Ok(());
        }
        let (start, world) = (self.attempt.start, &self.attempt.world);
        let is_busy =
            (start.level).has_busy_mover_near(world, world.get(start.body.entity, ORIGIN));
        let stage = &mut self.stages[self.current];
        let has_waited = std::mem::replace(&mut stage.states[state].has_waited, true);
        stage.open.pop();
        if !has_waited && (stage.waits == 0 || is_busy && stage.waits < WAITS_IN_A_STAGE) {
            stage.waits += 1;
            self.take(state, &Plan::wait(), Manner::default(), None);
        }
        Ok(())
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
        let manner = Manner(self.attempt.random.u64(..));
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
