//! A player's turn in the physics frame: walking, climbing stairs, wading and getting unstuck.

use glam::Vec3;
use qcvm_vm::{Entity, Function, truncate};

use super::slide::Blocked;
use super::{STEP_HEIGHT, is_floor};
use crate::console::cvars::Cvar;
use crate::entity::bindings::field::*;
use crate::entity::bindings::{GlobalKey, global};
use crate::entity::kinds::{Contents, Flags, MoveType, Solid};
use crate::error::Result;
use crate::execute::Cause;
use crate::world::World;

/// Less than this along both axes counts as not having moved.
const NO_PROGRESS: f32 = 0.03125;
/// The sideways nudges that may get a player past a seam between hulls, in the order tried.
const NUDGES: [(f32, f32); 8] = [
    (2.0, 0.0),
    (0.0, 2.0),
    (-2.0, 0.0),
    (0.0, -2.0),
    (2.0, 2.0),
    (-2.0, 2.0),
    (2.0, -2.0),
    (-2.0, -2.0),
];

impl World {
    #[doc(alias = "SV_Physics_Client")]
    pub(super) fn run_player(&mut self, player: Entity) -> Result {
        self.call_for_player(global::PLAYER_PRE_THINK, player)?;
        self.limit_velocity(player);
        match MoveType(truncate(self.get(player, MOVE_TYPE).0) as f32) {
            MoveType::TOSS | MoveType::BOUNCE | MoveType::GIB => self.run_toss(player)?,
            kind @ (MoveType::NONE | MoveType::WALK | MoveType::FLY | MoveType::NOCLIP) => {
                if !self.think(player)? {
                    return Ok(());
                }
                match kind {
                    MoveType::WALK => self.run_walk(player)?,
                    MoveType::FLY => _ = self.slide(player, self.run.frame_time as f32)?,
                    MoveType::NOCLIP => self.advance(player, ORIGIN, VELOCITY),
                    _ => {}
                }
            }
            _ => return Err(self.bad_move_type(player)),
        }
        self.link_and_touch(player)?;
        self.call_for_player(global::PLAYER_POST_THINK, player)
    }

    #[inline(always)]
    fn call_for_player(&mut self, function: GlobalKey<Function>, player: Entity) -> Result {
        self.set_global(global::TIME, self.level.time as f32);
        self.set_global(global::SELF, player);
        self.execute(self.global(function), Cause::PlayerMove(player))
    }

    fn run_walk(&mut self, player: Entity) -> Result {
        let swimming = self.measure_water(player) > 1;
        if !swimming && !self.get(player, FLAGS).contains(Flags::WATER_JUMP) {
            self.add_gravity(player);
        }
        match !self.is_clearly_free(player) && self.is_stuck(player)? {
            true => self.get_unstuck(player)?,
            false => {
                let mut own = self.fields_mut(player);
                own.set(OLD_ORIGIN, own.get(ORIGIN));
            }
        }
        self.walk_and_climb(player)
    }

    /// Notes how many of the feet, the waist and the eyes are under.
    #[doc(alias = "SV_CheckWater")]
    fn measure_water(&mut self, player: Entity) -> u8 {
        let (origin, bounds) = (self.get(player, ORIGIN), self.own_box(player));
        let feet = self.contents_around(player, origin.with_z(origin.z + bounds.min.z + 1.0));
        let at = |height: f32| self.contents(origin.with_z(height));
        let (liquid, level) = match feet {
            feet if !feet.is_liquid() => (Contents::EMPTY, 0),
            feet if !at(origin.z + (bounds.min.z + bounds.max.z) * 0.5).is_liquid() => (feet, 1),
            feet if !at(origin.z + self.get(player, VIEW_OFFSET).z).is_liquid() => (feet, 2),
            feet => (feet, 3),
        };
        let mut own = self.fields_mut(player);
        own.set(WATER_TYPE, liquid.to_float());
        own.set(WATER_LEVEL, level.into());
        level
    }

    /// Moves a player who is inside something to where they last were not, or to a place nearby.
    #[doc(alias = "SV_CheckStuck")]
    #[cold]
    fn get_unstuck(&mut self, player: Entity) -> Result {
        let origin = self.get(player, ORIGIN);
        let offsets = (0..18i16)
            .flat_map(|z| (-1..=1i16).flat_map(move |x| (-1..=1i16).map(move |y| [x, y, z])));
        let nearby = offsets.map(|offset| origin + Vec3::from_array(offset.map(f32::from)));
        for place in std::iter::once(self.get(player, OLD_ORIGIN)).chain(nearby) {
            self.set(player, ORIGIN, place);
            if !self.is_stuck(player)? {
                return self.link_and_touch(player);
            }
        }
        self.set(player, ORIGIN, origin);
        Ok(())
    }

