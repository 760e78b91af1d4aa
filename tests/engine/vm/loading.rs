//! Each kind of damage to a program or its line table is named when it is loaded.

use qcvm_vm::{Body, LoadError, Program, Type};

use crate::support::assert_fails;
use qcvm_test_support::assembler::Assembler;

/// Statement 2 is the addition, and statement 3 the jump. Function 2 is `main`.
fn sound_program() -> Assembler {
    Assembler::new(
        "float out; .vector place; builtin host=9; function main out 1 1; ADD_F 1 2 out; GOTO 1",
    )
}

fn load_with_header_word(index: usize, value: i32) -> Result<Program, LoadError> {
    let mut bytes = sound_program().bytes();
    bytes[index * 4..][..4].copy_from_slice(&value.to_le_bytes());
    Program::load(&bytes)
}

#[test]
fn tables_read_back() {
    let program = load_with_header_word(1, 1234).unwrap();
    assert_eq!((program.header_crc(), program.entity_words()), (1234, 3));
    assert_eq!(program.find_global("out").unwrap().offset, 28);
    assert_eq!(program.find_field("place").unwrap().kind, Type::Vector);
    let [_, host, main] = program.functions() else {
        panic!("expected three functions")
    };
    assert_eq!(
        (host.body, main.body),
        (Body::Builtin(9), Body::Statements(2))
    );
    assert_eq!(
        (&*main.file, &main.locals, &*main.parameters),
        ("test.qc", &(28..29), &[1][..])
    );
}

#[test]
fn every_truncation_is_refused() {
    let bytes = sound_program().bytes();
    for length in 0..bytes.len() {
        match Program::load(&bytes[..length]).err() {
            Some(LoadError::TooShort { .. }) => assert!(length < 60),
            Some(LoadError::Section { .. }) => assert!(length >= 60),
            other => panic!("{length} bytes gave {other:?}"),
        }
    }
}

#[test]
fn damaged_headers_are_named() {
    assert_eq!(
        load_with_header_word(0, 5).err(),
        Some(LoadError::Version(5))
    );
    for index in 2..15 {
        assert_fails(load_with_header_word(index, -1), "negative");
    }
    for index in 2..14 {
        assert_fails(load_with_header_word(index, i32::MAX), "past the end");
    }
    assert_fails(load_with_header_word(14, 1 << 20), "words of fields");
}

#[test]
fn damaged_entries_are_named() {
    type Damage = fn(&mut Assembler);
    let cases: [(Damage, &str); 14] = [
        (
            |program| program.statements[2][0] = 999,
            "statement 2: unknown opcode 999",
        ),
        (
            |program| program.statements[2][1] = 5000,
            "reads global 5000",
        ),
        (
            |program| program.statements[2][3] = 5000,
            "writes global 5000",
        ),
        (
            |program| program.statements[3][1] = 2,
            "jumps to statement 5",
        ),
        (
            |program| program.statements[3][1] = -4_i16 as u16,
            "jumps to statement -1",
        ),
        (
            |program| program.functions[2][0] = 5,
            "entry at statement 5",
        ),
        (
            |program| program.functions[2][1] = 5000,
            "locals at offset 5000",
        ),
        (|program| program.functions[2][2] = u32::MAX, "its locals"),
        (|program| program.functions[2][4] = 5000, "its name"),
        (|program| program.functions[2][6] = 9, "9 parameters"),
        (
            |program| program.functions[2][7] = 4,
            "parameter of 4 words",
        ),
        (
            |program| program.global_definitions[0][0] = 2 | 5000 << 16,
            "`out` is at offset 5000",
        ),
        (|program| program.entity_words = 2, "`place` is at offset 0"),
        (
            |program| program.globals.resize((1 << 22) + 1, 0),
            "4194305 globals",
        ),
    ];
    for (damage, words) in cases {
        let mut assembler = sound_program();
        damage(&mut assembler);
        assert_fails(Program::load(&assembler.bytes()), words);
    }
}

#[test]
fn a_line_table_must_belong_to_its_program() {
    let assembler = sound_program();
    let (mut program, table) = (
        Program::load(&assembler.bytes()).unwrap(),
        assembler.line_table(),
    );
    assert_fails(program.load_lines(&table[1..]), "not a version 1");
    assert_fails(program.load_lines(&table[..table.len() - 1]), "cut short");
    assert_fails(
        program.load_lines(&Assembler::new("").line_table()),
        "another build",
    );
    assert_eq!(program.line(2), None);
    program.load_lines(&table).unwrap();
    assert_eq!([program.line(2), program.line(5)], [Some(102), None]);
}

#[test]
fn a_source_name_keeps_its_letters_and_a_bad_one_is_empty() {
    let sample = qcvm_sample::FILES[0].1;
    let at = sample.windows(9).position(|it| it == b"combat.qc").unwrap();
    for (start, expected) in [
        (&b"\xc3\xa9"[..], "émbat.qc"),
        (b"\xe9\x1b", r"é\x1bmbat.qc"),
    ] {
        let bytes = [&sample[..at], start, &sample[at + 2..]].concat();
        let program = qcvm_vm::Program::load(&bytes).unwrap();
        assert!(program.functions().iter().any(|it| it.file == expected));
    }
    // The header gives the place of the functions, whose sixth word is the name of their file.
    let functions = u32::from_le_bytes(sample[32..36].try_into().unwrap()) as usize;
    let mut bytes = sample.to_vec();
    bytes[functions + 36 + 20..][..4].fill(0x7f);
    assert_eq!(
        qcvm_vm::Program::load(&bytes).unwrap().functions()[1].file,
        ""
    );
}
