//! A level's visibility data: which leaf a place is in, and what may be seen from there.

use glam::Vec3;

use crate::collision::{Bounds, Forest, Grid, Node, lanes};
use crate::entity::kinds::Contents;
use crate::formats::bsp::{Bsp, Leaf};
use crate::work::Work;

/// Larger than for hulls, since leaves are asked for less often and their trees share less.
const MIN_CELL_SIZE: f32 = 128.0;
/// A client's view sways, so it is sent what can be seen from this far around its eyes.
const VIEW_MARGIN: f32 = 8.0;
pub(crate) const MAX_TOUCHED_LEAVES: usize = 32;

/// Which leaves of a level may be seen from which. Leaf 0 is everything solid.
#[derive(Debug, Default)]
pub(crate) struct Visibility {
    /// The drawn tree.
    nodes: Vec<Node>,
    /// The drawn tree again, and then the trees of the grid.
    forest: Forest,
    grid: Grid,
    leaves: Vec<Leaf>,
    packed: Vec<u8>,
    row_bytes: usize,
}

impl Visibility {
    pub(crate) fn bytes(&self) -> usize {
        let tables = size_of_val(&*self.nodes) + size_of_val(&*self.leaves) + self.packed.len();
        tables + self.forest.bytes() + self.grid.bytes()
    }

    pub(crate) fn new(map: Bsp<'_>) -> Self {
        // A grid goes by a plane's axis, and the search for a leaf by its normal.
        let agrees = |node: &Node| {
            let axis = Vec3::AXES.get(node.plane.axis as usize);
            axis.is_none_or(|&axis| axis == node.plane.normal)
        };
        let forest = Forest::new(&map.nodes, 1);
        let grid = match map.nodes.iter().all(agrees) {
            true => Grid::new(&forest, 0, 0, map.submodels[0].bounds, MIN_CELL_SIZE),
            false => Grid::default(),
        };
        Self {
            forest,
            grid,
            row_bytes: map.submodels[0].visible_leaves.div_ceil(8),
            packed: map.visibility.to_vec(),
            nodes: map.nodes,
            leaves: map.leaves,
        }
    }

    /// Unlike a hull test, this is in single precision, and a point on a plane is behind it.
    #[doc(alias = "Mod_PointInLeaf")]
    pub(crate) fn leaf_at(&self, point: Vec3) -> usize {
        let Some(mut child) = self.grid.root_at(&self.forest, lanes(point)) else {
            return self.leaf_under(self.forest.first_root(), point);
        };
        // Within a grid the point is finite and normals agree with axes, so one coordinate will do.
        let (trees, coordinates) = (self.forest.trees(), point.to_array());
        while let Some(fork) = trees.fork(child) {
            let in_front = match coordinates.get(fork.lane()) {
                Some(&coordinate) => coordinate > fork.distance(),
                None => point.dot(trees.normal(fork)) - fork.distance() > 0.0,
            };
            child = fork.child(!in_front);
        }
        !child as usize
    }

    #[cold]
    fn leaf_under(&self, mut child: i32, point: Vec3) -> usize {
        let trees = self.forest.trees();
        while let Some(fork) = trees.fork(child) {
            let in_front = point.dot(trees.normal(fork)) - fork.distance() > 0.0;
            child = fork.child(!in_front);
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
        if found.len() == MAX_TOUCHED_LEAVES || work.is_spent() {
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
    pub(crate) fn unpack(&self, leaf: usize, row: &mut Vec<u8>) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grid_finds_the_leaf_that_the_whole_tree_does() {
        let mut files = qcvm_sample::FILES.iter();
        let (_, bytes) = files.find(|(name, _)| name.ends_with(".bsp")).unwrap();
        let map = crate::formats::bsp::parse(bytes).unwrap();
        let Bounds { min, max } = map.submodels[0].bounds;
        let (visibility, mut random) = (Visibility::new(map), fastrand::Rng::with_seed(1));
        visibility.grid.build_all(&visibility.forest);
        let mut shortened = 0;
        for round in 0..50_000 {
            let share = Vec3::from_array([(); 3].map(|()| random.f32() * 1.2 - 0.1));
            let anywhere = Vec3::from(min) + Vec3::from(max - min) * share;
            // Planes are on this lattice.
            let point = [anywhere, (anywhere / 8.0).round() * 8.0][round % 2];
            assert_eq!(
                visibility.leaf_at(point),
                visibility.leaf_under(0, point),
                "{point}"
            );
            shortened += usize::from(
                visibility
                    .grid
                    .root_at(&visibility.forest, point.into())
                    .is_some_and(|root| root != 0),
            );
        }
        assert!(shortened > 20_000, "only {shortened} began below the root");
    }
}