    /// Slides, and if a wall is in the way, tries again from a step higher.
    #[doc(alias = "SV_WalkMove")]
    fn walk_and_climb(&mut self, player: Entity) -> Result {
        let mut own = self.fields_mut(player);
        let (flags, origin, velocity) = (own.get(FLAGS), own.get(ORIGIN), own.get(VELOCITY));
        own.set(FLAGS, flags - Flags::ON_GROUND);
        let mut wall_normal = None;
        let first = self.slide_noting_wall(player, self.run.frame_time as f32, &mut wall_normal)?;
        if !first.by_wall
            || !flags.contains(Flags::ON_GROUND) && self.get(player, WATER_LEVEL) == 0.0
            || self.get(player, MOVE_TYPE) != MoveType::WALK
            || self.run.cvars[Cvar::NoStep] != 0.0
            || self
                .get(self.run.last_player, FLAGS)
                .contains(Flags::WATER_JUMP)
        {
            return Ok(());
        }
        self.climb(player, origin, velocity, wall_normal)
    }

    /// Makes a move again from a step higher, and keeps that if it ends on a floor.
    #[inline(never)]
    fn climb(
        &mut self,
        player: Entity,
        origin: Vec3,
        velocity: Vec3,
        mut wall_normal: Option<Vec3>,
    ) -> Result {
        let without_step = (self.get(player, ORIGIN), self.get(player, VELOCITY));

        self.set(player, ORIGIN, origin);
        self.push_entity(player, Vec3::new(0.0, 0.0, STEP_HEIGHT))?;
        self.set(player, VELOCITY, velocity.with_z(0.0));
        let mut second =
            self.slide_noting_wall(player, self.run.frame_time as f32, &mut wall_normal)?;
        let progress = (origin - self.get(player, ORIGIN)).abs();
        if (second.by_floor || second.by_wall)
            && progress.x < NO_PROGRESS
            && progress.y < NO_PROGRESS
        {
            second = self.nudge_past(player, velocity)?;
        }
        if let Some(normal) = wall_normal.filter(|_| second.by_wall) {
            self.apply_wall_friction(player, normal);
        }

        let drop = (f64::from(-STEP_HEIGHT) + f64::from(velocity.z) * self.run.frame_time) as f32;
        let landing = self.push_entity(player, Vec3::new(0.0, 0.0, drop))?;
        if !is_floor(landing.normal) {
            self.set(player, ORIGIN, without_step.0);
            self.set(player, VELOCITY, without_step.1);
        } else if self.get(player, SOLID) == Solid::BRUSH {
            // The engine asks this of the player where it means the floor, so it is hardly ever so.
            self.land(player, &landing);
        }
        Ok(())
    }

    #[doc(alias = "SV_TryUnstick")]
    fn nudge_past(&mut self, player: Entity, velocity: Vec3) -> Result<Blocked> {
        let origin = self.get(player, ORIGIN);
        for (x, y) in NUDGES {
            self.push_entity(player, Vec3::new(x, y, 0.0))?;
            self.set(player, VELOCITY, velocity.with_z(0.0));
            let blocked = self.slide(player, 0.1)?;
            let progress = (origin - self.get(player, ORIGIN)).abs();
            if progress.x > 4.0 || progress.y > 4.0 {
                return Ok(blocked);
            }
            self.set(player, ORIGIN, origin);
        }
        self.set(player, VELOCITY, Vec3::ZERO);
        Ok(Blocked::COMPLETELY)
    }

    /// Slows a player along a wall the more squarely they face it.
    #[doc(alias = "SV_WallFriction")]
    fn apply_wall_friction(&mut self, player: Entity, normal: Vec3) {
        let facing = normal.dot(self.axes(self.get(player, VIEW_ANGLE)).forward) + 0.5;
        if facing >= 0.0 {
            return;
        }
        let velocity = self.get(player, VELOCITY);
        let along = velocity - normal * normal.dot(velocity);
        self.set(
            player,
            VELOCITY,
            (along * (1.0 + facing)).with_z(velocity.z),
        );
    }
}
