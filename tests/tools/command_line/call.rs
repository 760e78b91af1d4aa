//! `qcvm call`

use crate::support::Sandbox;
use qcvm_test_support::assembler::Assembler;

const SOURCE: &str = "
    builtin error=10 dprint=25 spawn=14
    .float health; float number; vector direction; entity made
    function fail; CALL0 #0
    function outer; CALL0 fail
    function scale number 4 1 3; MUL_FV number direction direction; RETURN direction
    function main; call dprint 'hello' ' there\\n'; call spawn; STORE_ENT result made
        set made .health 2.5; LOAD_F made .health number; RETURN number
    function forever; GOTO 0";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("tool.dat", Assembler::new(SOURCE).bytes());
    sandbox
}

#[test]
fn prints_come_before_the_result() {
    assert_eq!(
        sandbox().qcvm("call tool.dat main").succeeds().output,
        "hello there\n2.5\n"
    );
}

#[test]
fn arguments_are_read_as_their_parameters_types() {
    let sandbox = sandbox();
    assert_eq!(
        sandbox
            .qcvm_with(&["call", "tool.dat", "scale", "-2", "1 2 3"])
            .succeeds()
            .output,
        "-2 -4 -6\n"
    );
    sandbox
        .qcvm("call tool.dat scale 2")
        .fails(2, &["takes 2 arguments"]);
    sandbox
        .qcvm("call tool.dat scale 2 3")
        .fails(2, &["argument 2", "a vector"]);
}

#[test]
fn an_unknown_function_suggests_near_matches() {
    sandbox()
        .qcvm("call tool.dat mian")
        .fails(2, &["no function `mian`", "`main`"]);
}

#[test]
fn a_backtrace_has_lines_only_with_a_matching_line_table() {
    let sandbox = sandbox();
    sandbox
        .qcvm("call tool.dat outer")
        .fails(1, &["null function", "fail in test.qc, at statement 2"]);
    sandbox.write("tool.lno", Assembler::new(SOURCE).line_table());
    sandbox
        .qcvm("call tool.dat outer")
        .fails(1, &["fail at test.qc:102", "outer at test.qc:104"]);
    sandbox.write("tool.lno", Assembler::new("").line_table());
    sandbox
        .qcvm("call tool.dat outer")
        .fails(1, &["another build", "at statement 2"]);
}

#[test]
fn an_endless_loop_is_stopped() {
    sandbox()
        .qcvm("call tool.dat forever")
        .fails(1, &["runaway loop", "16777216"]);
    sandbox()
        .qcvm("call tool.dat forever --max-statements 50")
        .fails(1, &["more than 50 "]);
}
