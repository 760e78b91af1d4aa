//! Points and line segments against one tree of planes.
//!
//! A hull is a shape grown by the size of what moves, so that the mover can be taken for a point.

use std::cell::Cell;

use glam::{Vec3, Vec3A, Vec4};
use qcvm_vm::Entity;

use super::grid::Grid;
use crate::kinds::Contents;

/// A trace stops this far short of what it hits.
const CLEARANCE: f32 = 0.03125;
/// Below this, taking [`CLEARANCE`] from a height loses no bits.
const EXACT_HEIGHTS: f32 = 262_144.0;
/// The share of a stretch by which a trace retreats when it has stopped inside something.
const RETREAT: f64 = 0.1;
/// Enough retreats to pass the start. The engine has no limit, and so hangs on a NaN.
const MOST_RETREATS: usize = 12;

/// What happened to a box that moved along a line.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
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
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plane {
    pub(crate) normal: Vec3,
    pub(crate) distance: f32,
    /// 0 to 2 if the map says that the plane is square to that axis.
    pub(crate) axis: u32,
}

impl Plane {
    pub(crate) fn new(normal: Vec3, distance: f32, kind: i32) -> Self {
        Self {
            normal,
            distance,
            axis: kind as u32,
        }
    }

    /// How far in front of the plane a point is.
    #[inline(always)]
    fn height(&self, point: &Waypoint) -> f32 {
        match self.coordinate(point) {
            Some(coordinate) => coordinate - self.distance,
            None => self.slanted_height(point),
        }
    }

    #[inline(always)]
    fn has_behind(&self, point: &Waypoint) -> bool {
        match self.coordinate(point) {
            Some(coordinate) => coordinate < self.distance,
            None => self.slanted_height(point) < 0.0,
        }
    }

    /// The one that matters, if the plane is square to an axis.
    #[inline(always)]
    fn coordinate(&self, point: &Waypoint) -> Option<f32> {
        let lanes: &[f32; 4] = point.as_ref();
        lanes[..3].get(self.axis as usize).copied()
    }

    /// Slanted planes need double precision.
    #[inline(always)]
    fn slanted_height(&self, point: &Waypoint) -> f32 {
        (self.normal.as_dvec3().dot(point.truncate().as_dvec3()) - f64::from(self.distance)) as f32
    }
}

/// A plane with its two sides, aligned so that visiting it reads one cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(crate) struct Node {
    pub(crate) plane: Plane,
    /// Front, then back: another node's index, or a negative leaf.
    pub(crate) children: [i32; 2],
}

impl Node {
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

    pub(crate) fn with_children(self, children: [i32; 2]) -> Self {
        Self { children, ..self }
    }

    /// By bits, since a trace reports the sign of a zero in a plane.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        let bits = |plane: &Plane| {
            (
                plane
                    .normal
                    .extend(plane.distance)
                    .to_array()
                    .map(f32::to_bits),
                plane.axis,
            )
        };
        self.children == other.children && bits(&self.plane) == bits(&other.plane)
    }
}

/// A tree whose leaves are contents.
pub(super) struct Hull<'a> {
    pub(super) nodes: &'a [Node],
    pub(super) root: i32,
    /// A quicker way to the contents at the end of a long trace.
    pub(super) grid: Option<&'a Grid>,
    /// How often a trace has set off down the tree.
    pub(super) descents: Cell<usize>,
}

/// A point of a trace, and in the last lane the share of the whole way at which it lies.
type Waypoint = Vec4;

#[inline(always)]
pub(super) fn between(from: &Waypoint, to: &Waypoint, share: f32) -> Waypoint {
    from + (to - from) * share
}

/// How much of a stretch with these heights at its ends lies before it comes too near the plane.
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

/// How a stretch of a trace fared in a subtree.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Passage {
    Through,
    /// Its very start is in solid, so the plane that led there stops the trace.
    Barred,
    Stopped,
}

