//! How monsters get about: in whole steps that either succeed or leave them where they were.

use glam::{Vec3, Vec3A};
use qcvm_vm::{Entity, truncate};

use crate::collision::{Bounds, Clipping};
use crate::entity::bindings::field::*;
use crate::entity::bindings::global;
use crate::entity::kinds::{Contents, Flags};
use crate::error::Result;
use crate::math::wrap_angle;
use crate::physics::STEP_HEIGHT;
use crate::world::World;

const DROP_DISTANCE: f32 = 256.0;
/// A goal that is nearer than this along an axis gives no reason to move along it.
const DEAD_ZONE: f32 = 10.0;

impl World {
    /// Takes a step along a heading, if the way is clear and there is floor to stand on.
    #[doc(alias = "walkmove")]
    pub fn walk(&mut self, entity: Entity, yaw: f32, distance: f32) -> Result<bool> {
        if !self.get(entity, FLAGS).intersects(Flags::SUPPORTED) {
            return Ok(false);
        }
        let (own, stride) = (self.global(global::SELF), self.stride(yaw, distance));
        let moved = self.step(entity, stride, true)?;
        self.set_global(global::SELF, own);
        Ok(moved)
    }

    /// Takes a step towards the entity's `goalentity`, looking for a way round what is in between.
    /// Returns `false` if the entity is falling, and so could not try.
    #[doc(alias = "SV_MoveToGoal")]
    pub fn move_to_goal(&mut self, entity: Entity, distance: f32) -> Result<bool> {
        if !self.get(entity, FLAGS).intersects(Flags::SUPPORTED) {
            return Ok(false);
        }
        let goal = self.get(entity, GOAL_ENTITY);
        if self.get(entity, ENEMY) != Entity::WORLD && self.is_within(entity, goal, distance) {
            return Ok(true);
        }
        // One time in four it looks for a better way even though the old one is open.
        if self.random() & 3 == 1
            || !self.step_towards(entity, self.get(entity, IDEAL_YAW), distance)?
        {
            self.choose_direction(entity, goal, distance)?;
        }
        Ok(true)
    }

    /// Turns towards `ideal_yaw` by at most `yaw_speed`.
    #[doc(alias = "changeyaw")]
    pub fn turn(&mut self, entity: Entity) {
        let angles = self.get(entity, ANGLES);
        let (current, ideal, speed) = (
            wrap_angle(angles.y),
            self.get(entity, IDEAL_YAW),
            self.get(entity, YAW_SPEED),
        );
        if current == ideal {
            return;
        }
        let turn = match ideal - current {
            turn if turn >= 180.0 => turn - 360.0,
            turn if turn <= -180.0 => turn + 360.0,
            turn => turn,
        };
        let turn = match turn > 0.0 {
            true if turn > speed => speed,
            false if turn < -speed => -speed,
            _ => turn,
        };
        self.set(entity, ANGLES, angles.with_y(wrap_angle(current + turn)));
    }

    /// Puts an entity on the floor below it, if there is one within 256 units.
    pub fn drop_to_floor(&mut self, entity: Entity) -> Result<bool> {
        let origin = self.get(entity, ORIGIN);
        let trace = self.trace_entity(
            entity,
            origin,
            origin.with_z(origin.z - DROP_DISTANCE),
            Clipping::Everything,
        )?;
        if trace.fraction == 1.0 || trace.all_solid {
            return Ok(false);
        }
        self.set(entity, ORIGIN, trace.end);
        self.link(entity);
        self.land(entity, &trace);
        Ok(true)
    }

