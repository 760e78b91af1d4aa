//! Doors, lifts and trains. They keep their own clocks, which stop while they are blocked.

use glam::Vec3;
use qcvm_vm::{Entity, Function};

use crate::collision::Bounds;
use crate::entity::bindings::field::*;
use crate::entity::kinds::{Flags, MoveType, Solid};
use crate::error::Result;
use crate::execute::Cause;
use crate::world::World;

impl World {
    #[doc(alias = "SV_Physics_Pusher")]
    pub(super) fn run_pusher(&mut self, pusher: Entity) -> Result {
        let (clock, due) = (self.get(pusher, LOCAL_TIME), self.get(pusher, NEXT_THINK));
        // It moves only as far as its next think, so that it stops exactly where the game wants.
        let seconds = match f64::from(due) < f64::from(clock) + self.run.frame_time {
            true if due < clock => 0.0,
            true => due - clock,
            false => self.run.frame_time as f32,
        };
        if seconds != 0.0 {
            self.push(pusher, seconds)?;
        }
        if due > clock && due <= self.get(pusher, LOCAL_TIME) {
            self.run_think_function(pusher, self.level.time as f32)?;
        }
        Ok(())
    }

    #[doc(alias = "SV_PushMove")]
    fn push(&mut self, pusher: Entity, seconds: f32) -> Result {
        self.update(pusher, LOCAL_TIME, |clock| clock + seconds);
        let velocity = self.get(pusher, VELOCITY);
        if velocity == Vec3::ZERO {
            return Ok(());
        }
        let (origin, offset) = (self.get(pusher, ORIGIN), velocity * seconds);
        let destination = self.absolute_box(pusher).moved(offset);
        self.set(pusher, ORIGIN, origin + offset);
        self.link(pusher);

        self.caches.pushed.clear();
        self.spend(self.entity_count())?;
        let mut last = Entity::WORLD;
        while let Some(entity) = self.next_to_push(pusher, &destination, last) {
            self.spend(self.entity_count())?;
            last = entity;
            if !self.is_moved_by(entity, pusher, &destination)? {
                continue;
            }
            let before = self.get(entity, ORIGIN);
            self.caches.pushed.push((entity, before));
            if self.move_with_pusher(entity, pusher, offset)? {
                continue;
            }

            self.set(entity, ORIGIN, before);
            self.link_and_touch(entity)?;
            self.set(pusher, ORIGIN, origin);
            self.link(pusher);
            self.update(pusher, LOCAL_TIME, |clock| clock - seconds);
            return self.take_back_push(pusher, entity);
        }
        Ok(())
    }

    /// Whether an entity stands on the pusher, or is in its way.
    fn is_moved_by(&self, entity: Entity, pusher: Entity, destination: &Bounds) -> Result<bool> {
        if !self.is_pushable(entity) {
            return Ok(false);
        }
        if self.get(entity, FLAGS).contains(Flags::ON_GROUND)
            && self.get(entity, GROUND_ENTITY) == pusher
        {
            return Ok(true);
        }
        let bounds = self.absolute_box(entity);
        let apart =
            bounds.min.cmpge(destination.max).any() || bounds.max.cmple(destination.min).any();
        Ok(!apart && self.is_stuck(entity)?)
    }

    /// Moves an entity with the pusher, and says whether the pusher can go on.
    fn move_with_pusher(&mut self, entity: Entity, pusher: Entity, offset: Vec3) -> Result<bool> {
        if self.get(entity, MOVE_TYPE) != MoveType::WALK {
            self.update(entity, FLAGS, |flags| flags - Flags::ON_GROUND);
        }
        let solid = self.get(pusher, SOLID);
        if matches!(solid, Solid::BRUSH | Solid::BOX | Solid::SLIDE_BOX) {
            self.set(pusher, SOLID, Solid::NOT);
            self.push_entity(entity, offset)?;
            self.set(pusher, SOLID, solid);
        }
        let Bounds { min, max } = self.own_box(entity);
        if !self.is_stuck(entity)? || min.x == max.x {
            return Ok(true);
        }
        // A corpse or an item is crushed to a point.
        let crushable = matches!(self.get(entity, SOLID), Solid::NOT | Solid::TRIGGER);
        if crushable {
            let point = Vec3::new(0.0, 0.0, min.z);
            self.set(entity, MINS, point);
            self.set(entity, MAXS, point);
        }
        Ok(crushable)
    }

    fn take_back_push(&mut self, pusher: Entity, obstacle: Entity) -> Result {
        let blocked = self.get(pusher, BLOCKED);
        if blocked != Function::NULL {
            self.set_actors((pusher, obstacle));
            self.execute(
                blocked,
                Cause::Blocked {
                    pusher,
                    by: obstacle,
                },
            )?;
        }
        for place in 0..self.caches.pushed.len() {
            let (entity, before) = self.caches.pushed[place];
            self.set(entity, ORIGIN, before);
            self.link(entity);
        }
        Ok(())
    }
}
