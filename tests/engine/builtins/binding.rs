//! How declarations find their builtins, and what only a call from QuakeC shows.

use qcvm_world::{Event, global};

use crate::support::assert_fails;
use crate::support::stage::{BODY, Plan, Stage};

#[test]
fn the_number_decides_unless_it_is_zero() {
    let mut stage = Stage::new(
        "builtin misnamed=43 vlen=0 floor=38
         function test; call misnamed -2; STORE_F result parm1
             call vlen 3,4,0; STORE_F result parm2; call floor 1.5; STORE_F result parm3",
    );
    stage.invoke("test", "");
    let results = [global::PARM_1, global::PARM_2, global::PARM_3].map(|key| stage.global(key));
    assert_eq!(results, [2.0, 5.0, 2.0]);
}

#[test]
fn the_first_rerelease_numbers_its_prints_from_90() {
    let mut stage = Stage::new("builtin bprint=91; function test; call bprint 'hi'");
    stage.invoke("test", "");
    assert_eq!(stage.take_events(), [Event::Broadcast(b"hi".into())]);
}

#[test]
fn an_unknown_builtin_fails_only_when_called() {
    let mut stage = Stage::new("builtin extension=444; function test; call extension");
    assert_fails(
        stage.try_call("test", ""),
        "unknown builtin #444 (`extension`)",
    );
}

#[test]
fn prints_join_their_arguments() {
    let mut stage = Stage::new("function test; call dprint 'a' 'b' 'c' 'd' 'e' 'f' 'g' 'h'");
    stage.invoke("test", "");
    assert_eq!(stage.printed(), "abcdefgh");
}

#[test]
fn a_step_into_a_trigger_runs_it_and_restores_self() {
    let mut stage = Stage::new("function test; call walkmove 0 40; call note");
    stage.add("solid=1, origin=40 0 24, touch=note, netname=trap");
    let monster = stage.add(&format!(
        "{BODY}, solid=3, flags=512, origin=0 0 25, netname=ogre"
    ));
    stage.set_global(global::SELF, monster);
    stage.invoke("test", "");
    assert_eq!(stage.printed(), "trap/ogre ogre/world ");
}

#[test]
fn a_backtrace_goes_through_builtins() {
    let mut stage =
        Stage::new("function fail; call error 'sprung'; function test; call walkmove 0 40");
    stage.add("solid=1, origin=40 0 24, touch=fail, classname=trap");
    let monster = stage.add(&format!("{BODY}, solid=3, flags=512, origin=0 0 25"));
    stage.set_global(global::SELF, monster);
    let text = stage.try_call("test", "").unwrap_err().to_string();
    let parts = [
        "sprung",
        "#2 (trap)",
        "fail in",
        "#3 moved into trigger #2",
        "walkmove",
        "test in",
    ];
    let places = parts.map(|part| text.find(part).unwrap_or_else(|| panic!("{part}: {text}")));
    assert!(places.is_sorted(), "{text}");
}

#[test]
fn entity_slots_run_out_at_max_edicts() {
    let mut stage = Plan {
        cvars: &[("max_edicts", "300")],
        ..Plan::default()
    }
    .start();
    for _ in 2..300 {
        stage.invoke("spawn", "");
    }
    assert_fails(stage.try_call("spawn", ""), "no free entity slots");
}
