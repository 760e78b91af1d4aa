//! What the engine of 1996 refuses, and QuakeSpasm runs.

use qcvm_builtins::Engine::{Id, QuakeSpasm};
use qcvm_test_support::assembler::Assembler;
use qcvm_test_support::map::{Format, level};
use qcvm_vm::Program;

use super::{stage, with_prop};
use crate::support::assert_fails;
use crate::support::stage::{Plan, WORLDSPAWN};

const ADVICE: &str = "`--engine quakespasm` has a higher limit";
/// `fill(to, count)` writes that many bytes.
const FILL: &str = "float to count
    function fill to 2 1 1; call WriteByte to 1; SUB_F count 1 count; IF count -4";

#[test]
fn a_tick_can_send_1024_bytes_to_everyone() {
    for destination in [0, 2] {
        let fill = |engine, count: u32| {
            let mut stage = stage(engine, FILL);
            stage.play(1);
            stage.try_call("fill", &format!("{destination}, {count}"))
        };
        assert!(fill(Id, 1024).is_ok() && fill(QuakeSpasm, 1025).is_ok());
        assert_fails(fill(Id, 1025), &format!("1024 bytes; {ADVICE}"));
    }
}

#[test]
fn the_signon_has_8192_bytes_for_messages_and_baselines() {
    let start = |engine, count: u32| {
        let source = format!("{FILL}; function prop; call fill 3 {count}");
        with_prop(&source).prepare_in(engine).start("first")
    };
    // The world and the player have a baseline of 16 bytes each.
    assert!(start(Id, 8160).is_ok() && start(QuakeSpasm, 9000).is_ok());
    for count in [8161, 9000] {
        assert_fails(start(Id, count), &format!("8192 bytes; {ADVICE}"));
    }
}

#[test]
fn large_maps_do_not_load() {
    for format in [Format::Bsp2, Format::Psb2] {
        let plan = Plan {
            files: &[("maps/first.bsp", &level(format, WORLDSPAWN))],
            ..Plan::default()
        };
        plan.start_in(QuakeSpasm);
        let refusal = "is BSP2, which the `id` engine cannot load; compile it as BSP29; \
            `--engine quakespasm` loads it";
        assert_fails(plan.prepare_in(Id).start("first"), refusal);
    }
}

#[test]
fn operands_reach_32768_globals() {
    let refusals = |count| {
        let mut program = Assembler::new("function main");
        program.globals.resize(count, 0);
        let program = Program::load(&program.bytes()).unwrap();
        [Id, QuakeSpasm].map(|engine| engine.profile().program_refusal(&program).is_some())
    };
    assert_eq!([32_768, 32_769].map(refusals), [[false; 2], [true, false]]);
}

#[test]
fn later_cvars_and_commands_are_missing() {
    let mut stage = stage(Id, "");
    stage
        .console("toggle temp1; inc temp1; cycle temp1 4 5\n")
        .unwrap();
    let values = [&b"temp1"[..], b"campaign"].map(|name| stage.cvars().value(name));
    assert_eq!(values, [Some(0.0), None]);
}
