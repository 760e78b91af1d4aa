//! What a real compiler emits for FTE's target.

use std::sync::Arc;

use qcvm_vm::{Exit, Fault, Function, Global, Limits, Program, Vm};

fn program() -> Arc<Program> {
    Arc::new(Program::load(include_bytes!("programs/extended.dat")).unwrap())
}

fn call(program: &Arc<Program>, function: Function) -> Result<f32, Fault> {
    let mut vm = Vm::new(program.clone(), Limits::default());
    vm.enter(function)?;
    // The only builtin is `spawn`.
    while let Exit::Builtin(_) = vm.run()? {
        let entity = vm.entities_mut().push()?;
        vm.set(Global::RESULT, entity);
    }
    Ok(vm.get(Global::RESULT))
}

#[test]
fn each_function_returns_the_number_in_its_name() {
    let (program, mut tested) = (program(), 0);
    assert!(program.is_extended());
    for (function, info) in (0..).map(Function).zip(program.functions()) {
        if let Some(Ok(expected)) = info.name.rsplit('_').next().map(str::parse) {
            assert_eq!(call(&program, function), Ok(expected), "{}", info.name);
            tested += 1;
        }
    }
    assert_eq!(tested, 10);
}

#[test]
fn an_index_past_an_array_is_a_fault() {
    let program = program();
    let outcome = call(&program, program.find_function("out_of_bounds").unwrap());
    assert_eq!(
        outcome,
        Err(Fault::BadIndex {
            index: 7,
            first: 0,
            end: 5
        })
    );
}
