//! Locals, arguments, calls from the host, and strings made while running.

use qcvm_vm::{Exit, Global, Limits, Vec3};

use crate::support::machine::{BOTH_WAYS, enter, finish, machine, read, run};
use crate::support::vector;
use qcvm_test_support::assembler::Assembler;

#[test]
fn recursion_saves_and_restores_locals() {
    let vm = run("float out count=99 test
        function factorial count 2 1
            GT count 1 test; IF test 2; RETURN 1
            SUB_F count 1 argument0; CALL1 factorial; MUL_F result count test; RETURN test
        function main; call factorial 6; STORE_F result out");
    assert_eq!([read::<f32>(&vm, "out"), read(&vm, "count")], [720.0, 99.0]);
}

#[test]
fn functions_that_share_locals_see_the_callers_and_leave_them_alone() {
    let vm = run("float seen kept shared
        function inner shared 1; STORE_F shared seen; STORE_F 2 shared
        function main shared 1; STORE_F 1 shared; call inner; STORE_F shared kept");
    assert_eq!(
        ["seen", "kept", "shared"].map(|name| read::<f32>(&vm, name)),
        [1.0, 1.0, 0.0]
    );
}

#[test]
fn parameters_are_packed_by_their_sizes() {
    let vm = run(
        "vector middle ends; float first; vector second; float c d e f g last
        function take first 10 1 3 1 1 1 1 1 1
            STORE_V second middle; STORE_F first ends; STORE_F c ends+1; STORE_F last ends+2
        function main; call take 1 2,3,4 5 6 7 8 9 10",
    );
    assert_eq!(read::<Vec3>(&vm, "middle"), vector(2, 3, 4));
    assert_eq!(read::<Vec3>(&vm, "ends"), vector(1, 5, 10));
}

#[test]
fn a_builtin_can_call_back_in() {
    let assembler = Assembler::new(
        "float out shared; builtin host=1
         function inner shared 1; STORE_F 50 shared; CALL0 host; RETURN shared
         function main shared 1; STORE_F 3 shared; CALL2 host; ADD_F result shared out",
    );
    for advance in BOTH_WAYS {
        let mut vm = machine(&assembler, Limits::default());
        enter(&mut vm, "main").unwrap();
        while advance(&mut vm).unwrap() == Exit::Paused {}
        enter(&mut vm, "inner").unwrap();
        assert_eq!(vm.depth(), 2);
        finish(&mut vm, advance).unwrap();
        assert_eq!((vm.depth(), vm.argument_count()), (1, 2));
        assert_eq!(vm.get(Global::<f32>::RESULT), 50.0);
        finish(&mut vm, advance).unwrap();
        assert_eq!((read::<f32>(&vm, "out"), vm.statements_run()), (53.0, 7));
    }
}

#[test]
fn a_clone_goes_on_by_itself() {
    let assembler = Assembler::new("float out; function main; ADD_F out 1 out; ADD_F out 1 out");
    let mut vm = machine(&assembler, Limits::default());
    enter(&mut vm, "main").unwrap();
    assert_eq!(vm.step(), Ok(Exit::Paused));
    let mut clone = vm.clone();
    assert_eq!(clone.run(), Ok(Exit::Returned));
    assert_eq!([read::<f32>(&vm, "out"), read(&clone, "out")], [1.0, 2.0]);
}

#[test]
fn a_temporary_string_changes_when_its_buffer_comes_round() {
    let mut vm = run("function main");
    let strings = vm.strings_mut();
    let (kept, lasting) = (
        strings.add_temporary(b"first"),
        strings.add(b"lasting").unwrap(),
    );
    for _ in 0..15 {
        strings.add_temporary(b"between");
    }
    assert_eq!(strings.get(kept).unwrap(), b"first");
    strings.add_temporary(&[b'x'; 2000]);
    assert_eq!(strings.get(kept).unwrap(), [b'x'; 1023]);
    assert_eq!(strings.get(lasting).unwrap(), b"lasting");
}
