//! Scripted players on foot, on stairs and in water, at 72 ticks a second.

use qcvm_vm::{Entity, Vec3};
use qcvm_world::{Command, field};

use crate::support::stage::{PLAYER, Plan, Stage};
use crate::support::{GAP, assert_fails, assert_near, vector};

const RUN: Command = Command::Move {
    forward: 400.0,
    side: 0.0,
    up: 0.0,
};

/// With the player one tick after being put somewhere, facing east.
fn standing_at(origin: Vec3) -> Stage {
    let mut stage = Plan {
        rate: 72.0,
        ..Plan::default()
    }
    .start();
    stage.command(1, Command::Teleport(origin)).unwrap();
    stage.play(1);
    stage
}

#[test]
fn a_player_speeds_up_to_the_limit_and_friction_stops_them() {
    let mut stage = standing_at(vector(0, 0, 24.1));
    stage.command(1, RUN).unwrap();
    stage.play(1);
    assert_near(stage.velocity(PLAYER), vector(10.0 * 320.0 / 72.0, 0, 0));
    stage.play(30);
    assert_near(stage.velocity(PLAYER), vector(320, 0, 0));
    stage
        .command(
            1,
            Command::Move {
                forward: 0.0,
                side: 0.0,
                up: 0.0,
            },
        )
        .unwrap();
    stage.play(1);
    assert_near(
        stage.velocity(PLAYER),
        vector(320.0 * (1.0 - 4.0 / 72.0), 0, 0),
    );
    stage.play(72);
    assert_eq!(stage.velocity(PLAYER), Vec3::ZERO);
}

#[test]
fn in_the_air_a_player_gains_only_30() {
    let mut stage = standing_at(vector(0, 0, 900));
    stage.command(1, RUN).unwrap();
    stage.play(8);
    assert_near(stage.velocity(PLAYER), vector(30, 0, -100));
}

#[test]
fn stairs_are_climbed_and_ledges_are_not() {
    for (y, no_step, climbs) in [(250, "0", true), (450, "0", false), (250, "1", false)] {
        let mut stage = standing_at(vector(50, y, 24.1));
        stage.set_cvar(b"sv_nostep", no_step.as_bytes());
        stage.command(1, RUN).unwrap();
        stage.play(36);
        let origin = stage.origin(PLAYER);
        let expected = if climbs {
            vector(origin.x.max(120.0), y, 40.0 + GAP)
        } else {
            vector(84.0 - GAP, y, 24.0 + GAP)
        };
        assert_near(origin, expected);
    }
}

#[test]
fn a_player_walks_up_a_ramp() {
    let mut stage = standing_at(vector(50, -250, 24.1));
    stage.command(1, RUN).unwrap();
    stage.play(50);
    let origin = stage.origin(PLAYER);
    let height = origin.z - 24.0 - (origin.x + 16.0 - 100.0) * 0.75;
    assert!(origin.x > 130.0 && (0.0..0.1).contains(&height), "{origin}");
}

#[test]
fn a_player_slides_along_a_wall() {
    let mut stage = standing_at(vector(490, 0, 24.1));
    stage
        .command(
            1,
            Command::Look {
                pitch: 0.0,
                yaw: 70.0,
                roll: 0.0,
            },
        )
        .unwrap();
    stage.command(1, RUN).unwrap();
    stage.play(72);
    let origin = stage.origin(PLAYER);
    assert_near(origin, vector(496.0 - GAP, origin.y.max(200.0), 24.0 + GAP));
}

#[test]
fn water_is_measured_at_the_feet_the_waist_and_the_eyes() {
    for (height, level) in [(152, 0.0), (150, 1.0), (123, 2.0), (105, 3.0)] {
        let stage = standing_at(vector(-400, 0, height));
        assert_eq!(stage.get(PLAYER, field::WATER_LEVEL), level, "at {height}");
    }
}

#[test]
fn a_swimmer_sinks_or_swims_at_seven_tenths_of_the_speed() {
    let mut stage = standing_at(vector(-580, 0, 100));
    stage.play(30);
    assert_near(stage.velocity(PLAYER), vector(0, 0, -42));
    stage.change(PLAYER, "velocity=0 0 0");
    stage.command(1, RUN).unwrap();
    stage.play(30);
    assert_near(stage.velocity(PLAYER), vector(224, 0, 0));
}

#[test]
fn a_stuck_player_goes_back_to_where_they_last_were_not() {
    let mut stage = standing_at(vector(0, 0, 24.1));
    stage
        .command(1, Command::Teleport(vector(520, 0, 50)))
        .unwrap();
    stage.play(1);
    assert_near(stage.origin(PLAYER), vector(0, 0, 24.0 + GAP));
}

#[test]
fn other_move_types_ignore_gravity_or_walls() {
    for (move_type, expected) in [(0, 490.0), (5, 496.0 - GAP), (8, 490.0 + 80.0)] {
        let mut stage = standing_at(vector(0, 0, 24.1));
        stage.change(
            PLAYER,
            &format!("movetype={move_type}, origin=490 0 100, flags=0"),
        );
        stage.command(1, RUN).unwrap();
        stage.play(18);
        assert_near(stage.origin(PLAYER), vector(expected, 0, 100));
    }
}

#[test]
fn commands_reach_only_their_player() {
    let mut stage = Plan {
        players: 16,
        ..Plan::default()
    }
    .start();
    for command in [
        Command::Attack(true),
        Command::Jump(true),
        Command::Impulse(9.0),
        Command::God,
    ] {
        stage.command(16, command).unwrap();
    }
    stage.play(1);
    let keys = [
        field::BUTTON_0,
        field::BUTTON_2,
        field::IMPULSE,
        field::COLOR_MAP,
    ];
    assert_eq!(
        keys.map(|key| stage.get(Entity(16), key)),
        [1.0, 1.0, 9.0, 16.0]
    );
    assert_eq!(keys.map(|key| stage.get(PLAYER, key)), [0.0, 0.0, 0.0, 1.0]);
    assert!(
        stage
            .get(Entity(16), field::FLAGS)
            .contains(qcvm_world::Flags::GOD_MODE)
    );
    assert_eq!(
        stage.text(stage.get(Entity(16), field::NET_NAME)).unwrap(),
        b"player16"
    );
    assert_fails(stage.command(17, Command::God), "no player 17");
}

#[test]
fn the_end_of_a_tick_clears_what_clients_were_sent() {
    let mut stage = Stage::new("");
    stage.change(PLAYER, "fixangle=1, angles=10 20 0, dmg_take=5, effects=7");
    stage.play(2);
    let keys = [field::FIX_ANGLE, field::DAMAGE_TAKEN, field::EFFECTS];
    assert_eq!(keys.map(|key| stage.get(PLAYER, key)), [0.0, 0.0, 5.0]);
    assert_eq!(stage.get(PLAYER, field::VIEW_ANGLE), vector(10, 20, 0));
}
