//! Choosing the next step from a state of the current stage.

use qcvm_vm::Vec3;
use qcvm_world::field::ORIGIN;

use super::guide::Advice;
use super::level::{Goal, ride};
use super::manner::Manner;
use super::plan::{Plan, has_ammunition};
use super::player::Destination;
use super::prices::REPEAT_PRICE;
use super::search::Search;
use super::space::flat;
use crate::error::Result;

/// The price of each place by which a goal comes later in the advice of a guide.
const ADVICE_PRICE: u32 = 3000;
const RETRY_PRICE: u32 = 800;
const RANDOM_PRICE: u32 = 3000;
const TRIES_IN_A_STAGE: usize = 3;
const WAITS_IN_A_STAGE: u32 = 48;

impl Search<'_> {
    /// The goals of the moment, each with whether it may lead anywhere.
    fn goals(&self) -> Vec<(Goal, bool)> {
        let (start, world) = (self.attempt.start, &self.attempt.world);
        let (changes, met) = (
            &self.stages[self.current].changes,
            &self.attempt.findings.met,
        );
        let is_unarmed = !has_ammunition(world, start.body.entity);
        let is_surveying = start.destination == Destination::Everywhere;
        let mut goals = start.level.goals(world);
        goals.retain(|(goal, _)| {
            let is_shunned = goal.entity().is_some_and(|it| start.shunned.contains(&it));
            !is_shunned && !start.wanted.contains(goal)
        });
        for (goal, matters) in &mut goals {
            *matters = match *goal {
                Goal::Touch(_) if is_unarmed && !*matters => true,
                Goal::Shoot(monster) if is_surveying => *matters || !met.contains(&monster),
                _ => *matters && !self.prices.is_idle(*goal, changes),
            };
        }
        goals.extend(start.wanted.iter().map(|&goal| (goal, true)));
        goals
    }

    /// What came of the stage's tries at a goal, as far as they bear on one of its states.
    fn tries(&self, state: usize, goal: Goal) -> &[Option<u64>] {
        let stage = &self.stages[self.current];
        let tries = stage.tries.get(&(goal, stage.states[state].progress));
        tries.map_or(&[], Vec::as_slice)
    }

    /// A goal is reached once in a stage, but a button may do more when the movers stand elsewhere.
    fn is_left(&self, state: usize, goal: Goal) -> bool {
        let (level, world) = (&self.attempt.start.level, &self.attempt.world);
        let arrangement = self.stages[self.current].states[state].arrangement;
        let is_switch = || goal.entity().is_some_and(|it| level.has_target(world, it));
        let allows = |&earlier: &u64| earlier != arrangement && is_switch();
        let tries = self.tries(state, goal);
        tries.len() < TRIES_IN_A_STAGE && tries.iter().flatten().all(allows)
    }

    /// The goals that are left for a state, with their prices, and the advice of the guide. The
    /// world must be at that state.
    fn offers(&self, state: usize) -> (Vec<(Goal, u32)>, Advice) {
        let (stage, goals) = (&self.stages[self.current], self.goals());
        let exists = |goal: Goal| goal.entity().is_none() || goals.iter().any(|it| it.0 == goal);
        let advice = self.guide.advice(
            stage.states[state].progress,
            |goal| exists(goal) && self.is_left(state, goal),
            |goal| goal.entity().is_none() || self.prices.is_repeat(goal, &stage.changes),
        );
        let mut offers = Vec::new();
        for (&(goal, _), rank) in advice.iter().zip(0..) {
            // A wait needs no path, so it is not for the planner to choose.
            offers.extend((goal != Goal::Wait).then_some((goal, rank * ADVICE_PRICE)));
        }
        for &(goal, matters) in &goals {
            if matters && self.is_left(state, goal) {
                let promise = self.attempt.start.promise(&self.attempt.world, goal);
                let price = advice.len() as u32 * ADVICE_PRICE
                    + self.tries(state, goal).iter().flatten().count() as u32 * RETRY_PRICE
                    + self.prices.price(goal, promise, &stage.changes);
                offers.push((goal, price));
            }
        }
        (offers, advice)
    }

    /// With no guide, whether to let the movers go on before trying the best goal, if there is one.
    fn is_time_to_wait(&self, state: usize, best: Option<Goal>, is_worthwhile: bool) -> bool {
        let (level, world) = (&self.attempt.start.level, &self.attempt.world);
        let (player, waits) = (
            self.attempt.start.body.entity,
            self.stages[self.current].waits,
        );
        let is_busy_here = || level.has_busy_mover_near(world, world.get(player, ORIGIN));
        match ride(world, player) {
            Some(velocity) if flat(velocity) != Vec3::ZERO => !matches!(best, Some(Goal::Shoot(_))),
            Some(_) => !is_worthwhile,
            // What began the stage may still be opening the way.
            None if state == 0 && !is_worthwhile && level.has_busy_mover(world) => true,
            None => {
                best.is_none() && (waits == 0 || waits < WAITS_IN_A_STAGE / 3 && is_busy_here())
            }
        }
    }

    pub(super) fn try_next_goal(&mut self, state: usize) -> Result {
        let from = self.stages[self.current].states[state];
        self.attempt.go_to(from.moment)?;
        let (offers, advice) = self.offers(state);
        let plan = self.attempt.planner().cheapest(&offers);
        let best = plan.as_ref().map(|plan| plan.goal);

        let rank = |goal| (advice.iter()).position(|it| it.0 == goal && it.1 > from.progress);
        let advised = |goal| Some(advice.iter().find(|it| it.0 == goal)?.1);
        if rank(Goal::Wait).is_some_and(|wait| best.and_then(rank).is_none_or(|it| wait < it)) {
            self.try_plan(state, &Plan::wait(), advised(Goal::Wait));
            return Ok(());
        }
        let is_cheap = |&(goal, price): &(Goal, u32)| Some(goal) == best && price < REPEAT_PRICE;
        let (level, world) = (&self.attempt.start.level, &self.attempt.world);
        let waits = match advice.is_empty() {
            true => self.is_time_to_wait(state, best, offers.iter().any(is_cheap)),
            false => best.and_then(rank).is_none() && level.has_busy_mover(world),
        };
        let stage = &mut self.stages[self.current];
        if waits && !from.has_waited && stage.waits < WAITS_IN_A_STAGE {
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

    pub(super) fn play_at_random(&mut self) -> Result {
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
}
