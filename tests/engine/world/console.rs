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

#[test]
fn cvar_commands_are_the_engines() {
    for (commands, name, expected) in [
        ("toggle temp1", "temp1", "1"),
        ("inc temp1; inc temp1 1.5", "temp1", "2.5"),
        ("cycle temp1 0 4 8; cycle temp1 0 4.0 8", "temp1", "8"),
        ("sv_gravity 1; reset sv_gravity", "sv_gravity", "800"),
        ("temp1 1 // a; temp1 2", "temp1", "2"),
        ("set temp1 1", "temp1", "0"),
        ("registered 0", "registered", "1"),
    ] {
        let mut stage = Stage::new("");
        stage.console(&format!("{commands}\n")).unwrap();
        assert_eq!(
            stage.cvars().text(name.as_bytes()),
            Some(expected.as_bytes()),
            "{commands}"
        );
    }
}

#[test]
fn a_users_config_can_do_more_than_a_game() {
    let mut stage = Stage::new("");
    stage
        .run_config(b"set mine 1 // a; mine 2\nregistered 0")
        .unwrap();
    let values = [&b"mine"[..], b"registered"].map(|name| stage.cvars().value(name));
    assert_eq!(values, [Some(1.0), Some(0.0)]);
}

#[test]
fn a_cycle_in_a_backtrace_is_folded_and_a_stray_local_sound_only_warns() {
    let mut stage = Stage::new(
        "func next; builtin ex_localsound=80; function trot; CALL0 next
         function halt; call trot; function begin; STORE_FNC halt next; call halt
         function stray; call ex_localsound #900 'a.wav'",
    );
    let before = stage.warning_count();
    stage.invoke("stray", "");
    assert_eq!(stage.warning_count(), before + 1);
    let error = stage.try_call("begin", "").unwrap_err().to_string();
    assert!(
        error.contains("those 2 lines") && error.lines().count() < 9,
        "{error}"
    );
}
