//! Finding and reading the `.qc` files that a program names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use qcvm_world::{Files, text};

use crate::disk::{folder_of, has_extension, path_from, read_within};
use crate::excerpt;
use crate::run::Setup;

/// A program can name any file of its folder, under any number of names. Past one of these limits
/// a file is taken to be missing.
const MAX_MEBIBYTES: usize = 16;
const MAX_BYTES_IN_ALL: usize = 256 << 20;
const BYTES_FOR_A_LINE: usize = 48;
const LONGEST_PATH: usize = 1024;
const LONGEST_LINE: usize = 4096;
const MAX_FILES_COMPARED: usize = 1024;
/// A checkout or a copy writes a program and its sources in any order.
const TIME_OF_A_CHECKOUT: Duration = Duration::from_secs(5);

/// A program may name any file as its source, and a project any folder.
const EXTENSIONS: [&str; 5] = ["qc", "qh", "hc", "inc", "src"];

#[derive(Debug)]
pub(super) struct SourceFile {
    pub(super) path: Option<PathBuf>,
    pub(super) lines: Vec<String>,
}

#[derive(Debug)]
pub(super) struct SourceCode {
    folders: Vec<PathBuf>,
    project: PathBuf,
    is_sample: bool,
    bytes_read: AtomicUsize,
    files: BTreeMap<String, OnceLock<Option<SourceFile>>>,
}

/// A source that was saved after the program was last built, if that is a loose file.
pub fn uncompiled_source(setup: &Setup) -> Option<PathBuf> {
    let modified = |path: &Path| path.metadata().ok()?.modified().ok();
    let built = modified(setup.program_location().as_ref()).filter(|_| !setup.is_compiled())?;
    let code = SourceCode::new(setup);
    let names = code.files.keys().take(MAX_FILES_COMPARED);
    names.filter_map(|name| code.find(name)).find(|path| {
        let later = modified(path).and_then(|saved| saved.duration_since(built).ok());
        later.is_some_and(|later| later > TIME_OF_A_CHECKOUT)
    })
}

impl SourceCode {
    pub(super) fn new(setup: &Setup) -> Self {
        let functions = setup.game().program().functions().iter();
        Self {
            folders: setup.source_folders.clone(),
            project: (setup.description().project_file()).map_or(".".into(), folder_of),
            is_sample: setup.is_sample(),
            bytes_read: AtomicUsize::new(0),
            files: functions
                .map(|info| (info.file.clone(), OnceLock::new()))
                .collect(),
        }
    }

    pub(super) fn file(&self, name: &str) -> Option<&SourceFile> {
        self.files
            .get(name)?
            .get_or_init(|| self.read(name))
            .as_ref()
    }

    /// The way to a file from the project's folder, or only its name if it cannot be found.
    pub(super) fn path_in_project(&self, name: &str) -> String {
        match self.file(name).and_then(|file| file.path.as_ref()) {
            Some(path) => text::name(path_from(&self.project, path).as_bytes()),
            None => name.to_owned(),
        }
    }

    /// The names are the program's, and may have `..`, a drive or a device in them.
    fn holds(&self, path: &Path) -> bool {
        let mut folders = self
            .folders
            .iter()
            .filter_map(|folder| folder.canonicalize().ok());
        let is_inside = |file: PathBuf| {
            has_extension(&file, &EXTENSIONS) && folders.any(|folder| file.starts_with(folder))
        };
        path.is_file() && path.canonicalize().is_ok_and(is_inside)
    }

    fn find(&self, name: &str) -> Option<PathBuf> {
        if name.len() > LONGEST_PATH {
            return None;
        }
        let name = name.replace('\\', "/");
        // The compiler may have run in another folder, so ever shorter ends of the name are tried.
        let ends = name.match_indices('/').map(|(at, _)| &name[at + 1..]);
        [name.as_str()].into_iter().chain(ends).find_map(|end| {
            let paths = (self.folders.iter()).filter_map(|folder| Files::find_on_disk(folder, end));
            paths.into_iter().find(|path| self.holds(path))
        })
    }

    fn read(&self, name: &str) -> Option<SourceFile> {
        if self.bytes_read.load(Ordering::Relaxed) > MAX_BYTES_IN_ALL {
            return None;
        }
        let on_disk = self.find(name);
        let bytes = match &on_disk {
            Some(path) => read_within(path, MAX_MEBIBYTES).ok()?,
            None => {
                let mut embedded = qcvm_sample::SOURCES.iter().filter(|_| self.is_sample);
                embedded.find(|(known, _)| *known == name)?.1.into()
            }
        };
        let weight =
            bytes.len() + BYTES_FOR_A_LINE * bytes.iter().filter(|&&byte| byte == b'\n').count();
        if self.bytes_read.fetch_add(weight, Ordering::Relaxed) + weight > MAX_BYTES_IN_ALL {
            return None;
        }
        let lines = (text::from_editor(&bytes).split_inclusive(|&byte| byte == b'\n'))
            .map(|line| {
                let line = excerpt::start_of(line.trim_ascii_end(), LONGEST_LINE);
                let pieces = line.split(|&byte| byte == b'\t');
                pieces.map(text::name).collect::<Vec<_>>().join("    ")
            })
            .collect();
        Some(SourceFile {
            path: on_disk,
            lines,
        })
    }
}
