//! Points and line segments against one tree of planes.
//!
//! A hull is a shape grown by the size of what moves, so that the mover can be taken for a point.

use std::cell::Cell;

use glam::{Vec3, Vec3A, Vec4};
use qcvm_vm::Entity;

use super::grid::Grid;
use super::tree::{Forest, Fork, SLANTED, Trees};
use crate::entity::kinds::Contents;

/// A trace stops this far short of what it hits.
const CLEARANCE: f32 = 0.03125;
/// Below this, taking [`CLEARANCE`] from a height loses no bits.
const EXACT_HEIGHTS: f32 = 262_144.0;
/// The share of a segment by which a trace retreats when it has stopped inside something.
const RETREAT: f64 = 0.1;
/// Enough retreats to pass the start. The engine has no limit, and so hangs on a NaN.
pub(super) const MAX_RETREATS: usize = 12;

/// What happened to a box that moved along a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trace {
    /// How much of the way it got: 1 if nothing stopped it.
    pub fraction: f32,
    /// Where it ended.
    pub end: Vec3,
    /// The normal of the surface that stopped it, or zero.
    pub normal: Vec3,
    /// That surface's distance along its normal, in the space of the hull.
    pub distance: f32,
    /// What stopped it, or what it started in.
    pub entity: Option<Entity>,
    /// It never left solid.
    pub all_solid: bool,
    /// It began in solid.
    pub start_solid: bool,
    /// It passed through air.
    pub in_open: bool,
    /// It passed through liquid.
    pub in_water: bool,
}

impl Trace {
    /// A trace before it has visited any leaf.
    #[inline(always)]
    pub(super) fn towards(end: Vec3) -> Self {
        Self {
            fraction: 1.0,
            end,
            normal: Vec3::ZERO,
            distance: 0.0,
            entity: None,
            all_solid: true,
            start_solid: false,
            in_open: false,
            in_water: false,
        }
    }

    /// Names what was traced against, if the trace met it.
    #[inline(always)]
    pub(super) fn set_entity_if_hit(&mut self, entity: Entity) {
        if self.fraction < 1.0 || self.start_solid {
            self.entity = Some(entity);
        }
    }

    /// Takes a hit on an entity, if it is nearer. Starting inside one wins even over a nearer hit.
    #[inline(always)]
    pub(super) fn merge(&mut self, hit: &Self) {
        if !self.all_solid && (hit.start_solid || hit.fraction < self.fraction) {
            *self = Self {
                start_solid: hit.start_solid || self.start_solid,
                ..*hit
            };
        }
    }
}

/// A tree whose leaves are contents.
pub(super) struct Hull<'a> {
    pub(super) trees: Trees<'a>,
    pub(super) root: i32,
    /// A quicker way to the contents at the end of a long trace.
    pub(super) grid: Option<(&'a Grid, &'a Forest)>,
    /// How often a trace has set off down the tree.
    pub(super) descents: Cell<usize>,
}

/// A point of a trace, and in the last lane the share of the whole way at which it lies.
type Waypoint = Vec4;

/// Indexing the vector itself would compile to a jump for each lane.
#[inline(always)]
fn coordinate(point: &Waypoint, lane: usize) -> f32 {
    AsRef::<[f32; 4]>::as_ref(point)[lane]
}

#[inline(always)]
pub(super) fn between(from: &Waypoint, to: &Waypoint, share: f32) -> Waypoint {
    from + (to - from) * share
}

/// Whether a segment with these heights at its ends stays on one side. A NaN at either splits it.
#[inline(always)]
fn is_one_sided(first: f32, second: f32) -> bool {
    let heights = Vec4::new(first, second, first, second);
    let (front, back) = (heights.cmpge(Vec4::ZERO), heights.cmplt(Vec4::ZERO));
    front.bitmask().max(back.bitmask()) == 0b1111
}

