//! Places to write to. They are made before the work, so that a bad one wastes no time.

use std::fs;
use std::path::Path;

use qcvm_harness::{Error, OutputFile};

use crate::display::shown;
use crate::failure::Outcome;

/// Starts a file, if one was asked for.
pub fn create(path: Option<&Path>) -> Outcome<Option<OutputFile>> {
    Ok(path.map(OutputFile::create).transpose()?)
}

pub fn make_folder(path: &Path) -> Outcome {
    Ok(fs::create_dir_all(path).map_err(|cause| Error::Write {
        file: shown(path),
        cause,
    })?)
}
