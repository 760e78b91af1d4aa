//! Carrying out a plan: getting to its goal, doing what that asks for, and coming to rest.

use std::collections::BTreeSet;

use qcvm_vm::{Entity, Vec3};
use qcvm_world::STEP_HEIGHT;

use super::ground::SpotNumber;
use super::level::{Goal, can_be_hurt, is_busy, is_monster, is_moving, is_solid};
use super::manner::{Manner, Style};
use super::plan::{AT_PLACE, Plan};
use super::player::{Controls, Played, Player};
use super::space::{Bounds, flat, length};

/// A player who goes faster than this just after a touch has been thrown.
const THROWN_SPEED: f32 = 480.0;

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
