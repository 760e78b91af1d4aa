//! What a change does: `qcvm diff`, golden traces, and the commands around them.

mod code;
mod goldens;
mod runs;
mod search;

use qcvm_vm::Program;

use crate::support::{Sandbox, patch_constant};

/// The sample game in `sample`, and in `old` with `reworked/change.patch` applied, which numbers
/// everything anew and changes nothing that can be seen unless `temp1` is set.
fn reworked() -> Sandbox {
    let sandbox = Sandbox::with_sample("sample");
    write_reworked(&sandbox, "old", include_bytes!("reworked/progs.dat"));
    sandbox.write("qcvm.toml", "map = 'sample'");
    sandbox
}

fn write_reworked(sandbox: &Sandbox, folder: &str, program: &[u8]) {
    for (name, bytes) in qcvm_sample::FILES {
        sandbox.write(&format!("{folder}/{name}"), bytes);
    }
    sandbox.write(&format!("{folder}/progs.dat"), program);
    sandbox.write(
        &format!("{folder}/progs.lno"),
        include_bytes!("reworked/progs.lno"),
    );
}

/// Puts the reworked game in `new`, with another value for one constant.
fn write_changed(sandbox: &Sandbox, constant: &str, value: f32) {
    let program = patch_constant(include_bytes!("reworked/progs.dat"), constant, value);
    write_reworked(sandbox, "new", &program);
}

/// The reworked program with one operator swapped for its neighbour, for each operator in turn.
fn mutants() -> Vec<Vec<u8>> {
    const STATEMENTS_LUMP: usize = 8;
    const SLIPS: [(u8, u8); 6] = [(1, 5), (6, 8), (7, 9), (10, 15), (20, 22), (62, 63)];
    let original = include_bytes!("reworked/progs.dat");
    let start = u32::from_le_bytes(original[STATEMENTS_LUMP..][..4].try_into().unwrap()) as usize;
    let count = Program::load(original).unwrap().statements().len();
    let mutant = |at: usize| {
        let mut slips = SLIPS
            .iter()
            .flat_map(|&(one, other)| [(one, other), (other, one)]);
        let (_, slip) = slips.find(|(known, _)| *known == original[at])?;
        let mut program = original.to_vec();
        program[at] = slip;
        Some(program)
    };
    (0..count)
        .filter_map(|index| mutant(start + 8 * index))
        .collect()
}
