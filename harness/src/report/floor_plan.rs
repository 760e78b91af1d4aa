//! What can be seen of a level from above.

use qcvm_world::{BrushModel, Face, Geometry};
use serde_json::{Value, json};

use super::packing::Packer;

/// Faces that are steeper than this count as walls, which show only as the edges of floors.
const LEAST_UPWARD: f32 = 0.3;

/// For each brush model, its upward faces: a material, then x, y and z of each corner.
pub(super) fn pack(geometry: &Geometry) -> String {
    let floors = |model: &BrushModel| model.faces.iter().filter_map(floor).collect::<Value>();
    let mut packer = Packer::new();
    packer.append(&Value::from_iter(geometry.models.iter().map(floors)).to_string());
    packer.finish()
}

fn floor(face: &Face) -> Option<Value> {
    if face.normal.z < LEAST_UPWARD || face.vertices.len() < 3 {
        return None;
    }
    let material = match face.texture.to_ascii_lowercase().as_slice() {
        [b's', b'k', b'y', ..] => return None,
        [b'*', b'l', b'a', b'v', b'a', ..] => "lava",
        [b'*', b's', b'l', b'i', b'm', b'e', ..] => "slime",
        [b'*', ..] => "water",
        _ => "",
    };
    let corners = face.vertices.iter().flat_map(|corner| corner.to_array());
    let numbers = corners.map(|part| json!(part.round() as i32));
    Some(std::iter::once(json!(material)).chain(numbers).collect())
}
