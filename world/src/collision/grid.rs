//! A shortcut into a level's hulls: for each cell of a grid, the tree without the planes that miss
//! the cell. A descent of twenty or thirty planes becomes one of two or three.
//!
//! Each cell's tree is good for some way around the cell too, so a short trace can use the cell
//! that its middle is in. Longer traces use coarser grids. The answer is exactly the whole tree's:
//! every point that a trace computes lies between its ends, and so on the same side of each
//! dropped plane as they do. Planes between leaves of the same contents are dropped too. That
//! matters only to a trace that starts in solid, which gives up at such a plane, so one that also
//! leaves solid is done again with the whole tree.

use glam::{Vec3, Vec3A};

use super::plane::{Node, Plane};
use super::{Bounds, ROUNDER};

/// Larger levels get larger cells.
const MAX_CELLS: usize = 1 << 18;
/// How far around a cell its tree is good, in cells.
const REACH: f32 = 0.3125;
/// Far more than rounding can move a point, within [`MAX_COORDINATE`].
const SLACK: f32 = 0.5;
const MAX_COORDINATE: f32 = 131_072.0;
/// Building gives up after this many visits to nodes, which only a contrived map needs.
const MAX_VISITS: usize = 1 << 23;
/// Building also gives up once it has added this many nodes.
const MAX_NEW_NODES: usize = 1 << 20;
const RECENT_BITS: u32 = 14;

/// The default one covers nothing, since it has no roots.
#[derive(Debug, Default)]
struct Tier {
    /// Twice the middle of the first cell, since the ends of a segment are added and not halved.
    first: Vec3A,
    /// The last cell's place along each axis, with [`ROUNDER`] added.
    last: Vec3A,
    cells_per_two_units: Vec3A,
    /// The longest that a trace may be along any axis.
    span: Vec3A,
    counts: [u32; 3],
    roots: Vec<i32>,
}

#[derive(Debug, Default)]
pub(crate) struct Grid {
    finest: Tier,
    /// From fine to coarse.
    coarser: Vec<Tier>,
}

impl Grid {
    pub(crate) fn bytes(&self) -> usize {
        (self.coarser.iter().chain([&self.finest]))
            .map(|tier| size_of_val(&*tier.roots))
            .sum()
    }

    /// Appends the cells' trees to `nodes`, sharing every branch that loses no plane.
    pub(crate) fn build(
        nodes: &mut Vec<Node>,
        root: i32,
        bounds: Bounds,
        smallest_cell: f32,
    ) -> Self {
        let (corner, size) = (Vec3::from(bounds.min), bounds.max - bounds.min);
        let within = |corner: Vec3A| corner.abs().cmplt(Vec3A::splat(MAX_COORDINATE)).all();
        if !(within(bounds.min) && within(bounds.max) && size.min_element() > 0.0) {
            return Self::default();
        }
        let counts = |cell: f32| size.to_array().map(|length| (length / cell) as u32 + 1);
        let total = |cell: f32| {
            counts(cell)
                .iter()
                .map(|&count| count as u64)
                .product::<u64>()
        };
        let mut cell = smallest_cell;
        while total(cell) > 1 {
            cell *= 2.0;
        }

        let mut pruner = Pruner {
            most_nodes: nodes.len() + MAX_NEW_NODES,
            nodes,
            visits: 0,
            recent: vec![-1; 1 << RECENT_BITS],
        };
        let mut tiers: Vec<Tier> = Vec::new();
        while cell >= smallest_cell && total(cell) <= MAX_CELLS as u64 && pruner.visits < MAX_VISITS
        {
            let [columns, rows, layers] = counts(cell);
            let mut roots = Vec::with_capacity(total(cell) as usize);
            for (z, y) in (0..layers).flat_map(|z| (0..rows).map(move |y| (z, y))) {
                roots.extend((0..columns).map(|x| {
                    // A coarser cell's surroundings contain those of the eight within it.
                    let outer = tiers
                        .last()
                        .map_or(root, |tier| tier.roots[tier.place([x / 2, y / 2, z / 2])]);
                    if outer < 0 {
                        return outer;
                    }
                    let centre = corner + (Vec3::new(x as f32, y as f32, z as f32) + 0.5) * cell;
                    let cube = Bounds::cube(cell * (0.5 + REACH) + SLACK).moved(centre);
                    pruner.prune(outer, &cube)
                }));
            }
            tiers.push(Tier {
                first: (corner * 2.0 + cell).into(),
                last: Vec3A::from_array(counts(cell).map(|count| (count - 1) as f32)) + ROUNDER,
                cells_per_two_units: Vec3A::splat(0.5 / cell),
                span: Vec3A::splat(2.0 * REACH * cell),
                counts: [columns, rows, layers],
                roots,
            });
            cell /= 2.0;
        }
        let finest = tiers.pop().unwrap_or_default();
        tiers.reverse();
        Self {
            finest,
            coarser: tiers,
        }
    }

    /// The root of a tree that is good for this point.
    #[inline(always)]
    pub(crate) fn root_at(&self, point: Vec3A) -> Option<i32> {
        self.finest.root(point, point)
    }

