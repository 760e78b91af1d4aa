//! A shortcut into a level's hulls: for each cell of a grid, the tree without the planes that miss
//! the cell. A descent of twenty or thirty planes becomes one of two or three.
//!
//! Each cell's tree is good for some way around the cell too, so a short trace can use the cell
//! that its middle is in. Longer traces use coarser grids. The answer is exactly the whole tree's:
//! every point that a trace computes lies between its ends, and so on the same side of each
//! dropped plane as they do. Planes between leaves of the same contents are dropped too. That
//! matters only to a trace that starts in solid, which gives up at such a plane, so one that also
//! leaves solid is done again with the whole tree.
//!
//! A cell gives the whole tree until it has been asked often enough to repay building its own. All
//! the worlds and threads that play a level share the cells, so nothing may depend on which have
//! been built. That includes the work that a trace counts for: see [`Start::counted`].

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, PoisonError};

use glam::Vec3A;

use super::hull::MAX_RETREATS;
use super::pruner::{Pruner, SLACK};
use super::tree::Forest;
use super::{Bounds, ROUNDER};

/// Larger levels get larger cells.
const MAX_CELLS: u64 = 1 << 18;
/// Each has cells twice as wide as the last.
const TIERS: usize = 5;
/// How far around a cell its tree is good, in cells.
const REACH: f32 = 0.3125;
const MAX_COORDINATE: f32 = 131_072.0;

// These three are for the finest tier, and double with each coarser one.
/// A cell is built when it is asked for this often.
const ASKS_BEFORE_BUILDING: u32 = 3;
/// A cell in which a trace could take more descents than this keeps the whole tree.
const MAX_DESCENTS: usize = 128;
/// What a trace that takes no more than that counts for.
const COUNTED_DESCENTS: usize = 3;

/// A cell holds how often it has been asked for, or else its root less this. No root is near it.
const UNBUILT: i32 = 1 << 30;
const MAX_ASKS: u32 = ASKS_BEFORE_BUILDING << TIERS;

/// The default one covers nothing, since it has no cells.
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
    asks_before_building: u32,
    max_descents: usize,
    counted_descents: usize,
    cells: Box<[AtomicU32]>,
}

#[derive(Debug, Default)]
pub(crate) struct Grid {
    /// From fine to coarse.
    tiers: [Tier; TIERS],
    /// For what none of those covers.
    no_tier: Tier,
    /// Of the whole tree.
    pub(super) root: i32,
    /// It is boxed so that the compiler knows that nothing else in a `&Grid` changes.
    pruner: Box<Mutex<Pruner>>,
}

/// Where a trace begins its descent.
#[derive(Clone, Copy)]
pub(super) struct Start<'a> {
    pub(super) root: i32,
    /// The grid, if it has smaller trees for single points.
    pub(super) finer: Option<&'a Grid>,
    tier: &'a Tier,
}

impl Start<'_> {
    /// How many descents a trace counts for, which is the same whether or not its cell is built:
    /// one that takes many is in a cell that never will be.
    #[inline(always)]
    pub(super) fn counted(self, descents: usize) -> usize {
        match descents <= self.tier.max_descents {
            true => self.tier.counted_descents,
            false => descents,
        }
    }
}

impl Grid {
    pub(crate) fn bytes(&self) -> usize {
        self.tiers
            .iter()
            .map(|tier| size_of_val(&*tier.cells))
            .sum()
    }

    /// One of the grids that a forest has room for, with no cell built.
    pub(crate) fn new(
        forest: &Forest,
        number: usize,
        root: i32,
        bounds: Bounds,
        smallest_cell: f32,
    ) -> Self {
        let size = bounds.max - bounds.min;
        let within = |corner: Vec3A| corner.abs().cmplt(Vec3A::splat(MAX_COORDINATE)).all();
        if !(within(bounds.min) && within(bounds.max) && size.min_element() > 0.0) {
            return Self {
                root,
                ..Self::default()
            };
        }
        let counts = |cell: f32| size.to_array().map(|length| (length / cell) as u32 + 1);
        let total = |cell: f32| counts(cell).into_iter().map(u64::from).product::<u64>();
        let mut finest = smallest_cell;
        while total(finest) > MAX_CELLS {
            finest *= 2.0;
        }
        let tier = |coarseness: usize| {
            let cell = finest * (1 << coarseness) as f32;
            Tier {
                first: bounds.min * 2.0 + cell,
                last: Vec3A::from_array(counts(cell).map(|count| (count - 1) as f32)) + ROUNDER,
                cells_per_two_units: Vec3A::splat(0.5 / cell),
                span: Vec3A::splat(2.0 * REACH * cell),
                counts: counts(cell),
                asks_before_building: ASKS_BEFORE_BUILDING << coarseness,
                max_descents: MAX_DESCENTS << coarseness,
                counted_descents: COUNTED_DESCENTS << coarseness,
                cells: bytemuck::zeroed_slice_box(total(cell) as usize),
            }
        };
        Self {
            tiers: std::array::from_fn(tier),
            no_tier: Tier::default(),
            root,
            pruner: Box::new(Pruner::new(forest.room(number)).into()),
        }
    }

