//! One frame of physics: every entity in slot order, each as its move type says.

mod ballistic;
mod monster;
mod pusher;
mod riders;
mod schedule;
mod slide;
mod walk;

use glam::{Vec3, Vec3A};
use qcvm_vm::{Entity, Function};

use crate::collision::{Clipping, Trace, lanes};
use crate::console::cvars::Cvar;
use crate::entity::bindings::field::*;
use crate::entity::bindings::{FieldKey, global};
use crate::entity::kinds::{Flags, MoveType, Solid};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::event::Warning;
use crate::execute::Cause;
use crate::world::World;
pub(crate) use riders::Riders;
pub(crate) use schedule::Schedule;

/// The highest stair that players and monsters walk up.
pub const STEP_HEIGHT: f32 = 18.0;

/// Whether a surface is level enough to stand on.
fn is_floor(normal: Vec3) -> bool {
    f64::from(normal.z) > 0.7
}

impl World {
    #[doc(alias = "SV_Physics")]
    pub(crate) fn run_physics(&mut self) -> Result {
        self.set_actors((Entity::WORLD, Entity::WORLD));
        self.set_global(global::TIME, self.level.time as f32);
        self.execute(self.global(global::START_FRAME), Cause::StartFrame)?;

        // In QuakeSpasm, entities in slots that are added during the frame wait for the next one.
        let frozen = self.run.cvars[Cvar::FreezeNonClients] != 0.0;
        let mut end = if frozen {
            1 + self.run.players.len()
        } else {
            self.entity_count()
        };
        self.wake_due_entities();
        let mut first = 0;
        while let Some(entity) = self.next_to_run(first..end) {
            let mut settled = false;
            self.prefetch_fields(entity);
            if self.is_in_use(entity) {
                settled = self.run_entity(entity)?;
                self.track_turn(entity);
            }
            self.set_alarm(entity, settled);
            first = entity.index() + 1;
            if self.profile.rules.runs_new_entities && !frozen {
                end = self.entity_count();
            }
        }

        let retouch = self.global(global::FORCE_RETOUCH);
        if retouch != 0.0 {
            self.set_global(global::FORCE_RETOUCH, retouch - 1.0);
        }
        if self.run.cvars[Cvar::FreezeNonClients] == 0.0 {
            self.level.time += self.run.frame_time;
        }
        Ok(())
    }

    /// Says whether the entity was checked for entering or leaving water, to no effect.
    #[inline(always)]
    fn run_entity(&mut self, entity: Entity) -> Result<bool> {
        if self.global(global::FORCE_RETOUCH) != 0.0 {
            self.link_and_touch(entity)?;
        }
        if let Some(client) = self.client_index(entity) {
            if self.run.players[client].connected {
                self.run_player(entity)?;
            }
            return Ok(false);
        }
        match self.get(entity, MOVE_TYPE) {
            MoveType::STEP => return self.run_step(entity),
            MoveType::PUSH => self.run_pusher(entity)?,
            MoveType::NONE => _ = self.think(entity)?,
            MoveType::NOCLIP => self.run_noclip(entity)?,
            MoveType::TOSS
            | MoveType::GIB
            | MoveType::BOUNCE
            | MoveType::FLY
            | MoveType::MISSILE => {
                self.run_toss(entity)?;
            }
            _ => return Err(self.bad_move_type(entity)),
        }
        Ok(false)
    }

    #[cold]
    fn bad_move_type(&self, entity: Entity) -> Error {
        let number = self.get(entity, MOVE_TYPE).0;
        Error::refused(format!(
            "{} has movetype {number}, which the engine cannot move it by",
            self.describe(entity)
        ))
    }

    /// Runs an entity's think function if it is due in this frame. Says whether the entity is left.
    #[doc(alias = "SV_RunThink")]
    #[inline]
    fn think(&mut self, entity: Entity) -> Result<bool> {
        let due = self.get(entity, NEXT_THINK);
        if due <= 0.0 || f64::from(due) > self.level.time + self.run.frame_time {
            return Ok(true);
        }
        // It sees the time that it asked for, unless that is past.
        let time = if f64::from(due) < self.level.time {
            self.level.time as f32
        } else {
            due
        };
        self.track_think(entity, time);
        self.run_think_function(entity, time)?;
        Ok(self.is_in_use(entity))
    }

    #[inline]
    fn run_think_function(&mut self, entity: Entity, time: f32) -> Result {
        let mut own = self.fields_mut(entity);
        own.set(NEXT_THINK, 0.0);
        let think = own.get(THINK);
        self.set_global(global::TIME, time);
        self.set_actors((entity, Entity::WORLD));
        self.execute(think, Cause::Think(entity))
    }

