//! What each opcode leaves in memory, fused and stepped.

use qcvm_vm::{Limits, Opcode, Vec3};

use crate::support::machine::{machine, read, run_both_ways};
use qcvm_test_support::assembler::{Assembler, MNEMONICS};

const PRELUDE: &str = "
    entity self=#1; float time=2; pointer at
    vector out; float after_out; vector steps=1,2,3; float fourth=4
    string word='word'
    .float nextthink frame; .func think; .vector place; .float health
    builtin count=1
    function first; RETURN 7,8,9
    function second; DONE 4,5,6
    function main";

/// Statements, and what they leave in the three words of `out`.
const OPCODES: &str = "
    MUL_F 3 -2 out => -6
    MUL_V 1,2,3 4,5,6 out => 32
    MUL_FV 2 1,2,3 out => 2,4,6
    MUL_VF 1,2,3 -1 out => -1,-2,-3
    DIV_F 1 4 out => 0.25
    DIV_F -1 0 out => -inf
    ADD_F 1.5 2 out => 3.5
    ADD_F 16777216 1 out => 16777216
    ADD_V 1,2,3 10,20,30 out => 11,22,33
    SUB_F 1 3 out => -2
    SUB_V 10,20,30 1,2,3 out => 9,18,27
    EQ_F 0 -0 out; EQ_F 1 2 out+1; EQ_F NaN NaN out+2 => 1,0,0
    EQ_V 1,2,0 1,2,-0 out; EQ_V 1,2,3 1,2,4 out+1; EQ_V 1,2,3 1,0,3 out+2 => 1,0,0
    EQ_S word 'word' out; EQ_S word 'words' out+1; EQ_S '' #0 out+2 => 1,0,1
    EQ_S 'a long text that differs late' 'a long text that differs last' out => 0
    EQ_E #1 #1 out; EQ_E #1 #2 out+1; EQ_E 0 -0 out+2 => 1,0,0
    EQ_FNC first first out; EQ_FNC first second out+1 => 1,0,0
    NE_F 0 -0 out; NE_F 1 2 out+1; NE_F NaN NaN out+2 => 0,1,1
    NE_V 1,2,3 1,2,3 out; NE_V 1,2,3 1,2,4 out+1; NE_V 0,2,3 1,2,3 out+2 => 0,1,1
    NE_S word 'word' out; NE_S 'a' 'd' out+1; NE_S 'ab' 'a' out+2 => 0,-3,98
    NE_E #1 #1 out; NE_E #1 #2 out+1 => 0,1,0
    NE_FNC first first out; NE_FNC first second out+1 => 0,1,0
    LE 1 2 out; LE 2 2 out+1; LE 3 2 out+2 => 1,1,0
    GE 1 2 out; GE 2 2 out+1; GE 3 2 out+2 => 0,1,1
    LT 1 2 out; LT 2 2 out+1; LT 3 2 out+2 => 1,0,0
    GT 1 2 out; GT 2 2 out+1; GT 3 2 out+2 => 0,0,1
    LE NaN 1 out; GE NaN 1 out+1; LT NaN 1 out+2 => 0,0,0
    STORE_F 1,2,3 out => 1
    STORE_V 1,2,3 out => 1,2,3
    STORE_S word out => 'word'
    STORE_ENT #2 out => #2
    STORE_FLD .health out => .health
    STORE_FNC first out => first
    ADDRESS #2 .place at; STOREP_F 5,6,7 at; LOAD_V #2 .place out => 5
    ADDRESS #2 .place at; STOREP_V 5,6,7 at; LOAD_V #2 .place out => 5,6,7
    set #2 .place 5,6,7; LOAD_F #2 .place out; LOAD_F #1 .place out+1 => 5
    ADDRESS #1 .health at; STOREP_S word at; LOAD_S #1 .health out => 'word'
    ADDRESS #1 .health at; STOREP_ENT #2 at; LOAD_ENT #1 .health out => #2
    ADDRESS #1 .health at; STOREP_FLD .place at; LOAD_FLD #1 .health out => .place
    ADDRESS #1 .think at; STOREP_FNC first at; LOAD_FNC #1 .think out => first
    NOT_F 0 _ out; NOT_F 2 _ out+1; NOT_F NaN _ out+2 => 1,0,0
    NOT_V 0,-0,0 _ out; NOT_V 0,0,1 _ out+1; NOT_V 0,1,0 _ out+2 => 1,0,0
    NOT_S #0 _ out; NOT_S '' _ out+1; NOT_S word _ out+2 => 1,1,0
    NOT_ENT #0 _ out; NOT_ENT #1 _ out+1 => 1,0,0
    NOT_FNC #0 _ out; NOT_FNC first _ out+1 => 1,0,0
    IF 1 2; STORE_F 1 out; IF 0 2; STORE_F 1 out+1 => 0,1,0
    IFNOT 1 2; STORE_F 1 out; IFNOT 0 2; STORE_F 1 out+1 => 1,0,0
    ADD_F out 1 out; LT out 5 at; IF at -2 => 5
    GOTO 2; STORE_F 1 out; STORE_F 2 out+1 => 0,2,0
    CALL0 first; STORE_V result out => 7,8,9
    CALL0 count; ADD_F result 10 out; CALL1 count; STORE_F result out+1 => 10,1,0
    CALL2 count; STORE_F result out; CALL3 count; STORE_F result out+1 => 2,3,0
    CALL4 count; STORE_F result out; CALL5 count; STORE_F result out+1 => 4,5,0
    CALL6 count; STORE_F result out; CALL7 count; STORE_F result out+1 => 6,7,0
    CALL8 count; STORE_F result out => 8
    STORE_F 1 out; RETURN _; STORE_F 2 out => 1
    STORE_F 1 out; DONE _; STORE_F 2 out => 1
    STATE 5 first; LOAD_F self .frame out; LOAD_F self .nextthink out+1 => 5,2.1,0
    STATE 5 first; LOAD_FNC self .think out => first
    AND 2 -3 out; AND 2 0 out+1; AND -0 2 out+2 => 1,0,0
    OR 0 3 out; OR 2 0 out+1; OR -0 0 out+2 => 1,1,0
    BITAND 6.9 3.9 out; BITAND -1 12 out+1; BITAND -2.9 3 out+2 => 2,12,2
    BITOR 4.5 1 out; BITOR -8 3 out+1; BITOR 3 6 out+2 => 5,-5,7";

