//! Playing one step of a route from a moment of the archive, and what that teaches.

use std::collections::BTreeSet;

use fastrand::Rng;
use qcvm_vm::{Entity, Vec3};
use qcvm_world::World;
use qcvm_world::field::ORIGIN;

use super::archive::{Archive, MomentNumber, Step};
use super::findings::Findings;
use super::ground::{Ground, SPACING};
use super::level::{Change, Goal};
use super::manner::Manner;
use super::plan::{Plan, Planner};
use super::player::Ending;
use super::start::Start;
use super::travel::Outcome;
use crate::error::Result;

/// Restoring a world takes about as long as this many ticks.
const TICKS_IN_A_RESTORE: u64 = 10;

/// What one attempt at a route works with. Attempts share nothing but their [`Start`].
pub(super) struct Attempt<'a> {
    pub(super) start: &'a Start,
    pub(super) world: World,
    pub(super) archive: Archive,
    pub(super) random: Rng,
    pub(super) findings: Findings,
    /// The triggers that carry a player away.
    pub(super) barriers: BTreeSet<Entity>,
    ground: Ground,
    /// The moment that the world is at, if it is at one.
    moment: Option<MomentNumber>,
    ticks: u64,
}

/// A step that has been played.
pub(super) struct Taken {
    /// `None` if the player cannot play on.
    pub(super) outcome: Option<Outcome>,
    pub(super) has_arrived: bool,
    /// Whether anything happened once the player had got to the goal.
    pub(super) has_response: bool,
    /// All that differs from the first moment, and all that was used or moved in this step.
    pub(super) changes: BTreeSet<Change>,
    pub(super) places: Vec<Vec3>,
    pub(super) moment: MomentNumber,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(start: &'a Start, number: u64, snapshot_bytes: usize) -> Self {
        let mut random = Rng::with_seed(u64::from(start.world.settings().seed) << 32 | number);
        // Maps are built on a grid, and the first columns lie between its lines.
        let mut offset = || match number {
            0 => SPACING * 0.5,
            _ => f32::from(random.u8(0..4)) * SPACING * 0.25 + 1.0,
        };
        let mut findings = Findings::default();
        findings.note(&start.opening);
        Self {
            start,
            world: start.world.clone(),
            archive: Archive::new(&start.world, &start.opening, snapshot_bytes),
            ground: Ground::new(start.body, Vec3::new(offset(), offset(), 0.0)),
            random,
            findings,
            barriers: start.shunned.iter().copied().collect(),
            moment: Some(Archive::FIRST),
            ticks: 0,
        }
    }

    /// What has been done so far, as a number of ticks.
    pub(super) fn work(&self) -> u64 {
        self.ticks + self.ground.work()
    }

    pub(super) fn go_to(&mut self, moment: MomentNumber) -> Result {
        self.ticks += TICKS_IN_A_RESTORE;
        if self.moment.replace(moment) != Some(moment) {
            self.archive.restore(moment, &mut self.world)?;
        }
        Ok(())
    }

    /// Forgets a moment and all that were added after it.
    pub(super) fn discard(&mut self, first: MomentNumber) {
        self.archive.truncate(first);
        self.moment.take_if(|moment| *moment >= first);
    }

    pub(super) fn planner(&mut self) -> Planner<'_> {
        Planner {
            world: &self.world,
            body: &self.start.body,
            ground: &mut self.ground,
            barriers: &self.barriers,
            random: &mut self.random,
        }
    }

    /// Carries out a plan from a moment, which the world must be at.
    pub(super) fn take(&mut self, from: MomentNumber, plan: &Plan, manner: Manner) -> Taken {
        let (start, first_tick) = (self.start, self.world.current_tick());
        let mut player = start.player(&mut self.world);
        let played = player.travel(plan, manner);
        let record = player.record;
        self.ticks += self.world.current_tick().saturating_sub(first_tick);
        self.barriers.extend(&record.carriers);
        self.findings.note(&record);

        let mut changes = record.changes.clone();
        match &played {
            Ok(Outcome::Stuck(spot)) => self.ground.penalise(*spot),
            Ok(Outcome::Missed) => plan
                .path
                .last()
                .iter()
                .for_each(|end| self.ground.penalise(end.number)),
            Err(Ending::Failed(error)) => _ = self.findings.error.get_or_insert(error.to_string()),
            _ => {}
        }
        if played.is_ok() {
            changes.extend(start.level.changes(&self.world, start.body.entity));
        }
        let contact = record
            .deeds
            .iter()
            .find(|deed| plan.goal.entity() == Some(deed.entity));
        let has_response = !record.carriers.is_empty()
            || match plan.goal {
                Goal::Ride(mover) => record.changes.contains(&Change::Moved(mover)),
                _ => contact.is_some_and(|deed| deed.tick <= record.last_stir),
            };
        let step = Step {
            goal: plan.goal,
            end: self.world.get(start.body.entity, ORIGIN),
            deeds: record.deeds.clone(),
            relied_on: record.relied_on.iter().copied().collect(),
        };
        let moment = self.archive.add((from, step), &record, &self.world);
        self.moment = Some(moment);
        Taken {
            has_arrived: matches!(played, Err(Ending::Arrived)),
            has_response,
            outcome: played.ok(),
            changes,
            places: record.places,
            moment,
        }
    }
}
