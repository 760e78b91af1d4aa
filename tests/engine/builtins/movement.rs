//! Looking through the level, and the steps that monsters take.

use qcvm_vm::Entity;
use qcvm_world::{field, global};

use super::Probe;
use crate::support::stage::{BODY, PLAYER, Stage};
use crate::support::{GAP, assert_near, vector};

checks! {
    trace: "traceline",
    contents: "pointcontents",
    sight: "checkclient",
    aim: "aim",
    drop_to_floor: "droptofloor",
    footing: "checkbottom",
    turn: "ChangeYaw changeyaw",
    walk: "walkmove",
    fly_and_swim: "walkmove",
    chase: "movetogoal",
}

/// Spawns a monster that stands on the ground, and makes it `self`.
fn monster(stage: &mut Stage, keys: &str) -> Entity {
    let entity = stage.add(&format!(
        "{BODY}, solid=3, movetype=4, flags=512, yaw_speed=20, {keys}"
    ));
    stage.set_global(global::SELF, entity);
    entity
}

fn trace(probe: &mut Probe, stage: &mut Stage) {
    let target = monster(stage, "origin=400 0 24");
    // Ignoring the world ignores all that it owns, which is everything with no other owner.
    probe.call(stage, "0 0 8, 1024 0 8, 0, #0");
    assert_eq!(stage.global(global::TRACE_ENTITY), Entity::WORLD);
    probe.call(stage, "0 0 8, 1024 0 8, 0, #1");
    assert_eq!(stage.global(global::TRACE_ENTITY), target);
    assert_near(stage.global(global::TRACE_END), vector(384.0 - GAP, 0, 8));
    probe.call(stage, "0 0 8, 1024 0 8, 1, #1");
    assert_eq!(stage.global(global::TRACE_ENTITY), Entity::WORLD);
    assert_eq!(stage.global(global::TRACE_NORMAL), vector(-1, 0, 0));
    assert_eq!(stage.global(global::TRACE_DISTANCE), -512.0);
    assert_eq!(stage.global(global::TRACE_FRACTION), (512.0 - GAP) / 1024.0);
    let flags = [
        global::TRACE_IN_OPEN,
        global::TRACE_IN_WATER,
        global::TRACE_START_SOLID,
        global::TRACE_ALL_SOLID,
    ];
    for (line, expected) in [
        ("-400 0 8, -500 0 8", [0.0, 1.0, 0.0, 0.0]),
        ("0 0 -8, 0 0 8", [1.0, 0.0, 1.0, 0.0]),
    ] {
        probe.call(stage, &format!("{line}, 0, #0"));
        assert_eq!(flags.map(|key| stage.global(key)), expected);
    }
}

fn contents(probe: &mut Probe, stage: &mut Stage) {
    probe.gives(
        stage,
        &[("0 0 0", "-1"), ("0 0 -1", "-2"), ("-400 0 8", "-3")],
    );
}

fn sight(probe: &mut Probe, stage: &mut Stage) {
    let viewer = monster(stage, "origin=-400 0 24");
    assert_eq!(probe.call(stage, ""), "#0");
    stage.change(viewer, "origin=0 0 24");
    assert_eq!(probe.call(stage, ""), "#1");
    stage.change(PLAYER, "health=0");
    assert_eq!(probe.call(stage, ""), "#0");
}

fn aim(probe: &mut Probe, stage: &mut Stage) {
    stage.change(PLAYER, "origin=0 0 24");
    monster(stage, "origin=400 0 324, takedamage=2");
    stage.set_global(global::FORWARD, vector(1, 0, 0));
    assert_eq!(probe.call(stage, "#1, 1000"), "1 0 0");
    stage.set_cvar(b"sv_aim", b"0.5");
    probe.call(stage, "#1, 1000");
    assert_near(stage.vm().get(qcvm_vm::Global::RESULT), vector(0.8, 0, 0.6));
}

fn drop_to_floor(probe: &mut Probe, stage: &mut Stage) {
    let entity = monster(stage, "origin=0 0 281, flags=0");
    assert_eq!(probe.call(stage, ""), "0");
    stage.change(entity, "origin=0 0 279");
    assert_eq!(probe.call(stage, ""), "1");
    assert_near(stage.origin(entity), vector(0, 0, 24.0 + GAP));
    assert!(stage.is_on_ground(entity));
}

fn footing(probe: &mut Probe, stage: &mut Stage) {
    // On the table, half off it, and half off the step, which is low enough to reach down from.
    for origin in ["200 700 88.1", "105 700 88.1", "105 250 40.1"] {
        monster(stage, &format!("origin={origin}"));
    }
    probe.gives(stage, &[("#2", "1"), ("#3", "0"), ("#4", "1")]);
}

fn turn(probe: &mut Probe, stage: &mut Stage) {
    for (ideal, expected) in [(90, 22.5), (270, 337.5), (11, 11.0)] {
        let entity = monster(stage, &format!("yaw_speed=22.5, ideal_yaw={ideal}"));
        probe.call(stage, "");
        // Angles are cut to 65,536ths of a turn.
        let expected = (expected * 65536.0 / 360_f64).floor() * 360.0 / 65536.0;
        assert_eq!(stage.get(entity, field::ANGLES), vector(0, expected, 0));
    }
}

fn walk(probe: &mut Probe, stage: &mut Stage) {
    for (what, keys, end) in [
        (
            "level floor",
            "origin=0 0 24.1",
            Some(vector(40, 0, 24.0 + GAP)),
        ),
        (
            "a step",
            "origin=80 250 24.1",
            Some(vector(120, 250, 40.0 + GAP)),
        ),
        ("a ledge", "origin=80 450 24.1", None),
        ("a wall", "origin=480 0 24.1", None),
        ("a drop", "origin=280 700 88.1", None),
        ("in the air", "origin=0 0 24.1, flags=0", None),
        (
            "off an edge",
            "origin=280 700 88, flags=1536",
            Some(vector(320, 700, 88)),
        ),
    ] {
        let entity = monster(stage, keys);
        let start = stage.origin(entity);
        assert_eq!(probe.call(stage, "0, 40") == "1", end.is_some(), "{what}");
        assert_near(stage.origin(entity), end.unwrap_or(start));
        stage.remove(entity);
    }
}

fn fly_and_swim(probe: &mut Probe, stage: &mut Stage) {
    let bird = monster(stage, "origin=0 0 200, flags=1, enemy=1");
    assert_eq!(probe.call(stage, "0, 40"), "1");
    assert_eq!(stage.origin(bird), vector(40, 0, 192));
    monster(stage, "origin=-350 0 64, flags=2");
    probe.gives(stage, &[("0, 40", "1"), ("0, 40", "0")]);
}

fn chase(probe: &mut Probe, stage: &mut Stage) {
    let entity = monster(stage, "origin=-200 -500 24.1, enemy=1, goalentity=1");
    for _ in 0..200 {
        probe.call(stage, "10");
    }
    // It stops once the two boxes, each a unit larger all round, are within a stride.
    let apart = (stage.origin(entity) - stage.origin(PLAYER)).abs();
    assert!((32.0..=44.0).contains(&apart.max_element()), "{apart}");
}
