//! Compiling a `progs.src` with the user's own compiler.
//!
//! The sources may be a stranger's, and directives can name any file to read or to write. So a copy
//! is compiled, and only programs and their line numbers are brought back from it.

mod copy;
mod directives;
mod process;

use std::env;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use qcvm_world::text;

use super::description::Description;
use super::search_path::{PROGRAM, is_usual_source_folder};
use crate::disk::{
    Draft, MAX_MEBIBYTES, folder_of, has_extension, is_inside, path_from, read_within, shown,
    unreadable,
};
use crate::error::{Error, Result};
use copy::{SourceCopy, unwritable};
use process::Ending;

const USUAL_COMPILER: &str = "fteqcc";
/// The largest mods take a few seconds.
const TIME_LIMIT: Duration = Duration::from_secs(120);
const MAX_LINES_SHOWN: usize = 200;
const LAST_LINES_SHOWN: usize = 10;
const MAX_LINE_BYTES: usize = 1000;
/// The checksum in the header of a game's program, and not in a client's or a menu's.
const GAME_CRC: u32 = 5927;

/// How a `progs.src` is compiled. No file can set any of it, since it says what to run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Compiler {
    /// Without one it is `$QCVM_COMPILER`, or else `fteqcc` on `PATH`.
    pub program: Option<PathBuf>,
    /// These come before the name of the source.
    pub arguments: Vec<String>,
    /// Whether the sources may read any file, and have a program written anywhere.
    pub trusts_sources: bool,
    /// Whether a folder's `progs.src` is its game even if it has a `progs.dat`.
    pub prefers_sources: bool,
    /// Whether the program is only played from memory, so that no file changes.
    pub writes_nothing: bool,
}

/// A program that the compiler wrote. It is held here, since another run may replace the file.
pub(super) struct Compiled {
    /// Where the sources put it.
    pub(super) path: PathBuf,
    pub(super) bytes: Vec<u8>,
    pub(super) lines: Option<Vec<u8>>,
}

/// Relative folders on PATH are passed over, since the working folder may be a stranger's.
fn on_path(name: &Path) -> Option<PathBuf> {
    let mut found = which::which_all_global(name).into_iter().flatten();
    found.find(|file| file.is_absolute())
}

impl Compiler {
    /// A whole path, since the compiler runs in another folder.
    fn locate(&self) -> Result<PathBuf> {
        let variable = env::var_os("QCVM_COMPILER").filter(|value| !value.is_empty());
        let name =
            (self.program.clone().or(variable.map(PathBuf::from))).unwrap_or(USUAL_COMPILER.into());
        let found = match name.components().count() {
            0 | 1 => on_path(&name),
            _ => path::absolute(&name).ok(),
        };
        found.ok_or_else(|| {
            Error::Usage(format!(
                "cannot find `{}` on PATH; install fteqcc, or name a compiler with --compiler or QCVM_COMPILER",
                shown(&name)
            ))
        })
    }
}

impl Description {
    /// Compiles a `progs.src`, and gives the game's program among those that it makes.
    pub(super) fn compile(&self, source: &Path, notes: &mut Vec<String>) -> Result<Compiled> {
        let home = (dunce::canonicalize(folder_of(source))
            .and_then(|home| source.metadata().map(|_| home)))
        .map_err(|cause| unreadable(source, cause))?;
        let (own, is_trusted) = (self.own_folders(&home), self.compiler.trusts_sources);
        let temporary = env::temp_dir();
        let scratch = Draft::folder(&temporary).map_err(|cause| unwritable(&temporary, cause))?;
        let (root, log) = (scratch.path().join("copy"), scratch.path().join("log"));
        let copy = SourceCopy::make(&home, (!is_trusted).then_some(&own), &root)?;

        let compiler = self.compiler.locate()?;
        let mut command = Command::new(&compiler);
        (command.args(&self.compiler.arguments).arg("-srcfile"))
            .arg(source.file_name().unwrap_or_default())
            .current_dir(copy.working_folder())
            .env("TMPDIR", &root);
        let (compiler, label) = (shown(&compiler), shown(source));
        let ending = process::run(command, &log, (!is_trusted).then_some(&root), TIME_LIMIT)
            .map_err(|cause| Error::Usage(format!("cannot run {compiler}: {cause}")))?;
        let fail = |problem: String| {
            let said = read_within(&log, MAX_MEBIBYTES).unwrap_or_default();
            Error::Compilation {
                report: [vec![problem], worth_showing(&said)].concat().join("\n  "),
                folder: folder_of(source),
            }
        };
        if let Some(problem) = failure(&ending) {
            return Err(fail(format!("{compiler} {problem} {label}")));
        }

        let mut programs = programs_among(copy.written())?;
        for program in &mut programs {
            let may_write = |folder: &Path| {
                is_trusted
                    || Some(folder) == home.parent()
                    || own.iter().any(|own| is_inside(folder, own))
            };
            let is_wanted = !self.compiler.writes_nothing;
            let problem = is_wanted
                .then(|| program.install(may_write).err())
                .flatten();
            program.path = beside_source(source, &home, &program.path);
            notes.extend(problem.map(|problem| {
                format!("{} was not written, since {problem}", shown(&program.path))
            }));
        }
        let best = programs.into_iter().min_by_key(|program| {
            let is_game = program.bytes.get(4..8) == Some(&GAME_CRC.to_le_bytes());
            (!is_game, !program.path.ends_with(PROGRAM))
        });
        best.ok_or_else(|| {
            fail(format!(
                "{compiler} ran on {label}, but did not write a program"
            ))
        })
    }

