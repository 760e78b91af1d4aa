//! A level's entities and geometry, in formats that other tools read.

use std::collections::BTreeMap;
use std::fmt::Write;

use qcvm_vm::Vec3;

use qcvm_world::{EntityBlock, Map};
use serde_json::{Value, json};

use super::{byte_for_byte, read_vector};
use crate::error::Result;

/// The text of an `.ent` file, with the level's own bytes.
pub fn entity_text(map: &Map<'_>) -> Vec<u8> {
    let mut text = Vec::new();
    for block in map.entities() {
        text.extend(b"{\n");
        for pair in &block.pairs {
            text.extend([b"\"", &pair.key[..], b"\" \"", &pair.value, b"\"\n"].concat());
        }
        text.extend(b"}\n");
    }
    text
}

/// An array with an object for each entity. Of two values for a key, the later counts, as in play.
pub fn entity_json(map: &Map<'_>) -> Value {
    let object = |block: &EntityBlock| {
        let pairs = block.pairs.iter();
        let pairs = pairs.map(|pair| (byte_for_byte(&pair.key), json!(byte_for_byte(&pair.value))));
        Value::Object(pairs.collect())
    };
    map.entities().iter().map(object).collect()
}

/// A Wavefront OBJ file, with an object for each brush model and a material for each texture.
pub fn wavefront(map: &Map<'_>) -> Result<String> {
    let users: BTreeMap<&[u8], &EntityBlock> = (map.entities().iter().rev())
        .filter_map(|block| Some((block.value("model")?, block)))
        .collect();
    let mut text =
        String::from("# In Quake's units, with Y up: x, y, z here are x, z, -y there.\n");
    let mut vertex_count = 0;
    let mut normal_count = 0;
    for (number, model) in map.geometry()?.models.iter().enumerate() {
        let user = users.get(format!("*{number}").as_bytes());
        let class = user.map_or(&b"unused"[..], |block| block.classname());
        let class = if number == 0 { b"worldspawn" } else { class };
        _ = writeln!(text, "o model{number}_{}", word(class));
        let origin = user
            .and_then(|block| block.value("origin"))
            .unwrap_or_default();
        let origin = read_vector(origin);
        // Shared, so that an importer sees a connected mesh.
        let mut numbers = BTreeMap::new();
        let mut texture = None;
        for face in model.faces.iter().filter(|face| face.vertices.len() >= 3) {
            if texture.replace(&face.texture) != Some(&face.texture) {
                _ = writeln!(text, "usemtl {}", word(&face.texture));
            }
            write_point(&mut text, "vn", face.normal);
            normal_count += 1;
            let mut corners = String::from("f");
            // OBJ's faces go anticlockwise.
            for &vertex in face.vertices.iter().rev() {
                let number = numbers
                    .entry(vertex.to_array().map(f32::to_bits))
                    .or_insert_with(|| {
                        write_point(&mut text, "v", vertex + origin);
                        vertex_count += 1;
                        vertex_count
                    });
                _ = write!(corners, " {number}//{normal_count}");
            }
            _ = writeln!(text, "{corners}");
        }
    }
    Ok(text)
}

fn write_point(text: &mut String, kind: &str, point: Vec3) {
    _ = writeln!(text, "{kind} {} {} {}", point.x, point.z, 0.0 - point.y);
}

/// A name with nothing in it that OBJ gives a meaning to.
fn word(name: &[u8]) -> String {
    let letter = |&byte: &u8| match byte.is_ascii_graphic() && !b"#\\".contains(&byte) {
        true => char::from(byte),
        false => '_',
    };
    let name = if name.is_empty() { b"unnamed" } else { name };
    name.iter().map(letter).collect()
}
