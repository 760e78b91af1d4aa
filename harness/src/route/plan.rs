//! Choosing a goal that the player can get to, and the path to it.

use std::collections::BTreeSet;

use fastrand::Rng;
use qcvm_vm::{Entity, Vec3};
use qcvm_world::field::{CURRENT_AMMO, SHELLS, SOLID};
use qcvm_world::{Clipping, STEP_HEIGHT, Solid, World};

use super::ground::{Ground, Next, SPACING, SpotNumber, Visit, Waypoint};
use super::level::{Goal, is_monster, is_solid};
use super::moves::{Body, Footing};
use super::space::{Bounds, Cell, MUZZLE, Nearby, cell_of, direction, flat, length};

/// A player is at a place when this near to it.
pub(super) const AT_PLACE: Vec3 = Vec3::new(20.0, 20.0, 44.0);
/// How far from a spot a goal may be touched.
const REACH: f32 = SPACING + 4.0;
/// How far into a trigger the player goes, so as to be well onto a lift.
const DEPTH: f32 = 28.0;
const MELEE_RANGE: f32 = 48.0;
const MONSTER_RANGE: f32 = 400.0;
const SHOOTING_RANGE: f32 = 1400.0;
/// Only one spot in this many is tried for a line of fire, unless the target is within reach.
const SPOTS_BY_SHOT: u8 = 12;
/// All the spots that are this near to the player are tried for one.
const FIRST_SPOTS: u32 = 24;
/// What a shot costs for each unit of its length, and for being made while swimming.
const RANGE_COST: f32 = 0.7;
const SWIMMING_COST: f32 = 1500.0;
const SHORTEST_WANDER: u32 = 200;

/// A goal, and the way to it.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) goal: Goal,
    pub(super) path: Vec<Waypoint>,
    /// Where to go from the end of the path, or to shoot at.
    pub(super) aim: Vec3,
}

impl Plan {
    pub(super) fn wait() -> Self {
        Self {
            goal: Goal::Wait,
            path: Vec::new(),
            aim: Vec3::ZERO,
        }
    }
}

pub(super) fn has_ammunition(world: &World, player: Entity) -> bool {
    world.get(player, CURRENT_AMMO) > 0.0 || world.get(player, SHELLS) > 0.0
}

/// Whether a shot from a player's origin at a point would hit an entity.
pub(super) fn is_in_line(
    world: &World,
    body: &Body,
    from: Vec3,
    aim: Vec3,
    target: Entity,
) -> bool {
    let trace = world.trace_line(from + MUZZLE, aim, Clipping::Everything, body.entity);
    trace.is_ok_and(|trace| trace.entity == Some(target))
}

/// The cheapest way to a goal that a search has met so far.
#[derive(Clone, Copy)]
struct Best {
    cost: u32,
    goal: Goal,
    spot: SpotNumber,
    aim: Vec3,
}

pub(super) struct Planner<'a> {
    pub(super) world: &'a World,
    pub(super) body: &'a Body,
    pub(super) ground: &'a mut Ground,
    /// Triggers that carry a player away, so that no path leads through them.
    pub(super) barriers: &'a BTreeSet<Entity>,
    pub(super) random: &'a mut Rng,
}

impl Planner<'_> {
    /// The places of the player's origin at which it has got to a goal.
    fn bounds_of(&self, goal: Goal) -> Bounds {
        match goal {
            Goal::Touch(entity) | Goal::Shoot(entity) | Goal::Ride(entity) => {
                Bounds::of(self.world, entity).touched_by(self.body.bounds)
            }
            Goal::Place(point) => Bounds::point(point.map(|it| it as f32).into()).widened(AT_PLACE),
            Goal::Wait => Bounds::default(),
        }
    }

    /// Visits every spot that the player can get to without meeting a barrier.
    pub(super) fn search(&mut self, mut visit: impl FnMut(Visit) -> Next) {
        let is_there = |&&entity: &&Entity| {
            self.world.is_in_use(entity) && self.world.get(entity, SOLID) == Solid::TRIGGER
        };
        let bounds = |&entity: &Entity| self.bounds_of(Goal::Touch(entity));
        let boxes = self.barriers.iter().filter(is_there).map(bounds).collect();
        let mut barriers = Nearby::new(boxes, 0.0);
        self.ground.search(self.world, |spot| {
            let mut near = barriers.around(spot.area, spot.spot.position);
            match visit(spot) {
                Next::GoOn if near.any(|(_, it)| it.overlaps(&spot.column)) => Next::GoRound,
                next => next,
            }
        });
    }

    /// The plan for the goal whose price and path together cost the least.
    pub(super) fn cheapest(&mut self, offers: &[(Goal, u32)]) -> Option<Plan> {
        let mut random = self.random.fork();
        let lowest_price = offers.iter().map(|&(_, price)| price).min()?;
        let (world, body) = (self.world, self.body);
        let boxes = Vec::from_iter(offers.iter().map(|&(goal, _)| self.bounds_of(goal)));
        let mut nearby = Nearby::new(boxes.clone(), MELEE_RANGE);
        let is_shot = |&index: &usize| matches!(offers[index].0, Goal::Shoot(_));
        let mut shots = Vec::from_iter((0..offers.len()).filter(is_shot));
        shots.retain(|_| has_ammunition(world, body.entity));
        let mut best = None::<Best>;
        self.search(|visit| {
            let lowest = |best: &Option<Best>| best.map_or(u32::MAX, |best| best.cost);
            if visit.cost.saturating_add(lowest_price) >= lowest(&best) {
                return Next::Stop;
            }
            let mut consider = |index: usize, is_far: bool| {
                let (goal, price) = offers[index];
                let cost = visit.cost.saturating_add(price);
                if cost < lowest(&best)
                    && let Some((aim, extra)) =
                        approach(world, body, &visit, goal, boxes[index], is_far)
                    && let cost = cost.saturating_add(extra as u32)
                    && cost < lowest(&best)
                {
                    let spot = visit.number;
                    best = Some(Best {
                        cost,
                        goal,
                        spot,
                        aim,
                    });
                }
            };
            let mut reach = visit.column.widened(Vec3::new(REACH, REACH, 2.0));
            match visit.spot.footing {
                Footing::Floor => reach.max.z += body.jump_height(),
                Footing::Liquid => reach = reach.widened(Vec3::Z * 32.0),
                Footing::Slope => {}
            }
            let near = nearby.around(visit.area, visit.spot.position);
            for (index, _) in near.filter(|(_, bounds)| bounds.overlaps(&reach)) {
                consider(index, false);
            }
            if !shots.is_empty() && (visit.cost < FIRST_SPOTS || random.u8(0..SPOTS_BY_SHOT) == 0) {
                shots.iter().for_each(|&index| consider(index, true));
            }
            Next::GoOn
        });
        let Best {
            goal, spot, aim, ..
        } = best?;
        let path = self.ground.path_to(spot);
        Some(Plan { goal, path, aim })
    }

    /// A plan to go to some spot within a random distance, in a cell that has had few visits.
    pub(super) fn somewhere(&mut self, visits: impl Fn(Cell) -> u32) -> Option<Plan> {
        let (mut random, mut best) = (self.random.fork(), None::<(u32, Visit)>);
        let range = SHORTEST_WANDER << random.u8(0..6);
        self.search(|visit| {
            let price = visits(cell_of(visit.spot.position)).min(99) << 16 | random.u32(0..1 << 18);
            if best.is_none_or(|(lowest, _)| price < lowest) {
                best = Some((price, visit));
            }
            if visit.cost < range {
                Next::GoOn
            } else {
                Next::Stop
            }
        });
        let (_, Visit { number, spot, .. }) = best?;
        Some(Plan {
            goal: Goal::place(spot.position),
            path: self.ground.path_to(number),
            aim: spot.position,
        })
    }
}