/// How much of a segment with these heights at its ends lies before it comes too near the plane.
///
/// The engine divides in double precision. With exact operands that rounds as single precision
/// does, which is quicker, and each further split has to wait for this one.
#[inline(always)]
pub(super) fn share_before_plane(first: f32, second: f32) -> f32 {
    // Negative zero is in front.
    let clearance = CLEARANCE.copysign(first + 0.0);
    let share = if first.abs() < EXACT_HEIGHTS {
        (first - clearance) / (first - second)
    } else {
        std::hint::cold_path();
        ((f64::from(first) - f64::from(clearance)) / f64::from(first - second)) as f32
    };
    share.clamp(0.0, 1.0)
}

/// A box around two points. It settles their side of most planes in one or two comparisons.
struct Extent {
    /// NaN in the last lane, and where either point is, so that those settle nothing.
    low: [f32; 4],
    high: [f32; 4],
}

impl Extent {
    #[inline(always)]
    fn new(first: Vec4, second: Vec4) -> Self {
        // Only an infinity, a NaN or the last lane makes this anything but zero.
        let doubt = (first - second) * Vec4::new(0.0, 0.0, 0.0, f32::NAN);
        Self {
            low: (first.min(second) + doubt).to_array(),
            high: (first.max(second) + doubt).to_array(),
        }
    }

    /// The child that has all of it, if that is plain to see.
    #[inline(always)]
    fn side_in(&self, fork: Fork<'_>) -> Option<i32> {
        let (lane, distance) = (fork.lane(), fork.distance());
        if self.low[lane] >= distance {
            Some(fork.side(0))
        } else if self.high[lane] < distance {
            Some(fork.side(1))
        } else {
            None
        }
    }
}

/// How a segment of a trace fared in a subtree.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SegmentOutcome {
    Through,
    /// Its very start is in solid, so the plane that led there stops the trace.
    Barred,
    Stopped,
}

impl<'a> Hull<'a> {
    #[inline(always)]
    pub(super) fn new(trees: Trees<'a>, root: i32) -> Self {
        Self {
            trees,
            root,
            grid: None,
            descents: Cell::new(1),
        }
    }

    #[doc(alias = "SV_HullPointContents")]
    #[inline(always)]
    pub(super) fn contents(&self, point: Vec3A) -> Contents {
        self.contents_at(&point.extend(0.0))
    }

    /// This hull, starting at the deepest node that contains all of the box with these corners.
    #[inline(always)]
    pub(super) fn narrowed(mut self, first: Vec3A, second: Vec3A) -> Self {
        let extent = Extent::new(first.extend(0.0), second.extend(0.0));
        while let Some(child) = self
            .trees
            .fork(self.root)
            .and_then(|fork| extent.side_in(fork))
        {
            self.root = child;
        }
        self
    }

    /// Fills in `trace`, which starts as [`Trace::towards`].
    #[inline(always)]
    pub(super) fn trace(&self, start: Vec3A, end: Vec3A, trace: &mut Trace) {
        self.cross(self.root, &start.extend(0.0), &end.extend(1.0), trace);
    }

    /// How far in front of a plane two points are.
    #[inline(always)]
    pub(super) fn heights(&self, fork: Fork<'_>, from: &Waypoint, to: &Waypoint) -> (f32, f32) {
        match fork.lane() {
            SLANTED => self.slanted_heights(fork, from, to),
            lane => {
                let distance = fork.distance();
                (
                    coordinate(from, lane) - distance,
                    coordinate(to, lane) - distance,
                )
            }
        }
    }

    /// Inlined, it would be prepared for before each descent.
    #[inline(never)]
    fn slanted_heights(&self, fork: Fork<'_>, from: &Waypoint, to: &Waypoint) -> (f32, f32) {
        let height = self.slanted_plane(fork);
        (height(from), height(to))
    }

    /// Gives the height of any point over it. Slanted planes need double precision.
    #[inline(always)]
    fn slanted_plane(&self, fork: Fork<'_>) -> impl Fn(&Waypoint) -> f32 {
        let (normal, distance) = (
            self.trees.normal(fork).as_dvec3(),
            f64::from(fork.distance()),
        );
        move |point| (normal.dot(point.truncate().as_dvec3()) - distance) as f32
    }

