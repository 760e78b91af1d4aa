//! Boxes, distances and directions, in arithmetic that gives the same bits on every platform.

use qcvm_vm::{Entity, Vec3};
use qcvm_world::World;
use qcvm_world::field::{ABSOLUTE_MAX, ABSOLUTE_MIN};

/// Shots start this far above a player's origin.
pub(crate) const MUZZLE: Vec3 = Vec3::new(0.0, 0.0, 16.0);

/// A box along the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Bounds {
    pub(crate) min: Vec3,
    pub(crate) max: Vec3,
}

impl Bounds {
    pub(crate) fn of(world: &World, entity: Entity) -> Self {
        Self {
            min: world.get(entity, ABSOLUTE_MIN),
            max: world.get(entity, ABSOLUTE_MAX),
        }
    }

    pub(crate) fn point(point: Vec3) -> Self {
        Self {
            min: point,
            max: point,
        }
    }

    pub(crate) fn centre(self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    pub(crate) fn including(self, point: Vec3) -> Self {
        Self {
            min: self.min.min(point),
            max: self.max.max(point),
        }
    }

    pub(crate) fn widened(self, margin: Vec3) -> Self {
        Self {
            min: self.min - margin,
            max: self.max + margin,
        }
    }

    /// Every place of a body's origin at which the body would touch this box.
    pub(crate) fn touched_by(self, body: Self) -> Self {
        Self {
            min: self.min - body.max,
            max: self.max - body.min,
        }
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        (self.min.cmple(other.max) & self.max.cmpge(other.min)).all()
    }

    /// The point of the box that is nearest to another.
    pub(crate) fn nearest(self, point: Vec3) -> Vec3 {
        point.max(self.min).min(self.max)
    }

    pub(crate) fn distance(self, point: Vec3) -> f32 {
        length(self.nearest(point) - point)
    }
}

/// A part of a level about as large as a player can cross in a stride or two.
pub(crate) type Cell = [i32; 3];

const CELL_SIZE: Vec3 = Vec3::new(64.0, 64.0, 40.0);

pub(crate) fn cell_of(point: Vec3) -> Cell {
    whole((point / CELL_SIZE).floor())
}

/// The nearest whole numbers.
pub(crate) fn whole(vector: Vec3) -> [i32; 3] {
    vector.round().to_array().map(|part| part as i32)
}

pub(crate) fn place_in_words(place: Vec3) -> String {
    let [x, y, z] = whole(place);
    format!("{x} {y} {z}")
}

pub(crate) fn length(vector: Vec3) -> f32 {
    vector.dot(vector).sqrt()
}

pub(crate) fn flat(vector: Vec3) -> Vec3 {
    vector.with_z(0.0)
}

/// A vector of length one, or else zero.
pub(crate) fn direction(vector: Vec3) -> Vec3 {
    vector / length(vector).max(1e-6)
}

/// In degrees, to about a tenth.
fn bearing(across: f32, along: f32) -> f32 {
    let (rise, run) = (across.abs(), along.abs());
    let ratio = rise.min(run) / rise.max(run).max(f32::MIN_POSITIVE);
    let octant = ratio * (45.0 + (1.0 - ratio) * (14.02 + 3.8 * ratio));
    let quadrant = if rise > run { 90.0 - octant } else { octant };
    let half = if along < 0.0 {
        180.0 - quadrant
    } else {
        quadrant
    };
    half.copysign(across)
}

/// The pitch and yaw that look along a direction. They are rounded to this many parts of a degree,
/// so that input files stay readable.
pub(crate) fn view_along(way: Vec3, parts: f32) -> [f32; 2] {
    let way = if way.is_finite() { way } else { Vec3::X };
    [-bearing(way.z, length(flat(way))), bearing(way.y, way.x)]
        .map(|degrees| (degrees * parts).round() as i32 as f32 / parts)
}

/// Some boxes, with a list for each area of those that are near it. A list is made on first use.
pub(crate) struct Nearby {
    boxes: Vec<Bounds>,
    margin: f32,
    lists: Vec<Option<Vec<u32>>>,
}

impl Nearby {
    /// The side of an area, which has no top or bottom.
    pub(crate) const AREA: f32 = 128.0;

    pub(crate) fn new(boxes: Vec<Bounds>, margin: f32) -> Self {
        Self {
            boxes,
            margin,
            lists: Vec::new(),
        }
    }

    /// The boxes that may be within the margin of a point, each with its place in the list. The
    /// caller numbers the areas.
    pub(crate) fn around(
        &mut self,
        area: usize,
        point: Vec3,
    ) -> impl Iterator<Item = (usize, &Bounds)> {
        if self.lists.len() <= area {
            self.lists.resize(area + 1, None);
        }
        let boxes = &self.boxes;
        let list = self.lists[area].get_or_insert_with(|| {
            let middle = ((point / Self::AREA).floor() + 0.5) * Self::AREA;
            let margin = Vec3::splat(Self::AREA * 0.5 + self.margin).with_z(f32::INFINITY);
            let column = Bounds::point(middle).widened(margin);
            let numbered = boxes.iter().zip(0..);
            (numbered.filter_map(|(other, index)| column.overlaps(other).then_some(index)))
                .collect()
        });
        (list.iter()).map(move |&index| (index as usize, &boxes[index as usize]))
    }
}
