//! Who can see whom: the player that monsters look for, and aiming.

use glam::Vec3;
use qcvm_vm::Entity;

use crate::collision::Clipping;
use crate::console::cvars::Cvar;
use crate::entity::bindings::field::*;
use crate::entity::bindings::global;
use crate::entity::kinds::Flags;
use crate::error::Result;
use crate::math::direction_and_length;
use crate::world::World;

/// Monsters all look for the same player, and for the next one after this long.
const TURN_SECONDS: f64 = 0.1;
/// The value of `takedamage` for something worth aiming at.
const AIM_TARGET: f32 = 2.0;
const AIM_HEIGHT: f32 = 20.0;
const AIM_RANGE: f32 = 2048.0;

/// The player whose turn it is to be looked for.
#[derive(Clone, Debug, Default)]
pub(crate) struct SightClient {
    player: Entity,
    chosen_at: f64,
    /// The leaf that the player was in then, and what can be seen from it.
    leaf: Option<usize>,
    visible: Vec<u8>,
}

impl World {
    /// A living player that `viewer` may be able to see. It is only ever the one whose turn it is.
    #[doc(alias = "checkclient")]
    pub fn visible_player(&mut self, viewer: Entity) -> Option<Entity> {
        if self.level.time - self.level.sight_client.chosen_at >= TURN_SECONDS {
            self.choose_next_player();
        }
        let player = self.level.sight_client.player;
        if !self.is_alive(player) {
            return None;
        }
        let bit = self.eye_leaf(viewer).checked_sub(1)?;
        (self.level.sight_client.visible.get(bit / 8)? >> (bit % 8) & 1 != 0).then_some(player)
    }

    fn is_alive(&self, player: Entity) -> bool {
        let dead = self.get(player, HEALTH) <= 0.0;
        self.is_in_use(player) && !dead
    }

    fn choose_next_player(&mut self) {
        let (slots, last) = (
            self.run.players.len() as u32,
            self.level.sight_client.player.0.max(1),
        );
        let mut others = (1..slots).map(|step| Entity((last - 1 + step) % slots + 1));
        let noticeable = |&player: &Entity| {
            self.is_alive(player) && !self.get(player, FLAGS).contains(Flags::NO_TARGET)
        };
        let player = others.find(noticeable).unwrap_or(Entity(last));
        (
            self.level.sight_client.player,
            self.level.sight_client.chosen_at,
        ) = (player, self.level.time);
        let leaf = self.eye_leaf(player);
        if self.level.sight_client.leaf.replace(leaf) != Some(leaf) {
            self.level
                .map
                .visibility
                .unpack(leaf, &mut self.level.sight_client.visible);
        }
    }

    fn eye_leaf(&mut self, entity: Entity) -> usize {
        let eye = self.get(entity, ORIGIN) + self.get(entity, VIEW_OFFSET);
        if self.caches.eye_leaves.len() < self.entity_count() {
            self.caches.eye_leaves.resize(self.entity_count(), None);
        }
        match self.caches.eye_leaves.get_mut(entity.index()) {
            Some(Some((last_eye, leaf))) if *last_eye == eye && self.settings.shortcuts => {
                *leaf as usize
            }
            Some(memory) => {
                self.work.add(self.caches.hulls.steps);
                let leaf = self.level.map.visibility.leaf_at(eye);
                *memory = Some((eye, leaf as u32));
                leaf
            }
            None => 0,
        }
    }

    /// The direction for a shot along `v_forward`, tilted up or down towards a target that is
    /// within the angle that `sv_aim` allows.
    pub fn aim(&self, shooter: Entity) -> Result<Vec3> {
        let (origin, forward) = (self.get(shooter, ORIGIN), self.global(global::FORWARD));
        let start = origin.with_z(origin.z + AIM_HEIGHT);
        let first_hit = |end: Vec3| {
            Ok::<_, crate::Error>(
                self.trace_line(start, end, Clipping::Everything, shooter)?
                    .entity,
            )
        };
        let team = self.get(shooter, TEAM);
        let has_allies = self.run.cvars[Cvar::Teamplay] != 0.0 && team > 0.0;
        let is_target = |entity: Entity| {
            self.get(entity, TAKE_DAMAGE) == AIM_TARGET
                && !(has_allies && self.get(entity, TEAM) == team)
        };
        if first_hit(start + forward * AIM_RANGE)?.is_some_and(is_target) {
            return Ok(forward);
        }

        self.spend(2 * self.entity_count())?;
        let (mut best, mut best_alignment) = (None, self.run.cvars[Cvar::Aim]);
        for entity in (1..self.entity_count() as u32).map(Entity) {
            if entity == shooter || !is_target(entity) {
                continue;
            }
            let centre = self.centre(entity);
            let alignment = direction_and_length(centre - start).0.dot(forward);
            let too_far_round = alignment < best_alignment;
            if !too_far_round && first_hit(centre)? == Some(entity) {
                (best, best_alignment) = (Some(entity), alignment);
            }
        }
        Ok(best.map_or(forward, |target| {
            let offset = self.get(target, ORIGIN) - origin;
            direction_and_length((forward * offset.dot(forward)).with_z(offset.z)).0
        }))
    }
}
