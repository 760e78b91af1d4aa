//! What each extended opcode leaves in memory.

use qcvm_vm::{Fault, Opcode, Operand};

use super::writer::{Format, Source, number, read};

/// Statements, and what they leave in `out`, which starts as zero.
///
/// A constant is a float, or by its last letter an `i`nteger, a `l`ong or a `d`ouble; commas part
/// its components. `t` and `p` are scratch, `_` is no operand, and jumps and bounds are bare.
const CASES: &str = "
    ADD_I 2147483647i 1i out => -2147483648i | SUB_I 1i 3i out => -2i | MUL_I -3i 4i out => -12i
    DIV_I -7i 2i out => -3i | DIV_I 1i 0i out => 0i | DIV_I -2147483648i -1i out => 2147483647i
    DIV_U -2i 2i out => 2147483647i | ADD_FI 1.5 2i out => 3.5 | ADD_IF 2i 1.5 out => 3.5
    SUB_FI 1.5 2i out => -0.5 | SUB_IF 2i 1.5 out => 0.5 | MUL_IF 2i 1.5 out => 3 | MUL_FI 1.5 2i out => 3
    DIV_IF 3i 2 out => 1.5 | DIV_FI 3 2i out => 1.5 | DIV_VF 2,4,6 2 out => 1,2,3
    MUL_VI 1,2,3 2i out => 2,4,6 | MUL_IV 2i 1,2,3 out => 2,4,6
    BITAND_I 6i 3i out => 2i | BITOR_I 6i 3i out => 7i | BITXOR_I 6i 3i out => 5i
    BITAND_IF 6i 3.9 out => 2i | BITOR_IF 6i 3 out => 7i | BITAND_FI 6 3i out => 2i | BITOR_FI 6 3i out => 7i
    LSHIFT_I 3i 31i out => -2147483648i | RSHIFT_I -8i 1i out => -4i | RSHIFT_U -8i 1i out => 2147483644i
    EQ_I 2i 2i out => 1i | NE_I 2i 2i out => 0i | NOT_I 0i _ out => 1i | EQ_IF 2i 2 out => 1i | EQ_FI 2.5 2i out => 0i
    NE_IF 2i 2 out => 0i | NE_FI 2.5 2i out => 1i | LE_I 2i 2i out => 1i | GE_I 1i 2i out => 0i
    LT_I -1i 2i out => 1i | GT_I -1i 2i out => 0i | LT_U -1i 2i out => 0i | LE_U 2i -1i out => 1i
    LE_IF 2i 2 out => 1i | GE_IF 2i 2.5 out => 0i | LT_IF 2i 2.5 out => 1i | GT_IF 2i 2 out => 0i
    LE_FI 2.5 2i out => 0i | GE_FI 2 2i out => 1i | LT_FI 2 2i out => 0i | GT_FI 2.5 2i out => 1i
    AND_I 1i 2i out => 1i | OR_I 0i 0i out => 0i | AND_IF 1i -0 out => 0i | OR_IF 0i 0.5 out => 1i
    AND_FI 0.5 1i out => 1i | OR_FI -0 0i out => 0i
    STORE_I 7i out => 7i | STORE_P 7i out => 7i | STORE_IF 7i out => 7 | STORE_FI -7.9 out => -7i | STORE_I64 -5l out => -5l
    CONV_ITOF -3i _ out => -3 | CONV_FTOI -3.9 _ out => -3i | CONV_UF -1i _ out => 4294967296 | CONV_FU 4e9 _ out => -294967296i
    CONV_UI64 -1i _ out => 4294967295l | CONV_II64 -1i _ out => -1l | CONV_I64I 4294967298l _ out => 2i
    CONV_FD 1.5 _ out => 1.5d | CONV_DF 0.1d _ out => 0.1 | CONV_I64F -4l _ out => -4 | CONV_FI64 8589934592 _ out => 8589934592l
    CONV_I64D -4l _ out => -4d | CONV_DI64 -4.5d _ out => -4l | CONV_U64D -1l _ out => 18446744073709551616d
    CONV_DU64 4.5d _ out => 4l | CONV_U64F 4l _ out => 4 | CONV_FU64 4.5 _ out => 4l
    ADD_I64 4294967295l 1l out => 4294967296l | SUB_I64 0l 1l out => -1l | MUL_I64 65536l 65536l out => 4294967296l
    DIV_I64 -9l 2l out => -4l | DIV_I64 1l 0l out => 0l | DIV_U64 -2l 2l out => 9223372036854775807l
    BITAND_I64 -1l 6l out => 6l | BITOR_I64 4294967296l 1l out => 4294967297l | BITXOR_I64 -1l 1l out => -2l
    LSHIFT_I64I 1l 32i out => 4294967296l | RSHIFT_I64I -8l 1i out => -4l | RSHIFT_U64I -1l 63i out => 1l
    LE_I64 -1l 0l out => 1i | LT_I64 0l 0l out => 0i | EQ_I64 4294967296l 0l out => 0i | NE_I64 4294967296l 0l out => 1i
    LE_U64 -1l 0l out => 0i | LT_U64 0l -1l out => 1i
    ADD_D 0.1d 0.2d out => 0.30000000000000004d | SUB_D 1d 0.25d out => 0.75d | MUL_D 1.5d 2d out => 3d | DIV_D 1d 4d out => 0.25d
    LE_D 1d 1d out => 1i | LT_D 1d 1d out => 0i | EQ_D 0d -0d out => 1i | NE_D 1d 2d out => 1i
    BITEXTEND_I 240i 1028i out => -1i | BITEXTEND_U 240i 1028i out => 15i | STORE_I -1i out; BITCOPY_I 0i 1028i out => -241i
    ADDSTORE_F 6 out; SUBSTORE_F 1 out; MULSTORE_F 3 out; DIVSTORE_F 2 out => 7.5
    ADDSTORE_V 2,3,4 out; SUBSTORE_V 1,1,1 out; MULSTORE_VF 2 out => 2,4,6
    BITSETSTORE_F 7 out; BITCLRSTORE_F 2 out => 5
    GLOBALADDRESS t 0i p; ADDSTOREP_F 6 p _; SUBSTOREP_F 1 p _; MULSTOREP_F 3 p _; DIVSTOREP_F 2 p out => 7.5
    ADDRESS 1i 2i p; ADDSTOREP_V 2,3,4 p t; SUBSTOREP_V 1,1,1 p t; MULSTOREP_VF 2 p out => 2,4,6
    GLOBALADDRESS out 0i p; BITSETSTOREP_F 7 p; BITCLRSTOREP_F 2 p => 5
    GLOBALADDRESS out 1i p; ADD_PIW p -1i p; STOREP_I 7i p; STOREP_IF 8i p 1i; STOREP_FI 9.5 p 2i => 7i,8,9i
    GLOBALADDRESS out 0i p; STOREP_F 1 p 2i => 0,0,1 | GLOBALADDRESS out 0i p; STOREP_I64 -2l p => -2l
    GLOBALADDRESS 1,2,3 0i p; LOADP_V p 0i out => 1,2,3 | GLOBALADDRESS -2l 0i p; LOADP_I64 p 0i out => -2l
    GLOBALADDRESS 7i 0i p; LOADP_ITOF p _ out => 7 | GLOBALADDRESS 7.5 0i p; LOADP_FTOI p _ out => 7i
    GLOBALADDRESS out 0i p; STOREP_I16 -2i p 1i; STOREP_I8 1i p 0i; STOREP_C 2 p 1i => -130559i
    GLOBALADDRESS -2i 0i p; LOADP_U8 p 0i out => 254i | GLOBALADDRESS -2i 0i p; LOADP_I8 p 0i out => -2i
    GLOBALADDRESS -2i 0i p; LOADP_U16 p 1i out => 65535i | GLOBALADDRESS -2i 0i p; LOADP_I16 p 0i out => -2i
    LOADP_C 1i 1 out => 97 | ADD_SF 1i 2.5 out => 3i | SUB_S 6i 1i out => 5i
    STOREF_V 1i 2i 1,2,3; LOAD_V 1i 2i out => 1,2,3 | STOREF_I64 1i 6i -2l; LOAD_I64 1i 6i out => -2l
    STOREF_I 1i 2i 7i; LOAD_I 1i 2i out => 7i | STOREF_S 1i 2i 6i; LOAD_P 1i 2i out => 6i | STOREF_F 1i 2i 7; LOAD_F 1i 2i out => 7
    LOADA_V 1,2,3 0i out => 1,2,3 | LOADA_I64 1i,2i,3i 1i out => 2i,3i | FETCH_GBL_V 1,2,3 0 out => 1,2,3
    GLOAD_V 4i _ out => 5 | GSTOREP_V 1,2,3 40i => 1,2,3
    BOUNDCHECK 2i 3 2; STORE_I 1i out => 1i | PUSH 2i _ p; STOREP_I 7i p 1i; LOADP_I p 1i out => 7i
    IF_F -0 2; STORE_I 1i out => 1i | IFNOT_F -0 2; STORE_I 1i out => 0i | IF_S 5i 2; STORE_I 1i out => 0i | IFNOT_S 0i 2; STORE_I 1i out => 0i
    SWITCH_F -0 1; CASE 0 2; STORE_I 1i out => 0i | SWITCH_S 1i 1; CASE 6i 2; STORE_I 1i out => 1i | SWITCH_S 0i 1; CASE 5i 2; STORE_I 1i out => 0i
    SWITCH_V 1,2,3 1; CASERANGE 0,0,0 5,5,2 2; STORE_I 1i out => 1i | SWITCH_I -1i 1; CASERANGE -2i 0i 2; STORE_I 1i out => 0i
    SWITCH_E 1i 1; CASE 1i 2; STORE_I 1i out => 0i | SWITCH_FNC 1i 1; CASE 0i 2; STORE_I 1i out => 1i
    RAND0 _ _ out => 0.0011596680 | RAND1 32768 _ out => 38 | RAND2 1 32769 out => 39
    RANDV1 32767,32767,32767 _ out => 38,7719,21238 | RANDV2 1,1,1 32768,32768,32768 out => 39,7720,21239
    RANDV0 _ _ t; MUL_VF t 32767 out => 38,7719,21238";

