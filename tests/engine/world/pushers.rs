//! Doors and lifts: what they carry, shove, crush and are stopped by.

use qcvm_world::field;

use crate::support::stage::{BODY, PLAYER, Stage};
use crate::support::{GAP, assert_near, vector};

#[test]
fn a_pusher_stops_exactly_at_its_think() {
    let mut stage = Stage::new("");
    let slab = stage.add_slab("origin=0 0 100, velocity=160 0 0, nextthink=0.1875, think=note");
    stage.play(4);
    assert_eq!(
        (stage.origin(slab), &*stage.printed()),
        (vector(30, 0, 100), "slab/world ")
    );
}

#[test]
fn a_lift_carries_its_rider() {
    let mut stage = Stage::new("");
    let slab = stage.add_slab("origin=0 0 100");
    stage.change(PLAYER, "origin=0 0 125");
    stage.play(1);
    assert_eq!(stage.get(PLAYER, field::GROUND_ENTITY), slab);
    stage.change(slab, "velocity=40 0 80, nextthink=99");
    stage.play(4);
    assert_near(stage.origin(PLAYER), vector(20, 0, 164.0 + GAP));
}

#[test]
fn a_door_shoves_what_is_in_its_way() {
    let mut stage = Stage::new("");
    stage.add_slab("origin=-50 -800 30, velocity=80 0 0, nextthink=99");
    stage.play(2);
    assert_near(stage.origin(PLAYER), vector(20, -800, 24.0 + GAP));
}

#[test]
fn a_blocked_pusher_stays_put_and_its_clock_stops() {
    let mut stage = Stage::new("");
    let slab = stage.add_slab("origin=0 -800 70, velocity=0 0 -80, nextthink=99, blocked=note");
    stage.play(2);
    assert_eq!(stage.printed(), "slab/player slab/player ");
    assert_eq!(
        (stage.origin(slab), stage.get(slab, field::LOCAL_TIME)),
        (vector(0, -800, 70), 0.0)
    );
    assert_near(stage.origin(PLAYER), vector(0, -800, 24.0 + GAP));
}

#[test]
fn a_corpse_is_crushed_to_a_point() {
    let mut stage = Stage::new("");
    let corpse = stage.add(&format!("{BODY}, movetype=6, origin=0 0 24.1"));
    let slab = stage.add_slab("origin=0 0 70, velocity=0 0 -80, nextthink=99, blocked=note");
    stage.play(1);
    assert_eq!(
        (stage.origin(slab), &*stage.printed()),
        (vector(0, 0, 60), "")
    );
    assert_eq!(stage.get(corpse, field::MAXS), vector(0, 0, -24));
}
