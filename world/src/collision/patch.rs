//! A shortcut for asking what a point is in, again and again from nearby: a box around the last
//! point, throughout which the answer is the same. A level never changes, so nor does a patch.

use glam::{Vec3, Vec3A, Vec4};
use qcvm_vm::Entity;

use super::hull::Hull;
use super::pruner::SLACK;
use super::shape::hull_for;
use super::{Bounds, Class, Hulls, SLANTED, lanes};
use crate::client::MAX_PLAYERS;
use crate::entity::bindings::field::ORIGIN;
use crate::entity::kinds::Contents;
use crate::world::World;

#[derive(Clone, Copy, Debug)]
pub(super) struct Patch {
    /// It has its low faces and not its high ones, as the sides of a plane do.
    bounds: Bounds,
    contents: Contents,
    /// Which of the level's hulls it is in.
    size: u8,
}

impl Patch {
    pub(super) const NOWHERE: Self = Self {
        bounds: Bounds::POINT,
        contents: Contents::EMPTY,
        size: 0,
    };

    /// Descends to a point, in a hull that is good for `region`, cutting off what each plane has
    /// on its other side. Too near a slanted one, nothing is left.
    #[inline(always)]
    fn around(point: Vec3A, hull: &Hull<'_>, region: Bounds, size: u8) -> Self {
        let place = point.extend(0.0);
        let [mut low, mut high] =
            [region.min, region.max].map(|corner| corner.extend(0.0).to_array());
        let (mut child, mut radius) = (hull.root, f32::INFINITY);
        while let Some(fork) = hull.trees.fork(child) {
            let (lane, distance) = (fork.lane(), fork.distance());
            child = if lane == SLANTED {
                std::hint::cold_path();
                let (height, _) = hull.heights(fork, &place, &place);
                let room =
                    (height.abs() - SLACK) / hull.trees.normal(fork).abs().element_sum() - SLACK;
                radius = if room > 0.0 && room < f32::INFINITY {
                    radius.min(room)
                } else {
                    0.0
                };
                fork.child(height < 0.0)
            } else if AsRef::<[f32; 4]>::as_ref(&place)[lane] < distance {
                high[lane] = if distance < high[lane] {
                    distance
                } else {
                    high[lane]
                };
                fork.side(1)
            } else {
                low[lane] = if distance > low[lane] {
                    distance
                } else {
                    low[lane]
                };
                fork.side(0)
            };
        }
        let [low, high] = [low, high].map(|corner| Vec3A::from_vec4(Vec4::from_array(corner)));
        Self {
            bounds: Bounds {
                min: low.max(point - radius),
                max: high.min(point + radius),
            },
            contents: Contents(child),
            size,
        }
    }

    #[inline(always)]
    fn holds(&self, point: Vec3A) -> bool {
        (point.cmpge(self.bounds.min) & point.cmplt(self.bounds.max)).all()
    }
}

/// Where each entity last asked. Nothing depends on them, so a snapshot leaves them out.
#[derive(Clone, Debug, Default)]
pub(crate) struct Patches {
    /// For what it stands in.
    by_slot: Vec<Patch>,
    /// For whether a player is stuck.
    by_client: Vec<Patch>,
}

impl Patches {
    /// With room for this many slots.
    pub(crate) fn new(slots: usize) -> Self {
        Self {
            by_slot: vec![Patch::NOWHERE; slots],
            by_client: vec![Patch::NOWHERE; slots.min(MAX_PLAYERS)],
        }
    }

    /// Makes room for the next slot.
    pub(crate) fn grow(&mut self) {
        self.by_slot.push(Patch::NOWHERE);
        (self.by_client).resize(self.by_slot.len().min(MAX_PLAYERS), Patch::NOWHERE);
    }
}

impl Hulls {
    /// The contents of the level, by way of the patch where they were last asked for.
    #[inline(always)]
    pub(super) fn contents_near(&self, point: Vec3A, patch: &mut Patch) -> Contents {
        if !patch.holds(point) {
            self.move_level_patch(point, patch);
        }
        patch.contents
    }

    #[inline(never)]
    fn move_level_patch(&self, point: Vec3A, patch: &mut Patch) {
        if !(self.has_usual_root && self.move_patch(0, point, patch)) {
            std::hint::cold_path();
            *patch = Patch::NOWHERE;
            patch.contents = self.contents(point);
        }
    }

    /// Whether a box at this place is sure not to be in anything solid. It keeps a patch for the
    /// next call, but the answer is the same with any patch, since it decides what work is counted.
    #[inline(always)]
    pub(super) fn is_open_for(&self, mover: &Bounds, place: Vec3A, patch: &mut Patch) -> bool {
        let (size, offset) = hull_for(mover, Vec3A::ZERO);
        let point = place - offset;
        let is_known = usize::from(patch.size) == size && patch.holds(point)
            || self.is_in_level(point) && self.move_patch(size, point, patch);
        is_known && patch.contents != Contents::SOLID
    }

    fn is_in_level(&self, point: Vec3A) -> bool {
        (point.cmpge(self.level.min) & point.cmplt(self.level.max)).all()
    }

    /// Says whether a grid covers the point.
    #[inline(never)]
    fn move_patch(&self, size: usize, point: Vec3A, patch: &mut Patch) -> bool {
        let Some((root, region)) = self.grids[size].cell_at(&self.forest, point) else {
            return false;
        };
        *patch = Patch::around(
            point,
            &Hull::new(self.forest.trees(), root),
            Bounds {
                min: region.min.max(self.level.min),
                max: region.max.min(self.level.max),
            },
            size as u8,
        );
        true
    }
}

impl World {
    /// The contents at a point of an entity, which is seldom far from the last.
    #[inline(always)]
    pub(crate) fn contents_around(&mut self, entity: Entity, point: Vec3) -> Contents {
        if !self.settings.shortcuts {
            return self.contents(point);
        }
        let patch = &mut self.caches.patches.by_slot[entity.index()];
        self.caches
            .hulls
            .contents_near(lanes(point), patch)
            .without_current()
    }

    /// Whether a player is in the open with nothing solid near, which takes no trace to see.
    #[inline(always)]
    pub(crate) fn is_clearly_free(&mut self, player: Entity) -> bool {
        let Some(client) = self
            .client_index(player)
            .filter(|_| self.can_use_level_shortcuts())
        else {
            return false;
        };
        let (origin, mover) = (self.get(player, ORIGIN), self.own_box(player));
        let around = mover.moved(origin).widened(Vec3A::ONE);
        self.caches.hulls.is_open_for(
            &mover,
            lanes(origin),
            &mut self.caches.patches.by_client[client],
        ) && self
            .level
            .area
            .is_clear(Class::Solid, &around, player, &self.work)
    }
}