    /// That root, and all that its tree is good for.
    #[inline(always)]
    pub(super) fn cell_at(&self, point: Vec3A) -> Option<(i32, Bounds)> {
        let Tier {
            first,
            cells_per_two_units,
            span,
            ..
        } = self.finest;
        let size = 0.5 / cells_per_two_units;
        let centre = first * 0.5 + (self.finest.cell(point, point) - ROUNDER) * size;
        let around = Bounds {
            min: centre,
            max: centre,
        }
        .widened((size + span) * 0.5);
        Some((self.root_at(point)?, around))
    }

    /// The root of a tree that is good for this segment, and the grid if it has smaller trees for
    /// single points.
    #[inline(always)]
    pub(super) fn root_along(&self, start: Vec3A, end: Vec3A) -> Option<(i32, Option<&Self>)> {
        let travel = end - start;
        let fits = |tier: &Tier| travel.abs().cmple(tier.span).all();
        if fits(&self.finest) {
            return Some((self.finest.root(start, end)?, None));
        }
        // Each tier spans twice the last, so the exponent of a float says which is the first to fit.
        let spans = travel.abs().max_element() / self.finest.span.x;
        let place = (spans.to_bits().wrapping_sub(1) >> 23).wrapping_sub(127);
        let tier = self.coarser.get(place as usize).filter(|tier| fits(tier))?;
        Some((tier.root(start, end)?, Some(self)))
    }
}

impl Tier {
    #[inline(always)]
    fn place(&self, [x, y, z]: [u32; 3]) -> usize {
        ((z * self.counts[1] + y) * self.counts[0] + x) as usize
    }

    /// The place of the cell that a segment's middle is in, with [`ROUNDER`] added.
    #[inline(always)]
    fn cell(&self, start: Vec3A, end: Vec3A) -> Vec3A {
        (start + end - self.first) * self.cells_per_two_units + ROUNDER
    }

    #[inline(always)]
    fn root(&self, start: Vec3A, end: Vec3A) -> Option<i32> {
        let cell = self.cell(start, end);
        if !(cell.cmpge(Vec3A::splat(ROUNDER)) & cell.cmple(self.last)).all() {
            return None;
        }
        let cell = cell
            .to_array()
            .map(|place| u32::from(place.to_bits() as u16));
        self.roots.get(self.place(cell)).copied()
    }
}

struct Pruner<'a> {
    nodes: &'a mut Vec<Node>,
    visits: usize,
    most_nodes: usize,
    /// Nodes lately added, by a hash of their contents.
    recent: Vec<i32>,
}

impl Pruner<'_> {
    /// The tree under `child` as it is within a box.
    fn prune(&mut self, mut child: i32, region: &Bounds) -> i32 {
        while let Some(&node) = self.nodes.get(child as u32 as usize) {
            self.visits += 1;
            if self.visits > MAX_VISITS {
                break;
            }
            if let Some(side) = side_of_box(&node.plane, region) {
                child = node.children[side];
                continue;
            }
            let children = [0, 1].map(|side| match node.children[side] {
                leaf @ ..0 => leaf,
                child => self.prune(
                    child,
                    &region.trimmed(node.plane.axis as usize, node.plane.distance, side),
                ),
            });

            if children[0] == children[1] && children[0] < 0 {
                return children[0];
            }
            if children != node.children {
                return self.add(node.with_children(children));
            }
            break;
        }
        child
    }

    /// Neighbouring cells mostly have the same trees, and sharing them keeps them in the cache.
    fn add(&mut self, node: Node) -> i32 {
        let mix = |hash: u32, word: u32| (hash.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b1);
        let words = [
            node.plane.distance.to_bits(),
            node.children[0] as u32,
            node.children[1] as u32,
        ];
        let recent = &mut self.recent
            [(words.into_iter().fold(node.plane.axis as u32, mix) >> (32 - RECENT_BITS)) as usize];
        if !self
            .nodes
            .get(*recent as usize)
            .is_some_and(|known| known.is_same(&node))
        {
            *recent = self.nodes.len() as i32;
            self.nodes.push(node);
            if self.nodes.len() > self.most_nodes {
                self.visits = MAX_VISITS;
            }
        }
        *recent
    }
}

/// The side of a plane that a whole box is on, if it is on one.
#[inline(always)]
fn side_of_box(plane: &Plane, region: &Bounds) -> Option<usize> {
    let (nearest, furthest) = match plane.axis as usize {
        axis @ 0..3 => (f64::from(region.min[axis]), f64::from(region.max[axis])),
        _ => {
            let (normal, rising) = (
                plane.normal.as_dvec3(),
                Vec3A::from(plane.normal).cmpgt(Vec3A::ZERO),
            );
            let along =
                |high: Vec3A, low: Vec3A| normal.dot(Vec3A::select(rising, high, low).as_dvec3());
            let slack = normal.abs().element_sum() * f64::from(SLACK);
            (
                along(region.min, region.max) - slack,
                along(region.max, region.min) + slack,
            )
        }
    };
    let distance = f64::from(plane.distance);
    match f64::from(SLACK) {
        slack if nearest > distance + slack => Some(0),
        slack if furthest < distance - slack => Some(1),
        _ => None,
    }
}
