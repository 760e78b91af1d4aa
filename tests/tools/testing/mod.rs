//! `qcvm test`, `diff` and `init`, and `qcvm.toml`, end to end on the sample game.

mod diff;
mod project;
mod reports;
mod scenarios;

use crate::support::Sandbox;

/// A mod's folder: the sample game, with one scenario on its map.
fn project(scenario: &str) -> Sandbox {
    let sandbox = Sandbox::with_sample(".");
    sandbox.write("tests/a.qct", format!("map sample\n{scenario}"));
    sandbox
}

/// Writes the sample game with another value for one of its constants.
fn write_variant(sandbox: &Sandbox, folder: &str, constant: &str, value: f32) {
    for (name, bytes) in qcvm_sample::FILES {
        let mut bytes = bytes.to_vec();
        if *name == "progs.dat" {
            const GLOBALS_LUMP: usize = 48;
            let program = qcvm_vm::Program::load(&bytes).unwrap();
            let start = u32::from_le_bytes(bytes[GLOBALS_LUMP..][..4].try_into().unwrap());
            let at = start + 4 * program.find_global(constant).unwrap().offset;
            bytes[at as usize..][..4].copy_from_slice(&value.to_le_bytes());
        }
        sandbox.write(&format!("{folder}/{name}"), bytes);
    }
}
