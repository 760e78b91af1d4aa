//! The two kinds of thing that a box can run into: a brush model, and another box.

use std::sync::Arc;

use glam::{Vec3, Vec3A};
use qcvm_vm::Entity;

use super::grid::Grid;
use super::hull::{Hull, Trace};
use super::{Bounds, Forest, Node, NodeBudget, clearance, cuboid};
use crate::entity::kinds::Contents;
use crate::formats::bsp::Submodel;
use crate::work::Work;

/// The low corners of the boxes that map compilers grow hulls by.
const HULL_CORNERS: [Vec3A; 3] = [
    Vec3A::ZERO,
    Vec3A::new(-16.0, -16.0, -24.0),
    Vec3A::new(-32.0, -32.0, -24.0),
];

/// A tree for a cell of this size is good for a whole step of a monster.
const MIN_CELL_SIZE: f32 = 64.0;

/// The nodes of all the hulls in one map file.
#[derive(Debug, Default)]
pub(crate) struct Hulls {
    pub(super) forest: Forest,
    /// For the level's own three hulls.
    pub(super) grids: [Grid; 3],
    /// Whether the first of those starts at the first node, as the contents of a point always do.
    pub(super) has_usual_root: bool,
    /// The level's box, all of which the grids cover if they cover anything.
    pub(super) level: Bounds,
    /// The most work that one descent can be.
    pub(crate) steps: usize,
}

impl Hulls {
    pub(crate) fn bytes(&self) -> usize {
        self.forest.bytes() + self.grids.iter().map(Grid::bytes).sum::<usize>()
    }

    pub(crate) fn plain(nodes: &[Node], level: &Submodel) -> Self {
        Self {
            forest: Forest::new(nodes, 0),
            steps: level.depth + 8,
            ..Self::default()
        }
    }

    pub(crate) fn with_grids(nodes: &[Node], level: &Submodel) -> Self {
        let forest = Forest::new(nodes, HULL_CORNERS.len());
        // A plane with no finite place splits a trace even between two points that are the same.
        let bounds = match nodes.iter().all(|node| node.plane.is_finite()) {
            true => level.bounds,
            false => Bounds::POINT,
        };
        let grid = |size| Grid::new(&forest, size, level.roots[size], bounds, MIN_CELL_SIZE);
        Self {
            grids: std::array::from_fn(grid),
            forest,
            has_usual_root: level.roots[0] == 0,
            level: bounds,
            steps: level.depth + 8,
        }
    }

    /// The contents of the level.
    #[inline(never)]
    pub(crate) fn contents(&self, point: Vec3A) -> Contents {
        Hull::new(
            self.forest.trees(),
            self.point_root(self.grids[0].root_at(&self.forest, point)),
        )
        .contents(point)
    }

    #[inline(always)]
    fn point_root(&self, nearer: Option<i32>) -> i32 {
        nearer.filter(|_| self.has_usual_root).unwrap_or_else(|| {
            std::hint::cold_path();
            self.forest.first_root()
        })
    }

    /// Whether the level is solid at each corner of a level rectangle.
    #[inline(always)]
    pub(crate) fn is_solid_at_corners(&self, low: Vec3A, high: Vec3A) -> bool {
        let root = self.point_root(Some(self.grids[0].start(&self.forest, low, high).root));
        let hull = Hull::new(self.forest.trees(), root).narrowed(low, high);
        hull.root == Contents::SOLID.0
            || [low, low.with_y(high.y), high.with_y(low.y), high]
                .into_iter()
                .all(|corner| hull.contents(corner) == Contents::SOLID)
    }