const OUT: u32 = 40;
/// The suffixes of opcodes that move one word, whatever it is.
const WORD_TYPES: [&str; 7] = ["F", "S", "E", "ENT", "FLD", "FNC", "I"];

fn constant(text: &str) -> [u32; 3] {
    let split = |long: u64| vec![long as u32, (long >> 32) as u32];
    let words = text
        .split(',')
        .flat_map(|part| match part.split_at(part.len() - 1) {
            (digits, "i") => vec![digits.parse::<i32>().unwrap() as u32],
            (digits, "l") => split(digits.parse::<i64>().unwrap() as u64),
            (digits, "d") => split(digits.parse::<f64>().unwrap().to_bits()),
            _ => vec![part.parse::<f32>().unwrap().to_bits()],
        });
    let words: Vec<u32> = words.chain([0; 2]).collect();
    [words[0], words[1], words[2]]
}

fn assemble(text: &str) -> Source {
    let mut source = Source {
        statements: Vec::new(),
        globals: vec![0; 50],
        local: 30,
    };
    for line in text.split(';') {
        let mut words = line.split_whitespace();
        let mut statement = [number(words.next().unwrap()), 0, 0, 0];
        let roles = Opcode::from_number(statement[0]).unwrap().operands();
        for ((operand, role), word) in statement[1..].iter_mut().zip(roles).zip(words) {
            *operand = match (word, role) {
                ("_", _) => 0,
                ("out", _) => OUT,
                ("t", _) => OUT + 3,
                ("p", _) => OUT + 6,
                (_, Operand::Jump | Operand::Immediate) => word.parse().unwrap(),
                _ => {
                    // The word before each is 2, the last index if it is an array.
                    source.globals.push(2);
                    source.globals.extend(constant(word));
                    source.globals.len() as u32 - 3
                }
            };
        }
        source.statements.push(statement);
    }
    source
}