    #[inline(always)]
    fn contents_at(&self, point: &Waypoint) -> Contents {
        let nearer = self
            .grid
            .and_then(|(grid, forest)| grid.root_at(forest, Vec3A::from_vec4(*point)));
        let mut child = nearer.unwrap_or(self.root);
        while let Some(fork) = self.trees.fork(child) {
            child = fork.child(match fork.lane() {
                SLANTED => self.slanted_plane(fork)(point) < 0.0,
                lane => coordinate(point, lane) < fork.distance(),
            });
        }
        Contents(child)
    }

    /// Visits the leaves along a segment, in order.
    #[doc(alias = "SV_RecursiveHullCheck")]
    #[inline(always)]
    fn cross(
        &self,
        mut child: i32,
        from: &Waypoint,
        to: &Waypoint,
        trace: &mut Trace,
    ) -> SegmentOutcome {
        if self.trees.fork(child).is_some() {
            let extent = Extent::new(*from, *to);
            while let Some(fork) = self.trees.fork(child) {
                if let Some(side) = extent.side_in(fork) {
                    child = side;
                    continue;
                }
                let (first, second) = self.heights(fork, from, to);
                if !is_one_sided(first, second) {
                    return self.split(fork, (first, second), from, to, trace);
                }
                child = fork.child(first < 0.0);
            }
        }
        match Contents(child) {
            Contents::EMPTY => (trace.all_solid, trace.in_open) = (false, true),
            Contents::SOLID if trace.all_solid && !trace.start_solid => trace.start_solid = true,
            Contents::SOLID => return SegmentOutcome::Barred,
            _ => (trace.all_solid, trace.in_water) = (false, true),
        }
        SegmentOutcome::Through
    }

    /// Follows a segment whose ends are on different sides of a fork's plane. It is given their
    /// heights.
    fn split(
        &self,
        fork: Fork<'_>,
        (first, second): (f32, f32),
        from: &Waypoint,
        to: &Waypoint,
        trace: &mut Trace,
    ) -> SegmentOutcome {
        let behind = first < 0.0;
        self.descents.update(|count| count + 1);
        let share = share_before_plane(first, second);
        let middle = between(from, to, share);

        match self.cross(fork.side(behind.into()), from, &middle, trace) {
            SegmentOutcome::Through => {}
            passage => return passage,
        }
        match self.cross(fork.side((!behind).into()), &middle, to, trace) {
            SegmentOutcome::Barred if trace.all_solid => return SegmentOutcome::Stopped,
            SegmentOutcome::Barred => {}
            passage => return passage,
        }

        let (normal, distance) = (self.trees.normal(fork), fork.distance());
        // Subtracting from zero keeps zero components positive, where negating would not.
        (trace.normal, trace.distance) = if behind {
            (Vec3::ZERO - normal, -distance)
        } else {
            (normal, distance)
        };
        (trace.fraction, trace.end) = (middle.w, middle.truncate());
        // With no room to retreat it stays where it is, so there is no need to look.
        let is_cornered = share < RETREAT as f32;
        if !is_cornered && self.is_solid_at(&middle) {
            self.retreat(from, to, share, trace);
        }
        SegmentOutcome::Stopped
    }

    #[inline(never)]
    fn is_solid_at(&self, point: &Waypoint) -> bool {
        self.contents_at(point) == Contents::SOLID
    }

    /// Backs a trace that has stopped inside something along its last segment.
    #[cold]
    fn retreat(&self, from: &Waypoint, to: &Waypoint, mut share: f32, trace: &mut Trace) {
        for _ in 0..MAX_RETREATS {
            share = (f64::from(share) - RETREAT) as f32;
            if share < 0.0 {
                break;
            }
            self.descents.update(|count| count + 1);
            let middle = between(from, to, share);
            (trace.fraction, trace.end) = (middle.w, middle.truncate());
            if !self.is_solid_at(&middle) {
                break;
            }
        }
    }
}
