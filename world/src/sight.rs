//! Who can see whom: the level's visibility data, the player that monsters look for, and aiming.

use glam::Vec3;
use qcvm_vm::Entity;

use crate::bindings::field::*;
use crate::bindings::global;
use crate::collision::{Bounds, Clipping, Node};
use crate::cvars::Cvar;
use crate::error::Result;
use crate::formats::bsp::{Bsp, Leaf};
use crate::kinds::{Contents, Flags};
use crate::math::direction_and_length;
use crate::work::Work;
use crate::world::World;

/// Monsters all look for the same player, and for the next one after this long.
const TURN_SECONDS: f64 = 0.1;
/// The value of `takedamage` for something worth aiming at.
const AIM_TARGET: f32 = 2.0;
const AIM_HEIGHT: f32 = 20.0;
const AIM_RANGE: f32 = 2048.0;
/// A client's view sways, so it is sent what can be seen from this far around its eyes.
const VIEW_MARGIN: f32 = 8.0;
pub(crate) const MOST_TOUCHED_LEAVES: usize = 32;

/// Which leaves of a level may be seen from which. Leaf 0 is everything solid.
#[derive(Debug, Default)]
pub(crate) struct Visibility {
    nodes: Vec<Node>,
    leaves: Vec<Leaf>,
    packed: Vec<u8>,
    row_bytes: usize,
}

impl Visibility {
    pub(crate) fn new(map: Bsp<'_>) -> Self {
        Self {
            row_bytes: map.submodels[0].visible_leaves.div_ceil(8),
            packed: map.visibility.to_vec(),
            nodes: map.nodes,
            leaves: map.leaves,
        }
    }

    /// Unlike a hull test, this is in single precision, and a point on a plane is behind it.
    #[doc(alias = "Mod_PointInLeaf")]
    fn leaf_at(&self, point: Vec3) -> usize {
        let mut child = if self.nodes.is_empty() { !0 } else { 0 };
        while let Some(node) = self.nodes.get(child as u32 as usize) {
            let in_front = point.dot(node.plane.normal) - node.plane.distance > 0.0;
            child = node.child(!in_front);
        }
        !child as usize
    }

    /// A bit for each leaf from 1 on that a client with its eyes here may see.
    #[doc(alias = "SV_FatPVS")]
    pub(crate) fn seen_from_around(&self, eyes: Vec3, work: &Work) -> Vec<u8> {
        let (mut seen, mut row) = (vec![0; self.row_bytes], Vec::new());
        let mut pending = vec![0];
        while let Some(child) = pending.pop().filter(|_| !work.is_spent()) {
            work.add(2);
            if let Some(node) = self.nodes.get(child as u32 as usize) {
                let distance = eyes.dot(node.plane.normal) - node.plane.distance;
                let [front, back] = node.children;
                pending.extend((distance >= -VIEW_MARGIN).then_some(front));
                pending.extend((distance <= VIEW_MARGIN).then_some(back));
            } else if self.is_open(child) {
                work.add(4 * self.row_bytes);
                self.unpack(!child as usize, &mut row);
                seen.iter_mut()
                    .zip(&row)
                    .for_each(|(seen, bits)| *seen |= bits);
            }
        }
        seen
    }

    /// Adds the open leaves under a node that a box is in, by their bits in a row.
    #[doc(alias = "SV_FindTouchedLeafs")]
    pub(crate) fn touched_leaves(
        &self,
        child: i32,
        bounds: &Bounds,
        found: &mut Vec<usize>,
        work: &Work,
    ) {
        work.add(2);
        if found.len() == MOST_TOUCHED_LEAVES || work.is_spent() {
            return;
        }
        let Some(Node { plane, children }) = self.nodes.get(child as u32 as usize) else {
            return found.extend(
                (!child as usize)
                    .checked_sub(1)
                    .filter(|_| self.is_open(child)),
            );
        };
        let (min, max) = (Vec3::from(bounds.min), Vec3::from(bounds.max));
        let sides = match plane.axis as usize {
            axis @ 0..3 if plane.distance <= min[axis] => [true, false],
            axis @ 0..3 => [plane.distance < max[axis], true],
            _ => {
                let negative = plane.normal.cmplt(Vec3::ZERO);
                let reach = |low, high| plane.normal.dot(Vec3::select(negative, low, high));
                [
                    reach(min, max) >= plane.distance,
                    reach(max, min) < plane.distance,
                ]
            }
        };
        for (_, &child) in sides.iter().zip(children).filter(|(reached, _)| **reached) {
            self.touched_leaves(child, bounds, found, work);
        }
    }