fn cases() -> Vec<String> {
    let mut cases: Vec<String> = CASES.split(['|', '\n']).skip(1).map(String::from).collect();
    for kind in WORD_TYPES {
        if kind != "E" {
            cases.push(format!("LOADA_{kind} 1i,2i,3i 2i out => 3i"));
            cases.push(format!(
                "GLOBALADDRESS 1i,2i,3i 0i p; LOADP_{kind} p 1i out => 2i"
            ));
            cases.push(format!(
                "GSTOREP_{kind} 7i 43i; GLOAD_{kind} 43i _ out => 7i"
            ));
        }
        if !["ENT", "FLD", "I"].contains(&kind) {
            cases.push(format!("FETCH_GBL_{kind} 1i,2i,3i 2 out => 3i"));
        }
    }
    // The function calls itself once, and the inner call copies out its argument.
    for count in 1..=8 {
        cases.push(format!(
            "IF t 4; STORE_I 1i t; CALL{count}H 1i 9 8; RETURN _; GLOAD_F 30i _ out => 9"
        ));
    }
    cases
}

#[test]
fn each_opcode_does_what_fte_does() {
    for case in cases() {
        let (text, expected) = case.split_once("=>").unwrap();
        let (vm, outcome) = assemble(text).run(Format::Narrow);
        assert_eq!(
            (outcome, read(&vm, OUT)),
            (Ok(()), constant(expected.trim())),
            "{case}"
        );
    }
}

