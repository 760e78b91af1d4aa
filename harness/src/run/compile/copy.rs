//! A copy of a mod's sources in a scratch folder, where the compiler can do no harm.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use qcvm_world::text;
use walkdir::{DirEntry, WalkDir};

use super::directives::named_paths;
use crate::disk::{
    SOURCE_EXTENSIONS, has_extension, is_hidden, is_inside, is_source_list, read_within, shown,
    unreadable,
};
use crate::error::{Error, Result};

/// A `progs.src` may hold all of the code itself.
const MAX_MEBIBYTES: usize = 16;
const MAX_BYTES_IN_ALL: usize = 256 << 20;
/// Of files that are looked at, and of paths that sources name.
const MAX_PATHS: usize = 100_000;
/// How many of the folders above the sources the copy has, for paths that start with `..`.
const FOLDERS_ABOVE: usize = 4;
const COMPILER_OPTIONS: &str = "qcc.cfg";

pub(super) struct SourceCopy<'a> {
    /// The folder of the `progs.src`, as a whole path with no links.
    home: &'a Path,
    /// The folders that the sources may read, or `None` for all.
    readable: Option<&'a [PathBuf]>,
    /// A real folder above the sources, and the scratch folder that stands for it.
    top: (&'a Path, &'a Path),
    /// The real paths of all that is to be copied.
    files: BTreeSet<PathBuf>,
    pending: Vec<PathBuf>,
    /// Each output that the sources name is renamed. By scratch folder: where they wanted it.
    outputs: BTreeMap<PathBuf, PathBuf>,
    paths_seen: usize,
}

/// Resolves `..` as text, since the copy has no links.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = tidy.pop(),
            part => tidy.push(part),
        }
    }
    tidy
}

impl<'a> SourceCopy<'a> {
    /// Copies the sources under `home`, and whatever else they name.
    pub(super) fn make(
        home: &'a Path,
        readable: Option<&'a [PathBuf]>,
        scratch: &'a Path,
    ) -> Result<Self> {
        let mut copy = Self {
            home,
            readable,
            top: (
                home.ancestors()
                    .take(FOLDERS_ABOVE + 1)
                    .last()
                    .unwrap_or(home),
                scratch,
            ),
            files: BTreeSet::new(),
            pending: Vec::new(),
            outputs: BTreeMap::new(),
            paths_seen: 0,
        };
        copy.add(home)?;
        let mut bytes = 0;
        while let Some(path) = copy.pending.pop() {
            let mut contents = read_within(&path, MAX_MEBIBYTES)?;
            bytes += contents.len();
            if bytes > MAX_BYTES_IN_ALL {
                return Err(unreadable(
                    home,
                    "its sources are past the limit of 256 MiB",
                ));
            }
            if !has_extension(&path, &["dat"]) {
                contents = copy.follow_paths(&path, &contents)?;
            }
            write(&copy.in_scratch(&path), &contents)?;
        }
        Ok(copy)
    }

    /// Where the compiler is to run.
    pub(super) fn working_folder(&self) -> PathBuf {
        self.in_scratch(self.home)
    }

    /// Each file that is not one of the copies, with the real path that it stands for.
    pub(super) fn written(&self) -> Vec<(PathBuf, PathBuf)> {
        let entries = WalkDir::new(self.top.1).sort_by_file_name().into_iter();
        let files = entries
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        let meant = |path: PathBuf| {
            let real = match self.outputs.get(path.parent()?) {
                Some(wanted) => wanted.with_file_name(path.file_name()?),
                None => self.top.0.join(path.strip_prefix(self.top.1).ok()?),
            };
            let is_copy = self.files.contains(&real) && self.in_scratch(&real) == path;
            (!is_copy).then_some((path, real))
        };
        files.map(DirEntry::into_path).filter_map(meant).collect()
    }

    fn in_scratch(&self, real: &Path) -> PathBuf {
        (self.top.1).join(real.strip_prefix(self.top.0).unwrap_or("".as_ref()))
    }

