//! `--watch`: running a command again whenever one of its files is saved.
//!
//! Folders are watched and not files, since many editors save by renaming a new file over the old.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use clap::Args;
use notify::event::{EventKind, ModifyKind};
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};
use qcvm_harness::Error;
use qcvm_harness::disk::{
    SOURCE_EXTENSIONS, folder_of, has_extension, is_own_output, is_source_list, path_from, shown,
};
use qcvm_harness::run::PROJECT_FILE;

use crate::failure::{Outcome, complain};

/// An engine writes configs and saves into a game's folder, so those count only if they are named.
const OTHER_INPUTS: [&str; 12] = [
    "qct", "input", "toml", "dat", "bsp", "ent", "map", "pak", "pk3", "mdl", "spr", "wav",
];
/// One save, or one build, changes several files in quick succession.
const QUIET_TIME: Duration = Duration::from_millis(200);

#[derive(Args, Clone, Copy)]
pub struct WatchFlags {
    /// Runs again whenever a source, a program, a map or a scenario is saved
    #[arg(long)]
    pub watch: bool,
}

/// Is told a command's files while it runs, so that a save in that time is not missed.
pub struct Watcher {
    watched: Mutex<Watched>,
    /// Whether a source has been saved since the program last was.
    is_program_stale: AtomicBool,
}

struct Watched {
    notifier: RecommendedWatcher,
    folders: BTreeMap<PathBuf, RecursiveMode>,
    named_files: BTreeSet<PathBuf>,
}

impl Watcher {
    /// Watches a file's folder, or all that is in a folder or beside a `progs.src`.
    pub fn add(&self, path: &Path) {
        let mut watched = self.watched.lock().unwrap_or_else(PoisonError::into_inner);
        let (folder, mode) = match path {
            _ if path.is_dir() => (path.to_owned(), RecursiveMode::Recursive),
            _ if is_source_list(path) => (folder_of(path), RecursiveMode::Recursive),
            _ => (folder_of(path), RecursiveMode::NonRecursive),
        };
        let Ok(folder) = folder.canonicalize() else {
            return;
        };
        let file = path.file_name().filter(|_| !path.is_dir());
        (watched.named_files).extend(file.map(|name| folder.join(name)));
        let covers = |(other, other_mode): (&PathBuf, &RecursiveMode)| match other_mode {
            RecursiveMode::Recursive => folder.starts_with(other),
            RecursiveMode::NonRecursive => (other, mode) == (&folder, *other_mode),
        };
        if watched.folders.iter().any(covers) {
            return;
        }
        if let Err(cause) = watched.notifier.watch(&folder, mode) {
            let folder = shown(&folder);
            complain(
                "warning",
                format!("saves in {folder} may be missed: {cause}"),
            );
        }
        watched.folders.insert(folder, mode);
    }

    pub fn is_program_stale(&self) -> bool {
        self.is_program_stale.load(Ordering::Relaxed)
    }

    fn is_input(&self, path: &Path) -> bool {
        let watched = self.watched.lock().unwrap_or_else(PoisonError::into_inner);
        // Editors keep locks and drafts in hidden files.
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let is_of_a_kind =
            has_extension(path, &SOURCE_EXTENSIONS) || has_extension(path, &OTHER_INPUTS);
        (watched.named_files.contains(path) || is_of_a_kind && !name.starts_with(b"."))
            && !is_own_output(path)
    }

    /// Waits until some input has changed and all have been left alone, and gives the last.
    fn next_change(&self, events: &Receiver<Event>) -> Option<PathBuf> {
        let (mut changed, mut quiet_at) = (None, Instant::now());
        loop {
            let event = match changed {
                None => events.recv().ok(),
                Some(_) => (quiet_at.checked_duration_since(Instant::now()))
                    .and_then(|left| events.recv_timeout(left).ok()),
            };
            let Some(event) = event else { return changed };
            for path in event.paths.into_iter().filter(|path| self.is_input(path)) {
                let is_source = has_extension(&path, &SOURCE_EXTENSIONS);
                if is_source || has_extension(&path, &["dat", "pak", "pk3"]) {
                    self.is_program_stale.store(is_source, Ordering::Relaxed);
                }
                (changed, quiet_at) = (Some(path), Instant::now() + QUIET_TIME);
            }
        }
    }
}

/// Runs a command until Ctrl-C, and reports each failure on the way.
pub fn repeat(command: impl Fn(Arc<Watcher>) -> Outcome) -> Outcome {
    let (sender, events) = mpsc::channel();
    let notifier = notify::recommended_watcher(move |event: notify::Result<Event>| {
        // Reading a file is an event too.
        let changes = |event: &Event| {
            !matches!(
                event.kind,
                EventKind::Access(_) | EventKind::Modify(ModifyKind::Metadata(_))
            )
        };
        _ = event.ok().filter(changes).map(|event| sender.send(event));
    });
    let unable = |cause: &dyn std::fmt::Display| Error::Usage(format!("cannot watch: {cause}"));
    let watcher = Arc::new(Watcher {
        watched: Mutex::new(Watched {
            notifier: notifier.map_err(|cause| unable(&cause))?,
            folders: BTreeMap::new(),
            named_files: BTreeSet::new(),
        }),
        is_program_stale: AtomicBool::new(false),
    });
    watcher.add(PROJECT_FILE.as_ref());
    loop {
        match command(watcher.clone()) {
            Err(failure) if failure.is_closed_pipe() => return Err(failure),
            Err(failure) => _ = failure.report(),
            Ok(()) => {}
        }
        complain("note", "waiting for a file to be saved; Ctrl-C ends this");
        let changed = watcher.next_change(&events);
        let changed = changed.ok_or_else(|| unable(&"the system has stopped reporting saves"))?;
        let name = path_from(".".as_ref(), &changed);
        complain("note", format!("running again, since {name} has changed"));
    }
}
