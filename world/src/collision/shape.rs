//! The two kinds of thing that a box can run into: a brush model, and another box.

use std::sync::Arc;

use glam::{Vec3, Vec3A};

use super::Bounds;
use super::grid::Grid;
use super::hull::{Hull, Node, Plane, Trace};
use crate::formats::bsp::Submodel;
use crate::kinds::Contents;

/// The low corners of the boxes that map compilers grow hulls by.
const HULL_CORNERS: [Vec3A; 3] = [
    Vec3A::ZERO,
    Vec3A::new(-16.0, -16.0, -24.0),
    Vec3A::new(-32.0, -32.0, -24.0),
];

/// The nodes of all the hulls in one map file.
#[derive(Debug, Default)]
pub(crate) struct Hulls {
    nodes: Vec<Node>,
    /// For the level's own three hulls, each with the root that it is a shortcut for.
    grids: [(i32, Grid); 3],
}

impl Hulls {
    pub(crate) fn plain(nodes: Vec<Node>) -> Self {
        Self {
            nodes,
            ..Self::default()
        }
    }

    pub(crate) fn with_grids(mut nodes: Vec<Node>, level: &Submodel) -> Self {
        let grids = level
            .roots
            .map(|root| (root, Grid::build(&mut nodes, root, level.bounds)));
        nodes.shrink_to_fit();
        Self { nodes, grids }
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
        Hull {
            nodes: &self.nodes,
            root,
        }
        .contents(point)
    }

    /// Moves a box against the level itself, and says whether that could be done by a grid. If not,
    /// `trace` is as it was.
    #[inline(always)]
    pub(super) fn clip_by_grid(
        &self,
        start: Vec3A,
        mover: &Bounds,
        end: Vec3A,
        trace: &mut Trace,
    ) -> bool {
        let size = hull_size(mover);
        let offset = HULL_CORNERS[size] - mover.min + Vec3A::ZERO;
        let Some(root) = self.grids[size].1.root_along(start - offset, end - offset) else {
            return false;
        };
        clip(
            Hull {
                nodes: &self.nodes,
                root,
            },
            offset,
            start,
            end,
            trace,
        );
        if trace.start_solid {
            *trace = Trace::towards(end.into());
            return false;
        }
        true
    }

    #[inline(always)]
    fn grid(&self, size: usize, root: i32) -> Option<&Grid> {
        let (grid_root, grid) = &self.grids[size];
        (*grid_root == root).then_some(grid)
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
    ) {
        let size = hull_size(mover);
        let hull = Hull {
            nodes: &self.hulls.nodes,
            root: self.roots[size],
        };
        clip(
            hull,
            HULL_CORNERS[size] - mover.min + origin,
            start,
            end,
            trace,
        );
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
#[doc(alias = "SV_HullForBox")]
pub(super) fn clip_to_box(
    bounds: &Bounds,
    origin: Vec3A,
    start: Vec3A,
    end: Vec3A,
    trace: &mut Trace,
) {
    let Bounds {
        min: low,
        max: high,
    } = bounds;
    let (empty, solid) = (Contents::EMPTY.0, Contents::SOLID.0);
    let face = |axis: usize, distance: f32, children: [i32; 2]| Node {
        plane: Plane::new(Vec3::AXES[axis], distance, axis as i32),
        children,
    };
    let nodes = [
        face(0, high.x, [empty, 1]),
        face(0, low.x, [2, empty]),
        face(1, high.y, [empty, 3]),
        face(1, low.y, [4, empty]),
        face(2, high.z, [empty, 5]),
        face(2, low.z, [solid, empty]),
    ];
    clip(
        Hull {
            nodes: &nodes,
            root: 0,
        },
        origin,
        start,
        end,
        trace,
    );
}

#[doc(alias = "SV_ClipMoveToEntity")]
#[inline(always)]
fn clip(hull: Hull<'_>, offset: Vec3A, start: Vec3A, end: Vec3A, trace: &mut Trace) {
    hull.trace(start - offset, end - offset, trace);
    if trace.fraction != 1.0 {
        trace.end += Vec3::from(offset);
    }
}