    /// The folders that are the mod's: that of its sources, the one above a folder such as `src`,
    /// the project's, and those that the user typed.
    fn own_folders(&self, home: &Path) -> Vec<PathBuf> {
        let above = home.parent().filter(|_| is_usual_source_folder(home));
        let project = self.project_file().map(folder_of);
        let typed = (self.source.iter().chain(&self.game))
            .filter(|path| !self.provenance.untyped.contains_key(*path));
        let folders = [home].into_iter().chain(above).map(Path::to_owned);
        let project = project.filter(|project| is_inside(home, project));
        folders.chain(project).chain(typed.cloned()).collect()
    }
}

/// A whole path as a way from the source's folder, so that messages stay short.
fn beside_source(source: &Path, home: &Path, path: &Path) -> PathBuf {
    match pathdiff::diff_paths(path, home) {
        Some(way) => folder_of(source).join(way),
        None => path.to_owned(),
    }
}

fn is_program(bytes: &[u8]) -> bool {
    // Each format starts with its version.
    matches!(bytes, [3 | 6 | 7, 0, 0, 0, ..])
}

fn programs_among(written: Vec<(PathBuf, PathBuf)>) -> Result<Vec<Compiled>> {
    let mut programs = Vec::new();
    for (file, path) in written {
        let bytes = read_within(&file, MAX_MEBIBYTES)?;
        if is_program(&bytes) {
            let lines = read_within(&file.with_extension("lno"), MAX_MEBIBYTES).ok();
            programs.push(Compiled { path, bytes, lines });
        }
    }
    Ok(programs)
}

impl Compiled {
    /// Puts it where the sources asked, or says why not. It replaces only another program.
    fn install(&self, may_write: impl Fn(&Path) -> bool) -> std::result::Result<(), String> {
        let folder = folder_of(&self.path);
        if !has_extension(&self.path, &["dat"]) {
            return Err("a program's name must end in .dat".into());
        } else if !may_write(&folder) {
            return Err(
                "its folder is missing, or outside the mod; to allow one, name it with --game"
                    .into(),
            );
        }
        replace(&self.path, &self.bytes, is_program)?;
        let lines = self.lines.as_ref();
        lines.map_or(Ok(()), |lines| {
            replace(&self.path.with_extension("lno"), lines, |old| {
                old.starts_with(b"LNOF")
            })
        })
    }
}

/// Another run sees the old file or the new one, and never a part of either.
fn replace(
    path: &Path,
    bytes: &[u8],
    is_replaceable: fn(&[u8]) -> bool,
) -> std::result::Result<(), String> {
    if let Ok(metadata) = fs::symlink_metadata(path) {
        let old = metadata
            .is_file()
            .then(|| read_within(path, MAX_MEBIBYTES).ok());
        match old.flatten() {
            Some(old) if old == bytes => return Ok(()),
            Some(old) if old.is_empty() || is_replaceable(&old) => {}
            _ => {
                return Err(format!(
                    "{} is a link or another kind of file",
                    path_from(".".as_ref(), path)
                ));
            }
        }
    }
    Draft::replace(path, bytes).map_err(|cause| format!("writing failed: {cause}"))
}

/// What goes between the compiler's name and the source's, if it failed.
fn failure(ending: &Ending) -> Option<String> {
    Some(match ending {
        Ending::Exited(status) if status.success() => return None,
        // Windows gives a crash a code with its highest two bits set, and a signal gives none.
        Ending::Exited(status) if status.code().is_none_or(|code| code < -0xffff) => {
            format!("crashed ({status}) on")
        }
        Ending::Exited(_) => "could not compile".into(),
        Ending::TookTooLong => format!("was stopped after {} seconds on", TIME_LIMIT.as_secs()),
        Ending::PrintedTooMuch => "was stopped for printing without end on".into(),
    })
}

/// Each error with the lines around it, and the last few lines.
fn worth_showing(said: &[u8]) -> Vec<String> {
    let lines: Vec<String> = (said
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii_end))
    .filter(|line| !line.is_empty())
    .map(|line| text::name(&line[..line.len().min(MAX_LINE_BYTES)]))
    .collect();
    let is_error = |line: &String| line.to_ascii_lowercase().contains("error");
    let is_progress = |line: &String| {
        ["compiling ", "including ", "prototyping "]
            .iter()
            .any(|it| line.starts_with(it))
    };
    let ending = lines.len().saturating_sub(LAST_LINES_SHOWN);
    let near_errors = (0..ending).filter(|&at| {
        !is_progress(&lines[at]) && lines[at.saturating_sub(1)..at + 2].iter().any(is_error)
    });
    let mut shown: Vec<String> = near_errors.map(|at| lines[at].clone()).collect();
    if shown.len() > MAX_LINES_SHOWN {
        let rest = shown.drain(MAX_LINES_SHOWN..).count();
        shown.push(format!("... and {rest} more lines about errors"));
    }
    shown.extend_from_slice(&lines[ending..]);
    if lines.iter().any(|line| line.contains("Permission denied")) {
        shown.push("the compiler is confined to a copy of the sources; if it needs more, pass --trust-sources".into());
    }
    shown
}
