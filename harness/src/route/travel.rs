//! Carrying out a plan with a player's controls: running, jumping, fighting and waiting.

use std::collections::BTreeSet;

use fastrand::Rng;
use qcvm_vm::{Entity, Vec3};
use qcvm_world::field::{CURRENT_AMMO, HEALTH, SOLID, VELOCITY};
use qcvm_world::{Clipping, Solid};

use super::ground::{SpotNumber, Waypoint};
use super::level::{Goal, can_be_hurt, is_busy, is_monster, is_moving, is_solid};
use super::moves::STEP_HEIGHT;
use super::plan::{AT_PLACE, MUZZLE, Plan, has_ammunition, is_in_line};
use super::player::{Act, Controls, Played, Player};
use super::space::{Bounds, direction, flat, length, view_along};

/// The deceleration that a player counts on when stopping at a point.
const BRAKING: f32 = 1800.0;
/// The speed at which to take a corner by a ledge.
const CAREFUL_SPEED: f32 = 150.0;
/// A player who is this far below the next waypoint has fallen off the path.
const FALLEN: f32 = 88.0;
const RUN_UP: f32 = 48.0;
/// A player who goes faster than this just after a touch has been thrown.
const THROWN_SPEED: f32 = 480.0;
/// The impulses that select weapons, with those that are safest at any range first.
const WEAPONS: [u8; 8] = [2, 4, 5, 3, 7, 8, 6, 1];

/// How a plan is carried out. A number stands for some departures from the plain way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Manner {
    Plain,
    Varied(u64),
    /// It may also run off in any direction afterwards.
    Wild(u64),
}

/// The choices that a [`Manner`] stands for.
#[derive(Debug, Default)]
struct Style {
    /// How much slower than top speed to go, as a share of it.
    slowing: f32,
    first_weapon: usize,
    /// Whether to go on without waiting for what the goal set in motion.
    hurries: bool,
    /// Runs to make afterwards, each as its direction, its seconds and whether to jump.
    dashes: Vec<(Vec3, f32, bool)>,
}

impl Manner {
    fn style(self, goal: Goal) -> Style {
        let (Self::Varied(seed) | Self::Wild(seed)) = self else {
            return Style::default();
        };
        let mut random = Rng::with_seed(seed);
        let dashes = match goal {
            _ if self != Self::Wild(seed) => 0,
            Goal::Place(_) | Goal::Wait => random.u8(0..4),
            _ => random.u8(0..5).saturating_sub(2),
        };
        let mut dash = |_| {
            let mut part = || random.f32() - 0.5;
            let way = direction(Vec3::new(part(), part(), part() * 0.5));
            (way, 0.2 + random.f32() * random.f32() * 3.0, random.bool())
        };
        Style {
            dashes: (0..dashes).map(&mut dash).collect(),
            slowing: [0.35, 0.6, 0.0][usize::from(random.u8(0..6).min(2))],
            first_weapon: random.u8(0..8).saturating_sub(3).into(),
            hurries: random.u8(0..4) == 0,
        }
    }
}

/// What came of a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Reached,
    /// The player did not get to this spot.
    Stuck(SpotNumber),
    Missed,
}

