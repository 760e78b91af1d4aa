//! Making, placing and finding entities, and precaching.

use qcvm_vm::Entity;
use qcvm_world::{field, global};

use super::Probe;
use crate::support::stage::{PLAYER, Plan, Stage};
use crate::support::{assert_fails, vector};

checks! {
    slots_rest_before_reuse: "spawn",
    remove: "remove",
    place: "setorigin",
    size: "setsize",
    model: "setmodel",
    find: "find",
    find_within: "findradius",
    next: "nextent",
    precache: "precache_model precache_model2 precache_sound precache_sound2",
    precache_file: "precache_file precache_file2",
    spawn_parms: "setspawnparms",
}

fn slots_rest_before_reuse(probe: &mut Probe, stage: &mut Stage) {
    // In a level's first second a slot is reused at once.
    let entity = stage.add("health=5");
    stage.remove(entity);
    assert_eq!(probe.call(stage, ""), "#2");
    assert_eq!(stage.get(entity, field::HEALTH), 0.0);
    stage.play(8);
    stage.remove(entity);
    stage.play(3);
    assert_eq!(probe.call(stage, ""), "#3");
    stage.play(2);
    assert_eq!(probe.call(stage, ""), "#2");
}

fn remove(probe: &mut Probe, stage: &mut Stage) {
    let entity = stage.add("health=5, frame=2, origin=1 2 3, nextthink=9");
    probe.call(stage, "#2");
    assert!(!stage.is_in_use(entity));
    let kept = [field::HEALTH, field::FRAME, field::NEXT_THINK].map(|key| stage.get(entity, key));
    assert_eq!(
        (kept, stage.origin(entity)),
        ([5.0, 0.0, -1.0], vector(0, 0, 0))
    );
}

fn place(probe: &mut Probe, stage: &mut Stage) {
    let (plain, item) = (stage.add("maxs=2 2 2"), stage.add("maxs=2 2 2, flags=256"));
    probe.call(stage, "#2, 10 20 30");
    probe.call(stage, "#3, 10 20 30");
    assert_eq!(stage.get(plain, field::ABSOLUTE_MAX), vector(13, 23, 33));
    assert_eq!(stage.get(item, field::ABSOLUTE_MAX), vector(27, 37, 32));
}

fn size(probe: &mut Probe, stage: &mut Stage) {
    probe.call(stage, "#1, -1 -2 -3, 4 5 6");
    assert_eq!(stage.get(PLAYER, field::SIZE), vector(5, 7, 9));
    assert_fails(probe.attempt(stage, "#1, 0 0 1, 0 0 0"), "backwards");
}

fn model(probe: &mut Probe, stage: &mut Stage) {
    for (name, index, mins) in [
        ("*1", 2.0, vector(-33, -33, -9)),
        ("absent.mdl", 3.0, vector(-16, -16, -16)),
    ] {
        probe.call(stage, &format!("#1, {name}"));
        assert_eq!(stage.get(PLAYER, field::MODEL_INDEX), index);
        assert_eq!(stage.get(PLAYER, field::MINS), mins);
    }
    assert_fails(probe.attempt(stage, "#1, other.mdl"), "not precached");
}

fn find(probe: &mut Probe, stage: &mut Stage) {
    for name in ["a", "b", "a", "a"] {
        stage.add(&format!("target={name}"));
    }
    stage.remove(Entity(4));
    probe.gives(
        stage,
        &[
            ("#0, target, a", "#2"),
            ("#2, target, a", "#5"),
            ("#5, target, a", "#0"),
        ],
    );
}

fn find_within(probe: &mut Probe, stage: &mut Stage) {
    // Distance is to the middle of the box, and what is not solid is never found.
    let on_edge = stage.add("solid=1, origin=50 0 0");
    stage.add("solid=0");
    stage.add("solid=2, origin=40 0 0, maxs=22 0 0");
    let last = stage.add("solid=2, origin=0 60 0, mins=0 -40 0");
    probe.gives(stage, &[("0 0 0, 50", "#5"), ("0 0 900, 50", "#0")]);
    assert_eq!(
        [last, on_edge].map(|entity| stage.get(entity, field::CHAIN)),
        [on_edge, Entity::WORLD]
    );
}

fn next(probe: &mut Probe, stage: &mut Stage) {
    let [freed, _] = [stage.add("health=1"), stage.add("health=1")];
    stage.remove(freed);
    probe.gives(stage, &[("#0", "#1"), ("#1", "#3"), ("#3", "#0")]);
}

fn precache(probe: &mut Probe, stage: &mut Stage) {
    assert_fails(probe.attempt(stage, "name"), "too late");
    let loading = &mut Plan::default().prepare();
    probe.gives(loading, &[("name", r#""name""#)]);
    assert_fails(probe.attempt(loading, " name"), "no file name");
    // The empty name takes a place in each list, and the level one among the models.
    let room = if probe.name.contains("model") {
        4096 - 3
    } else {
        2048 - 2
    };
    for number in 0..room {
        probe.call(loading, &number.to_string());
    }
    probe.call(loading, "name");
    assert_fails(probe.attempt(loading, "another"), "too many");
}

fn precache_file(probe: &mut Probe, stage: &mut Stage) {
    probe.gives(stage, &[("name", r#""name""#)]);
}

fn spawn_parms(probe: &mut Probe, stage: &mut Stage) {
    stage.set_global(global::PARM_1, 0.0);
    probe.call(stage, "#1");
    assert_eq!(stage.global(global::PARM_1), 7.0);
    assert_fails(probe.attempt(stage, "#0"), "not a player");
}
