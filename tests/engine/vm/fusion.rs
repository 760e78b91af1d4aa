//! Fused instructions do exactly what their statements do one at a time, whatever those are.
//!
//! The programs are random but well typed, so that they run far, and are rich in runs where one
//! statement reads the result of the last, since those are what gets fused.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use qcvm_vm::{Limits, Opcode, Operand, Type};

use crate::support::check_property;
use crate::support::machine::{machine, run_both_ways};
use qcvm_test_support::assembler::Assembler;

const CASES: u32 = 3000;

/// Each type has three variables, `float0` to `float2` and so on, a field, and a pointer.
const PRELUDE: &str = "
    .float float nextthink frame; .vector vector; .string string; .entity entity
    .field field; .func function think
    entity self=#1; float time=1 rounds=3 local; builtin host=1
    float float0=-0 float1=6 float2=2.5; vector vector0 vector1=1,2,3 vector2=-4,0,0.5
    string string0 string1='one' string2='other'; entity entity0 entity1=#1 entity2=#2
    field field0 field1=.frame field2=.nextthink
    function helper local 1 1; ADD_F local float1 local; RETURN local
    func function0=host function1=helper function2=host
    pointer to_float to_vector to_string to_entity to_field to_function
    function main
    set #0 .function host; set #1 .function helper; set #2 .function host
    set #1 .float 3; set #2 .float -0; set #1 .entity #2; set #2 .entity #1
    set #1 .string 'one'; set #2 .vector 3,2,1
    ADDRESS #1 .float to_float; ADDRESS #2 .vector to_vector; ADDRESS #1 .string to_string
    ADDRESS #2 .entity to_entity; ADDRESS #1 .field to_field; ADDRESS #2 .function to_function";

/// Shapes that compilers emit. Each place has its choices parted by bars.
const IDIOMS: &[&str] = &[
    "LOAD_F EQ_F|NE_F|LT|GT|LE|GE|BITAND|AND|OR|NOT_F IF|IFNOT",
    "LOAD_F BITAND NOT_F|AND|OR|EQ_F|NE_F IF|IFNOT",
    "EQ_F|NE_F|LT|GT|LE|GE|BITAND|NOT_F|NOT_V|NOT_S|NOT_ENT AND|OR|NOT_F IF|IFNOT",
    "EQ_F|NE_F|LT|GT|LE|GE|BITAND|NOT_F|EQ_V|NE_V|NOT_V|LOAD_F IF|IFNOT RETURN|GOTO|LOAD_F|CALL0",
    "LOAD_ENT EQ_E|NE_E|NOT_ENT IF|IFNOT",
    "LOAD_S EQ_S|NE_S|NOT_S IF|IFNOT",
    "LOAD_FNC EQ_FNC|NE_FNC|NOT_FNC|CALL0 IF|IFNOT",
    "LOAD_ENT LOAD_ENT|LOAD_F|LOAD_V|LOAD_S LOAD_F|STORE_F|STORE_V|BITAND|IFNOT",
    "LOAD_F LOAD_F ADD_F|SUB_F|MUL_F|LT|GT|EQ_F STORE_F|IFNOT",
    "LOAD_F ADD_F|SUB_F|MUL_F|DIV_F|BITOR|BITAND ADDRESS STOREP_F",
    "ADDRESS LOAD_F ADD_F|SUB_F|BITOR|BITAND STOREP_F",
    "ADDRESS ADD_F|SUB_F|MUL_F|LOAD_F STOREP_F",
    "LOAD_ENT ADDRESS STOREP_F|STOREP_V|STOREP_S|STOREP_ENT|STOREP_FNC|STOREP_FLD",
    "ADDRESS STOREP_F|STOREP_V ADDRESS STOREP_F|STOREP_ENT",
    "LOAD_V ADD_V|SUB_V|MUL_VF|MUL_FV|MUL_V STORE_V|STOREP_V CALL1",
    "LOAD_F|LOAD_V|STORE_F|STORE_V STORE_F|STORE_V|STORE_ENT CALL1|CALL2 STORE_F|STORE_V|IFNOT",
    "STORE_F|STORE_V STORE_F|STORE_V STORE_F|STORE_V CALL3|GOTO",
    "ADD_F|SUB_F|MUL_F ADD_F|MUL_F|STORE_F LT|STORE_F|GOTO|RETURN IFNOT",
    "MUL_F|BITAND ADD_F BITAND|ADDRESS STOREP_F|IFNOT",
    "STATE STORE_F|CALL0|RETURN CALL1",
    "LOAD_V LOAD_V ADD_V|SUB_V|EQ_V CALL1|STORE_V|IFNOT",
    "STORE_V MUL_V GT|LT IFNOT",
    "LOAD_F GT|LT|ADD_F AND|LT|LOAD_F IFNOT",
    "STORE_F LOAD_F|LT EQ_F|GT|IFNOT|CALL1 IFNOT",
    "EQ_F|SUB_F AND|EQ_E|GE LOAD_F|OR NE_F|BITAND",
];

