//! The instructions for calls and returns of each size do what the general ones do, which are all
//! that a step uses.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use qcvm_vm::{Fault, Global, Limits, Vec3, Vm};

use crate::support::check_property;
use crate::support::machine::{enter, finish, machine, run_both_ways};
use qcvm_test_support::assembler::Assembler;

const CASES: u32 = 2000;
const FUNCTIONS: usize = 4;
/// All functions take their locals from these, so that they overlap.
const POOL: usize = 32;

/// A function's first local, how many it has, the words of each parameter, and a number for each
/// statement of its body.
type Shape = (usize, usize, Vec<usize>, Vec<usize>);

fn shape() -> impl Strategy<Value = Shape> {
    let parameters = vec(prop_oneof![3 => Just(1), 1 => Just(3)], 0..4);
    (0..8usize, 0..20usize, parameters, vec(0..10_000usize, 0..6))
}

fn source(shapes: &[Shape]) -> String {
    let pool: String = (0..POOL)
        .map(|place| format!(" word{place}={place}"))
        .collect();
    let mut text = format!("float{pool} sum rounds=3; func chosen; builtin host=1");
    for (own, (first, count, parameters, body)) in shapes.iter().enumerate() {
        let sizes: String = parameters.iter().map(|words| format!(" {words}")).collect();
        text += &format!("\nfunction f{own} word{first} {count}{sizes}");
        for number in body {
            let (word, callee) = (number / 8 % (POOL - 3), number / 256 % (own + 1));
            text += &match number % 8 {
                0 | 1 => format!("\nMUL_F sum 0.5 sum; ADD_F sum word{word} sum"),
                2 | 3 => format!("\nADD_F sum 1 word{word}"),
                4 if callee < own => {
                    format!("\nSTORE_FNC f{callee} chosen; call chosen word{word}")
                }
                // A call that no longer names the function that it did.
                5 if callee < own => format!("\nSTORE_FNC host f{callee}; call f{callee}"),
                6 if number % 5 == 0 => format!("\ncall f{own}"),
                _ if callee < own => format!("\ncall f{callee} sum word{word} result"),
                _ => "\ncall host".into(),
            };
        }
        // Falling through makes a return end a function other than its own.
        text += ["\nRETURN word3", "\nRETURN _", "\nGOTO 2"][body.len() % 3];
    }
    let last = FUNCTIONS - 1;
    text + &format!(
        "\nfunction spare; RETURN sum\nfunction main; call f{last} 1 2 3; call f1 result; SUB_F rounds 1 rounds; IF rounds -7"
    )
}

#[test]
fn calls_of_every_size_agree_with_steps() {
    let (finished, overflowed) = (Cell::new(0), Cell::new(0));
    let inputs = (vec(shape(), FUNCTIONS), 10..120usize, 2..12usize);
    check_property(CASES, inputs, |(shapes, local_words, call_depth)| {
        let mut limits = Limits::default();
        (limits.local_words, limits.call_depth) = (local_words, call_depth);
        let vm = machine(&Assembler::new(&source(&shapes)), limits);
        let counter = match run_both_ways(&vm).1 {
            Ok(()) => &finished,
            Err(Fault::LocalsOverflow(_) | Fault::CallDepth(_)) => &overflowed,
            Err(fault) => panic!("{fault}"),
        };
        counter.update(|count| count + 1);
    });
    assert!(
        finished.get() > CASES / 2 && overflowed.get() > CASES / 10,
        "{finished:?} finished, {overflowed:?} overflowed"
    );
}

#[test]
fn the_host_hands_over_arguments_and_gets_locals_back_at_every_size() {
    for count in 1..20 {
        let pool: String = (0..POOL)
            .map(|place| format!(" word{place}={place}"))
            .collect();
        let last = count - 1;
        let source = format!(
            "float{pool}; function main word0 {count} 1; ADD_F word0 100 word{last}; RETURN word{last}"
        );
        let mut vm = machine(&Assembler::new(&source), Limits::default());
        vm.set(Global::argument(0), 7.0);
        enter(&mut vm, "main").unwrap();
        finish(&mut vm, Vm::run).unwrap();
        assert_eq!(vm.get(Global::<f32>::RESULT), 107.0);
        let first = vm.program().find_global("word0").unwrap().offset;
        for place in 0..POOL as u32 {
            assert_eq!(vm.get(Global::<f32>::at(first + place)), place as f32);
        }
    }
}

#[test]
fn only_a_function_that_just_returns_is_called_as_empty() {
    let assembler = Assembler::new(
        "vector value=1,2,3; float local
        function empty; RETURN value
        function with_local local 1 1; RETURN local
        function busy; ADD_F local 1 local; RETURN value",
    );
    let mut vm = machine(&assembler, Limits::default());
    let [empty, with_local, busy] =
        ["empty", "with_local", "busy"].map(|name| vm.program().find_function(name).unwrap());
    assert!(!vm.call_if_empty(with_local) && !vm.call_if_empty(busy));
    vm.set_budget(Some(1));
    assert!(vm.call_if_empty(empty));
    assert_eq!(
        (vm.get(Global::RESULT), vm.statements_run()),
        (Vec3::new(1.0, 2.0, 3.0), 1)
    );
    assert!(!vm.call_if_empty(empty), "the budget is spent");

    vm.set_budget(None);
    vm.enter(busy).unwrap();
    assert!(!vm.call_if_empty(empty), "something else is running");
}
