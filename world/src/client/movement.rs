//! From the keys that a player holds to a velocity: friction and acceleration, on foot, in the air
//! and in water. The physics frame does the moving.

use glam::Vec3;
use qcvm_vm::{Entity, truncate};

use crate::collision::Clipping;
use crate::console::cvars::Cvar;
use crate::entity::bindings::field::*;
use crate::entity::kinds::{Flags, MoveType};
use crate::error::Result;
use crate::math::{direction_and_length, length};
use crate::world::World;

/// In the air, a player can gain only this much speed in the direction of their keys.
const AIR_SPEED: f32 = 30.0;
const SINKING_SPEED: f32 = 60.0;
const SWIMMING_SHARE: f64 = 0.7;
/// Degrees a second by which the kick of a weapon wears off.
const PUNCH_RECOVERY: f64 = 10.0;

/// Takes a loss that was worked out in double precision from a value, which stops at zero.
fn reduced(value: f32, loss: f64) -> f32 {
    let rest = (f64::from(value) - loss) as f32;
    if rest < 0.0 { 0.0 } else { rest }
}

impl World {
    /// `keys` is forward, sideways and up.
    #[doc(alias = "SV_ClientThink")]
    pub(super) fn accelerate_player(&mut self, player: Entity, keys: Vec3) -> Result {
        let move_type = self.get(player, MOVE_TYPE);
        if move_type == MoveType::NONE {
            return Ok(());
        }
        // A zero would come out of this as it went in.
        if self.get(player, PUNCH_ANGLE) != Vec3::ZERO {
            let (direction, punch) = direction_and_length(self.get(player, PUNCH_ANGLE));
            self.set(
                player,
                PUNCH_ANGLE,
                direction * reduced(punch, PUNCH_RECOVERY * self.run.frame_time),
            );
        }
        if self.get(player, HEALTH) <= 0.0 {
            return Ok(());
        }
        self.turn_body(player);

        let ghost = move_type == MoveType::NOCLIP;
        if self.get(player, FLAGS).contains(Flags::WATER_JUMP) {
            self.jump_from_water(player);
        } else if ghost && self.run.cvars[Cvar::AlternativeNoclip] != 0.0 {
            self.fly_freely(player, keys);
        } else if !ghost && self.get(player, WATER_LEVEL) >= 2.0 {
            self.swim(player, keys);
        } else {
            self.run(player, keys)?;
        }
        Ok(())
    }

    /// The body follows the view with a third of its pitch, and leans into sideways motion.
    #[doc(alias = "V_CalcRoll")]
    fn turn_body(&mut self, player: Entity) {
        let mut angles = self.get(player, ANGLES);
        let sideways = self.get(player, VELOCITY).dot(self.axes(angles).right);
        let (full_lean, full_speed) = (
            self.run.cvars[Cvar::RollAngle],
            self.run.cvars[Cvar::RollSpeed],
        );
        let lean = if sideways.abs() < full_speed {
            sideways.abs() * full_lean / full_speed
        } else {
            full_lean
        };
        angles.z = if sideways < 0.0 { -lean } else { lean } * 4.0;
        if self.get(player, FIX_ANGLE) == 0.0 {
            let view = self.get(player, VIEW_ANGLE) + self.get(player, PUNCH_ANGLE);
            (angles.x, angles.y) = (-view.x / 3.0, view.y);
        }
        self.set(player, ANGLES, angles);
    }

    #[doc(alias = "SV_WaterJump")]
    #[cold]
    fn jump_from_water(&mut self, player: Entity) {
        if self.level.time > f64::from(self.get(player, TELEPORT_TIME))
            || self.get(player, WATER_LEVEL) == 0.0
        {
            self.update(player, FLAGS, |flags| flags - Flags::WATER_JUMP);
            self.set(player, TELEPORT_TIME, 0.0);
        }
        let push = self.get(player, MOVE_DIRECTION);
        self.update(player, VELOCITY, |velocity| push.with_z(velocity.z));
    }

    /// The velocity that the forward and sideways keys ask for, facing this way.
    fn wish(&mut self, angles: Vec3, keys: Vec3) -> Vec3 {
        let axes = self.axes(angles);
        axes.forward * keys.x + axes.right * keys.y
    }

    /// A wished velocity and its speed, cut down to `sv_maxspeed`.
    fn within_top_speed(&self, wish: Vec3, speed: f32) -> (Vec3, f32) {
        let limit = self.run.cvars[Cvar::MaxSpeed];
        if speed > limit {
            (wish * (limit / speed), limit)
        } else {
            (wish, speed)
        }
    }

    /// Gains speed along a direction: `gain`, but no more than is `lacking`.
    fn accelerate(&mut self, player: Entity, direction: Vec3, lacking: f32, gain: f64) {
        if lacking <= 0.0 {
            return;
        }
        let gain = if gain as f32 > lacking {
            lacking
        } else {
            gain as f32
        };
        self.update(player, VELOCITY, |velocity| velocity + direction * gain);
    }