    fn may_read(&self, path: &Path) -> bool {
        (self.readable).is_none_or(|folders| folders.iter().any(|folder| is_inside(path, folder)))
    }

    fn count_path(&mut self) -> Result {
        self.paths_seen += 1;
        match self.paths_seen > MAX_PATHS {
            true => Err(unreadable(
                self.home,
                format!(
                    "it holds or names over {MAX_PATHS} files; give the sources a folder of their own"
                ),
            )),
            false => Ok(()),
        }
    }

    /// Adds a file, or the sources in a folder.
    fn add(&mut self, path: &Path) -> Result {
        let entries = WalkDir::new(path).follow_links(true).into_iter();
        let mut entries = entries.filter_entry(|entry| !is_hidden(entry));
        while let Some(entry) = entries.next() {
            self.count_path()?;
            let Ok(entry) = entry else { continue };
            let (path, kind) = (entry.path(), entry.file_type());
            let is_source =
                has_extension(path, &SOURCE_EXTENSIONS) || entry.file_name() == COMPILER_OPTIONS;
            if entry.path_is_symlink() && !self.may_read(path) {
                if kind.is_dir() {
                    entries.skip_current_dir();
                }
            } else if kind.is_file()
                && (is_source || entry.depth() == 0)
                && self.files.insert(path.into())
            {
                self.pending.push(path.into());
            }
        }
        Ok(())
    }

    /// Adds the files that a source names, and gives its text with any outputs renamed.
    fn follow_paths(&mut self, file: &Path, contents: &[u8]) -> Result<Vec<u8>> {
        let (mut changed, mut done) = (Vec::new(), 0);
        for named in named_paths(contents, is_source_list(file)) {
            self.count_path()?;
            let name = text::decode(&contents[named.span.clone()]).replace('\\', "/");
            if !named.is_output {
                self.add_named(file, &name)?;
                continue;
            }
            let folder = format!("qcvm-output-{}", self.outputs.len());
            let wanted = tidy(&self.home.join(&name));
            let leaf = name.rsplit(['/', ':']).next().unwrap_or_default();
            changed.extend(&contents[done..named.span.start]);
            changed.extend(format!("{folder}/{leaf}").bytes());
            done = named.span.end;
            let folder = self.working_folder().join(folder);
            fs::create_dir_all(&folder).map_err(|cause| unwritable(&folder, cause))?;
            self.outputs.insert(folder, wanted);
        }
        changed.extend(&contents[done..]);
        Ok(changed)
    }

    fn add_named(&mut self, file: &Path, name: &str) -> Result {
        let is_whole = name.starts_with('/') || name.contains(':');
        // Compilers look beside the file that has the name, and in the working folder.
        for folder in [file.parent().unwrap_or(self.home), self.home] {
            let path = tidy(&folder.join(name));
            // Merely looking for a file on another computer would connect to it.
            if self.files.contains(&path) && !is_whole || !name.starts_with("//") && !path.exists()
            {
                continue;
            }
            let is_copyable = !is_whole && path.starts_with(self.top.0);
            if is_copyable && self.may_read(&path) {
                self.add(&path)?;
            } else if self.readable.is_some() {
                let advice = match is_copyable {
                    true => {
                        "which is hidden or outside the mod; if it may be read, name its folder with --source"
                    }
                    false => {
                        "which is outside the copy that is compiled; use a path within the mod"
                    }
                };
                let (file, name) = (shown(file), text::name(name.as_bytes()));
                return Err(Error::Usage(format!(
                    "{file} names `{name}`, {advice}, or pass --trust-sources"
                )));
            }
        }
        Ok(())
    }
}

fn write(path: &Path, contents: &[u8]) -> Result {
    let folder = path.parent().unwrap_or(path);
    (fs::create_dir_all(folder).and_then(|()| fs::write(path, contents)))
        .map_err(|cause| unwritable(path, cause))
}

pub(super) fn unwritable(path: &Path, cause: std::io::Error) -> Error {
    Error::Usage(format!("cannot write {}: {cause}", shown(path)))
}
