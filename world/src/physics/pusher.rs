//! Doors, lifts and trains. They keep their own clocks, which stop while they are blocked.

use glam::Vec3;
use qcvm_vm::{Entity, Function, truncate};

use crate::collision::{Bounds, Clipping, Trace};
use crate::entity::bindings::field::*;
use crate::entity::kinds::{Flags, MoveType, Solid};
use crate::error::Result;
use crate::execute::Cause;
use crate::world::World;

/// How far a stuck rider is raised: the gap that traces keep from a surface.
const NUDGE: f32 = 1.0 / 32.0;
/// Below this, `sv_gameplayfix_elevators` has only players raised, and at 0 nothing.
const NUDGE_EVERYTHING: f32 = 2.0;

/// Why a pusher moves an entity.
#[derive(Clone, Copy, PartialEq)]
enum Contact {
    Riding,
    InTheWay,
}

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
            let Some(contact) = self.contact_with(entity, pusher, &destination)? else {
                continue;
            };
            let before = self.get(entity, ORIGIN);
            self.caches.pushed.push((entity, before));
            if self.move_with_pusher(entity, pusher, offset, contact)? {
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

    fn contact_with(
        &self,
        entity: Entity,
        pusher: Entity,
        destination: &Bounds,
    ) -> Result<Option<Contact>> {
        let truncates = self.profile.rules.truncates_pushed_move_types;
        if !self.is_pushable(entity) || truncates && self.has_fixed_whole_move_type(entity) {
            return Ok(None);
        }
        if self.get(entity, FLAGS).contains(Flags::ON_GROUND)
            && self.get(entity, GROUND_ENTITY) == pusher
        {
            return Ok(Some(Contact::Riding));
        }
        let Bounds { min, max } = self.absolute_box(entity);
        let apart = match truncates {
            true => !(min.cmplt(destination.max) & max.cmpgt(destination.min)).all(),
            false => min.cmpge(destination.max).any() || max.cmple(destination.min).any(),
        };
        Ok((!apart && self.is_stuck(entity)?).then_some(Contact::InTheWay))
    }

    /// The engine shifts a bit by the move type, and a processor takes a shift's count modulo 32.
    #[cold]
    fn has_fixed_whole_move_type(&self, entity: Entity) -> bool {
        let whole = truncate(self.get(entity, MOVE_TYPE).0) & 31;
        matches!(
            MoveType(whole as f32),
            MoveType::PUSH | MoveType::NONE | MoveType::NOCLIP
        )
    }

    /// Moves an entity with the pusher, and says whether the pusher can go on.
    fn move_with_pusher(
        &mut self,
        entity: Entity,
        pusher: Entity,
        offset: Vec3,
        contact: Contact,
    ) -> Result<bool> {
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
            return Ok(true);
        }
        Ok(self.profile.rules.nudges_riders
            && contact == Contact::Riding
            && self.nudge_rider(entity, pusher)?)
    }

    /// Raises a rider that is stuck in its pusher, and says whether that frees it. It is not linked.
    #[cold]
    fn nudge_rider(&mut self, rider: Entity, pusher: Entity) -> Result<bool> {
        let level = (self.run.cvars.value(b"sv_gameplayfix_elevators")).unwrap_or(NUDGE_EVERYTHING);
        let is_allowed =
            level >= NUDGE_EVERYTHING || level != 0.0 && rider.index() <= self.run.players.len();
        let origin = self.get(rider, ORIGIN);
        let Trace { entity, .. } =
            self.trace_entity(rider, origin, origin, Clipping::Everything)?;
        if !is_allowed || entity != Some(pusher) {
            return Ok(false);
        }
        self.set(rider, ORIGIN, origin.with_z(origin.z + NUDGE));
        Ok(!self.is_stuck(rider)?)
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
