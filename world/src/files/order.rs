//! Which of a game folder's archives an engine searches, and in what order.

use std::path::Path;
use std::sync::Arc;

use super::loose::Folder;
use super::source::Source;
use super::unfindable::Obstacle;
use super::{BASE_GAME, Files};

/// Lowest first. A `.pk3dir` is a folder that stands for a PK3.
const ARCHIVE_ENDINGS: [&str; 3] = [".pak", ".pk3", ".pk3dir"];
const TEXTS_ARCHIVE: &str = "QuakeEX.kpf";
pub(super) const TEXTS_FOLDER: &str = "localization";

/// How an engine finds files. The defaults are QuakeSpasm's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SearchRules {
    /// Its own archive in the base directory, which lies just above the `pak0.pak` of `id1`.
    pub own_archive: Option<&'static str>,
    /// Whether it also looks for the re-release's texts in the base directory, loose and then in
    /// `QuakeEX.kpf`.
    pub reads_rerelease_texts: bool,
    /// Whether it opens every `.pak`, `.pk3` and `.pk3dir`, and not only the numbered PAKs.
    pub opens_all_archives: bool,
    /// Whether loose files hide those in the archives beside them.
    pub prefers_loose_files: bool,
    /// Whether a name matches in any letter case.
    pub ignores_case: bool,
}

impl Default for SearchRules {
    fn default() -> Self {
        Self {
            own_archive: Some("quakespasm.pak"),
            reads_rerelease_texts: true,
            opens_all_archives: false,
            prefers_loose_files: false,
            ignores_case: false,
        }
    }
}

/// How much of a [`Source`] an engine sees.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Reach {
    Whole,
    /// The user named it, so it counts whatever an engine would make of it.
    Given,
    /// Only what is in [`TEXTS_FOLDER`].
    Texts,
    Nothing(Obstacle),
}

#[derive(Clone, Debug)]
pub(super) struct Layer {
    pub(super) source: Arc<Source>,
    pub(super) reach: Reach,
    /// The same for a folder and its archives, and higher for folders added later.
    pub(super) rank: usize,
}

impl Layer {
    /// A PAK is put out of use by renaming it, so one that an engine passes over supplies nothing.
    pub(super) fn is_passed_over(&self) -> bool {
        matches!(&self.reach, Reach::Nothing(obstacle) if *obstacle != Obstacle::Pk3)
    }
}

/// The folder above, if this is the game that all others are built on.
pub(super) fn base_directory(folder: &Path, rank: usize) -> Option<&Path> {
    let is_base = rank == 0 && folder.file_name()?.eq_ignore_ascii_case(BASE_GAME);
    let above = folder.parent().filter(|_| is_base)?;
    Some(if above == "" { ".".as_ref() } else { above })
}

impl SearchRules {
    /// The layers of a game folder, lowest first.
    #[doc(alias = "COM_AddGameDirectory", alias = "FS_AddDataFiles")]
    pub(super) fn arrange(&self, loose: &Layer, folder: &Folder) -> Vec<Layer> {
        let layer = |path: &Path, reach| Layer {
            source: Arc::new(Source::at(path)),
            reach,
            rank: loose.rank,
        };
        let listing = folder.list(&folder.path);
        let is_archive = |key: &str| ARCHIVE_ENDINGS.iter().any(|end| key.ends_with(end));
        let mut rest: Vec<_> = listing.iter().filter(|it| is_archive(&it.key)).collect();
        rest.retain(|it| match it.key.ends_with("dir") {
            // A link could make any folder one of the game's.
            true => it.path.is_dir() && !it.path.is_symlink(),
            false => it.path.is_file(),
        });
        let reach = |ending, obstacle| match (self.opens_all_archives, ending, obstacle) {
            (true, ..) | (_, ".pak", None) => Reach::Whole,
            (_, ".pak", Some(obstacle)) => Reach::Nothing(obstacle),
            _ => Reach::Nothing(Obstacle::Pk3),
        };

        let (mut archives, mut paks) = (Vec::new(), 0);
        for ending in ARCHIVE_ENDINGS {
            for key in (0..).map(|number| format!("pak{number}{ending}")) {
                let Some(at) = rest.iter().position(|entry| entry.key == key) else {
                    break;
                };
                archives.push(layer(&rest.remove(at).path, reach(ending, None)));
                paks += usize::from(ending == ".pak");
            }
        }
        for ending in ARCHIVE_ENDINGS {
            archives.extend(rest.iter().filter_map(|entry| {
                let number = entry.key.strip_suffix(ending)?.strip_prefix("pak");
                let obstacle = match number.and_then(|number| number.parse::<usize>().ok()) {
                    Some(number) if number > paks => Obstacle::AfterGap(paks),
                    _ => Obstacle::Unnumbered,
                };
                Some(layer(&entry.path, reach(ending, Some(obstacle))))
            }));
        }

        let mut texts = Vec::new();
        if let Some(base) = base_directory(&folder.path, loose.rank) {
            let find = |name| Files::find_on_disk(base, name).filter(|path| path.is_file());
            if let Some(path) = self.own_archive.and_then(find) {
                archives.insert(paks.min(1), layer(&path, Reach::Whole));
            }
            if self.reads_rerelease_texts {
                let loose = base.join(TEXTS_FOLDER).is_dir().then(|| base.to_owned());
                let places = find(TEXTS_ARCHIVE).into_iter().chain(loose);
                texts.extend(places.map(|path| layer(&path, Reach::Texts)));
            }
        }
        let at = if self.prefers_loose_files {
            archives.len()
        } else {
            0
        };
        archives.insert(at, loose.clone());
        [texts, archives].concat()
    }
}
