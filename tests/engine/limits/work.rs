//! What the engine does for a game counts against a budget, in step with how much it is.

use qcvm_vm::Vec3;
use qcvm_world::{Builtin, Clipping, Result, field};

use crate::support::assert_fails;
use crate::support::stage::{BODY, PLAYER, Plan, Stage, WORLDSPAWN};
use qcvm_test_support::map::{Format, level};

const BUDGET: usize = 1 << 29;
/// What `tire` leaves, so that a test need not do it all.
const LEFT: usize = 400_000;
const SPENT: &str = "past the limit of 536870912 steps in one tick";

/// Its function `main` does something 200 times, on what is left of a budget.
fn stage(action: &str, files: &[(&str, &[u8])]) -> Stage {
    let source = format!(
        "builtin tire=0; float left; string long; function once; {action}
        function main; CALL0 tire; STORE_F 200 left; CALL0 once; SUB_F left 1 left; IF left -2"
    );
    let tire = Builtin::new(0, "tire", "void()", |world| world.spend(BUDGET - LEFT));
    Plan {
        source: &source,
        builtins: &[tire],
        files,
        ..Plan::default()
    }
    .start()
}

fn main(stage: &mut Stage) -> Result {
    let main = stage.game().program().find_function("main").unwrap();
    stage.set_global(qcvm_world::global::SELF, PLAYER);
    stage.unwind();
    stage.call(main)
}

fn add_crowd(stage: &mut Stage, keys: &str) {
    (0..3000).for_each(|_| _ = stage.add(&format!("origin=0 -800 24, {BODY}, {keys}")));
}

#[test]
fn searches_count_for_each_entity() {
    for (action, keys) in [
        ("call find world .netname 'absent'", "solid=0"),
        ("call findradius 0,0,0 10", "solid=2"),
        ("call aim self 1", "solid=0"),
        ("call traceline 0,-900,24 0,-700,24 0 self", "solid=2"),
        ("call walkmove 0 0", "solid=1"),
    ] {
        let mut stage = stage(action, &[]);
        stage.change(PLAYER, "flags=1");
        assert!(main(&mut stage).is_ok(), "{action}");
        add_crowd(&mut stage, keys);
        assert_fails(main(&mut stage), SPENT);
    }
}

#[test]
fn text_counts_for_each_byte() {
    for action in [
        "call bprint long",
        "call cvar_set 'temp1' long",
        "call stuffcmd self long",
    ] {
        let mut stage = stage(action, &[]);
        for (length, fits) in [(10, true), (3000, false)] {
            let long = stage.game().program().find_global("long").unwrap().offset;
            stage.edit(|vm| {
                let text = vm.strings_mut().add(&vec![b'a'; length]).unwrap();
                vm.set(qcvm_vm::Global::at(long), text);
            });
            assert_eq!(main(&mut stage).is_ok(), fits, "{action}, {length} bytes");
        }
    }
}

#[test]
fn listing_entities_is_work_whether_or_not_events_are_kept() {
    let mut stage = stage("call coredump", &[]);
    assert_fails(main(&mut stage), SPENT);
    stage.keep_events(qcvm_world::EventKinds::empty());
    assert_fails(main(&mut stage), SPENT);
}

#[test]
fn physics_in_a_crowd_counts_without_any_statement() {
    let mut stage = stage("", &[]);
    let tire = "classname=thing, nextthink=0.1, think=tire";
    stage.add(tire);
    stage.play(1);
    stage.add(tire);
    add_crowd(&mut stage, "solid=2, movetype=5, velocity=1 0 0");
    assert_fails(stage.tick(), SPENT);
}

#[test]
fn a_tree_with_shared_branches_counts_for_each_visit() {
    // Each of twenty nodes has the next on both sides, with a plane that the floor is in.
    let mut map = level(Format::Bsp2, WORLDSPAWN);
    let word = |map: &[u8], at: usize| u32::from_le_bytes(map[at..][..4].try_into().unwrap());
    let (nodes, start) = (word(&map, 4 + 8 * 5) as usize, map.len());
    let template = map[nodes..][..44].to_vec();
    for next in (1..20_i32).chain([!1]) {
        map.extend(
            [
                &template[..4],
                &next.to_le_bytes(),
                &next.to_le_bytes(),
                &template[12..],
            ]
            .concat(),
        );
    }
    map[4 + 8 * 5..][..8].copy_from_slice(&[start as u32, 20 * 44].map(u32::to_le_bytes).concat());
    let models = word(&map, 4 + 8 * 14) as usize;
    map[models + 64 + 36..][..4].fill(0);

    // A NaN is on both sides of every plane.
    let mut stage = stage("call checkbottom self", &[("maps/first.bsp", &map)]);
    assert!(main(&mut stage).is_ok());
    stage.set(PLAYER, field::ORIGIN, Vec3::NAN);
    assert_fails(main(&mut stage), SPENT);
}

#[test]
fn each_tick_has_a_budget_of_its_own_and_a_host_needs_none() {
    let mut stage = stage("call findradius 0,0,0 10", &[]);
    add_crowd(&mut stage, "solid=0");
    assert_fails(main(&mut stage), "raise --max-statements");
    assert!(stage.spend(usize::MAX).is_ok());
    assert!(
        stage
            .trace_line(Vec3::Z, -Vec3::Z, Clipping::Everything, PLAYER)
            .is_ok()
    );
    stage.play(2);
}

#[test]
fn changing_level_does_not_renew_the_budget() {
    let tire = Builtin::new(0, "tire", "void()", |world| world.spend(BUDGET / 3));
    let plan = Plan {
        source: "builtin tire=0; function tiring; CALL0 tire",
        entities: r#"{ "classname" "tiring" }"#,
        builtins: &[tire],
        ..Plan::default()
    };
    let mut stage = plan.start();
    stage.console("restart; restart\n").unwrap();
    assert_fails(stage.console("restart; restart; restart\n"), SPENT);
}

#[test]
fn touches_that_touch_again_end_in_an_error() {
    let mut stage = Stage::new("function again; STORE_ENT other self; call walkmove 0 0");
    stage.change(PLAYER, "flags=1");
    stage.add(&format!("origin=0 -800 24, {BODY}, solid=1, touch=again"));
    assert_fails(stage.tick(), "the call depth reached 64");
}
