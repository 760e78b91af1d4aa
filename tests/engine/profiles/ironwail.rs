//! Where Ironwail's server is not QuakeSpasm's, apart from its extension builtins.

use qcvm_builtins::Engine::{self, Ironwail, QuakeSpasm};
use qcvm_vm::{Entity, Global, Vec3};
use qcvm_world::{MoveType, field};

use super::stage;
use crate::support::stage::{BODY, PLAYER, Plan, Stage};
use crate::support::{GAP, assert_fails, vector};

/// Slots 2 to 4 in use, at a time when a freed slot must rest.
fn three_entities(engine: Engine) -> Stage {
    let mut stage = stage(engine, "");
    stage.play(8);
    assert_eq!(spawned(&mut stage), [2, 3, 4]);
    stage
}

fn spawned<const COUNT: usize>(stage: &mut Stage) -> [u32; COUNT] {
    [(); COUNT].map(|()| stage.spawn().unwrap().0)
}

#[test]
fn freed_slots_queue_up_and_a_second_removal_goes_to_the_back() {
    for (engine, removed, expected) in [
        (QuakeSpasm, &[4, 2, 3][..], [2, 3, 4, 5]),
        (Ironwail, &[4, 2, 3], [4, 2, 3, 5]),
        (Ironwail, &[4, 2, 3, 4], [2, 3, 4, 5]),
        (Ironwail, &[4, 2, 3, 2], [4, 3, 2, 5]),
        (Ironwail, &[1, 3], [3, 5, 6, 7]),
    ] {
        let mut stage = three_entities(engine);
        removed.iter().for_each(|&slot| stage.remove(Entity(slot)));
        stage.play(5);
        assert_eq!(spawned(&mut stage), expected, "{engine} {removed:?}");
    }
}

#[test]
fn a_slot_that_has_not_rested_is_not_taken() {
    let mut stage = three_entities(Ironwail);
    stage.remove(Entity(3));
    stage.play(5);
    stage.remove(Entity(2));
    assert_eq!(spawned(&mut stage), [3, 5]);
}

#[test]
fn random_is_the_middle_of_its_step_unless_a_cvar_says_otherwise() {
    let first = |engine, cvars| {
        let plan = Plan {
            cvars,
            ..Plan::default()
        };
        let mut stage = plan.start_in(engine);
        let draw = stage.clone().random() as f32;
        stage.invoke("random", "");
        (draw, stage.vm().get::<f32>(Global::RESULT))
    };
    let (draw, number) = first(Ironwail, &[]);
    assert_eq!(number, (draw + 0.5) / 32768.0);
    let usual = (draw, draw / 32767.0);
    assert_eq!(first(QuakeSpasm, &[]), usual);
    assert_eq!(first(Ironwail, &[("sv_gameplayfix_random", "0")]), usual);
}

/// The heights of a rising lift and of its rider, after a tick that began with the rider in it.
fn ride(engine: Engine, setting: &str, is_player: bool, depth: f32) -> (f32, f32) {
    let mut stage = stage(engine, "");
    stage.define_cvar("sv_gameplayfix_elevators", setting.as_bytes());
    let rider = match is_player {
        true => PLAYER,
        false => stage.add(BODY),
    };
    let lift = stage.add_slab("origin=0 0 100, velocity=0 0 80, nextthink=99");
    let (height, ground) = (124.0 - depth, lift.0);
    let keys =
        format!("movetype=6, solid=3, flags=512, groundentity={ground}, origin=0 0 {height}");
    stage.change(rider, &keys);
    stage.play(1);
    (stage.origin(lift).z, stage.origin(rider).z)
}