    #[doc(alias = "SV_NoclipMove")]
    #[cold]
    fn fly_freely(&mut self, player: Entity, keys: Vec3) {
        let mut velocity = self.wish(self.get(player, VIEW_ANGLE), keys);
        velocity.z += keys.z * 2.0;
        let ((direction, speed), limit) = (
            direction_and_length(velocity),
            self.run.cvars[Cvar::MaxSpeed],
        );
        self.set(
            player,
            VELOCITY,
            if speed > limit {
                direction * limit
            } else {
                velocity
            },
        );
    }

    #[doc(alias = "SV_WaterMove")]
    #[inline(never)]
    fn swim(&mut self, player: Entity, keys: Vec3) {
        let mut wish = self.wish(self.get(player, VIEW_ANGLE), keys);
        wish.z += if keys == Vec3::ZERO {
            -SINKING_SPEED
        } else {
            keys.z
        };
        let (wish, wish_speed) = self.within_top_speed(wish, length(wish));
        let wish_speed = (f64::from(wish_speed) * SWIMMING_SHARE) as f32;

        let velocity = self.get(player, VELOCITY);
        let mut speed = length(velocity);
        if speed != 0.0 {
            let slowed = reduced(
                speed,
                self.run.frame_time * f64::from(speed) * f64::from(self.run.cvars[Cvar::Friction]),
            );
            self.set(player, VELOCITY, velocity * (slowed / speed));
            speed = slowed;
        }
        if wish_speed != 0.0 {
            let gain =
                f64::from(self.run.cvars[Cvar::Accelerate] * wish_speed) * self.run.frame_time;
            self.accelerate(
                player,
                direction_and_length(wish).0,
                wish_speed - speed,
                gain,
            );
        }
    }

    #[doc(alias = "SV_AirMove")]
    fn run(&mut self, player: Entity, mut keys: Vec3) -> Result {
        // So that a player cannot back straight into the teleporter that they came out of.
        if self.level.time < f64::from(self.get(player, TELEPORT_TIME)) && keys.x < 0.0 {
            keys.x = 0.0;
        }
        let move_type = self.get(player, MOVE_TYPE);
        let on_foot = MoveType(truncate(move_type.0) as f32) == MoveType::WALK;
        let wish = self
            .wish(self.get(player, ANGLES), keys)
            .with_z(if on_foot { 0.0 } else { keys.z });
        let (direction, wish_speed) = direction_and_length(wish);
        let (wish, wish_speed) = self.within_top_speed(wish, wish_speed);
        let acceleration = self.run.cvars[Cvar::Accelerate];

        if move_type == MoveType::NOCLIP {
            self.set(player, VELOCITY, wish);
        } else if self.get(player, FLAGS).contains(Flags::ON_GROUND) {
            self.apply_friction(player)?;
            let gain = f64::from(acceleration) * self.run.frame_time * f64::from(wish_speed);
            self.accelerate(
                player,
                direction,
                wish_speed - self.get(player, VELOCITY).dot(direction),
                gain,
            );
        } else {
            // The cap is on the speed wanted, not on the gain, which is what makes air control work.
            let (direction, speed) = direction_and_length(wish);
            let wanted = if speed > AIR_SPEED { AIR_SPEED } else { speed };
            let gain = f64::from(acceleration * wish_speed) * self.run.frame_time;
            self.accelerate(
                player,
                direction,
                wanted - self.get(player, VELOCITY).dot(direction),
                gain,
            );
        }
        Ok(())
    }

    #[doc(alias = "SV_UserFriction")]
    fn apply_friction(&mut self, player: Entity) -> Result {
        let (origin, velocity) = (self.get(player, ORIGIN), self.get(player, VELOCITY));
        let speed = (velocity.x * velocity.x + velocity.y * velocity.y).sqrt();
        if speed == 0.0 {
            return Ok(());
        }
        // There is more of it just before a drop.
        let ahead = (origin + velocity / speed * 16.0).with_z(origin.z + self.get(player, MINS).z);
        let floor = self.trace_line(
            ahead,
            ahead.with_z(ahead.z - 34.0),
            Clipping::Brushes,
            player,
        )?;
        let mut friction = self.run.cvars[Cvar::Friction];
        if floor.fraction == 1.0 {
            friction *= self.run.cvars[Cvar::EdgeFriction];
        }
        let stop_speed = self.run.cvars[Cvar::StopSpeed];
        let braked = if speed < stop_speed {
            stop_speed
        } else {
            speed
        };
        let slowed = reduced(
            speed,
            self.run.frame_time * f64::from(braked) * f64::from(friction),
        );
        self.set(player, VELOCITY, velocity * (slowed / speed));
        Ok(())
    }
}
