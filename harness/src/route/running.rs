//! Following a path with a player's controls: running, swimming and jumping.

use qcvm_vm::{Entity, Vec3};
use qcvm_world::field::{SOLID, VELOCITY};
use qcvm_world::{Clipping, STEP_HEIGHT, Solid};

use super::ground::Waypoint;
use super::level::{Goal, can_be_hurt, is_monster, is_moving};
use super::manner::Style;
use super::plan::Plan;
use super::player::{Controls, Played, Player};
use super::space::{Bounds, direction, flat, length};
use super::travel::Outcome;

/// The deceleration that a player counts on when stopping at a point.
const BRAKING: f32 = 1800.0;
/// The speed at which to take a corner by a ledge.
const CAREFUL_SPEED: f32 = 150.0;
/// A player who is this far below the next waypoint has fallen off the path.
const FALLEN: f32 = 88.0;
const RUN_UP: f32 = 48.0;

impl Player<'_> {
    pub(super) fn has_touched(&self, goal: Goal) -> bool {
        matches!(goal, Goal::Touch(entity) if self.record.touched.contains(&entity))
    }

    /// Controls that head for a point, and stop there if asked to.
    pub(super) fn head_for(&self, point: Vec3, speed: f32, stops: bool) -> Controls {
        let way = point - self.position();
        let way = if self.is_swimming() { way } else { flat(way) };
        let stopping = (2.0 * BRAKING * length(way)).sqrt();
        self.steer(direction(way) * if stops { speed.min(stopping) } else { speed })
    }

    /// How far a point is. Height does not count on a lift, which has moved since the plan was made.
    fn distance_to(&self, point: Vec3) -> f32 {
        let way = point - self.position();
        let height = if self.is_riding() { 0.0 } else { way.z };
        length(way.with_z((height.abs() - STEP_HEIGHT).max(0.0)))
    }

    /// The first waypoint from `next` on that the player has yet to pass.
    fn advance(&self, path: &[Waypoint], next: usize) -> usize {
        let stride = length(self.velocity()) / self.world.settings().rate as f32;
        let mut passed = next;
        for (index, point) in path.iter().enumerate().skip(next).take(6) {
            if point.is_jumped_to && index > next {
                break;
            }
            let near = if point.is_by_ledge { 9.0f32 } else { 18.0 };
            if self.distance_to(point.position) < near.max(stride) {
                passed = index + 1;
            }
        }
        passed
    }

    /// Has the waypoints that lie on a sliding floor go with it, as far as the player can.
    fn drift(&self, path: &mut [Waypoint]) {
        let Some(floor) = self.floor().filter(|_| self.is_riding()) else {
            return;
        };
        let (from, velocity) = (self.position(), flat(self.world.get(floor, VELOCITY)));
        let ahead = self
            .body
            .sweep(self.world, from, from + velocity * 0.1, Clipping::Brushes);
        if ahead.is_some_and(|trace| trace.fraction == 1.0) {
            let top = Bounds::of(self.world, floor).touched_by(self.body.bounds);
            for point in path.iter_mut().filter(|it| top.distance(it.position) < 1.0) {
                point.position += velocity / self.world.settings().rate as f32;
            }
        }
    }

    pub(super) fn follow(&mut self, plan: &Plan, style: &Style) -> Played<Outcome> {
        let (mut path, top_speed) = (plan.path.clone(), self.body.speed * (1.0 - style.slowing));
        let (mut next, mut nearest, mut idle_ticks) = (0, f32::MAX, 0);
        let (mut hops, mut delays) = (0, 0);
        loop {
            self.drift(&mut path[next..]);
            let passed = self.advance(&path, next);
            if passed > next {
                (next, nearest, idle_ticks, hops) = (passed, f32::MAX, 0, 0);
            }
            let is_carried = !self.record.carriers.is_empty() || self.is_frozen();
            let Some(point) = path.get(next).filter(|_| !is_carried) else {
                let is_there = !is_carried || self.has_touched(plan.goal);
                return Ok(if is_there {
                    Outcome::Reached
                } else {
                    Outcome::Missed
                });
            };
            if point.is_jumped_to && idle_ticks == 0 && nearest == f32::MAX {
                self.jump(path[next - 1].position, point.position)?;
            }
            if self.position().z < point.position.z - FALLEN
                && self.is_supported()
                && !self.is_riding()
            {
                return Ok(Outcome::Stuck(point.number));
            }
            let distance = self.distance_to(point.position);
            if distance < nearest - 1.0 {
                (nearest, idle_ticks) = (distance, 0);
            }
            idle_ticks += 1;
            let mut controls = self.run_towards(&path[next..], top_speed);
            if idle_ticks > self.ticks(if self.is_swimming() { 0.6 } else { 0.25 }) {
                if self.has_touched(plan.goal) {
                    return Ok(Outcome::Reached);
                }
                (idle_ticks, delays) = (1, delays + 1);
                match self.obstacle(point.position) {
                    _ if delays > 40 => return Ok(Outcome::Missed),
                    Some(enemy) if can_be_hurt(self.world, enemy) && hops < 3 => {
                        hops += u8::from(!self.fight(enemy, None, style)?);
                    }
                    Some(mover) if is_moving(self.world, mover) => {}
                    _ if self.is_riding() => return Ok(Outcome::Missed),
                    _ if !self.is_supported() && delays < 20 => {}
                    _ if hops < 2 && distance < 96.0 => (hops, controls.jump) = (hops + 1, true),
                    _ => return Ok(Outcome::Stuck(point.number)),
                }
            }
            self.tick(controls)?;
        }
    }

    /// Controls for the rest of a path, which slow down for a corner by a ledge, and for a drop.
    fn run_towards(&self, path: &[Waypoint], top_speed: f32) -> Controls {
        let (position, first) = (self.position(), path[0].position);
        let heading = direction(flat(first - position));
        let turns = |pair: &[Waypoint]| {
            let way = direction(flat(pair[1].position - pair[0].position));
            pair[0].is_by_ledge && way.dot(heading) < 0.8
        };
        let speed = match path.windows(2).take(3).any(turns) && self.floor().is_some() {
            true => top_speed.min(CAREFUL_SPEED),
            false => top_speed,
        };
        let is_drop = first.z < position.z - STEP_HEIGHT * 2.0;
        // The spot may be only just clear of the ledge.
        let beyond = flat(self.velocity()) * f32::from(is_drop && self.floor().is_some()) * 0.02;
        let mut controls = self.head_for(first + beyond, speed, is_drop);
        if self.is_swimming() && first.z > position.z + STEP_HEIGHT {
            // A player climbs out of water by swimming at the bank, head above the surface.
            controls.wish =
                heading * self.body.speed * length(flat(first - position)).min(8.0) / 8.0;
            controls.wish.z = self.body.speed;
        }
        controls
    }

    /// What the player would bump into on the way to a point, or else a monster that is upon them.
    pub(super) fn obstacle(&self, point: Vec3) -> Option<Entity> {
        let (from, world) = (self.position(), &*self.world);
        let ways = [flat(point - from), point - from].map(|way| direction(way) * 16.0);
        let trace = |way: Vec3| {
            self.body
                .sweep(world, from, from + way, Clipping::Everything)
        };
        let mut hits = ways.into_iter().filter_map(|way| trace(way)?.entity);
        hits.find(|&hit| hit != Entity::WORLD).or_else(|| {
            world.entities_after(self.body.entity).find(|&other| {
                is_monster(world, other)
                    && can_be_hurt(world, other)
                    && world.get(other, SOLID) != Solid::NOT
                    && Bounds::of(world, other)
                        .touched_by(self.body.bounds)
                        .distance(from)
                        < 8.0
            })
        })
    }

    /// Moves towards a point for a while, until `is_done` says so.
    pub(super) fn move_to(
        &mut self,
        point: impl Fn(&Self) -> Vec3,
        seconds: f32,
        is_done: impl Fn(&Self) -> bool,
    ) -> Played {
        for _ in 0..self.ticks(seconds) {
            let way = point(self) - self.position();
            let distance = length(if self.is_swimming() { way } else { flat(way) });
            if distance < 4.0 || is_done(self) {
                break;
            }
            self.tick(self.head_for(point(self), self.body.speed, true))?;
        }
        Ok(())
    }

    /// Backs away for a run-up if need be, jumps at `from`, and steers for `to` until it lands.
    fn jump(&mut self, from: Vec3, to: Vec3) -> Played {
        let (way, speed) = (direction(flat(to - from)), self.body.speed);
        let is_long = length(flat(to - from)) > 40.0;
        let is_running = self.velocity().dot(way) > speed * 0.85;
        if is_long && !is_running {
            let has_floor = |&point: &Vec3| {
                let above = from + Vec3::Z * STEP_HEIGHT * 0.5;
                let sweep = |from, to| self.body.sweep(self.world, from, to, Clipping::Brushes);
                let back = sweep(above, point.with_z(above.z)).filter(|it| it.fraction == 1.0);
                let floor = back.and_then(|it| sweep(it.end, it.end - Vec3::Z * STEP_HEIGHT * 2.0));
                floor.is_some_and(|floor| floor.fraction < 1.0)
            };
            let starts = (1..=6u8).map(|part| from - way * RUN_UP * f32::from(part) / 6.0);
            let start = starts.take_while(has_floor).last().unwrap_or(from);
            self.move_to(|_| start, 0.7, |_| false)?;
        }
        for _ in 0..self.ticks(0.6) {
            let stride = self.velocity().dot(way) / self.world.settings().rate as f32;
            if (self.position() - from).dot(way) + stride >= 0.0 && self.floor().is_some() {
                break;
            }
            self.tick(self.head_for(from + way * 48.0, speed, false))?;
        }
        for tick in 0..self.ticks(12.0) {
            let controls = self.head_for(to + way * 6.0, speed, true);
            self.tick(Controls {
                jump: tick == 0,
                ..controls
            })?;
            if self.is_supported() || !self.record.carriers.is_empty() {
                break;
            }
        }
        Ok(())
    }
}