    /// Moves a box through the level by way of a grid, and says how much work that counts for. It
    /// gives up unless the level is as compilers make them.
    #[inline(always)]
    pub(super) fn clip(
        &self,
        start: Vec3A,
        mover: &Bounds,
        end: Vec3A,
        trace: &mut Trace,
    ) -> Option<usize> {
        if !self.has_usual_root {
            return None;
        }
        let (size, offset) = hull_for(mover, Vec3A::ZERO);
        let (grid, forest) = (&self.grids[size], &self.forest);
        let first = grid.start(forest, start - offset, end - offset);
        let hull = Hull {
            grid: first.finer.map(|grid| (grid, forest)),
            ..Hull::new(forest.trees(), first.root)
        };
        let descents = clip(hull, offset, start, end, trace);
        if trace.start_solid && !trace.all_solid && first.root != grid.root {
            self.clip_whole(grid.root, offset, start, end, trace);
        }
        trace.set_entity_if_hit(Entity::WORLD);
        Some(first.counted(descents) * self.steps)
    }

    /// Starts a trace afresh, with a whole tree.
    #[cold]
    #[inline(never)]
    fn clip_whole(&self, root: i32, offset: Vec3A, start: Vec3A, end: Vec3A, trace: &mut Trace) {
        *trace = Trace::towards(end.into());
        clip(
            Hull::new(self.forest.trees(), root),
            offset,
            start,
            end,
            trace,
        );
    }
}

/// A brush model's three hulls.
#[derive(Clone, Debug)]
pub(crate) struct Brush {
    hulls: Arc<Hulls>,
    roots: [i32; 3],
    /// Around what is solid in each.
    solid: [Bounds; 3],
}

impl Brush {
    pub(crate) fn new(hulls: Arc<Hulls>, roots: [i32; 3], budget: &mut NodeBudget) -> Self {
        let solid = roots.map(|root| clearance::solid_bounds(hulls.forest.trees(), root, budget));
        Self {
            hulls,
            roots,
            solid,
        }
    }

    /// A box around all that can stop a mover, and where the space that it is in has its origin.
    #[inline(always)]
    pub(super) fn solid_bounds(&self, origin: Vec3A, mover: &Bounds) -> (Bounds, Vec3A) {
        let (size, offset) = hull_for(mover, origin);
        (self.solid[size], offset)
    }

    /// Moves a box against the model, which stands at `origin`.
    #[inline(always)]
    pub(super) fn clip(
        &self,
        origin: Vec3A,
        start: Vec3A,
        mover: &Bounds,
        end: Vec3A,
        trace: &mut Trace,
        work: &Work,
    ) {
        let (size, offset) = hull_for(mover, origin);
        let hull = Hull::new(self.hulls.forest.trees(), self.roots[size]);
        work.add(clip(hull, offset, start, end, trace) * self.hulls.steps);
    }
}

/// The hull that a box moves in, which its width alone picks, and the origin of that hull's space.
#[doc(alias = "SV_HullForEntity")]
#[inline(always)]
pub(super) fn hull_for(mover: &Bounds, origin: Vec3A) -> (usize, Vec3A) {
    let width = mover.max.x - mover.min.x;
    // Branches, so that the lookups which follow need not wait for the width.
    let size = if width < 3.0 {
        std::hint::cold_path();
        0
    } else if width <= 32.0 {
        1
    } else {
        std::hint::cold_path();
        2
    };
    (size, HULL_CORNERS[size] - mover.min + origin)
}

/// Moves a point against a box around `origin`.
#[inline(always)]
pub(super) fn clip_to_box(
    bounds: &Bounds,
    origin: Vec3A,
    start: Vec3A,
    end: Vec3A,
    trace: &mut Trace,
) {
    cuboid::trace(bounds, start - origin, end - origin, trace);
    move_hit(trace, origin);
}

/// Says how many descents it took.
#[doc(alias = "SV_ClipMoveToEntity")]
#[inline(always)]
fn clip(hull: Hull<'_>, offset: Vec3A, start: Vec3A, end: Vec3A, trace: &mut Trace) -> usize {
    hull.trace(start - offset, end - offset, trace);
    move_hit(trace, offset);
    hull.descents.get()
}

/// Brings where a trace stopped out of a shape's own space.
#[inline(always)]
fn move_hit(trace: &mut Trace, offset: Vec3A) {
    if trace.fraction != 1.0 {
        trace.end += Vec3::from(offset);
    }
}