#[track_caller]
fn check(rows: &str) {
    for row in rows.trim().lines() {
        let (statements, expected) = row.split_once(" => ").unwrap();
        let mut assembler = Assembler::new(&format!("{PRELUDE}\n{statements}"));
        let expected = assembler.constant(expected);
        let (vm, outcome) = run_both_ways(&machine(&assembler, Limits::default()));
        let actual = read::<Vec3>(&vm, "out");
        assert_eq!(outcome, Ok(()), "{row}");
        assert_eq!(
            actual.to_array().map(f32::to_bits),
            expected,
            "{row}, but got {actual}"
        );
        assert_eq!(read::<u32>(&vm, "after_out"), 0, "{row}");
    }
}

#[test]
fn each_opcode_gives_its_result() {
    check(OPCODES);
}

#[test]
fn no_opcode_is_left_out() {
    let known: Vec<_> = (0..)
        .map_while(Opcode::from_number)
        .take_while(|opcode| !matches!(opcode, Opcode::Extended(_)))
        .map(Opcode::mnemonic)
        .collect();
    assert_eq!(known, MNEMONICS.split(' ').collect::<Vec<_>>());
    assert_eq!(known.len(), 66);
    for mnemonic in known {
        assert!(
            OPCODES.split_whitespace().any(|word| word == mnemonic),
            "{mnemonic}"
        );
    }
}

#[test]
fn branches_test_bits_but_not_tests_the_float() {
    check("IF -0 2; STORE_F 1 out; IFNOT -0 2; STORE_F 1 out+1; NOT_F -0 _ out+2 => 0,1,1");
    check("MUL_F 0 -1 at; IFNOT at 2; STORE_F 1 out => 1");
    check("IFNOT '' 2; STORE_F 1 out => 1");
}

#[test]
fn a_return_copies_three_words() {
    check("CALL0 second; STORE_V result out => 4,5,6");
}

#[test]
fn overlapping_vectors_go_word_by_word() {
    check("STORE_V steps steps+1; STORE_V steps+1 out => 1,1,1");
    check("STORE_V steps+1 steps; STORE_V steps out => 2,3,4");
    check("ADD_V steps 10,10,10 steps+1; STORE_V steps+1 out => 11,21,31");
    check("SUB_V steps 10,10,10 steps+1; STORE_V steps+1 out => -9,-19,-29");
    // The factor is the first word of the result, so it is squared before the others use it.
    check("STORE_V 2,3,4 out; MUL_FV out out out => 4,12,16");
    check("STORE_V 2,3,4 out; MUL_VF out out out => 4,12,16");
    check("STORE_V 2,3,5 out; MUL_VF out out+1 out => 6,9,15");
}

#[test]
fn floats_too_large_for_an_integer_become_its_least_value() {
    check("BITOR 1e10 0 out; BITOR NaN 0 out+1; BITAND 1e10 1 out+2 => -2147483648,-2147483648,0");
}

#[test]
fn operands_above_32767_are_not_negative() {
    let mut assembler = Assembler::new("");
    assembler.globals.resize(65_000, 0);
    assembler.add(
        "float out local; function double local 1 1; ADD_F local local local; RETURN local
         function main; call double 21; STORE_F result out",
    );
    let (vm, outcome) = run_both_ways(&machine(&assembler, Limits::default()));
    assert_eq!((outcome, read::<f32>(&vm, "out")), (Ok(()), 42.0));
}
