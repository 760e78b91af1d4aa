//! The game that benchmarks play.

use std::env;

use qcvm_harness::Description;

/// The sample, or `QCVM_GAME` with `QCVM_BASEDIR` and `QCVM_MAP` if those are set.
pub fn chosen_game() -> Description {
    Description {
        progs: env::var_os("QCVM_GAME").map(Into::into),
        basedir: env::var_os("QCVM_BASEDIR").map(Into::into),
        map: Vec::from_iter(env::var("QCVM_MAP").ok()),
        ..Description::default()
    }
}