#[test]
fn a_rider_that_is_stuck_in_its_lift_is_raised() {
    let depth = GAP / 2.0;
    let (blocked, raised) = ((100.0, 124.0 - depth), (110.0, 134.0 + depth));
    for (engine, setting, expected) in [
        (QuakeSpasm, "2", [blocked, blocked]),
        (Ironwail, "2", [raised, raised]),
        (Ironwail, "1", [raised, blocked]),
        (Ironwail, "0", [blocked, blocked]),
    ] {
        let heights = [true, false].map(|is_player| ride(engine, setting, is_player, depth));
        assert_eq!(heights, expected, "{engine} {setting}");
    }
    assert_eq!(ride(Ironwail, "2", true, 1.0), (100.0, 123.0));
}

#[test]
fn a_pusher_drops_the_fraction_of_a_move_type() {
    for (engine, expected) in [(QuakeSpasm, 10.0), (Ironwail, 0.0)] {
        // Physics stops at such an entity, so it must be made after its own turn.
        let mut stage = stage(
            engine,
            "entity rider; function spoil; set rider .movetype 8.5; function mend; set rider .movetype 0",
        );
        let rider = stage.add(&format!("{BODY}, origin=0 0 125, flags=512"));
        let global = stage.vm().program().find_global("rider").unwrap().offset;
        stage.edit(|vm| vm.set(Global::at(global), rider));
        stage.add("think=spoil, nextthink=0.1");
        let lift = stage.add_slab("origin=0 0 100, velocity=80 0 0, nextthink=99");
        stage.set(rider, field::GROUND_ENTITY, lift);
        stage.play(1);
        assert_eq!(stage.get(rider, field::MOVE_TYPE), MoveType(8.5));
        assert_eq!(stage.origin(rider).x, expected, "{engine}");
    }
}

#[test]
fn a_box_with_a_nan_is_never_in_a_pushers_way() {
    for (engine, is_shoved) in [(QuakeSpasm, true), (Ironwail, false)] {
        let mut stage = stage(engine, "");
        let post = stage.add(&format!(
            "{BODY}, movetype=6, solid=3, flags=512, origin=0 0 25"
        ));
        stage.add_slab("origin=-50 0 30, velocity=80 0 0, nextthink=99");
        let corner = stage.get(post, field::ABSOLUTE_MIN);
        stage.set(post, field::ABSOLUTE_MIN, corner.with_y(f32::NAN));
        stage.play(1);
        assert_eq!(stage.origin(post).x > 0.0, is_shoved, "{engine}");
    }
}

#[test]
fn temporary_strings_are_a_ring_of_256() {
    let source = "string first; float count most below
        function outlive most 1 1; call ftos -1; STORE_S result first; STORE_F 0 count
        call ftos count; ADD_F count 1 count; LT count most below; IF below -4; RETURN first";
    let mut stage = stage(Ironwail, source);
    assert_eq!(stage.invoke("outlive", "255"), "\"-1\"");
    assert_eq!(stage.invoke("outlive", "256"), "\"255\"");
}

const AUTOCVARS: &str = "float autocvar_speed=5 autocvar_sv_gravity=1 autocvar_echo=3
    vector autocvar_wind=1,2,3; string autocvar_title='calm'";

fn autocvar<T: qcvm_vm::Value>(stage: &Stage, name: &str) -> T {
    let global = stage
        .game()
        .program()
        .find_global(format!("autocvar_{name}"));
    stage.vm().get(Global::at(global.unwrap().offset))
}

#[test]
fn an_autocvar_makes_its_cvar_and_follows_it_into_the_next_level() {
    let mut stage = stage(Ironwail, AUTOCVARS);
    assert_eq!(stage.cvars().text(b"speed"), Some(&b"5.000000"[..]));
    assert_eq!(autocvar::<f32>(&stage, "sv_gravity"), 800.0);
    assert_eq!(stage.cvars().text(b"echo"), None);
    for commands in [
        "speed 9; wind \"4 5 6\"; title storm\n",
        "changelevel second\n",
    ] {
        stage.console(commands).unwrap();
        assert_eq!(autocvar::<f32>(&stage, "speed"), 9.0);
        assert_eq!(autocvar::<Vec3>(&stage, "wind"), vector(4, 5, 6));
        assert_eq!(stage.text(autocvar(&stage, "title")).unwrap(), b"storm");
    }
    assert_eq!(stage.map_name(), "second");
}

