//! Fuzzes the target that `QCVM_FUZZ` names. `CONTRIBUTING.md` has the command.

#![no_main]

#[path = "../../tests/tools/damage/targets/mod.rs"]
mod targets;

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use targets::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("QCVM_FUZZ").unwrap_or_default();
    let found = TARGETS.iter().find(|target| target.name == name);
    found.unwrap_or_else(|| {
        let names = TARGETS.map(|target| target.name).join(", ");
        panic!("set QCVM_FUZZ to one of: {names}")
    })
});

/// libFuzzer reads its corpus folder after this has run.
fn plant_seeds() {
    let is_corpus = |argument: &String| Path::new(argument).is_dir();
    let Some(corpus) = env::args().find(is_corpus) else {
        return;
    };
    for (number, seed) in (TARGET.seeds)().iter().enumerate() {
        let path = Path::new(&corpus).join(format!("seed-{number}"));
        fs::write(path, seed).expect("the corpus folder can be written to");
    }
}

libfuzzer_sys::fuzz_target!(init: plant_seeds(), |bytes: &[u8]| {
    _ = TARGET.try_on(bytes);
});
