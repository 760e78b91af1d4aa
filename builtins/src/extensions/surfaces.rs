//! Questions about the faces of an entity's brush model. A face that is not there gives zero.

use std::collections::BTreeMap;
use std::sync::Arc;

use qcvm_vm::{Entity, Vec3, truncate};
use qcvm_world::math::Axes;
use qcvm_world::{Error, Face, Geometry, Result, World, field};

use super::{give_optional_text, give_place};
use crate::arguments::{entity, give, integer};

const MAX_OTHER_FILES: usize = 256;
/// The work of loading one of them, besides that for its vertices.
const LOADING_STEPS: usize = 1 << 22;

/// A model, where its entity has put it.
struct Placed {
    model: Option<(Arc<Geometry>, usize)>,
    origin: Vec3,
    axes: Axes,
}

impl Placed {
    /// That of the first argument.
    fn new(world: &mut World) -> Result<Self> {
        let entity = entity(world, 0)?;
        Ok(Self {
            model: model(world, entity)?,
            origin: world.get(entity, field::ORIGIN),
            axes: world.axes(world.get(entity, field::ANGLES)),
        })
    }

    fn faces(&self) -> &[Face] {
        let model = (self.model.as_ref()).and_then(|(geometry, index)| geometry.models.get(*index));
        model.map_or(&[], |model| &model.faces)
    }

    /// The face that the second argument numbers.
    fn face(&self, world: &World) -> Option<&Face> {
        self.faces().get(integer(world, 1) as usize)
    }

    fn turned(&self, local: Vec3) -> Vec3 {
        self.axes.forward * local.x - self.axes.right * local.y + self.axes.up * local.z
    }

    fn to_level(&self, local: Vec3) -> Vec3 {
        self.turned(local) + self.origin
    }

    fn to_model(&self, point: Vec3) -> Vec3 {
        let axes = [self.axes.forward, -self.axes.right, self.axes.up];
        Vec3::from_array(axes.map(|axis| axis.dot(point - self.origin)))
    }
}

/// The level's own models have the first numbers. Boxes of health and ammunition are maps too.
fn model(world: &mut World, entity: Entity) -> Result<Option<(Arc<Geometry>, usize)>> {
    let (Some(map), number @ 1..) = (world.map(), truncate(world.get(entity, field::MODEL_INDEX)))
    else {
        return Ok(None);
    };
    let (geometry, index) = (map.geometry()?, number as usize - 1);
    if index < geometry.models.len() {
        return Ok(Some((geometry, index)));
    }
    let file = world.text(world.get(entity, field::MODEL))?;
    let name = str::from_utf8(file)
        .ok()
        .and_then(|file| file.strip_prefix("maps/")?.strip_suffix(".bsp"));
    let Some(name) = name.map(str::to_owned) else {
        return Ok(None);
    };
    Ok(other_file(world, name)?.map(|geometry| (geometry, 0)))
}

/// The brush models in files of their own that a level has asked about, such as boxes of ammunition.
#[derive(Clone, Default)]
struct OtherFiles(BTreeMap<String, Option<Arc<Geometry>>>);

fn other_file(world: &mut World, name: String) -> Result<Option<Arc<Geometry>>> {
    let known = world.vm().store().get();
    if let Some(geometry) = known.and_then(|OtherFiles(files)| files.get(&name)) {
        return Ok(geometry.clone());
    }
    if known.is_some_and(|OtherFiles(files)| files.len() >= MAX_OTHER_FILES) {
        return Err(Error::refused(format!(
            "the level has asked for the faces of more than the limit of {MAX_OTHER_FILES} files"
        )));
    }
    let exists = world
        .game()
        .files()
        .contains(format!("maps/{name}.bsp").as_bytes());
    let geometry = exists
        .then(|| world.game().map(&name)?.geometry())
        .transpose()?;
    let faces = geometry
        .iter()
        .flat_map(|geometry| &geometry.models)
        .flat_map(|model| &model.faces);
    world.spend(LOADING_STEPS + faces.map(|face| 16 * face.vertices.len()).sum::<usize>())?;
    world.edit(|vm| {
        vm.store_mut()
            .get_mut::<OtherFiles>()
            .0
            .insert(name, geometry.clone())
    });
    Ok(geometry)
}

