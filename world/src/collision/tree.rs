//! Trees of planes, laid out so that a descent reads as few lines of the cache as it can.
//!
//! A grid adds trees while other threads descend, so the words are atomic. Reading one costs what
//! reading a plain word does.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use glam::Vec3;

use super::plane::{Axis, Node};

/// A [`Node`] in a quarter of a line: its two children, its distance, and its normal's index above
/// two bits for the [`Axis`].
pub(super) type ForkWords = [u32; 4];
pub(super) type StoredFork = [AtomicU32; 4];

pub(super) fn fork_words(node: &Node, normal: usize) -> ForkWords {
    let [front, back] = node.children.map(|child| child as u32);
    let facing = (normal as u32) << 2 | node.plane.axis as u32;
    [front, back, node.plane.distance.to_bits(), facing]
}

#[derive(Clone, Copy)]
pub(crate) struct Fork<'a>(&'a StoredFork);

impl Fork<'_> {
    /// For side 0, the front, or side 1: another fork's index, or a negative leaf.
    #[inline(always)]
    pub(crate) fn side(self, side: usize) -> i32 {
        self.0[side].load(Relaxed) as i32
    }

    #[inline(always)]
    pub(crate) fn distance(self) -> f32 {
        f32::from_bits(self.0[2].load(Relaxed))
    }

    #[inline(always)]
    fn facing(self) -> usize {
        self.0[3].load(Relaxed) as usize
    }

    /// Its [`Axis`], as a number.
    #[inline(always)]
    pub(crate) fn lane(self) -> usize {
        self.facing() % 4
    }

    /// Chooses by a branch, and not by an index. Descents repeat from tick to tick, so a processor
    /// that can guess the way need not wait for each plane's test before it fetches the next.
    #[inline(always)]
    pub(crate) fn child(self, behind: bool) -> i32 {
        if behind {
            std::hint::cold_path();
            return self.side(1);
        }
        self.side(0)
    }

    pub(super) fn words(self) -> ForkWords {
        self.0.each_ref().map(|word| word.load(Relaxed))
    }

    /// Only for a fork that no tree has yet.
    pub(super) fn write(self, words: ForkWords) {
        (self.0.iter().zip(words)).for_each(|(stored, word)| stored.store(word, Relaxed));
    }
}

/// The [lane](Fork::lane) of a plane that is square to no axis.
pub(crate) const SLANTED: usize = Axis::None as usize;

/// Any number of trees, each known by the index of its root.
#[derive(Clone, Copy)]
pub(crate) struct Trees<'a> {
    pub(super) forks: &'a [StoredFork],
    pub(super) normals: &'a [Vec3],
}

impl<'a> Trees<'a> {
    /// A leaf is far out of range as an index, so one test finds those.
    #[inline(always)]
    pub(crate) fn fork(self, child: i32) -> Option<Fork<'a>> {
        self.forks.get(child as u32 as usize).map(Fork)
    }

    #[inline(always)]
    pub(crate) fn normal(self, fork: Fork<'_>) -> Vec3 {
        self.normals[fork.facing() / 4]
    }
}

/// What [`Trees`] are borrowed from.
#[derive(Debug, Default)]
pub(crate) struct Forest {
    forks: Box<[StoredFork]>,
    normals: Vec<Vec3>,
    /// How many of the forks are the map's own. The rest are for grids.
    node_count: usize,
}

impl Forest {
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.forks) + size_of_val(&*self.normals)
    }

    /// The nodes keep their indexes. The room for grids takes no memory until it is used.
    pub(crate) fn new(nodes: &[Node], grids: usize) -> Self {
        let length = nodes.len() + grids * room_for_grid(nodes.len());
        let forks: Box<[StoredFork]> = bytemuck::zeroed_slice_box(length);
        let mut normals = Vec3::AXES.to_vec();
        // A trace reports the sign of a zero in a normal.
        let bits = |normal: &Vec3| normal.to_array().map(f32::to_bits);
        for (node, stored) in nodes.iter().zip(&forks) {
            let mut normal = node.plane.axis as usize;
            if normals.get(normal).map(bits) != Some(bits(&node.plane.normal)) {
                normal = normals.len();
                normals.push(node.plane.normal);
            }
            Fork(stored).write(fork_words(node, normal));
        }
        Self {
            forks,
            normals,
            node_count: nodes.len(),
        }
    }

    /// The forks that one of its grids may write.
    pub(super) fn room(&self, grid: usize) -> Range<usize> {
        let size = room_for_grid(self.node_count);
        self.node_count + grid * size..self.node_count + (grid + 1) * size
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

/// Once a grid has used it, the cells that are left keep the whole tree.
fn room_for_grid(nodes: usize) -> usize {
    (8 * nodes).clamp(1 << 12, 1 << 18)
}
