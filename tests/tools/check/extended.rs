//! The run-time rules, on the opcodes that fteqcc emits for FTE.

use qcvm_vm::Opcode;

use super::{finds, game};

/// The assembler knows only id's opcodes, so these stand in for FTE's.
const STAND_INS: [(&str, &str); 3] = [
    ("BITOR", "STOREF_F"),
    ("BITAND", "DIVSTOREP_F"),
    ("AND", "CALL2H"),
];

fn number_of(mnemonic: &str) -> [u8; 2] {
    let is_it = |&number: &u16| Opcode::from_number(number.into()).unwrap().mnemonic() == mnemonic;
    (0..).find(is_it).unwrap().to_le_bytes()
}

#[test]
fn stores_and_calls_are_seen() {
    let source = "entity made; float pointer
        function late; call remove self; BITOR self .health 1
        function divided; BITOR self .velocity 1; ADDRESS self .velocity pointer; BITAND 0 pointer result
        BITOR self .velocity 0
        function moved; call spawn; STORE_ENT result made; call remove made; STORE_ENT world argument0
        AND setorigin made 0,0,0
        function halved; BITOR self .velocity 1; ADDRESS self .velocity pointer; BITAND 2 pointer result";
    let sandbox = game(source, &["late", "divided", "moved", "halved"]);
    let mut bytes = std::fs::read(sandbox.path("mod/progs.dat")).unwrap();
    let [start, count] =
        [8, 12].map(|at| u32::from_le_bytes(bytes[at..][..4].try_into().unwrap()) as usize);
    for statement in bytes[start..].chunks_mut(8).take(count) {
        if let Some((_, real)) = STAND_INS
            .iter()
            .find(|(stand_in, _)| statement[..2] == number_of(stand_in))
        {
            statement[..2].copy_from_slice(&number_of(real));
        }
    }
    sandbox.write("mod/progs.dat", bytes);
    finds(
        &sandbox,
        &[
            ("use-after-remove", None, "setorigin() is called"),
            ("use-after-remove", Some(3), "`.health` is written"),
            ("nan", Some(4), "`.velocity`"),
        ],
    );
}