    /// The root of a tree that is good for this point.
    #[inline(always)]
    pub(crate) fn root_at(&self, forest: &Forest, point: Vec3A) -> Option<i32> {
        self.root_in(&self.tiers[0], forest, point, point)
    }

    /// That root, and all that its tree is good for.
    #[inline(always)]
    pub(super) fn cell_at(&self, forest: &Forest, point: Vec3A) -> Option<(i32, Bounds)> {
        let finest = &self.tiers[0];
        let root = self.root_at(forest, point)?;
        Some((root, finest.around(finest.cell(point, point))))
    }

    /// A tree that is good for this segment.
    #[inline(always)]
    pub(super) fn start(&self, forest: &Forest, start: Vec3A, end: Vec3A) -> Start<'_> {
        let (travel, finest) = ((end - start).abs(), &self.tiers[0]);
        let fits = |tier: &&Tier| travel.cmple(tier.span).all();
        let (tier, finer) = if fits(&finest) {
            (Some(finest), None)
        } else {
            // Each tier spans twice the last, so a float's exponent says which is the first to fit.
            let spans = travel.max_element() / finest.span.x;
            let place = (spans.to_bits().wrapping_sub(1) >> 23).wrapping_sub(126);
            (self.tiers.get(place as usize).filter(fits), Some(self))
        };
        if let Some(tier) = tier
            && let Some(root) = self.root_in(tier, forest, start, end)
        {
            return Start { root, finer, tier };
        }
        Start {
            root: self.root,
            finer,
            tier: &self.no_tier,
        }
    }

    #[inline(always)]
    fn root_in(&self, tier: &Tier, forest: &Forest, start: Vec3A, end: Vec3A) -> Option<i32> {
        let cell = tier.cell(start, end);
        if !(cell.cmpge(Vec3A::splat(ROUNDER)) & cell.cmple(tier.last)).all() {
            return None;
        }
        let [x, y, z] = (cell.to_array()).map(|place| u32::from(place.to_bits() as u16));
        let place = ((z * tier.counts[1] + y) * tier.counts[0] + x) as usize;
        Some(match tier.cells.get(place)?.load(Acquire) {
            ..MAX_ASKS => self.ask(tier, forest, place),
            built => (built as i32).wrapping_add(UNBUILT),
        })
    }

    #[cfg(test)]
    pub(crate) fn build_all(&self, forest: &Forest) {
        for tier in &self.tiers {
            for (place, cell) in tier.cells.iter().enumerate() {
                cell.store(tier.asks_before_building - 1, Relaxed);
                self.ask(tier, forest, place);
            }
        }
    }

    /// Counts a use of a cell that has no tree, and builds one if that is due.
    #[cold]
    #[inline(never)]
    fn ask(&self, tier: &Tier, forest: &Forest, place: usize) -> i32 {
        let (cell, due) = (&tier.cells[place], tier.asks_before_building);
        let count = |asks: u32| (asks < due).then(|| asks + 1);
        // Only one thread makes the count that is due.
        if cell.fetch_update(Relaxed, Relaxed, count) != Ok(due - 1) {
            return self.root;
        }
        let ([columns, rows, _], place) = (tier.counts, place as u32);
        let along = [
            place % columns,
            place / columns % rows,
            place / columns / rows,
        ];
        let region = tier.around(Vec3A::from_array(along.map(|it| it as f32)) + ROUNDER);
        // A trace descends once at first, once at each plane that splits it, and in each retreat.
        let max_splits = tier.max_descents - 1 - MAX_RETREATS;
        let mut pruner = self.pruner.lock().unwrap_or_else(PoisonError::into_inner);
        let region = region.widened(Vec3A::splat(SLACK));
        let root =
            (pruner.prune(forest.trees(), self.root, &region, max_splits)).unwrap_or(self.root);
        cell.store(root.wrapping_sub(UNBUILT) as u32, Release);
        root
    }
}

impl Tier {
    /// The place of the cell that a segment's middle is in, with [`ROUNDER`] added.
    #[inline(always)]
    fn cell(&self, start: Vec3A, end: Vec3A) -> Vec3A {
        (start + end - self.first) * self.cells_per_two_units + ROUNDER
    }

    /// All that the tree of that cell is good for.
    #[inline(always)]
    fn around(&self, cell: Vec3A) -> Bounds {
        let size = 0.5 / self.cells_per_two_units;
        let centre = self.first * 0.5 + (cell - ROUNDER) * size;
        let reach = (size + self.span) * 0.5;
        Bounds {
            min: centre - reach,
            max: centre + reach,
        }
    }
}
