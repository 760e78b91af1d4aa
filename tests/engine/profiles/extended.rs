//! What mods for FTE expect of the extended engine, and what the default one says of each.

use std::sync::Arc;

use qcvm_builtins::Engine::{Extended, QuakeSpasm};
use qcvm_test_support::assembler::Assembler;
use qcvm_test_support::models::md3;
use qcvm_vm::{Entity, Global, Limits, Opcode, Program, Vm};
use qcvm_world::{Event, field};

use super::{stage, with_prop};
use crate::support::stage::{Plan, game_program};
use crate::support::{assert_fails, vector};

#[test]
fn a_pointer_to_a_global_is_relocated_as_the_program_loads() {
    let mut program = Assembler::new("float cell=6");
    let unplaced = 1 << 31 | (4 * (program.globals.len() as u32 - 1));
    program.add(&format!(
        "pointer to=#{unplaced}; function read; LOAD_F to #0 result; RETURN result"
    ));
    let is_load = |&number: &u32| Opcode::from_number(number).unwrap().mnemonic() == "LOADP_F";
    let place = program.statements.len() - 3;
    program.statements[place][0] = (0..).find(is_load).unwrap() as u16;
    let program = Arc::new(Program::load(&program.bytes()).unwrap());
    let mut vm = Vm::new(program.clone(), Limits::default());
    vm.enter(program.find_function("read").unwrap()).unwrap();
    vm.run().unwrap();
    assert_eq!(vm.get::<f32>(Global::RESULT), 6.0);
}

#[test]
fn a_spawn_function_can_have_a_prefix_which_wins() {
    let prefixed = "function spawnfunc_prop; set self .health 7";
    for source in [prefixed, &format!("function prop; {prefixed}")] {
        let stage = with_prop(source).start_in(Extended);
        assert_eq!(stage.get(Entity(2), field::HEALTH), 7.0);
    }
    let mut stage = with_prop(prefixed).prepare_in(QuakeSpasm);
    stage.start("first").unwrap();
    let advice = "`--engine extended` spawns it with `spawnfunc_prop`";
    let advises = |event: &Event| matches!(event, Event::Warning(it) if it.to_string() == advice);
    assert!(stage.take_events().iter().any(advises) && !stage.is_in_use(Entity(2)));
}

#[test]
fn an_integer_field_is_read_from_a_map_and_outlasts_a_save() {
    const INTEGER: u32 = 8;
    let mut program = game_program(".void count_i");
    program.field_definitions.last_mut().unwrap()[0] |= INTEGER;
    // Compilers start with a null field, which a save passes over.
    program.field_definitions.insert(0, [0, 0]);
    let plan = Plan {
        entities: r#"{ "classname" "thing" "count_i" "-16777217" }"#,
        ..Plan::default()
    };
    for (engine, expected) in [(Extended, -16_777_217), (QuakeSpasm, 0)] {
        let mut stage = plan.prepare_program_in(engine, &program);
        stage.start("first").unwrap();
        assert_eq!(
            stage.field_named::<u32>(Entity(2), "count_i") as i32,
            expected
        );
        stage.quickload().unwrap();
        assert_eq!(
            stage.field_named::<u32>(Entity(2), "count_i") as i32,
            expected
        );
    }
}

#[test]
fn a_game_can_precache_at_any_time() {
    let source = "function late; call precache_sound 'late.wav'; call precache_model 'late.mdl'
        function unasked; call spawn; call setmodel result 'unasked.mdl'";
    let (mut usual, mut stage) = (stage(QuakeSpasm, source), stage(Extended, source));
    assert_fails(usual.try_call("late", ""), "`--engine extended` allows it");
    assert_fails(usual.try_call("unasked", ""), "precache");
    stage.invoke("late", "");
    stage.invoke("unasked", "");
    assert!(stage.is_model_precached(b"late.mdl") && stage.is_model_precached(b"unasked.mdl"));
}

#[test]
fn infokey_knows_the_server_and_its_players() {
    let source = "builtin infokey=80
        function map; call infokey world 'map'; RETURN result
        function skill; call infokey world 'skill'; RETURN result
        function name; call infokey #1 'name'; RETURN result
        function unset; call infokey world 'bot_skill'; RETURN result";
    let mut stage = stage(Extended, source);
    let answers = ["map", "skill", "name", "unset"].map(|name| stage.invoke(name, ""));
    assert_eq!(answers, ["\"first\"", "\"1\"", "\"player\"", "\"\""]);
}

#[test]
fn an_md3_is_bounded_by_the_vertices_of_all_its_surfaces() {
    let model = md3(&[&[[64, -128, 32], [0, 0, 0]], &[[-640, 64, 6400]]]);
    let start = |engine, bytes: &[u8]| {
        let plan = Plan {
            files: &[("head", bytes)],
            ..with_prop("function prop; call precache_model 'head'; call setmodel self 'head'")
        };
        let mut stage = plan.prepare_in(engine);
        let started = stage.start("first");
        started.map(|()| [field::MINS, field::MAXS].map(|key| stage.get(Entity(2), key)))
    };
    let bounds = [vector(-10, -2, 0), vector(1, 1, 100)];
    assert_eq!(start(Extended, &model), Ok(bounds));
    assert_fails(start(QuakeSpasm, &model), "`--engine extended` loads it");
    assert_fails(start(Extended, &model[..model.len() - 1]), "head");
}