    /// Whether there is floor, no more than a step down, under every corner of an entity.
    #[doc(alias = "SV_CheckBottom")]
    pub fn has_footing(&self, entity: Entity) -> Result<bool> {
        let Bounds { min, max } = self.own_box(entity).moved(self.get(entity, ORIGIN));
        let corners = [
            (min.x, min.y),
            (min.x, max.y),
            (max.x, min.y),
            (max.x, max.y),
        ];
        self.work.add(corners.len() * self.caches.hulls.steps);
        let under = |corner: Vec3A| corner.with_z(min.z - 1.0);
        if self
            .caches
            .hulls
            .is_solid_at_corners(under(min), under(max))
        {
            return Ok(true);
        }
        let floor_under = |(x, y): (f32, f32)| -> Result<Option<f32>> {
            let (top, bottom) = (
                Vec3::new(x, y, min.z),
                Vec3::new(x, y, min.z - 2.0 * STEP_HEIGHT),
            );
            let trace = self.trace_line(top, bottom, Clipping::Brushes, entity)?;
            Ok((trace.fraction != 1.0).then_some(trace.end.z))
        };
        let Some(middle) = floor_under(((min.x + max.x) * 0.5, (min.y + max.y) * 0.5))? else {
            return Ok(false);
        };
        for corner in corners {
            if floor_under(corner)?.is_none_or(|floor| middle - floor > STEP_HEIGHT) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn stride(&mut self, yaw: f32, distance: f32) -> Vec3 {
        let (sine, cosine) = self.caches.trigonometry.heading(yaw);
        Vec3::new(
            (cosine * f64::from(distance)) as f32,
            (sine * f64::from(distance)) as f32,
            0.0,
        )
    }

    #[doc(alias = "SV_CloseEnough")]
    fn is_within(&self, entity: Entity, goal: Entity, distance: f32) -> bool {
        let reach = self.absolute_box(entity).widened(Vec3A::splat(distance));
        self.absolute_box(goal).touches(&reach)
    }

    #[doc(alias = "SV_movestep")]
    fn step(&mut self, entity: Entity, stride: Vec3, touch: bool) -> Result<bool> {
        if self.get(entity, FLAGS).intersects(Flags::FLY | Flags::SWIM) {
            let moved = self.fly_step(entity, stride)?;
            if moved && touch {
                self.link_and_touch(entity)?;
            }
            return Ok(moved);
        }
        let origin = self.get(entity, ORIGIN);
        let mut top = origin + stride;
        top.z += STEP_HEIGHT;
        let bottom = top.with_z(top.z - 2.0 * STEP_HEIGHT);
        let mut trace = self.trace_entity(entity, top, bottom, Clipping::Everything)?;
        if trace.start_solid && !trace.all_solid {
            // There is no headroom to step up, but there may be room to walk on the level.
            trace = self.trace_entity(
                entity,
                top.with_z(top.z - STEP_HEIGHT),
                bottom,
                Clipping::Everything,
            )?;
        }
        if trace.start_solid {
            return Ok(false);
        }

        // One that has lost part of its floor may go anywhere, to get off the edge.
        let flags = self.get(entity, FLAGS);
        let desperate = flags.contains(Flags::PARTIAL_GROUND);
        let over_drop = trace.fraction == 1.0;
        if over_drop && !desperate {
            return Ok(false);
        }
        self.set(
            entity,
            ORIGIN,
            if over_drop {
                origin + stride
            } else {
                trace.end
            },
        );
        if !over_drop && self.has_footing(entity)? {
            if desperate {
                self.set(entity, FLAGS, flags - Flags::PARTIAL_GROUND);
            }
            self.set_ground(entity, trace.entity);
        } else if !desperate {
            self.set(entity, ORIGIN, origin);
            return Ok(false);
        }
        if touch {
            self.link_and_touch(entity)?;
        }
        if over_drop {
            self.update(entity, FLAGS, |flags| flags - Flags::ON_GROUND);
        }
        Ok(true)
    }

    /// The step of something that flies or swims. It tries to keep a little above its enemy.
    fn fly_step(&mut self, entity: Entity, stride: Vec3) -> Result<bool> {
        let (origin, enemy) = (self.get(entity, ORIGIN), self.get(entity, ENEMY));
        let level = origin + stride;
        let adjusted =
            (enemy != Entity::WORLD).then(|| match origin.z - self.get(enemy, ORIGIN).z {
                above if above > 40.0 => level.with_z(level.z - 8.0),
                above if above < 30.0 => level.with_z(level.z + 8.0),
                _ => level,
            });
        for end in adjusted.into_iter().chain([level]) {
            let trace = self.trace_entity(entity, origin, end, Clipping::Everything)?;
            if trace.fraction == 1.0 {
                if self.get(entity, FLAGS).contains(Flags::SWIM)
                    && self.contents(trace.end) == Contents::EMPTY
                {
                    break;
                }
                self.set(entity, ORIGIN, trace.end);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Turns towards a heading and says whether the way is open. The step is taken back if the
    /// entity has not yet turned far enough.
    #[doc(alias = "SV_StepDirection")]
    fn step_towards(&mut self, entity: Entity, yaw: f32, distance: f32) -> Result<bool> {
        self.set(entity, IDEAL_YAW, yaw);
        self.turn(entity);
        let (origin, stride) = (self.get(entity, ORIGIN), self.stride(yaw, distance));
        let open = self.step(entity, stride, false)?;
        // The difference is not wrapped, so this holds it back from turns in one direction only.
        let still_to_turn = self.get(entity, ANGLES).y - yaw;
        if open && still_to_turn > 45.0 && still_to_turn < 315.0 {
            self.set(entity, ORIGIN, origin);
        }
        self.link_and_touch(entity)?;
        Ok(open)
    }

    /// Tries the eight directions, from the most direct to turning back.
    #[doc(alias = "SV_NewChaseDir")]
    fn choose_direction(&mut self, entity: Entity, goal: Entity, distance: f32) -> Result {
        let old = wrap_angle(truncate(self.get(entity, IDEAL_YAW) / 45.0).wrapping_mul(45) as f32);
        let back = wrap_angle(old - 180.0);
        let offset = self.get(goal, ORIGIN) - self.get(entity, ORIGIN);
        let heading = |along: f32, positive: f32| match along {
            _ if along > DEAD_ZONE => Some(positive),
            _ if along < -DEAD_ZONE => Some(positive + 180.0),
            _ => None,
        };
        let mut straight = [heading(offset.x, 0.0), heading(offset.y, 90.0)];
        let diagonal =
            straight[0]
                .and(straight[1])
                .map(|_| match (offset.x > 0.0, offset.y > 0.0) {
                    (true, true) => 45.0,
                    (true, false) => 315.0,
                    (false, true) => 135.0,
                    // Not 225: the engine has always had it so.
                    (false, false) => 215.0,
                });
        let attempt = |world: &mut Self, yaws: &[Option<f32>]| -> Result<bool> {
            for &yaw in yaws.iter().flatten().filter(|&&yaw| yaw != back) {
                if world.step_towards(entity, yaw, distance)? {
                    return Ok(true);
                }
            }
            Ok(false)
        };

        if attempt(self, &[diagonal])? {
            return Ok(());
        }
        if self.random() & 1 != 0
            || truncate(offset.y).wrapping_abs() > truncate(offset.x).wrapping_abs()
        {
            straight.reverse();
        }
        if attempt(self, &straight)? || self.step_towards(entity, old, distance)? {
            return Ok(());
        }
        let mut compass: [_; 8] = std::array::from_fn(|eighth| Some(45.0 * eighth as f32));
        if self.random() & 1 == 0 {
            compass.reverse();
        }
        if attempt(self, &compass)? || self.step_towards(entity, back, distance)? {
            return Ok(());
        }

        self.set(entity, IDEAL_YAW, old);
        if !self.has_footing(entity)? {
            self.update(entity, FLAGS, |flags| flags | Flags::PARTIAL_GROUND);
        }
        Ok(())
    }
}