#[test]
fn without_extensions_an_autocvar_is_a_plain_global() {
    for (engine, setting) in [(Ironwail, "0"), (QuakeSpasm, "1")] {
        let plan = Plan {
            source: AUTOCVARS,
            cvars: &[("pr_checkextension", setting)],
            ..Plan::default()
        };
        let mut stage = plan.start_in(engine);
        stage.console("sv_gravity 100\n").unwrap();
        assert_eq!(stage.cvars().text(b"speed"), None);
        assert_eq!(autocvar::<f32>(&stage, "sv_gravity"), 1.0);
    }
}

#[test]
fn missing_fields_are_added_after_the_games_own_and_filled_from_the_map() {
    let plan = Plan {
        source: ".float scale",
        entities: r#"{ "classname" "thing" "alpha" "0.5" "colormod" "1 2 3" }"#,
        ..Plan::default()
    };
    let (usual, stage) = (plan.start_in(QuakeSpasm), plan.start_in(Ironwail));
    let (own, program) = (usual.game().program().fields(), stage.game().program());
    let added = program.fields()[own.len()..].iter().map(|it| &*it.name);
    assert_eq!(
        Vec::from_iter(added).join(" "),
        "alpha emiteffectnum traileffectnum tag_entity tag_index modelflags colormod colormod_x \
         colormod_y colormod_z"
    );
    let value = |name| stage.field_named::<f32>(Entity(2), name);
    assert_eq!(["alpha", "colormod_y"].map(value), [0.5, 2.0]);
}

#[test]
fn its_limits_are_higher_and_errors_say_so() {
    let source = "float left
        function nest left 1 1; SUB_F left 1 left; IFNOT left 3; call nest left";
    let (mut usual, mut stage) = (stage(QuakeSpasm, source), stage(Ironwail, source));
    let advice = "`--engine ironwail` has a higher limit";
    assert_fails(usual.try_call("nest", "64"), advice);
    stage.invoke("nest", "1023");
    assert_fails(stage.try_call("nest", "1024"), "stack overflow");

    let failure = |stage: &mut Stage| (0..).find_map(|_| stage.spawn().err()).unwrap();
    let advice = "`--engine ironwail` starts with more";
    assert!(failure(&mut usual).to_string().contains(advice));
    assert!(failure(&mut stage).to_string().contains("all 16384 are"));
}

#[test]
fn locals_can_take_16384_words() {
    let words = Vec::from_iter((0..64).map(|index| format!("word{index}"))).join(" ");
    let source = format!(
        "float {words}; function hoard word0 64 1; SUB_F word0 1 word0; IFNOT word0 3; call hoard word0"
    );
    let mut stage = stage(Ironwail, &source);
    stage.invoke("hoard", "256");
    assert_fails(stage.try_call("hoard", "257"), "locals");
}

#[test]
fn its_console_cycles_by_number_and_keeps_comments_whole() {
    for (commands, expected) in [
        ("temp1 0.0; cycle temp1 7 0 3", ["7", "3"]),
        ("temp1 2; cycleback temp1 1 2 3", ["2", "1"]),
        ("temp1 1 // ; temp1 2", ["2", "1"]),
    ] {
        let text = |engine| {
            let mut stage = stage(engine, "");
            stage.console(&format!("{commands}\n")).unwrap();
            String::from_utf8(stage.cvars().text(b"temp1").unwrap().into()).unwrap()
        };
        assert_eq!([QuakeSpasm, Ironwail].map(text), expected, "{commands}");
    }
    let textures = |engine| stage(engine, "").cvars().value(b"external_textures");
    assert_eq!([QuakeSpasm, Ironwail].map(textures), [Some(1.0), None]);
}
