//! Move types, thinks and touches. A tick is an eighth of a second here.

use qcvm_vm::Vec3;
use qcvm_world::{field, global};

use crate::support::stage::{BODY, PLAYER, Stage};
use crate::support::{GAP, assert_fails, assert_near, vector};

#[test]
fn each_move_type_moves_in_open_air_as_it_should() {
    let (flown, fallen) = (vector(10, 0, 200), vector(10, 0, 187.5));
    for (move_type, origin, yaw) in [
        (0, vector(0, 0, 200), 0),
        (4, fallen, 0),
        (5, flown, 5),
        (6, fallen, 5),
        (7, flown, 0),
        (8, flown, 5),
        (9, flown, 5),
        (10, fallen, 5),
        (11, fallen, 5),
    ] {
        let mut stage = Stage::new("");
        let entity = stage.add(&format!(
            "movetype={move_type}, origin=0 0 200, velocity=80 0 0, avelocity=0 40 0, nextthink=99"
        ));
        stage.play(1);
        let actual = (stage.origin(entity), stage.get(entity, field::ANGLES));
        assert_eq!(actual, (origin, vector(0, yaw, 0)), "movetype {move_type}");
    }
}

#[test]
fn only_players_can_walk() {
    let mut stage = Stage::new("");
    stage.add("movetype=3");
    assert_fails(stage.tick(), "movetype 3");
}

#[test]
fn gravity_is_scaled_and_speed_is_capped() {
    let mut stage = Stage::new("");
    let entity = stage.add("movetype=6, origin=0 0 900, gravity=0.5, velocity=5000 0 0");
    stage.play(1);
    assert_eq!(stage.velocity(entity), vector(2000, 0, -50));
}

#[test]
fn a_toss_stops_and_a_bounce_keeps_half_its_speed() {
    let mut stage = Stage::new("");
    let [toss, bounce, ghost] = [6, 10, 8].map(|kind| {
        stage.add(&format!(
            "movetype={kind}, origin=0 0 10, velocity=8 0 -300"
        ))
    });
    stage.play(1);
    assert_eq!(
        (stage.velocity(toss), stage.is_on_ground(toss)),
        (Vec3::ZERO, true)
    );
    assert_eq!(
        (stage.velocity(bounce), stage.is_on_ground(bounce)),
        (vector(8, 0, 200), false)
    );
    assert_eq!(stage.origin(ghost), vector(1, 0, -27.5));
    stage.play(20);
    assert!(stage.is_on_ground(bounce));
}

#[test]
fn a_falling_monster_lands_with_a_thud() {
    let mut stage = Stage::new("");
    let monster = stage.add(&format!("{BODY}, movetype=4, solid=3, origin=0 0 100"));
    stage.play(8);
    assert_near(stage.origin(monster), vector(0, 0, 24.0 + GAP));
    assert_eq!(stage.sounds(), ["demon/dland2.wav"]);
}

#[test]
fn a_monster_splashes_into_water() {
    let mut stage = Stage::new("");
    let monster = stage.add(&format!("{BODY}, movetype=4, solid=3, origin=-400 0 150"));
    stage.play(2);
    assert_eq!(stage.get(monster, field::WATER_TYPE), -3.0);
    assert_eq!(stage.sounds(), ["misc/h2ohit1.wav"]);
}

#[test]
fn an_impact_touches_the_mover_first() {
    let mut stage = Stage::new("");
    stage.add(&format!(
        "{BODY}, solid=2, origin=50 0 50, touch=note, netname=crate"
    ));
    stage.add("movetype=9, solid=2, origin=0 0 50, velocity=800 0 0, touch=note, netname=rocket");
    stage.play(1);
    assert_eq!(stage.printed(), "rocket/crate crate/rocket ");
}

#[test]
fn triggers_are_touched_in_the_order_of_their_links() {
    let mut stage = Stage::new("");
    let [first, ..] = ["a", "b", "c"].map(|name| {
        stage.add(&format!(
            "solid=1, origin=0 -800 24, touch=note, netname={name}"
        ))
    });
    stage.link(first);
    stage.play(1);
    assert_eq!(stage.printed(), "b/player c/player a/player ");
}

#[test]
fn force_retouch_touches_what_stands_still() {
    let mut stage = Stage::new("");
    stage.add("solid=1, origin=0 0 50, touch=note, netname=trap");
    stage.add(&format!("{BODY}, solid=2, origin=0 0 50, netname=crate"));
    stage.play(1);
    assert_eq!(stage.printed(), "");
    stage.set_global(global::FORCE_RETOUCH, 2.0);
    stage.play(4);
    assert_eq!(stage.printed(), "trap/crate trap/crate ");
}

#[test]
fn a_think_runs_once_and_sees_the_time_that_it_asked_for() {
    let mut stage = Stage::new("function wake; call ftos time; call dprint result");
    let sleeper = stage.add("think=wake, nextthink=2");
    // The seventh tick runs from 1.95 to 2.075.
    stage.play(6);
    assert_eq!(stage.printed(), "");
    stage.play(1);
    assert_eq!(
        (&*stage.printed(), stage.get(sleeper, field::NEXT_THINK)),
        ("2", 0.0)
    );
    stage.play(4);
    assert_eq!(stage.printed(), "");
}

#[test]
fn a_tick_runs_the_game_in_slot_order() {
    let mut stage = Stage::new(
        "function StartFrame; call dprint 'frame '
         function PlayerPreThink; call dprint 'before '
         function PlayerPostThink; call dprint 'after '",
    );
    stage.add("think=note, nextthink=1.3, netname=a");
    stage.add("think=note, nextthink=1.25, netname=b");
    stage.change(PLAYER, "think=note, nextthink=1");
    stage.play(1);
    assert_eq!(
        stage.printed(),
        "frame before player/world after a/world b/world "
    );
}