impl<'a> Hull<'a> {
    #[inline(always)]
    pub(super) fn new(nodes: &'a [Node], root: i32) -> Self {
        Self {
            nodes,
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

    /// Fills in `trace`, which starts as [`Trace::towards`].
    #[inline(always)]
    pub(super) fn trace(&self, start: Vec3A, end: Vec3A, trace: &mut Trace) {
        self.cross(self.root, &start.extend(0.0), &end.extend(1.0), trace);
    }

    /// A negative child is far out of range as an index, so one test finds the leaves.
    #[inline(always)]
    fn node(&self, child: i32) -> Option<&Node> {
        self.nodes.get(child as u32 as usize)
    }

    #[inline(always)]
    fn contents_at(&self, point: &Waypoint) -> Contents {
        let nearer = self
            .grid
            .and_then(|grid| grid.root_at(Vec3A::from_vec4(*point)));
        let mut child = nearer.unwrap_or(self.root);
        while let Some(node) = self.node(child) {
            child = node.child(node.plane.has_behind(point));
        }
        Contents(child)
    }

    /// Visits the leaves along a stretch, in order.
    #[doc(alias = "SV_RecursiveHullCheck")]
    #[inline(always)]
    fn cross(&self, mut child: i32, from: &Waypoint, to: &Waypoint, trace: &mut Trace) -> Passage {
        while let Some(node) = self.node(child) {
            if let (Some(first), Some(second)) =
                (node.plane.coordinate(from), node.plane.coordinate(to))
            {
                let distance = node.plane.distance;
                if first > distance && second > distance {
                    child = node.children[0];
                    continue;
                } else if first < distance && second < distance {
                    child = node.children[1];
                    continue;
                }
            }
            let (first, second) = (node.plane.height(from), node.plane.height(to));
            // A NaN at either end splits the stretch.
            if first >= 0.0 && second >= 0.0 {
                child = node.children[0];
            } else if first < 0.0 && second < 0.0 {
                child = node.children[1];
            } else {
                return self.split(node, (first, second), from, to, trace);
            }
        }
        match Contents(child) {
            Contents::EMPTY => (trace.all_solid, trace.in_open) = (false, true),
            Contents::SOLID if trace.all_solid && !trace.start_solid => trace.start_solid = true,
            Contents::SOLID => return Passage::Barred,
            _ => (trace.all_solid, trace.in_water) = (false, true),
        }
        Passage::Through
    }

    /// Follows a stretch whose ends are on different sides of a node's plane. It is given their
    /// heights.
    fn split(
        &self,
        node: &Node,
        (first, second): (f32, f32),
        from: &Waypoint,
        to: &Waypoint,
        trace: &mut Trace,
    ) -> Passage {
        let behind = first < 0.0;
        self.descents.update(|count| count + 1);
        let mut share = share_before_plane(first, second);
        let mut middle = between(from, to, share);

        match self.cross(node.children[usize::from(behind)], from, &middle, trace) {
            Passage::Through => {}
            passage => return passage,
        }
        match self.cross(node.children[usize::from(!behind)], &middle, to, trace) {
            Passage::Barred if trace.all_solid => return Passage::Stopped,
            Passage::Barred => {}
            passage => return passage,
        }

        let Plane {
            normal, distance, ..
        } = node.plane;
        // Subtracting from zero keeps zero components positive, where negating would not.
        (trace.normal, trace.distance) = if behind {
            (Vec3::ZERO - normal, -distance)
        } else {
            (normal, distance)
        };
        for _ in 0..MOST_RETREATS {
            // With no room to retreat it stays where it is, so there is no need to look.
            share = (f64::from(share) - RETREAT) as f32;
            if share < 0.0 || self.contents_at(&middle) != Contents::SOLID {
                break;
            }
            std::hint::cold_path();
            self.descents.update(|count| count + 1);
            middle = between(from, to, share);
        }
        (trace.fraction, trace.end) = (middle.w, middle.truncate());
        Passage::Stopped
    }
}
