//! A shortcut through a pusher's search for what it moves: only entities that stand on something
//! other than the level, or whose boxes are near its own, are looked at.

use qcvm_vm::Entity;

use crate::collision::{Bounds, Class};
use crate::entity::bindings::field::*;
use crate::entity::bit_set::BitSet;
use crate::entity::kinds::MoveType;
use crate::world::World;

/// The entities whose `groundentity` is not the world.
#[derive(Clone, Debug, Default)]
pub(crate) struct Riders(BitSet);

impl World {
    /// Called when `groundentity` may have been written.
    pub(crate) fn note_ground(&mut self, entity: Entity) {
        let rides = self.get(entity, GROUND_ENTITY) != Entity::WORLD;
        self.caches.riders.0.set(entity, rides);
    }

    /// It is nearly always what it was, and then no index needs to hear of it.
    #[inline(always)]
    pub(crate) fn set_ground(&mut self, entity: Entity, ground: Option<Entity>) {
        let ground = ground.unwrap_or_default();
        if self.get(entity, GROUND_ENTITY) != ground {
            self.set(entity, GROUND_ENTITY, ground);
        }
    }

    pub(super) fn is_pushable(&self, entity: Entity) -> bool {
        self.is_in_use(entity)
            && !matches!(
                self.get(entity, MOVE_TYPE),
                MoveType::PUSH | MoveType::NONE | MoveType::NOCLIP
            )
    }

    /// The next entity that a pusher moving into `bounds` might move. Moving one runs QuakeC that
    /// can change anything, so each is looked for afresh.
    pub(super) fn next_to_push(
        &self,
        pusher: Entity,
        bounds: &Bounds,
        after: Entity,
    ) -> Option<Entity> {
        if pusher == Entity::WORLD || !self.settings.shortcuts {
            return self.entities_after(after).next();
        }
        let rides = |&entity: &Entity| {
            self.get(entity, GROUND_ENTITY) == pusher && self.is_pushable(entity)
        };
        let mut next = self
            .caches
            .riders
            .0
            .iter_from(after.index() + 1)
            .find(rides);
        for class in Class::EVERYONE {
            let (found, _) = self.level.area.find(class, bounds, pusher);
            self.level
                .area
                .each_found(found, class, bounds, pusher, |entity| {
                    if entity > after
                        && next.is_none_or(|next| entity < next)
                        && self.is_pushable(entity)
                    {
                        next = Some(entity);
                    }
                });
        }
        next
    }
}