#[test]
fn no_opcode_is_left_untested() {
    let cases = cases().join(" ");
    let refused = [
        "CSTATE",
        "CWSTATE",
        "THINKTIME",
        "GADDRESS",
        "UNUSED",
        "POP",
    ];
    for mnemonic in (66..).map_while(Opcode::from_number).map(Opcode::mnemonic) {
        assert!(
            refused.contains(&mnemonic) || cases.split(' ').any(|word| word == mnemonic),
            "{mnemonic}"
        );
    }
}

#[test]
fn loads_and_stores_stay_within_the_machine() {
    let fault = |text| assemble(text).run(Format::Narrow).1.unwrap_err();
    for text in [
        "GLOBALADDRESS out 100000i p; STOREP_I 1i p",
        "GLOBALADDRESS out -41i p; LOADP_F p 0i out",
        "ADDRESS 1i 7i p; LOADP_V p 0i out",
        "PUSH 1i _ p; STOREP_I 1i p 1i",
        "STOREP_C 65 1i 0i",
        "LOADP_U8 1i 5000i out",
    ] {
        assert!(matches!(fault(text), Fault::BadPointer(_)), "{text}");
    }
    for text in [
        "BOUNDCHECK 3i 3 0",
        "BOUNDCHECK -1i 3 0",
        "LOADA_F out 9999i t",
        "GLOAD_F -1i _ t",
        "GSTOREP_V t 9999i",
        "FETCH_GBL_F 1 3 t",
    ] {
        assert!(matches!(fault(text), Fault::BadIndex { .. }), "{text}");
    }
    assert!(matches!(fault("PUSH -1i _ p"), Fault::LocalsOverflow(_)));
    assert!(matches!(fault("STOREF_F 2i 0i 1"), Fault::BadEntity { .. }));
    assert!(matches!(
        fault("STOREF_V 1i 6i 1,2,3"),
        Fault::BadField { .. }
    ));
}
