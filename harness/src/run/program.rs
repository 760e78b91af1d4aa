//! Finding a game's compiled program, and its line numbers.

use std::fs;
use std::path::{Path, PathBuf};

use qcvm_vm::Program;
use qcvm_world::Files;

use super::compile::Compiled;
use super::search_path::{PROGRAM, beside, is_archive};
use crate::disk::{MAX_MEBIBYTES, read_within, shown};
use crate::error::{Error, Result};

/// A `progs.dat` as it was read.
#[derive(Debug)]
pub(crate) struct ProgramFile {
    pub(crate) bytes: Vec<u8>,
    /// Where it is, for messages.
    pub(crate) location: String,
    /// Its line table, if it has one that fits.
    lines: Option<Vec<u8>>,
}

impl ProgramFile {
    pub(crate) fn load(&self) -> Result<Program> {
        Program::load(&self.bytes).map_err(|cause| Error::Program {
            file: self.location.clone(),
            cause,
        })
    }

    /// The program as a game gets it.
    pub(super) fn load_with_lines(&self) -> Result<Program> {
        let mut program = self.load()?;
        // It fitted when it was read.
        _ = self.lines.as_ref().map(|lines| program.load_lines(lines));
        Ok(program)
    }
}

pub(super) fn sample() -> Result<(Program, ProgramFile)> {
    let mut files = Files::default();
    files.add_memory("the sample game", qcvm_sample::FILES.iter().copied());
    load(None, &files, &[], &mut Vec::new())
}

/// Loads the program at a path, or else the one that wins in the search path.
pub(super) fn load(
    path: Option<&Path>,
    files: &Files,
    folders: &[PathBuf],
    notes: &mut Vec<String>,
) -> Result<(Program, ProgramFile)> {
    let read = |path: &Path| Ok((read_within(path, MAX_MEBIBYTES)?, shown(path)));
    let missing = || {
        let places = files.places().join("\n  ");
        Error::Usage(format!("cannot find {PROGRAM} in:\n  {places}"))
    };
    let ((bytes, location), lines): (_, Result<_>) = match path {
        Some(path) if is_archive(path) => {
            let mut packed = Files::default();
            packed.add_archive(path)?;
            return load(None, &packed, &[], notes);
        }
        Some(path) => (
            read(path)?,
            beside(path, "lno").map(|path| read(&path)).transpose(),
        ),
        None => (
            files.read(PROGRAM)?.ok_or_else(missing)?,
            files.read("progs.lno").map_err(Error::from),
        ),
    };
    let file = ProgramFile {
        bytes,
        location,
        lines: None,
    };
    if path.is_none() {
        for folder in folders {
            notes.extend(compare_with_loose(&file, folder)?);
        }
    }
    with_lines(file, lines, notes)
}

pub(super) fn of_compiler(
    compiled: Compiled,
    notes: &mut Vec<String>,
) -> Result<(Program, ProgramFile)> {
    let Compiled { path, bytes, lines } = compiled;
    let (location, lines) = (
        shown(&path),
        lines.map(|lines| (lines, shown(&path.with_extension("lno")))),
    );
    with_lines(
        ProgramFile {
            bytes,
            location,
            lines: None,
        },
        Ok(lines),
        notes,
    )
}

fn with_lines(
    mut file: ProgramFile,
    lines: Result<Option<(Vec<u8>, String)>>,
    notes: &mut Vec<String>,
) -> Result<(Program, ProgramFile)> {
    let mut program = file.load()?;
    let problem = match lines {
        Ok(Some((bytes, location))) => {
            let cause = program.load_lines(&bytes).err();
            file.lines = cause.is_none().then_some(bytes);
            cause.map(|cause| format!("{location}: {cause}"))
        }
        other => other.err().map(|error| error.to_string()),
    };
    notes.extend(problem.map(|problem| format!("{problem}, so there will be no line numbers")));
    Ok((program, file))
}

/// An archive hides the loose program beside it, as in the engine. If the loose one has been built
/// since, it is surely the one that was meant, so that is an error. Otherwise it gets a note.
fn compare_with_loose(winner: &ProgramFile, folder: &Path) -> Result<Option<String>> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let archive = entries
        .map(|entry| entry.path())
        .find(|path| is_archive(path) && winner.location.ends_with(&shown(path)));
    let loose = Files::find_on_disk(folder, PROGRAM).filter(|path| path.is_file());
    let Some((archive, loose)) = archive.zip(loose) else {
        return Ok(None);
    };
    if read_within(&loose, MAX_MEBIBYTES)? == winner.bytes {
        return Ok(None);
    }
    let modified = |path: &Path| {
        path.metadata()
            .and_then(|metadata| metadata.modified())
            .ok()
    };
    let (packed, name) = (&winner.location, shown(&loose));
    match modified(&loose) >= modified(&archive) {
        true => Err(Error::Usage(format!(
            "{packed} hides the newer {name}, and an engine would play the older one; pack it \
             again, or name {name} as the game"
        ))),
        false => Ok(Some(format!("{packed} hides the older {name}"))),
    }
}