/// Draws from the numbers that proptest chose, so that a failing program shrinks.
struct Dice<'a>(std::slice::Iter<'a, u16>);

impl Dice<'_> {
    fn roll(&mut self, sides: usize) -> usize {
        self.0
            .next()
            .map_or(0, |&number| usize::from(number) % sides)
    }
}

fn choose_opcodes(dice: &mut Dice) -> Vec<Opcode> {
    let all: Vec<_> = (0..66).filter_map(Opcode::from_number).collect();
    let mut opcodes = Vec::new();
    for _ in 0..=dice.roll(12) {
        let Some(idiom) = IDIOMS.get(dice.roll(IDIOMS.len() + 8)) else {
            opcodes.push(all[dice.roll(all.len())]);
            continue;
        };
        for place in idiom.split(' ') {
            let choices: Vec<_> = place.split('|').collect();
            let mnemonic = choices[dice.roll(choices.len())];
            opcodes.push(
                *all.iter()
                    .find(|opcode| opcode.mnemonic() == mnemonic)
                    .unwrap(),
            );
        }
    }
    opcodes
}

/// The type that the first store through a pointer among these statements stores.
fn stored_type(opcodes: &[Opcode]) -> Type {
    let stored = opcodes.iter().find_map(|opcode| match opcode.operands() {
        [Operand::Read(kind), Operand::Read(Type::Pointer), _] => Some(kind),
        _ => None,
    });
    stored.unwrap_or(Type::Float)
}

fn source(numbers: &[u16]) -> String {
    let dice = &mut Dice(numbers.iter());
    let opcodes = choose_opcodes(dice);
    let mut text = String::new();
    let mut last: Option<(Type, String)> = None;
    for (index, opcode) in opcodes.iter().enumerate() {
        let (roles, rest) = (opcode.operands(), &opcodes[index..]);
        text += &format!("\n{}", opcode.mnemonic());
        for role in roles {
            let operand = match (role, &last) {
                (Operand::Unused, _) => "_".into(),
                (Operand::Jump, _) => (1 + dice.roll(rest.len().min(5))).to_string(),
                // Now and then an index is out of range, so that fused instructions fail midway.
                (Operand::Read(_), _) if dice.roll(200) == 199 => "#77777".into(),
                (Operand::Read(Type::Pointer) | Operand::Write(Type::Pointer), _) => {
                    format!("to_{}", stored_type(rest))
                }
                (Operand::Read(Type::Field), _) if roles[0] == Operand::Read(Type::Entity) => {
                    match roles[2] {
                        Operand::Write(kind) if kind != Type::Pointer => format!(".{kind}"),
                        _ => format!(".{}", stored_type(rest)),
                    }
                }
                (Operand::Read(kind), Some((written, name)))
                    if (kind == *written || kind == Type::Void) && dice.roll(5) < 3 =>
                {
                    name.clone()
                }
                (Operand::Read(kind) | Operand::Write(kind), _) => {
                    let name = variable(kind, dice);
                    if role == Operand::Write(kind) {
                        last = Some((kind, name.clone()));
                    }
                    name
                }
                _ => unreachable!("{role:?}"),
            };
            text += &format!(" {operand}");
        }
    }
    format!(
        "{text}\nSUB_F rounds 1 rounds; IF rounds -{}",
        opcodes.len() + 1
    )
}

fn variable(kind: Type, dice: &mut Dice) -> String {
    match (kind, dice.roll(8)) {
        (Type::Float | Type::Vector, 5) => "result".into(),
        (Type::Float | Type::Vector, 6) => "argument0".into(),
        // These overlap other vectors.
        (Type::Float | Type::Vector, 7) => format!("vector1+{}", dice.roll(3)),
        (Type::Void, number) => format!("float{}", number % 3),
        (_, number) => format!("{kind}{}", number % 3),
    }
}

#[test]
fn fused_and_stepped_runs_agree() {
    let finished = Cell::new(0);
    let programs = vec(any::<u16>(), 500).prop_map(|numbers| source(&numbers));
    check_property(CASES, programs, |body| {
        let assembler = Assembler::new(&format!("{PRELUDE}{body}"));
        let (_, outcome) = run_both_ways(&machine(&assembler, Limits::default()));
        finished.set(finished.get() + u32::from(outcome.is_ok()));
    });
    // Programs that nearly all failed early would prove little, and so would none failing.
    assert!(
        (CASES * 3 / 4..CASES).contains(&finished.get()),
        "{finished:?} finished"
    );
}
