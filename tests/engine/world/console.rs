//! Queued console commands and cvars.

use qcvm_world::Destination;

use crate::support::assert_fails;
use crate::support::stage::{PLAYER, Stage};

#[test]
fn commands_end_at_semicolons_outside_quotes() {
    let mut stage = Stage::new("");
    stage
        .console("echo a  b; ECHO \"c;d\"\necho e // f\n")
        .unwrap();
    assert_eq!(stage.printed(), "a b\nc;d\ne\n");
}

#[test]
fn wait_leaves_the_rest_for_the_next_tick() {
    let mut stage = Stage::new("");
    stage.console("echo a; wait; quit\n").unwrap();
    assert_eq!((&*stage.printed(), stage.has_ended()), ("a\n", false));
    stage.play(1);
    assert!(stage.has_ended());
}

#[test]
fn a_cvar_takes_effect_and_some_are_announced() {
    let mut stage = Stage::new("");
    let stone = stage.add("movetype=6, origin=0 0 500");
    stage.console("sv_gravity 80; temp1 5\n").unwrap();
    assert_eq!(stage.velocity(stone).z, -10.0);
    assert_eq!(
        stage.message(Destination::Client(PLAYER)),
        b"\x08\"sv_gravity\" changed to \"80\"\n\0"
    );
}

#[test]
fn cvar_text_is_read_by_quakes_own_rules() {
    let mut stage = Stage::new("");
    for (text, value) in [
        ("0x10", 16.0),
        ("-1.5x", -1.5),
        ("'A", 65.0),
        ("1e3", 1.0),
        ("x", 0.0),
    ] {
        stage.set_cvar(b"temp1", text.as_bytes());
        assert_eq!(stage.cvars().value(b"temp1"), Some(value), "{text}");
    }
}

#[test]
fn an_unknown_command_only_warns_but_an_unknown_map_fails() {
    let mut stage = Stage::new("");
    let before = stage.warning_count();
    stage.console("dance 90\n").unwrap();
    assert_eq!(stage.warning_count(), before + 1);
    assert_fails(
        stage.console("changelevel secnod\n"),
        "did you mean `second`",
    );
}
