//! Planes and nodes as a map has them.

use glam::Vec3;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plane {
    pub(crate) normal: Vec3,
    pub(crate) distance: f32,
    pub(crate) axis: Axis,
}

/// The axis that the map says a plane is square to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axis {
    X,
    Y,
    Z,
    None,
}

impl Plane {
    pub(crate) fn new(normal: Vec3, distance: f32, kind: i32) -> Self {
        Self {
            normal,
            distance,
            axis: *[Axis::X, Axis::Y, Axis::Z]
                .get(kind as usize)
                .unwrap_or(&Axis::None),
        }
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.normal.extend(self.distance).is_finite()
    }
}

/// A plane with its two sides. Its size sets the limit on how many a map may have.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(crate) struct Node {
    pub(crate) plane: Plane,
    /// Front, then back: another node's index, or a negative leaf.
    pub(crate) children: [i32; 2],
}

impl Node {
    pub(crate) fn with_children(self, children: [i32; 2]) -> Self {
        Self { children, ..self }
    }
}
