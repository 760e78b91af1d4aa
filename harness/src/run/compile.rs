//! Compiling a `progs.src` with the user's own compiler.

use std::env;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use qcvm_world::text;

use crate::disk::{folder_of, read_within, shown};
use crate::error::{Error, Result};

/// More than the coarsest file system's times can blur.
const CLOCK_GRAIN: Duration = Duration::from_secs(3);
const LINES_SHOWN: usize = 30;
/// A `progs.src` may hold all of the code itself.
const MAX_MEBIBYTES: usize = 16;

/// A whole path, since the compiler runs in the sources' folder, which may be a stranger's. For
/// the same reason, relative folders on PATH are passed over.
fn locate(chosen: Option<&Path>) -> Result<PathBuf> {
    let variable = env::var_os("QCVM_COMPILER").filter(|value| !value.is_empty());
    let name = chosen
        .map(Path::to_owned)
        .or(variable.map(PathBuf::from))
        .unwrap_or("fteqcc".into());
    let found = if name.components().count() > 1 {
        path::absolute(&name).ok()
    } else {
        let found = which::which_all_global(&name).into_iter().flatten();
        found.into_iter().find(|file| file.is_absolute())
    };
    found.ok_or_else(|| {
        Error::Usage(format!(
            "cannot find `{}` on PATH; install fteqcc, or name a compiler with --compiler or QCVM_COMPILER",
            shown(&name)
        ))
    })
}

/// The file that a `progs.src` asks for: by a directive, or else as its first word.
fn output_name(source: &str) -> String {
    let uncommented = source
        .lines()
        .map(|line| line.split("//").next().unwrap_or_default());
    let uncommented = uncommented.collect::<Vec<_>>().join("\n");
    let mut pieces = uncommented.split("/*");
    let first = pieces.next().unwrap_or_default().to_owned();
    let code = pieces.fold(first, |code, piece| {
        code + " " + piece.split_once("*/").unwrap_or_default().1
    });
    let words: Vec<&str> = code.split_whitespace().collect();
    let is_directive = |word: &str| {
        ["progs_dat", "#output"]
            .iter()
            .any(|known| word.eq_ignore_ascii_case(known))
    };
    let directed = words
        .windows(2)
        .find(|pair| is_directive(pair[0]))
        .map(|pair| pair[1]);
    let name = directed.or(words.first().copied().filter(|word| !word.starts_with('#')));
    name.unwrap_or("progs.dat")
        .trim_matches('"')
        .replace('\\', "/")
}

/// Gives the path of the program.
pub(super) fn compile(source: &Path, compiler: Option<&Path>) -> Result<PathBuf> {
    let bytes = read_within(source, MAX_MEBIBYTES)?;
    let name = output_name(&text::decode(&bytes));
    let (folder, label) = (folder_of(source), shown(source));
    let output = folder.join(&name);
    if !name.to_ascii_lowercase().ends_with(".dat") {
        return Err(Error::Usage(format!(
            "{label} would write {}; its first line should name a .dat file",
            shown(&output)
        )));
    }
    if output.exists() && !output.is_file() {
        return Err(Error::Usage(format!(
            "{label} would write {}, which is not a plain file",
            shown(&output)
        )));
    }
    let compiler = locate(compiler)?;
    let modified = || {
        fs::metadata(&output)
            .and_then(|metadata| metadata.modified())
            .ok()
    };
    // A file that is brand new could be written again without its time changing.
    if modified().is_some_and(|time| time + CLOCK_GRAIN > SystemTime::now()) {
        let file = File::options().write(true).open(&output);
        _ = file.and_then(|file| file.set_modified(SystemTime::now() - CLOCK_GRAIN));
    }
    let before = modified();
    let mut command = Command::new(&compiler);
    command
        .arg("-srcfile")
        .arg(source.file_name().unwrap_or_default());
    let done = command.current_dir(&folder).stdin(Stdio::null()).output();
    let compiler = shown(&compiler);
    let done = done.map_err(|cause| Error::Usage(format!("cannot run {compiler}: {cause}")))?;
    let problem = match modified() {
        _ if !done.status.success() => format!("{compiler} could not compile {label}"),
        now if now.is_none() || now == before => format!(
            "{compiler} ran on {label}, but did not write {}",
            shown(&output)
        ),
        _ => return Ok(output),
    };
    let said = text::readable(&[done.stdout, done.stderr].concat());
    let lines: Vec<&str> = said
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let last = &lines[lines.len().saturating_sub(LINES_SHOWN)..];
    Err(Error::Usage(
        [&[problem.as_str()], last].concat().join("\n  "),
    ))
}
