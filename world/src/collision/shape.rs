//! The two kinds of thing that a box can run into: a brush model, and another box.

use std::sync::Arc;

use glam::{Vec3, Vec3A};

use super::grid::Grid;
use super::hull::{Hull, Node, Trace};
use super::{Bounds, cuboid};
use crate::formats::bsp::Submodel;
use crate::kinds::Contents;
use crate::work::Work;

/// The low corners of the boxes that map compilers grow hulls by.
const HULL_CORNERS: [Vec3A; 3] = [
    Vec3A::ZERO,
    Vec3A::new(-16.0, -16.0, -24.0),
    Vec3A::new(-32.0, -32.0, -24.0),
];

/// A tree for a cell of this size is good for a whole step of a monster.
const SMALLEST_CELL: f32 = 64.0;

/// The nodes of all the hulls in one map file.
#[derive(Debug, Default)]
pub(crate) struct Hulls {
    nodes: Vec<Node>,
    /// For the level's own three hulls, each with the root that it is a shortcut for.
    grids: [(i32, Grid); 3],
    /// The most work that one descent can be.
    pub(crate) steps: usize,
}

impl Hulls {
    pub(crate) fn plain(nodes: Vec<Node>, level: &Submodel) -> Self {
        Self {
            nodes,
            steps: level.depth + 8,
            ..Self::default()
        }
    }

    pub(crate) fn with_grids(mut nodes: Vec<Node>, level: &Submodel) -> Self {
        let grids = level.roots.map(|root| {
            (
                root,
                Grid::build(&mut nodes, root, level.bounds, SMALLEST_CELL),
            )
        });
        nodes.shrink_to_fit();
        Self {
            grids,
            ..Self::plain(nodes, level)
        }
    }

    /// The contents of the level, which always starts at the first node.
    #[inline(always)]
    pub(crate) fn contents(&self, point: Vec3A) -> Contents {
        if self.nodes.is_empty() {
            return Contents::EMPTY;
        }
        let root = self
            .grid(0, 0)
            .and_then(|grid| grid.root_at(point))
            .unwrap_or(0);
        Hull::new(&self.nodes, root).contents(point)
    }

    /// Whether the level is solid at each corner of a level rectangle.
    #[inline(always)]
    pub(crate) fn is_solid_at_corners(&self, low: Vec3A, high: Vec3A) -> bool {
        let nearer = self.grid(0, 0).and_then(|grid| grid.root_along(low, high));
        let hull = Hull::new(&self.nodes, nearer.map_or(0, |(root, _)| root));
        let corners = [low, low.with_y(high.y), high.with_y(low.y), high];
        corners
            .into_iter()
            .all(|corner| hull.contents(corner) == Contents::SOLID)
    }

    /// The part of the level that a move is in, if a grid covers it.
    #[inline(always)]
    pub(super) fn vicinity(
        &self,
        start: Vec3A,
        mover: &Bounds,
        end: Vec3A,
    ) -> Option<Vicinity<'_>> {
        let size = hull_size(mover);
        let offset = HULL_CORNERS[size] - mover.min + Vec3A::ZERO;
        let (root, grid) = self.grids[size]
            .1
            .root_along(start - offset, end - offset)?;
        Some(Vicinity {
            hulls: self,
            root,
            grid,
            offset,
        })
    }

    #[inline(always)]
    fn grid(&self, size: usize, root: i32) -> Option<&Grid> {
        let (grid_root, grid) = &self.grids[size];
        (*grid_root == root).then_some(grid)
    }
}

/// One of the level's hulls, as it is around one move.
pub(super) struct Vicinity<'a> {
    hulls: &'a Hulls,
    root: i32,
    grid: Option<&'a Grid>,
    offset: Vec3A,
}

impl Vicinity<'_> {
    /// Makes that move, and says whether it could. If not, `trace` is as it was.
    #[inline(always)]
    pub(super) fn clip(&self, start: Vec3A, end: Vec3A, trace: &mut Trace, work: &Work) -> bool {
        let hull = Hull {
            grid: self.grid,
            ..Hull::new(&self.hulls.nodes, self.root)
        };
        work.add(clip(hull, self.offset, start, end, trace) * self.hulls.steps);
        if trace.start_solid && !trace.all_solid {
            *trace = Trace::towards(end.into());
            return false;
        }
        true
    }
}

/// A brush model's three hulls.
#[derive(Clone, Debug)]
pub(crate) struct Brush {
    pub(crate) hulls: Arc<Hulls>,
    pub(crate) roots: [i32; 3],
}

impl Brush {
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
        let size = hull_size(mover);
        let hull = Hull::new(&self.hulls.nodes, self.roots[size]);
        let offset = HULL_CORNERS[size] - mover.min + origin;
        work.add(clip(hull, offset, start, end, trace) * self.hulls.steps);
    }
}

/// A box's width alone picks its hull.
#[doc(alias = "SV_HullForEntity")]
#[inline(always)]
fn hull_size(mover: &Bounds) -> usize {
    match mover.max.x - mover.min.x {
        ..3.0 => 0,
        3.0..=32.0 => 1,
        _ => 2,
    }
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
