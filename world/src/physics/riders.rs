//! A shortcut through a pusher's search for what it moves: only entities that stand on something
//! other than the level, or whose boxes are near its own, are looked at.

use qcvm_vm::Entity;

use super::written::Purpose;
use crate::bindings::field::*;
use crate::bit_set::BitSet;
use crate::collision::{Bounds, Class};
use crate::kinds::MoveType;
use crate::world::World;

/// The entities that can be pushed and whose `groundentity` is not the world.
#[derive(Clone, Debug, Default)]
pub(crate) struct Riders(BitSet);

impl World {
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
        &mut self,
        pusher: Entity,
        bounds: &Bounds,
        after: Entity,
    ) -> Option<Entity> {
        if pusher == Entity::WORLD || !self.settings.shortcuts {
            return self.entities_after(after).next();
        }
        self.each_written(Purpose::Riding, |world, entity| {
            let pushable = world.is_pushable(entity);
            world.area.set_pushable(entity, pushable);
            world.riders.0.set(
                entity,
                pushable && world.get(entity, GROUND_ENTITY) != Entity::WORLD,
            );
        });
        let rides = |&entity: &Entity| self.get(entity, GROUND_ENTITY) == pusher;
        let mut next = self.riders.0.iter_from(after.index() + 1).find(rides);
        self.area
            .each_touching(Class::Pushable, bounds, after, |entity| {
                if entity > after && next.is_none_or(|next| entity < next) {
                    next = Some(entity);
                }
            });
        next
    }
}