impl Player<'_> {
    /// Ends with the player at rest if that can be, and every key released.
    pub(super) fn travel(&mut self, plan: &Plan, manner: Manner) -> Played<Outcome> {
        let style = manner.style(plan.goal);
        let busy = BTreeSet::from_iter(self.level.movers().filter(|&it| is_busy(self.world, it)));
        let outcome = match self.follow(plan, &style)? {
            Outcome::Reached => self.act(plan, &style)?,
            outcome => outcome,
        };
        if let (Outcome::Reached, Goal::Touch(entity)) = (outcome, plan.goal)
            && length(self.velocity()) > THROWN_SPEED
            && self.velocity().z > -THROWN_SPEED * 0.5
        {
            self.record.carriers.insert(entity);
        }
        for &(way, seconds, jumps) in &style.dashes {
            for tick in 0..self.ticks(seconds) {
                let jump = jumps && (tick % 2 == 1 || self.floor().is_none());
                let wish = way * self.body.speed;
                self.tick(Controls {
                    jump,
                    wish,
                    ..self.steer(wish)
                })?;
            }
        }
        // A button that springs back is not worth waiting for.
        let button = plan
            .goal
            .entity()
            .filter(|&it| self.level.has_target(self.world, it));
        let button = button.filter(|&it| self.floor() != Some(it));
        self.settle(|mover| !style.hurries && !busy.contains(&mover) && Some(mover) != button)?;
        self.look_at_movers();
        Ok(outcome)
    }

    fn has_touched(&self, goal: Goal) -> bool {
        matches!(goal, Goal::Touch(entity) if self.record.touched.contains(&entity))
    }

    /// Controls that head for a point, and stop there if asked to.
    fn head_for(&self, point: Vec3, speed: f32, stops: bool) -> Controls {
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

    fn follow(&mut self, plan: &Plan, style: &Style) -> Played<Outcome> {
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
    fn obstacle(&self, point: Vec3) -> Option<Entity> {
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
    fn move_to(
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

    /// Shoots at an entity until it dies or gives way, and says whether it did.
    fn fight(&mut self, enemy: Entity, aim: Option<Vec3>, style: &Style) -> Played<bool> {
        let (own, first_health) = (self.body.entity, self.world.get(enemy, HEALTH));
        let (mut weapons, mut lowest) = (
            WEAPONS.iter().skip(style.first_weapon).take(4),
            first_health,
        );
        let is_unarmed =
            self.world.get(own, CURRENT_AMMO) == 0.0 && has_ammunition(self.world, own);
        let mut impulse = (is_unarmed || style.first_weapon > 0)
            .then(|| weapons.next())
            .flatten();
        let mut idle_ticks = 0;
        for _ in 0..self.ticks(40.0) {
            let is_gone =
                self.world.get(enemy, SOLID) == Solid::NOT || is_moving(self.world, enemy);
            if !can_be_hurt(self.world, enemy) || is_gone {
                self.note(enemy, Act::Shot);
                return Ok(true);
            }
            let (bounds, health) = (Bounds::of(self.world, enemy), self.world.get(enemy, HEALTH));
            let aim = aim
                .filter(|_| !is_monster(self.world, enemy))
                .unwrap_or(bounds.centre());
            idle_ticks = if health < lowest { 0 } else { idle_ticks + 1 };
            lowest = lowest.min(health);
            let is_clear = is_in_line(self.world, self.body, self.position(), aim, enemy);
            self.record.faced.extend(is_clear.then_some(enemy));
            if idle_ticks > self.ticks(1.1) {
                (impulse, idle_ticks) = (weapons.next().filter(|_| is_clear), 0);
                if impulse.is_none() {
                    break;
                }
            }
            let way = aim - self.position() - MUZZLE;
            let closes_in =
                self.world.get(own, CURRENT_AMMO) == 0.0 && bounds.distance(self.position()) > 32.0;
            let wanted = direction(flat(way)) * self.body.speed * f32::from(closes_in);
            self.tick(Controls {
                view: Some(view_along(
                    way,
                    if length(way) > 256.0 { 4.0 } else { 0.25 },
                )),
                attack: impulse.is_none(),
                impulse: impulse.take().copied(),
                ..self.steer(wanted)
            })?;
        }
        Ok(false)
    }

    /// Does what the goal asks for, from the end of its path.
    fn act(&mut self, plan: &Plan, style: &Style) -> Played<Outcome> {
        let is_carried = |player: &Self| {
            !player.record.carriers.is_empty() || length(player.velocity()) > THROWN_SPEED
        };
        let is_done = match plan.goal {
            Goal::Shoot(enemy) => {
                if let Some(last) = plan
                    .path
                    .last()
                    .filter(|_| !is_monster(self.world, enemy) && !self.is_riding())
                {
                    self.move_to(|_| last.position, 0.5, is_carried)?;
                }
                self.fight(enemy, Some(plan.aim), style)?
            }
            Goal::Ride(mover) => {
                let centre = |player: &Self| Bounds::of(player.world, mover).centre();
                let start = centre(self);
                self.move_to(|player| plan.aim + centre(player) - start, 0.5, |_| false)?;
                self.floor() == Some(mover)
            }
            Goal::Touch(entity) => {
                let is_solid = is_solid(self.world, entity);
                let is_done = |it: &Self| is_carried(it) || is_solid && it.has_touched(plan.goal);
                self.move_to(
                    |_| plan.aim,
                    if self.is_swimming() { 1.0 } else { 0.4 },
                    is_done,
                )?;
                if !self.has_touched(plan.goal) && !is_carried(self) {
                    if let Some(enemy) = self
                        .obstacle(plan.aim)
                        .filter(|&it| can_be_hurt(self.world, it))
                    {
                        self.fight(enemy, None, style)?;
                    }
                    for tick in 0..self.ticks(0.4) {
                        let jump = tick == 0 && plan.aim.z > self.position().z;
                        self.tick(Controls {
                            jump,
                            ..self.head_for(plan.aim, self.body.speed, true)
                        })?;
                    }
                }
                self.has_touched(plan.goal)
            }
            Goal::Place(_) => {
                self.move_to(|_| plan.aim, 0.4, is_carried)?;
                (self.position() - plan.aim)
                    .abs()
                    .cmple(AT_PLACE * 2.0)
                    .all()
            }
            Goal::Wait => self.wait().map(|()| true)?,
        };
        Ok(if is_done {
            Outcome::Reached
        } else {
            Outcome::Missed
        })
    }

    /// Waits until a mover stops. Beside one that is busy, the wait is short, so that there is a
    /// chance to step on or off it.
    fn wait(&mut self) -> Played {
        let is_near = self.level.has_busy_mover_near(self.world, self.position());
        let mut moving = Vec::new();
        for _ in 0..self.ticks(if is_near { 1.0 } else { 8.0 }) {
            self.tick(self.steer(Vec3::ZERO))?;
            if moving.iter().any(|&mover| !is_moving(self.world, mover)) {
                break;
            }
            moving = self.level.moving(self.world);
        }
        Ok(())
    }

    /// Comes to rest, and waits for some of the movers to finish. A game that has taken the
    /// controls is asked to go on, by pressing jump.
    pub(super) fn settle(&mut self, awaits: impl Fn(Entity) -> bool) -> Played {
        let (start, first_place) = (self.world.current_tick(), self.position());
        loop {
            let (ticks, is_frozen) = (self.world.current_tick() - start, self.is_frozen());
            let is_awaited = |mover| awaits(mover) && is_busy(self.world, mover);
            let seconds = match self.floor() {
                _ if is_frozen => 60.0,
                None if !self.is_swimming() => 8.0,
                Some(floor) if floor != Entity::WORLD && is_awaited(floor) => {
                    // Only a lift is ridden to its end. On the way along, there may be things to do.
                    let way = self.position() - first_place;
                    if way.z.abs() < STEP_HEIGHT.max(length(flat(way))) {
                        1.5
                    } else {
                        20.0
                    }
                }
                _ if self.level.movers().any(is_awaited) => 4.0,
                _ if length(flat(self.velocity())) > 60.0 => 0.5,
                _ => 0.05,
            };
            if ticks >= self.ticks(seconds) && is_frozen {
                return Err(self.ending_when_held());
            } else if ticks >= self.ticks(seconds) {
                return self.tick(Controls::default());
            }
            let brakes = self.is_supported() && !is_frozen && length(self.velocity()) > 40.0;
            self.tick(Controls {
                jump: is_frozen && ticks / self.ticks(0.5) % 2 == 1,
                ..if brakes {
                    self.steer(Vec3::ZERO)
                } else {
                    Controls::default()
                }
            })?;
        }
    }
}
