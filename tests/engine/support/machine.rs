//! Runs assembled programs on a bare machine, both fused and a statement at a time.

use std::sync::Arc;

use qcvm_vm::{Entity, Exit, Fault, Global, Limits, Program, Value, Vec3, Vm};

use qcvm_test_support::assembler::Assembler;

pub type Advance = fn(&mut Vm) -> Result<Exit, Fault>;

pub const BOTH_WAYS: [Advance; 2] = [Vm::run, Vm::step];

/// A machine with entities 1 and 2 beside the world.
pub fn machine(assembler: &Assembler, limits: Limits) -> Vm {
    let mut vm = Vm::new(Arc::new(Program::load(&assembler.bytes()).unwrap()), limits);
    for _ in 0..2 {
        vm.entities_mut().push().unwrap();
    }
    vm
}

pub fn read<T: Value>(vm: &Vm, name: &str) -> T {
    vm.get(Global::at(
        vm.program().find_global(name).expect(name).offset,
    ))
}

pub fn enter(vm: &mut Vm, name: &str) -> Result<(), Fault> {
    vm.enter(vm.program().find_function(name).expect(name))
}

/// Every builtin returns how many arguments it was given.
pub fn finish(vm: &mut Vm, advance: Advance) -> Result<(), Fault> {
    loop {
        match advance(vm)? {
            Exit::Returned => return Ok(()),
            Exit::Builtin(_) => vm.set(Global::RESULT, Vec3::X * vm.argument_count() as f32),
            Exit::Paused => {}
        }
    }
}

/// Runs `main` both ways, checks that nothing tells them apart, and gives the outcome.
#[track_caller]
pub fn run_both_ways(vm: &Vm) -> (Vm, Result<(), Fault>) {
    let [fused, stepped] = BOTH_WAYS.map(|advance| {
        let mut vm = vm.clone();
        let outcome = enter(&mut vm, "main").and_then(|()| finish(&mut vm, advance));
        (vm, outcome)
    });
    assert_eq!(fused.1, stepped.1, "outcomes differ");
    assert_eq!(memory(&fused.0), memory(&stepped.0), "memory differs");
    assert_eq!(
        fused.0.statements_run(),
        stepped.0.statements_run(),
        "counts differ"
    );
    assert!(fused.0.frames().eq(stepped.0.frames()), "frames differ");
    fused
}

#[track_caller]
pub fn run(source: &str) -> Vm {
    let (vm, outcome) = run_both_ways(&machine(&Assembler::new(source), Limits::default()));
    outcome.unwrap();
    vm
}

fn memory(vm: &Vm) -> (Vec<u32>, Vec<&[u32]>) {
    let globals = 0..vm.program().initial_globals().len() as u32;
    let entities = 0..vm.entities().count() as u32;
    (
        globals.map(|offset| vm.get(Global::at(offset))).collect(),
        entities
            .map(|slot| vm.entities().words(Entity(slot)))
            .collect(),
    )
}
