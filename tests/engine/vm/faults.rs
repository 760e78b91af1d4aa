//! Each way in which a running program is stopped, and each limit on both of its sides.

use qcvm_vm::{Fault, Function, Limits};

use crate::support::machine::{enter, machine, read, run, run_both_ways};
use qcvm_test_support::assembler::Assembler;

fn outcome(source: &str, limits: Limits) -> Result<(), Fault> {
    run_both_ways(&machine(&Assembler::new(source), limits)).1
}

#[test]
fn computed_indices_are_checked() {
    let entity = Fault::BadEntity { index: 3, count: 3 };
    let field = |offset| Fault::BadField { offset, words: 4 };
    for (statements, fault) in [
        ("CALL0 #0", Fault::NullFunction),
        ("CALL0 #2", Fault::BadFunction { index: 2, count: 2 }),
        ("LOAD_F #3 .health out", entity.clone()),
        ("set #3 .health 1", entity),
        ("LOAD_F #1 #4 out", field(4)),
        ("LOAD_V #1 #2 out", field(2)),
        ("ADDRESS #1 #4294967295 out", field(-1)),
        ("STOREP_F 1 #2000000000", Fault::BadPointer(2_000_000_000)),
        ("EQ_S 'text' #9999 out", Fault::BadString(9999)),
        ("NE_S #9999 'text' out", Fault::BadString(9999)),
        ("NOT_S #4294967295 _ out", Fault::BadString(-1)),
        ("STATE 1 main", Fault::NoFrameFields),
    ] {
        let source =
            format!("vector out; .vector place; .float health; function main; {statements}");
        assert_eq!(
            outcome(&source, Limits::default()),
            Err(fault),
            "{statements}"
        );
    }
}

#[test]
fn a_vector_cannot_be_stored_across_the_end_of_an_entity() {
    let source =
        "pointer at; .float health; function main; ADDRESS #1 .health at; STOREP_V 1,2,3 at";
    assert!(matches!(
        outcome(source, Limits::default()),
        Err(Fault::BadPointer(_))
    ));
}

#[test]
fn a_frame_function_needs_a_real_self() {
    let source =
        "entity self=#9; float time; .float nextthink frame think; function main; STATE 1 main";
    assert_eq!(
        outcome(source, Limits::default()),
        Err(Fault::BadEntity { index: 9, count: 3 })
    );
}

#[test]
fn the_world_is_read_only_once_protected() {
    let mut vm = run(".float health; function main; set #0 .health 1");
    vm.entities_mut().protect_world(true);
    assert_eq!(run_both_ways(&vm).1, Err(Fault::WorldAssignment));
}

#[test]
fn a_function_cannot_run_off_the_end() {
    let mut assembler = Assembler::new("float out; function main; STORE_F 1 out");
    assembler.statements.pop();
    assert_eq!(
        run_both_ways(&machine(&assembler, Limits::default())).1,
        Err(Fault::PastEnd)
    );
}

#[test]
fn calls_nest_63_deep() {
    let nest = |depth| {
        format!("float left={depth}; function main; SUB_F left 1 left; IFNOT left 2; CALL0 main")
    };
    assert_eq!(outcome(&nest(63), Limits::default()), Ok(()));
    assert_eq!(
        outcome(&nest(64), Limits::default()),
        Err(Fault::CallDepth(64))
    );
}

#[test]
fn locals_take_at_most_2048_words() {
    for (words, expected) in [(2048, Ok(())), (2049, Err(Fault::LocalsOverflow(2048)))] {
        let mut assembler = Assembler::new(&format!("float local; function main local {words}"));
        assembler.globals.resize(3000, 0);
        assert_eq!(
            run_both_ways(&machine(&assembler, Limits::default())).1,
            expected
        );
    }
}

#[test]
fn the_runaway_limit_counts_every_statement() {
    // Ten rounds of two statements, and the return.
    let source = "float left=10; function main; SUB_F left 1 left; IF left -1";
    assert_eq!(Limits::default().statements, Some(0x100_0000));
    for (limit, expected) in [
        (Some(21), Ok(())),
        (Some(20), Err(Fault::Runaway(20))),
        (None, Ok(())),
    ] {
        let mut limits = Limits::default();
        limits.statements = limit;
        assert_eq!(outcome(source, limits), expected);
    }
}

#[test]
fn a_budget_spans_calls() {
    let mut vm = run("float left; function main; STORE_F 10 left; SUB_F left 1 left; IF left -1");
    vm.set_budget(Some(30));
    let (vm, first) = run_both_ways(&vm);
    assert_eq!(
        (first, run_both_ways(&vm).1),
        (Ok(()), Err(Fault::Budget(30)))
    );
}

#[test]
fn entities_run_out() {
    let mut vm = run(".float health; function main");
    let fault = (0..40_000).find_map(|_| vm.entities_mut().push().err());
    assert_eq!(fault, Some(Fault::TooManyEntities(32_768)));
}

#[test]
fn lasting_strings_run_out() {
    let mut vm = run("function main");
    assert_eq!(
        vm.strings_mut().add(&vec![0; 1 << 28]),
        Err(Fault::StringSpace(1 << 28))
    );
}

#[test]
fn a_fault_keeps_the_frames_until_they_are_unwound() {
    let assembler = Assembler::new(
        "float local=5; function inner local 1; STORE_F 6 local; CALL0 #0; function main; CALL0 inner",
    );
    let (mut vm, _) = run_both_ways(&machine(&assembler, Limits::default()));
    let frames: Vec<_> = vm
        .frames()
        .map(|frame| (frame.function, frame.statement))
        .collect();
    assert_eq!(frames, [(Function(2), 5), (Function(1), 3)]);
    assert_eq!(read::<f32>(&vm, "local"), 6.0);
    vm.unwind();
    assert_eq!((vm.depth(), read::<f32>(&vm, "local")), (0, 5.0));
    assert_eq!(enter(&mut vm, "main"), Ok(()));
}
