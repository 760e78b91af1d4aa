//! Writing the scenarios that a search makes.

use std::fs;
use std::path::{Path, PathBuf};

use qcvm_harness::disk::{OutputFile, OutputPath, shown};
use qcvm_harness::playtest::WrittenScenario;
use qcvm_harness::testing::{Scenario, Suite, SuiteOptions};
use qcvm_harness::{Error, Setup};

use crate::failure::Outcome;

/// Makes a folder and tries it, since one that cannot be written to should not cost a whole search.
pub fn prepare_folder(setup: &Setup, path: &OutputPath) -> Outcome<PathBuf> {
    let folder = setup.outputs().folder(path)?;
    drop(OutputFile::create(&folder.join("scenario"))?);
    Ok(folder)
}

/// Gives the files' names. Any golden traces are made with the set-up's game.
pub fn write_all<'a>(
    folder: &Path,
    scenarios: impl IntoIterator<Item = &'a WrittenScenario>,
    setup: &Setup,
) -> Outcome<Vec<String>> {
    let (mut names, mut unblessed) = (Vec::new(), Vec::new());
    for scenario in scenarios {
        let path = write(folder, scenario)?;
        names.push(shown(&path));
        unblessed.extend(scenario.takes_snapshot.then_some(path));
    }
    if unblessed.is_empty() {
        return Ok(names);
    }
    let options = SuiteOptions {
        bless: true,
        ..SuiteOptions::default()
    };
    let result = Suite::new(setup, Scenario::find(&unblessed)?, options)?.run(&|| ());
    match result.failures().next() {
        Some((case, failure)) => Err(Error::Usage(format!(
            "{} has no golden trace, since it fails at line {}: {}",
            case.file, failure.line, failure.message
        ))
        .into()),
        None => Ok(names),
    }
}

/// A file that holds anything else is left alone.
fn write(folder: &Path, scenario: &WrittenScenario) -> Outcome<PathBuf> {
    let contents = scenario.text.as_bytes();
    let (mut path, mut number) = (folder.join(format!("{}.qct", scenario.name)), 1);
    while path.symlink_metadata().is_ok() {
        let is_as_long =
            |metadata: fs::Metadata| metadata.is_file() && metadata.len() == contents.len() as u64;
        // The same lines may stand beside another build's golden trace, which is not ours to replace.
        if !scenario.takes_snapshot
            && path.metadata().is_ok_and(is_as_long)
            && fs::read(&path).is_ok_and(|old| old == contents)
        {
            return Ok(path);
        }
        number += 1;
        path.set_file_name(format!("{}-{number}.qct", scenario.name));
    }
    OutputFile::write_whole(&path, contents)?;
    Ok(path)
}