fn squared_distance(from: Vec3, to: Vec3) -> f32 {
    (to - from).dot(to - from)
}

/// The point of a face that is nearest to another.
fn nearest_point(face: &Face, point: Vec3) -> Option<Vec3> {
    let corners = &face.vertices;
    let on_plane = point - face.normal * face.normal.dot(point - *corners.first()?);
    let edges = corners.iter().zip(corners.iter().cycle().skip(1));
    // The corners go clockwise, so this finds the edges that the point is outside of.
    let crossed =
        edges.filter(|&(&from, &to)| (to - from).cross(on_plane - from).dot(face.normal) > 0.0);
    let candidates = crossed.map(|(&from, &to)| {
        let along = (on_plane - from).dot(to - from) / squared_distance(from, to);
        from + (to - from) * along.clamp(0.0, 1.0)
    });
    Some(least_by(candidates, |&candidate| squared_distance(candidate, point)).unwrap_or(on_plane))
}

/// The first of the least, leaving out NaNs.
fn least_by<T>(items: impl Iterator<Item = T>, measure: impl Fn(&T) -> f32) -> Option<T> {
    let measured = items
        .map(|item| (measure(&item), item))
        .filter(|(size, _)| !size.is_nan());
    measured
        .min_by(|left, right| left.0.total_cmp(&right.0))
        .map(|(_, item)| item)
}

pub(super) fn point_count(world: &mut World) -> Result {
    let count = Placed::new(world)?
        .face(world)
        .map_or(0, |face| face.vertices.len());
    give(world, count as f32)
}

pub(super) fn point(world: &mut World) -> Result {
    let placed = Placed::new(world)?;
    let corner = placed
        .face(world)
        .and_then(|face| face.vertices.get(integer(world, 2) as usize));
    give(
        world,
        corner.map_or(Vec3::ZERO, |&corner| placed.to_level(corner)),
    )
}

pub(super) fn normal(world: &mut World) -> Result {
    let placed = Placed::new(world)?;
    give(
        world,
        placed
            .face(world)
            .map_or(Vec3::ZERO, |face| placed.turned(face.normal)),
    )
}

pub(super) fn texture(world: &mut World) -> Result {
    let placed = Placed::new(world)?;
    give_optional_text(world, placed.face(world).map(|face| &*face.texture))
}

pub(super) fn nearest_face(world: &mut World) -> Result {
    let placed = Placed::new(world)?;
    let point = placed.to_model(world.argument(1));
    let (mut nearest, mut least) = (None, f32::INFINITY);
    for (index, face) in placed.faces().iter().enumerate() {
        world.spend(1 + face.vertices.len())?;
        // Most faces are ruled out by their planes alone.
        let height = face
            .vertices
            .first()
            .map_or(0.0, |&corner| face.normal.dot(point - corner));
        if height * height < least
            && let Some(found) = nearest_point(face, point)
            && squared_distance(found, point) < least
        {
            (nearest, least) = (Some(index), squared_distance(found, point));
        }
    }
    give_place(world, nearest)
}

pub(super) fn clipped_point(world: &mut World) -> Result {
    let placed = Placed::new(world)?;
    let point = placed.to_model(world.argument(2));
    world.spend(placed.face(world).map_or(0, |face| 2 * face.vertices.len()))?;
    let nearest = placed
        .face(world)
        .and_then(|face| nearest_point(face, point));
    give(
        world,
        nearest.map_or(Vec3::ZERO, |nearest| placed.to_level(nearest)),
    )
}
