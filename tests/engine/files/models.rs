//! The boxes that `setmodel` takes from each kind of model.

use qcvm_vm::{Entity, Vec3};
use qcvm_world::{Result, field};

use crate::support::stage::Plan;
use crate::support::{assert_fails, vector};
use qcvm_test_support::map::{Format, level};

fn bounds(model: &[u8]) -> Result<[Vec3; 2]> {
    let plan = Plan {
        source: "function prop; call precache_model 'prop'; call setmodel self 'prop'",
        entities: r#"{ "classname" "prop" }"#,
        files: &[("prop", model)],
        ..Plan::default()
    };
    let mut stage = plan.prepare();
    stage.start("first")?;
    Ok([field::MINS, field::MAXS].map(|key| stage.get(Entity(2), key)))
}

fn integers(values: &[i32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

/// One vertex, in a plain frame and then in a group of two. Each frame states a box of zeros.
fn mesh() -> Vec<u8> {
    let frame = |vertex: [u8; 4]| [&[0; 24][..], &vertex].concat();
    [
        b"IDPO".to_vec(),
        integers(&[6]),
        // The scale, the origin, the radius and the eyes.
        [1.0, 2.0, 0.5, -10.0, -20.0, -30.0, 0.0, 0.0, 0.0, 0.0]
            .map(f32::to_le_bytes)
            .concat(),
        // Skins and their size; vertices, triangles and frames; three words of no interest.
        integers(&[1, 4, 1, 1, 1, 2, 0, 0, 0]),
        // The skin, the vertex's place on it, and the triangle.
        vec![0; 8 + 12 + 16],
        integers(&[0]),
        frame([5, 5, 100, 0]),
        integers(&[1, 2, 0, 0, 0, 0]),
        frame([1, 50, 20, 0]),
        frame([9, 6, 30, 0]),
    ]
    .concat()
}

#[test]
fn a_mesh_is_bounded_by_the_vertices_of_all_its_frames() {
    assert_eq!(
        bounds(&mesh()),
        Ok([vector(-9, -10, -20), vector(-1, 80, 20)])
    );
}

#[test]
fn a_sprite_is_bounded_by_half_its_size_in_whole_units() {
    let sprite = [b"IDSP".to_vec(), integers(&[1, 0, 0, 25, 10, 1, 0, 0])].concat();
    assert_eq!(
        bounds(&sprite),
        Ok([vector(-12, -12, -5), vector(12, 12, 5)])
    );
}

#[test]
fn a_map_used_as_a_model_is_a_unit_larger_all_round() {
    assert_eq!(
        bounds(&level(Format::Bsp2, "")),
        Ok([vector(-1025, -1025, -65), vector(1025, 1025, 257)])
    );
}

#[test]
fn damaged_models_are_named() {
    let mesh = mesh();
    assert_fails(bounds(&mesh[..mesh.len() - 1]), "cut short");
    assert_fails(bounds(b"IDPO\x07\0\0\0"), "version 7");
    assert_fails(bounds(b"IDSP\x02\0\0\0"), "version 2");
    assert_fails(bounds(b"rubbish"), "no MDL or SPR");
}

#[test]
fn a_version_3_mesh_has_a_shorter_header_and_no_frame_names() {
    let six = mesh();
    let frame = |vertex: [u8; 4]| [&[0; 12][..], &vertex].concat();
    // The sync type and the flags are bytes 72 to 80, and the first frame starts at 120.
    let three = [
        b"IDPO\x03\0\0\0",
        &six[8..72],
        &six[80..120],
        &frame([1, 5, 100, 0]),
        &frame([9, 50, 20, 0]),
    ];
    assert_eq!(bounds(&three.concat()), bounds(&six));
}