/// If a goal can be had from a spot, where to aim, and what that adds to the cost. `bounds` are the
/// places of an origin that touches the goal.
fn approach(
    world: &World,
    body: &Body,
    visit: &Visit,
    goal: Goal,
    bounds: Bounds,
    is_far: bool,
) -> Option<(Vec3, f32)> {
    let (from, centre) = (visit.spot.position, bounds.centre());
    let level = |way: Vec3| match visit.spot.footing {
        Footing::Liquid => way,
        _ => flat(way),
    };
    let sweep = |to: Vec3| body.sweep(world, from, to, Clipping::Brushes);
    let stand_on = |entity| {
        let floor = sweep(from - Vec3::Z * 2.0)?.entity;
        (floor == Some(entity)).then(|| (from, length(flat(centre - from)).min(96.0) * 8.0))
    };
    match goal {
        Goal::Shoot(entity) => {
            let target = Bounds::of(world, entity);
            let range = match is_monster(world, entity) {
                _ if !is_far => MELEE_RANGE,
                true => MONSTER_RANGE,
                false => SHOOTING_RANGE,
            };
            let distance = Some(target.distance(from + MUZZLE)).filter(|&it| it <= range)?;
            // A brush need not fill its box, so each spot tries another point of it.
            let mut random = Rng::with_seed(visit.number.into());
            let shares = Vec3::new(random.f32(), random.f32(), random.f32());
            let inner = target.widened(-(target.max - target.min) * 0.4);
            let aims = [
                inner.nearest(from + MUZZLE),
                target.min + (target.max - target.min) * (shares * 0.7 + 0.15),
            ];
            let aim = aims
                .into_iter()
                .find(|&aim| is_in_line(world, body, from, aim, entity))?;
            let is_unsteady = is_far && visit.spot.footing != Footing::Floor;
            let cost = distance * RANGE_COST + f32::from(is_unsteady) * SWIMMING_COST;
            Some((aim, cost))
        }
        Goal::Ride(entity) => stand_on(entity),
        Goal::Touch(entity) if is_solid(world, entity) => {
            let ways =
                [bounds.nearest(from) - from, centre - from].map(|way| direction(level(way)));
            let mut aims = ways.into_iter().map(|way| from + way * (REACH + 4.0));
            let hits = |&aim: &Vec3| {
                // A door may stand on a step.
                [Vec3::ZERO, Vec3::Z * STEP_HEIGHT].into_iter().any(|lift| {
                    let trace = body.sweep(world, from + lift, aim + lift, Clipping::Everything);
                    trace.is_some_and(|trace| trace.entity == Some(entity))
                })
            };
            let Some(aim) = aims.find(hits) else {
                return stand_on(entity);
            };
            Some((
                aim,
                length(level(bounds.nearest(from) - from)) + length(flat(centre - from)) * 0.5,
            ))
        }
        Goal::Touch(_) | Goal::Place(_) => {
            let depth = Vec3::splat(DEPTH).min((bounds.max - bounds.min) * 0.5);
            let inside = bounds.widened(-depth).nearest(from);
            let end = sweep(from + level(inside - from))?.end;
            // A trigger overhead is jumped to, and one that is dropped through needs nothing more.
            let column = Bounds::point(end).including(end.with_z(visit.column.max.z));
            if bounds.overlaps(&column) {
                return Some((end, length(inside - end)));
            }
            let top = end + Vec3::Z * body.jump_height();
            let top = body.sweep(world, end, top, Clipping::Brushes)?.end;
            (bounds.overlaps(&column.including(top))).then_some((top, 100.0))
        }
        Goal::Wait => None,
    }
}