    fn is_open(&self, child: i32) -> bool {
        (self.leaves.get(!child as usize)).is_some_and(|leaf| leaf.contents != Contents::SOLID)
    }

    /// Unpacks a bit for each leaf from 1 on. A leaf with no data sees everything.
    #[doc(alias = "Mod_LeafPVS")]
    fn unpack(&self, leaf: usize, row: &mut Vec<u8>) {
        row.clear();
        let start = self
            .leaves
            .get(leaf)
            .filter(|_| leaf != 0)
            .and_then(|leaf| leaf.visibility);
        let mut packed = start
            .and_then(|start| self.packed.get(start..))
            .unwrap_or_default();
        // Only runs of no zeros, which no compiler writes, can make a row longer than this.
        packed = &packed[..packed.len().min(4 * self.row_bytes)];
        while row.len() < self.row_bytes {
            // A zero is followed by how many zeros it stands for.
            let (byte, count, rest) = match packed {
                [0, count, rest @ ..] => (0, usize::from(*count), rest),
                [byte, rest @ ..] => (*byte, 1, rest),
                [] => (u8::MAX, self.row_bytes, packed),
            };
            row.resize((row.len() + count).min(self.row_bytes), byte);
            packed = rest;
        }
    }
}

/// The player whose turn it is to be looked for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lookout {
    player: Entity,
    chosen_at: f64,
    /// The leaf that the player was in then, and what can be seen from it.
    leaf: Option<usize>,
    visible: Vec<u8>,
    /// By entity: where its eyes last were, and in which leaf. Most monsters stand still.
    eyes: Vec<Option<(Vec3, usize)>>,
}

impl World {
    /// A living player that `viewer` may be able to see. It is only ever the one whose turn it is.
    #[doc(alias = "checkclient")]
    pub fn visible_player(&mut self, viewer: Entity) -> Option<Entity> {
        if self.time - self.lookout.chosen_at >= TURN_SECONDS {
            self.choose_next_player();
        }
        let player = self.lookout.player;
        if !self.is_alive(player) {
            return None;
        }
        let bit = self.eye_leaf(viewer).checked_sub(1)?;
        (self.lookout.visible.get(bit / 8)? >> (bit % 8) & 1 != 0).then_some(player)
    }

    fn is_alive(&self, player: Entity) -> bool {
        let dead = self.get(player, HEALTH) <= 0.0;
        self.is_in_use(player) && !dead
    }

    fn choose_next_player(&mut self) {
        let (slots, last) = (self.players.len() as u32, self.lookout.player.0.max(1));
        let mut others = (1..slots).map(|step| Entity((last - 1 + step) % slots + 1));
        let noticeable = |&player: &Entity| {
            self.is_alive(player) && !self.get(player, FLAGS).contains(Flags::NO_TARGET)
        };
        let player = others.find(noticeable).unwrap_or(Entity(last));
        (self.lookout.player, self.lookout.chosen_at) = (player, self.time);
        let leaf = self.eye_leaf(player);
        if self.lookout.leaf.replace(leaf) != Some(leaf) {
            self.level
                .visibility
                .unpack(leaf, &mut self.lookout.visible);
        }
    }

    fn eye_leaf(&mut self, entity: Entity) -> usize {
        let eye = self.get(entity, ORIGIN) + self.get(entity, VIEW_OFFSET);
        if self.lookout.eyes.len() < self.entity_count() {
            self.lookout.eyes.resize(self.entity_count(), None);
        }
        match self.lookout.eyes.get_mut(entity.index()) {
            Some(Some((last_eye, leaf))) if *last_eye == eye && self.settings.shortcuts => *leaf,
            Some(memory) => {
                self.work.add(self.level.hulls.steps);
                memory.insert((eye, self.level.visibility.leaf_at(eye))).1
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
        let has_allies = self.cvars[Cvar::Teamplay] != 0.0 && team > 0.0;
        let is_target = |entity: Entity| {
            self.get(entity, TAKE_DAMAGE) == AIM_TARGET
                && !(has_allies && self.get(entity, TEAM) == team)
        };
        if first_hit(start + forward * AIM_RANGE)?.is_some_and(is_target) {
            return Ok(forward);
        }

        self.spend(2 * self.entity_count())?;
        let (mut best, mut best_alignment) = (None, self.cvars[Cvar::Aim]);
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
