//! Things that move by themselves: missiles, grenades, gibs, and monsters as they fall.

use glam::Vec3;
use qcvm_vm::Entity;

use super::is_floor;
use super::slide::deflect;
use crate::console::cvars::Cvar;
use crate::entity::bindings::field::*;
use crate::entity::kinds::{Contents, Flags, MoveType};
use crate::error::Result;
use crate::world::World;

/// Something that bounces up more slowly than this comes to rest.
const MIN_BOUNCE_SPEED: f32 = 60.0;

impl World {
    #[doc(alias = "SV_Physics_Noclip")]
    pub(super) fn run_noclip(&mut self, entity: Entity) -> Result {
        if self.think(entity)? {
            self.advance(entity, ANGLES, ANGULAR_VELOCITY);
            self.advance(entity, ORIGIN, VELOCITY);
            self.link(entity);
        }
        Ok(())
    }

    #[doc(alias = "SV_Physics_Toss")]
    pub(super) fn run_toss(&mut self, entity: Entity) -> Result {
        if !self.think(entity)? || self.get(entity, FLAGS).contains(Flags::ON_GROUND) {
            return Ok(());
        }
        self.limit_velocity(entity);
        if !matches!(
            self.get(entity, MOVE_TYPE),
            MoveType::FLY | MoveType::MISSILE
        ) {
            self.add_gravity(entity);
        }
        self.advance(entity, ANGLES, ANGULAR_VELOCITY);
        let trace = self.push_entity(
            entity,
            self.get(entity, VELOCITY) * self.run.frame_time as f32,
        )?;
        if trace.fraction == 1.0 || !self.is_in_use(entity) {
            return Ok(());
        }

        let bounces = self.get(entity, MOVE_TYPE) == MoveType::BOUNCE;
        let velocity = deflect(
            self.get(entity, VELOCITY),
            trace.normal,
            if bounces { 1.5 } else { 1.0 },
        );
        self.set(entity, VELOCITY, velocity);
        if is_floor(trace.normal) && (velocity.z < MIN_BOUNCE_SPEED || !bounces) {
            self.land(entity, &trace);
            self.set(entity, VELOCITY, Vec3::ZERO);
            self.set(entity, ANGULAR_VELOCITY, Vec3::ZERO);
        }
        // Only after a hit, so a grenade splashes when it reaches the bottom.
        self.change_water(entity, self.contents(self.get(entity, ORIGIN)))
            .map(drop)
    }

    /// Says whether its check for water changed nothing.
    #[doc(alias = "SV_Physics_Step")]
    #[inline(always)]
    pub(super) fn run_step(&mut self, entity: Entity) -> Result<bool> {
        if !self.get(entity, FLAGS).intersects(Flags::SUPPORTED) {
            self.fall(entity)?;
        }
        self.think(entity)?;
        self.check_water_transition(entity)
    }

    fn fall(&mut self, entity: Entity) -> Result {
        let fast = f64::from(self.get(entity, VELOCITY).z)
            < f64::from(self.run.cvars[Cvar::Gravity]) * -0.1;
        self.add_gravity(entity);
        self.limit_velocity(entity);
        self.slide(entity, self.run.frame_time as f32)?;
        self.link_and_touch(entity)?;
        if fast && self.get(entity, FLAGS).contains(Flags::ON_GROUND) {
            self.start_sound(entity, 0, b"demon/dland2.wav", 255, 1.0)?;
        }
        Ok(())
    }

    /// Splashes on entering or leaving a liquid. Says whether nothing changed.
    #[doc(alias = "SV_CheckWaterTransition")]
    #[inline(always)]
    fn check_water_transition(&mut self, entity: Entity) -> Result<bool> {
        let before = [self.get(entity, WATER_TYPE), self.get(entity, WATER_LEVEL)];
        let contents = self.contents_around(entity, self.get(entity, ORIGIN));
        if contents == Contents::EMPTY && before == [Contents::EMPTY.to_float(); 2] {
            return Ok(true);
        }
        self.change_water(entity, contents)
    }

    #[inline(never)]
    fn change_water(&mut self, entity: Entity, contents: Contents) -> Result<bool> {
        let before = [self.get(entity, WATER_TYPE), self.get(entity, WATER_LEVEL)];
        let (is_new, was_dry) = (before[0] == 0.0, before[0] == Contents::EMPTY.to_float());
        // Out of water the level is set to the contents, a negative number that games test for.
        let after = match is_new || contents.is_liquid() {
            true => [contents.to_float(), 1.0],
            false => [Contents::EMPTY.to_float(), contents.to_float()],
        };
        if after == before {
            return Ok(true);
        }
        if !is_new && contents.is_liquid() == was_dry {
            self.start_sound(entity, 0, b"misc/h2ohit1.wav", 255, 1.0)?;
        }
        self.set(entity, WATER_TYPE, after[0]);
        self.set(entity, WATER_LEVEL, after[1]);
        Ok(false)
    }
}
