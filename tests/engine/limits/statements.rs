//! Statements that can take a thousand times as long as others count as several.

use qcvm_vm::{Fault, Limits, StringId};

use crate::support::machine::{machine, run, run_both_ways};
use qcvm_test_support::assembler::Assembler;

fn within_budget(source: &str) -> Result<(), Fault> {
    let mut vm = machine(&Assembler::new(source), Limits::default());
    vm.set_budget(Some(1000));
    run_both_ways(&vm).1
}

#[test]
fn comparing_long_strings_counts_for_their_length() {
    for (length, expected) in [(100, Ok(())), (4000, Err(Fault::Budget(1000)))] {
        let text = "a".repeat(length);
        for opcode in ["EQ_S", "NE_S"] {
            let source = format!(
                "float same left=100; function main
                {opcode} '{text}' '{text}b' same; SUB_F left 1 left; IF left -2"
            );
            assert_eq!(
                within_budget(&source),
                expected,
                "{opcode} on {length} bytes"
            );
        }
    }
}

#[test]
fn saving_many_locals_counts_for_their_number() {
    let locals: String = (0..2000).map(|number| format!(" local{number}")).collect();
    for (words, expected) in [(60, Ok(())), (2000, Err(Fault::Budget(1000)))] {
        let source = format!(
            "float left=100{locals}; function wide local0 {words}
            function main; CALL0 wide; SUB_F left 1 left; IF left -2"
        );
        assert_eq!(within_budget(&source), expected, "{words} locals");
    }
}

#[test]
fn a_string_has_at_most_a_mebibyte() {
    let mut vm = run("function main");
    let string = vm.strings_mut().add(&vec![b'a'; (1 << 20) + 1]).unwrap();
    assert_eq!(vm.strings().get(string), Err(Fault::LongString(1 << 20)));
    let shorter = vm.strings().get(StringId(string.0 + 1));
    assert_eq!(shorter.map(<[u8]>::len), Ok(1 << 20));
}
