//! Building the tree of one cell of a grid, which shares every branch that loses no plane.

use std::ops::Range;

use glam::Vec3A;

use super::Bounds;
use super::tree::{Fork, ForkWords, SLANTED, Trees};

/// Far more than rounding can move a point, anywhere that a grid covers.
pub(super) const SLACK: f32 = 0.5;
/// A plane that splits the region costs as much as this many that miss it.
const SPLIT_EFFORT: usize = 8;
const RECENT_BITS: u32 = 12;

#[derive(Debug, Default)]
pub(super) struct Pruner {
    /// The forks that it has yet to use.
    room: Range<usize>,
    /// What is left for the tree in hand.
    effort: usize,
    /// Forks lately added, by a hash of their words.
    recent: Vec<u32>,
}

impl Pruner {
    pub(super) fn new(room: Range<usize>) -> Self {
        Self {
            room,
            effort: 0,
            recent: vec![0; 1 << RECENT_BITS],
        }
    }

    /// The tree under `root` as it is within a box. It gives up if there is no more room, and
    /// always if more planes than `max_splits` pass through the box.
    pub(super) fn prune(
        &mut self,
        trees: Trees<'_>,
        root: i32,
        region: &Bounds,
        max_splits: usize,
    ) -> Option<i32> {
        self.effort = max_splits * SPLIT_EFFORT;
        self.within(&trees, root, region)
    }

    fn within(&mut self, trees: &Trees<'_>, mut child: i32, region: &Bounds) -> Option<i32> {
        while let Some(fork) = trees.fork(child) {
            if let Some(side) = side_of_box(trees, fork, region) {
                self.effort = self.effort.checked_sub(1)?;
                child = fork.side(side);
                continue;
            }
            self.effort = self.effort.checked_sub(SPLIT_EFFORT)?;
            let mut pruned = |side| match fork.side(side) {
                leaf @ ..0 => Some(leaf),
                child => {
                    let part = region.trimmed(fork.lane(), fork.distance(), side);
                    self.within(trees, child, &part)
                }
            };
            let (front, back) = (pruned(0)?, pruned(1)?);
            if front == back && front < 0 {
                return Some(front);
            }
            if [front, back] != [fork.side(0), fork.side(1)] {
                let [_, _, distance, facing] = fork.words();
                return self.add(trees, [front as u32, back as u32, distance, facing]);
            }
            break;
        }
        Some(child)
    }

    /// Neighbouring cells mostly have the same trees, and sharing them keeps them in the cache.
    fn add(&mut self, trees: &Trees<'_>, words: ForkWords) -> Option<i32> {
        let mix = |hash: u32, word: u32| (hash.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b1);
        let hash = words.into_iter().fold(0, mix) >> (32 - RECENT_BITS);
        let recent = &mut self.recent[hash as usize];
        if trees.fork(*recent as i32)?.words() != words {
            *recent = self.room.next()? as u32;
            trees.fork(*recent as i32)?.write(words);
        }
        Some(*recent as i32)
    }
}

/// The side of a plane that a whole box is on, if it is on one.
#[inline(always)]
fn side_of_box(trees: &Trees<'_>, fork: Fork<'_>, region: &Bounds) -> Option<usize> {
    let (nearest, furthest) = match fork.lane() {
        SLANTED => {
            let normal = trees.normal(fork);
            let (normal, rising) = (normal.as_dvec3(), Vec3A::from(normal).cmpgt(Vec3A::ZERO));
            let along =
                |high: Vec3A, low: Vec3A| normal.dot(Vec3A::select(rising, high, low).as_dvec3());
            let slack = normal.abs().element_sum() * f64::from(SLACK);
            (
                along(region.min, region.max) - slack,
                along(region.max, region.min) + slack,
            )
        }
        axis => {
            let along = |corner: &Vec3A| f64::from(AsRef::<[f32; 3]>::as_ref(corner)[axis]);
            (along(&region.min), along(&region.max))
        }
    };
    let distance = f64::from(fork.distance());
    match f64::from(SLACK) {
        slack if nearest > distance + slack => Some(0),
        slack if furthest < distance - slack => Some(1),
        _ => None,
    }
}
