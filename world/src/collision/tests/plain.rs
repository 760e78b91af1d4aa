//! The plain algorithms, which the quick ones must agree with.

use glam::Vec3;
use qcvm_vm::Entity;

use crate::collision::{Bounds, Node, Trace};
use crate::entity::kinds::Contents;

/// A hull that is always descended from its root, and probed before each crossing.
pub(super) struct PlainHull<'a> {
    pub(super) nodes: &'a [Node],
    pub(super) root: i32,
}

fn height(node: &Node, point: Vec3) -> f32 {
    match node.plane.axis as usize {
        axis @ 0..3 => point[axis] - node.plane.distance,
        _ => {
            (node.plane.normal.as_dvec3().dot(point.as_dvec3()) - f64::from(node.plane.distance))
                as f32
        }
    }
}

impl PlainHull<'_> {
    pub(super) fn contents(&self, child: i32, point: Vec3) -> Contents {
        match usize::try_from(child).map(|index| &self.nodes[index]) {
            Ok(node) => self.contents(node.children[usize::from(height(node, point) < 0.0)], point),
            Err(_) => Contents(child),
        }
    }

    pub(super) fn trace(&self, offset: Vec3, start: Vec3, end: Vec3) -> Trace {
        let mut trace = Trace::towards(end);
        self.cross(
            self.root,
            (start - offset, 0.0),
            (end - offset, 1.0),
            &mut trace,
        );
        if trace.fraction != 1.0 {
            trace.end += offset;
        }
        trace
    }

    fn cross(&self, child: i32, from: (Vec3, f32), to: (Vec3, f32), trace: &mut Trace) -> bool {
        let Ok(node) = usize::try_from(child).map(|index| &self.nodes[index]) else {
            let contents = Contents(child);
            trace.start_solid |= contents == Contents::SOLID;
            trace.all_solid &= contents == Contents::SOLID;
            trace.in_open |= contents == Contents::EMPTY;
            trace.in_water |= contents.is_liquid();
            return true;
        };
        let (first, last) = (height(node, from.0), height(node, to.0));
        let side = usize::from(first < 0.0);
        if first >= 0.0 && last >= 0.0 || first < 0.0 && last < 0.0 {
            return self.cross(node.children[side], from, to, trace);
        }
        let at = |share: f32| {
            (
                from.0 + (to.0 - from.0) * share,
                from.1 + (to.1 - from.1) * share,
            )
        };
        let short_of_plane = f64::from(first) + [-0.03125, 0.03125][side];
        let mut share = ((short_of_plane / f64::from(first - last)) as f32).clamp(0.0, 1.0);
        if !self.cross(node.children[side], from, at(share), trace) {
            return false;
        }
        if self.contents(node.children[1 - side], at(share).0) != Contents::SOLID {
            return self.cross(node.children[1 - side], at(share), to, trace);
        }
        if !trace.all_solid {
            trace.normal = [node.plane.normal, Vec3::ZERO - node.plane.normal][side];
            trace.distance = [node.plane.distance, -node.plane.distance][side];
            while self.contents(self.root, at(share).0) == Contents::SOLID
                && (f64::from(share) - 0.1) as f32 >= 0.0
            {
                share = (f64::from(share) - 0.1) as f32;
            }
            (trace.end, trace.fraction) = at(share);
        }
        false
    }
}

/// The area tree with its lists written out.
pub(super) struct PlainArea {
    /// With whether each was a trigger when it was linked.
    list: Vec<(Entity, bool)>,
    /// The axis, the position along it, and the high and the low side.
    fork: Option<(usize, f32, Box<[PlainArea; 2]>)>,
}

impl PlainArea {
    pub(super) fn new(region: Bounds, depth: usize) -> Self {
        let fork = (depth < 4).then(|| {
            let size = region.max - region.min;
            let axis = if size.x > size.y { 0 } else { 1 };
            let position = 0.5 * (region.max[axis] + region.min[axis]);
            let mut sides = [region; 2];
            (sides[0].min[axis], sides[1].max[axis]) = (position, position);
            (
                axis,
                position,
                Box::new(sides.map(|side| Self::new(side, depth + 1))),
            )
        });
        Self {
            list: Vec::new(),
            fork,
        }
    }

    pub(super) fn unlink(&mut self, entity: Entity) {
        self.list.retain(|&(other, _)| other != entity);
        if let Some((_, _, sides)) = &mut self.fork {
            sides.iter_mut().for_each(|side| side.unlink(entity));
        }
    }

    pub(super) fn link(&mut self, entity: Entity, bounds: &Bounds, trigger: bool) {
        match &mut self.fork {
            Some((axis, position, sides)) if bounds.min[*axis] > *position => {
                sides[0].link(entity, bounds, trigger)
            }
            Some((axis, position, sides)) if bounds.max[*axis] < *position => {
                sides[1].link(entity, bounds, trigger)
            }
            _ => self.list.push((entity, trigger)),
        }
    }

    /// Everything on the lists that a search reaches, in order.
    pub(super) fn search(&self, bounds: &Bounds, found: &mut Vec<(Entity, bool)>) {
        found.extend(&self.list);
        if let Some((axis, position, sides)) = &self.fork {
            if bounds.max[*axis] > *position {
                sides[0].search(bounds, found);
            }
            if bounds.min[*axis] < *position {
                sides[1].search(bounds, found);
            }
        }
    }
}
