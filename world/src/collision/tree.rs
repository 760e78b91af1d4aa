//! Trees of planes, laid out so that a descent reads as few lines of the cache as it can.

use glam::Vec3;
use hashbrown::HashMap;

use super::plane::{Axis, Node, Plane};

/// A [`Node`] in a quarter of a line, with its normal kept apart.
#[derive(Clone, Copy, Debug)]
#[repr(align(16))]
pub(crate) struct Fork {
    /// Front, then back: another fork's index, or a negative leaf.
    pub(crate) children: [i32; 2],
    pub(crate) distance: f32,
    /// The normal's index, above two bits for the [`Axis`].
    facing: u32,
}

impl Fork {
    #[inline(always)]
    pub(super) fn new(plane: &Plane, normal: u32, children: [i32; 2]) -> Self {
        Self {
            children,
            distance: plane.distance,
            facing: normal << 2 | plane.axis as u32,
        }
    }

    /// Its [`Axis`], as a number.
    #[inline(always)]
    pub(crate) fn lane(&self) -> usize {
        self.facing as usize % 4
    }

    #[inline(always)]
    pub(super) fn is_slanted(&self) -> bool {
        self.lane() == Axis::None as usize
    }

    /// Chooses by a branch, and not by an index. Descents repeat from tick to tick, so a processor
    /// that can guess the way need not wait for each plane's test before it fetches the next.
    #[inline(always)]
    pub(crate) fn child(&self, behind: bool) -> i32 {
        if behind {
            std::hint::cold_path();
            return self.children[1];
        }
        self.children[0]
    }
}

/// Any number of trees, each known by the index of its root.
#[derive(Clone, Copy)]
pub(crate) struct Trees<'a> {
    pub(super) forks: &'a [Fork],
    pub(super) normals: &'a [Vec3],
}

impl<'a> Trees<'a> {
    /// A leaf is far out of range as an index, so one test finds those.
    #[inline(always)]
    pub(crate) fn fork(self, child: i32) -> Option<&'a Fork> {
        self.forks.get(child as u32 as usize)
    }

    #[inline(always)]
    pub(crate) fn normal(self, fork: &Fork) -> Vec3 {
        self.normals[fork.facing as usize / 4]
    }
}

/// What [`Trees`] are borrowed from.
#[derive(Debug, Default)]
pub(crate) struct Forest {
    forks: Vec<Fork>,
    normals: Vec<Vec3>,
}

impl Forest {
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.forks) + size_of_val(&*self.normals)
    }

    /// The nodes keep their indexes.
    pub(crate) fn new(nodes: &[Node]) -> Self {
        let (mut known, mut normals) = (HashMap::new(), Vec::new());
        let pack = |node: &Node| {
            let bits = node.plane.normal.to_array().map(f32::to_bits);
            let normal = known.entry(bits).or_insert_with(|| {
                normals.push(node.plane.normal);
                normals.len() as u32 - 1
            });
            Fork::new(&node.plane, *normal, node.children)
        };
        let forks = nodes.iter().map(pack).collect();
        Self { forks, normals }
    }

    #[inline(always)]
    pub(crate) fn trees(&self) -> Trees<'_> {
        Trees {
            forks: &self.forks,
            normals: &self.normals,
        }
    }

    /// The root of the first tree. With none, it is a leaf.
    pub(crate) fn first_root(&self) -> i32 {
        if self.forks.is_empty() { -1 } else { 0 }
    }
}
