//! The versions of the file format, and programs too large for 16-bit operands.

use qcvm_vm::{Entity, Opcode, Operand, Program, Type};

use super::writer::{Format, Source, number, read};

const FAR: u32 = 70_000;

fn doubler(local: u32) -> Source {
    let mut globals = vec![0; local as usize + 4];
    globals[local as usize] = 77;
    let statements = vec![
        [number("ADD_F"), local, local, local + 1],
        [number("RETURN"), local + 1, 0, 0],
    ];
    Source {
        statements,
        globals,
        local,
    }
}

#[test]
fn every_version_gives_the_same_program() {
    let near =
        [Format::QTest, Format::Classic, Format::Narrow, Format::Wide].map(|format| (format, 30));
    for (format, local) in near
        .into_iter()
        .chain([65_535, 65_539, FAR].map(|local| (Format::Wide, local)))
    {
        let (vm, outcome) = doubler(local).run(format);
        assert_eq!(
            (outcome, read(&vm, 1)[0]),
            (Ok(()), 10f32.to_bits()),
            "{format:?}"
        );
        assert_eq!(
            read(&vm.clone(), local)[..2],
            [77, 10f32.to_bits()],
            "the local is restored"
        );
        let global = vm.program().find_global("maim").unwrap();
        assert_eq!((global.kind, global.offset), (Type::Float, local));
        assert_eq!(
            vm.program().line(2),
            (format == Format::QTest).then_some(12)
        );
    }
}

#[test]
fn a_wide_jump_goes_any_distance() {
    let mut source = doubler(30);
    let skipped = vec![[number("RETURN"), 0, 0, 0]; FAR as usize];
    let (forwards, back) = (
        [number("GOTO"), FAR + 3, 0, 0],
        [number("IF"), 30, (FAR + 2).wrapping_neg(), 0],
    );
    source.statements = [&[forwards], &source.statements[..], &skipped, &[back]].concat();
    let (vm, outcome) = source.run(Format::Wide);
    assert_eq!(
        (outcome, read(&vm, 1)[0], vm.statements_run()),
        (Ok(()), 10f32.to_bits(), 4)
    );
}

#[test]
fn ids_opcodes_do_the_same_with_far_operands() {
    let mut state = 1u32;
    let mut roll = |sides: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 16) as usize % sides
    };
    let floats = [0.0, -0.0, 1.0, 6.0, -2.5, 3e10, f32::INFINITY].map(f32::to_bits);
    for opcode_number in (0..66).cycle().take(66 * 12) {
        let opcode = Opcode::from_number(opcode_number).unwrap();
        let values = opcode.operands().map(|role| match role {
            Operand::Read(Type::String) => [[0, 1, 6, 99][roll(4)]; 3],
            Operand::Read(Type::Entity | Type::Field) => [[1, 1, 2, 7][roll(4)]; 3],
            Operand::Read(Type::Function) => [[0, 9][roll(2)]; 3],
            Operand::Read(Type::Pointer) => [[0x1_0004, 0x1_001c, 0x5_0000][roll(3)]; 3],
            _ => [(); 3].map(|()| floats[roll(floats.len())]),
        });
        let [near, far] = [40, FAR].map(|base| {
            let [a, b, c] = [0, 1, 2].map(|place| match opcode.operands()[place] {
                Operand::Jump => 2,
                Operand::Unused => 0,
                _ => base + 3 * place as u32,
            });
            let globals = [vec![0; base as usize], values.concat()].concat();
            let statements = vec![[opcode_number, a, b, c], [number("STORE_F"), 30, 31, 0]];
            let (vm, outcome) = Source {
                statements,
                globals,
                local: 30,
            }
            .run(Format::Wide);
            let all_nans_alike = |word: u32| {
                if f32::from_bits(word).is_nan() {
                    u32::MAX
                } else {
                    word
                }
            };
            let memory = [1, 31, base, base + 3, base + 6]
                .map(|offset| read(&vm, offset).map(all_nans_alike));
            (
                outcome.is_ok(),
                memory,
                vm.entities().words(Entity(1)).to_vec(),
            )
        });
        assert_eq!(near, far, "{} on {values:x?}", opcode.mnemonic());
    }
}

#[test]
fn what_cannot_be_run_is_refused_by_name() {
    let refusal = |bytes: &[u8]| Program::load(bytes).unwrap_err().to_string();
    for mnemonic in ["CSTATE", "CWSTATE", "THINKTIME", "GADDRESS", "POP"] {
        let source = Source {
            statements: vec![[number(mnemonic), 0, 0, 0]],
            ..doubler(30)
        };
        assert!(refusal(&source.bytes(Format::Narrow)).contains(&format!("opcode {mnemonic} ")));
    }
    for (word, expected) in [(20, "types"), (21, "compressed"), (22, "KKQWSV")] {
        let mut bytes = doubler(30).bytes(Format::Narrow);
        bytes[word * 4] ^= 1;
        assert!(refusal(&bytes).contains(expected));
    }
}
