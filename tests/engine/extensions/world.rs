//! What the comparisons with DarkPlaces cannot show.

use qcvm_vm::{Entity, Vec3};
use qcvm_world::{Destination, Event, Flags, field};

use super::Bench;

#[test]
fn effects_write_their_messages() {
    let point = [8, 0, 16, 0, 24, 0];
    for (name, arguments, expected) in [
        (
            "te_explosion2",
            &["1,2,3", "192", "8"][..],
            [&[23, 12], &point[..], &[192, 8]].concat(),
        ),
        (
            "te_beam",
            &["#1", "1,2,3", "1,2,3"],
            [&[23, 13, 1, 0], &point[..], &point].concat(),
        ),
        (
            "te_blood",
            &["1,2,3", "-999,5,999", "999"],
            [&[23, 50], &point[..], &[128, 5, 127, 255]].concat(),
        ),
        ("te_blood", &["1,2,3", "0,0,0", "0.5"], vec![]),
        (
            "pointparticles",
            &["2", "1,2,3"],
            [&[61, 2, 0], &point[..], &[0; 6], &[1, 0]].concat(),
        ),
        (
            "trailparticles",
            &["2", "#1", "1,2,3", "1,2,3"],
            [&[60, 1, 0, 2, 0], &point[..], &point].concat(),
        ),
        (
            "trailparticles",
            &["#1", "2", "1,2,3", "1,2,3"],
            [&[60, 1, 0, 2, 0], &point[..], &point].concat(),
        ),
    ] {
        let mut bench = Bench::new(name);
        bench.call(name, arguments).unwrap();
        assert_eq!(bench.0.message(Destination::Broadcast), expected, "{name}");
    }
}

#[test]
fn particle_effects_keep_their_numbers() {
    let mut bench = Bench::new("particleeffectnum");
    assert_eq!(
        ["smoke", "fire", "smoke"].map(|name| bench.float("particleeffectnum", &[name])),
        [1.0, 2.0, 1.0]
    );
}

#[test]
fn client_commands_act_on_the_player() {
    let mut bench = Bench::new("clientcommand");
    bench.call("clientcommand", &["#1", "NoTarget\n"]).unwrap();
    assert!(
        bench
            .0
            .get(Entity(1), field::FLAGS)
            .contains(Flags::NO_TARGET)
    );
    bench
        .call("clientcommand", &["#1", "say \"hello\""])
        .unwrap();
    assert!(
        matches!(&bench.0.take_events()[..], [Event::Broadcast(text)] if text.ends_with(b": hello\n"))
    );
    bench.call("clientcommand", &["#0", "god"]).unwrap();
    bench.warned("not a player");
}

#[test]
fn surfaces_move_and_turn_with_their_entity() {
    let mut bench = Bench::new("getsurfacepoint");
    let door = bench.0.spawn().unwrap();
    bench.0.set(door, field::MODEL_INDEX, 2.0);
    let arguments = [&format!("#{}", door.0), "0", "0"];
    let corner: Vec3 = bench.value("getsurfacepoint", &arguments);
    assert_ne!(corner, Vec3::ZERO);
    bench.0.set(door, field::ORIGIN, Vec3::Z * 10.0);
    bench.0.set(door, field::ANGLES, Vec3::Y * 90.0);
    let moved: Vec3 = bench.value("getsurfacepoint", &arguments);
    assert!(moved.abs_diff_eq(Vec3::new(-corner.y, corner.x, corner.z + 10.0), 0.01));
}

#[test]
fn buffers_copy_and_join() {
    let mut bench = Bench::new("buf_create bufstr_set buf_copy buf_implode");
    assert_eq!([(); 2].map(|()| bench.float("buf_create", &[])), [0.0, 1.0]);
    bench.call("bufstr_set", &["0", "0", "a"]).unwrap();
    bench.call("buf_copy", &["0", "1"]).unwrap();
    bench.call("bufstr_set", &["1", "5", "b"]).unwrap();
    assert_eq!(
        ["0", "1"].map(|buffer| bench.text("buf_implode", &[buffer, "+"])),
        ["a", "a+b"]
    );
}

/// DarkPlaces' dedicated server gives no normals, so it cannot be the reference for these.
#[test]
fn the_nearest_surface_is_the_floor_below() {
    let mut bench = Bench::new("getsurfacenearpoint getsurfacenormal getsurfaceclippedpoint");
    let floor = bench
        .float("getsurfacenearpoint", &["#0", "3,-123,5"])
        .to_string();
    assert_eq!(
        bench.value::<Vec3>("getsurfacenormal", &["#0", &floor]),
        Vec3::Z
    );
    let below: Vec3 = bench.value("getsurfaceclippedpoint", &["#0", &floor, "3,-123,34"]);
    assert_eq!(below, Vec3::new(3.0, -123.0, 0.0));
}

/// Debian's DarkPlaces compares entities as floats that round to zero, and so finds the wrong ones.
#[test]
fn entities_are_found_by_their_entity_fields() {
    let mut bench = Bench::new("findentity");
    let hunter = bench.0.spawn().unwrap();
    bench.0.set(hunter, field::ENEMY, Entity(1));
    let enemy = bench.0.vm().program().find_field("enemy").unwrap().offset;
    let found: Entity = bench.value("findentity", &["#0", &format!("#{enemy}"), "#1"]);
    assert_eq!(found, hunter);
}