    /// Tells two entities that they have collided.
    #[doc(alias = "SV_Impact")]
    #[inline(always)]
    fn impact(&mut self, mover: Entity, obstacle: Entity) -> Result {
        let is_felt =
            [mover, obstacle].map(|entity| self.get(entity, TOUCH)) != [Function::NULL; 2];
        self.set_global(global::TIME, self.level.time as f32);
        if is_felt {
            self.run_impact_functions(mover, obstacle)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn run_impact_functions(&mut self, mover: Entity, obstacle: Entity) -> Result {
        let actors = self.actors();
        for (own, other) in [(mover, obstacle), (obstacle, mover)] {
            let touch = self.get(own, TOUCH);
            if touch != Function::NULL && self.get(own, SOLID) != Solid::NOT {
                self.set_actors((own, other));
                self.emit_contact(|_| Event::Touch { entity: own, other });
                self.execute_unless_empty(touch, Cause::Impact { mover, obstacle })?;
            }
        }
        self.set_actors(actors);
        Ok(())
    }

    /// Moves an entity in a straight line until it hits something, leaving its velocity alone.
    #[doc(alias = "SV_PushEntity")]
    fn push_entity(&mut self, entity: Entity, offset: Vec3) -> Result<Trace> {
        let clipping = match (self.get(entity, MOVE_TYPE), self.get(entity, SOLID)) {
            (MoveType::MISSILE, _) => Clipping::Missile,
            (_, Solid::TRIGGER | Solid::NOT) => Clipping::Brushes,
            _ => Clipping::Everything,
        };
        let origin = self.get(entity, ORIGIN);
        let trace = self.trace_entity(entity, origin, origin + offset, clipping)?;
        self.set(entity, ORIGIN, trace.end);
        self.link_and_touch(entity)?;
        if let Some(obstacle) = trace.entity {
            self.impact(entity, obstacle)?;
        }
        Ok(trace)
    }

    /// Stands an entity on what a trace hit.
    pub(crate) fn land(&mut self, entity: Entity, trace: &Trace) {
        self.update(entity, FLAGS, |flags| flags | Flags::ON_GROUND);
        self.set_ground(entity, trace.entity);
    }

    #[doc(alias = "SV_AddGravity")]
    #[inline(always)]
    fn add_gravity(&mut self, entity: Entity) {
        let (gravity, seconds) = (self.run.cvars[Cvar::Gravity], self.run.frame_time);
        let mut own = self.fields_mut(entity);
        let weight = own.get(GRAVITY);
        let change = f64::from(if weight == 0.0 { 1.0 } else { weight } * gravity) * seconds;
        own.update(VELOCITY, |velocity| {
            velocity.with_z((f64::from(velocity.z) - change) as f32)
        });
    }

    #[doc(alias = "SV_CheckVelocity")]
    #[inline(always)]
    fn limit_velocity(&mut self, entity: Entity) {
        let within = |key: FieldKey<Vec3>, limit: f32| {
            lanes(self.get(entity, key))
                .abs()
                .cmplt(Vec3A::splat(limit))
        };
        if !(within(VELOCITY, self.run.cvars[Cvar::MaxVelocity]) & within(ORIGIN, f32::INFINITY))
            .all()
        {
            self.correct_velocity(entity);
        }
    }

    #[cold]
    fn correct_velocity(&mut self, entity: Entity) {
        for (key, field) in [(VELOCITY, "velocity"), (ORIGIN, "origin")] {
            let vector = self.get(entity, key);
            if !vector.is_finite() {
                self.set(
                    entity,
                    key,
                    Vec3::select(vector.is_finite_mask(), vector, Vec3::ZERO),
                );
                self.warn(|_| Warning::NotFinite { entity, field });
            }
        }
        let limit = self.run.cvars[Cvar::MaxVelocity];
        let clamp = |speed: f32| match speed {
            _ if speed > limit => limit,
            _ if speed < -limit => -limit,
            _ => speed,
        };
        self.update(entity, VELOCITY, |velocity| velocity.map(clamp));
    }

    /// Adds a frame's worth of one field to another.
    #[inline(always)]
    fn advance(&mut self, entity: Entity, value: FieldKey<Vec3>, rate: FieldKey<Vec3>) {
        let seconds = self.run.frame_time as f32;
        let mut own = self.fields_mut(entity);
        own.set(value, own.get(value) + own.get(rate) * seconds);
    }
}
