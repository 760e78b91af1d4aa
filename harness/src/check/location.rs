//! From a finding to the lines that a person would edit: in QuakeC, an `.ent` or a `.map`.
//!
//! A map compiler drops some entities, adds keys and keeps no line numbers. So an entity is known by
//! a few of its values, and among those that share them by its order. If a source has another number
//! of those, it has been edited since it was compiled, and nothing is guessed.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use qcvm_world::{EntityBlock, EntityPair, Files, text};
use walkdir::WalkDir;

use super::finding::Finding;
use crate::disk::{MAX_MEBIBYTES, folder_of, has_extension, is_hidden, read_within};
use crate::run::Setup;
use crate::symbols::Symbols;

/// Enough for `maps/src/episode1/e1m1.map`.
const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 100_000;
/// A stranger's folder can hold any number of files with one name.
const MAX_CANDIDATES: usize = 8;
const KEYS: [&str; 5] = ["classname", "origin", "targetname", "target", "spawnflags"];

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// The file on disk, or only its name if it cannot be found.
    pub file: PathBuf,
    /// Counted from 1, which is also the line where none is known.
    pub line: usize,
}

/// Finds the sources of one run's findings.
pub struct Locator<'a> {
    setup: &'a Setup,
    symbols: OnceCell<Symbols>,
    /// Every `.ent` and `.map` in the game's folders, in the order in which they are tried.
    entity_files: OnceCell<Vec<PathBuf>>,
    maps: BTreeMap<String, MapSource>,
}

#[derive(Default)]
struct MapSource {
    file: PathBuf,
    /// From the line of a block in the level's entity text to its line in the file.
    lines: BTreeMap<usize, usize>,
}

impl<'a> Locator<'a> {
    /// Reads nothing until it is asked.
    pub fn new(setup: &'a Setup) -> Self {
        Self {
            setup,
            symbols: OnceCell::new(),
            entity_files: OnceCell::new(),
            maps: BTreeMap::new(),
        }
    }

    /// A line of a source file that the program names.
    pub fn in_program(&self, file: &str, line: usize) -> SourceLine {
        let symbols = self.symbols.get_or_init(|| Symbols::new(self.setup));
        SourceLine {
            file: symbols.source_path(file).unwrap_or(file.as_ref()).into(),
            line: line.max(1),
        }
    }

    /// The QuakeC that was running, if any was.
    pub fn code(&self, finding: &Finding) -> Option<SourceLine> {
        let file = finding.function().and(finding.file.as_ref())?;
        Some(self.in_program(file, finding.line.unwrap_or(1) as usize))
    }

    /// The finding's entity, or else the start of its map.
    pub fn entity(&mut self, finding: &Finding) -> SourceLine {
        if !self.maps.contains_key(&finding.map) {
            let source = self.source_of(&finding.map).unwrap_or_else(|| MapSource {
                file: self.level_file(&finding.map),
                ..MapSource::default()
            });
            self.maps.insert(finding.map.clone(), source);
        }
        let source = &self.maps[&finding.map];
        let line = (finding.entity_line).and_then(|line| source.lines.get(&(line as usize)));
        SourceLine {
            file: source.file.clone(),
            line: line.copied().unwrap_or(1),
        }
    }

    fn typed_levels(&self) -> impl Iterator<Item = &Path> {
        let paths = self.setup.description().map.iter().map(Path::new);
        paths.filter(|path| path.is_file())
    }

    fn level_file(&self, name: &str) -> PathBuf {
        let in_game = format!("maps/{name}.bsp");
        let typed = self.typed_levels().find(|path| is_named(path, name));
        let mut folders = self.setup.folders().iter().rev();
        (typed.map(Path::to_owned))
            .or_else(|| folders.find_map(|folder| Files::find_on_disk(folder, &in_game)))
            .unwrap_or(in_game.into())
    }

    fn source_of(&self, name: &str) -> Option<MapSource> {
        let map = self.setup.game().map(name).ok()?;
        let loose = Path::new(map.entity_source());
        if loose.is_file() {
            let lines = map.entities().iter().map(|block| (block.line, block.line));
            return Some(MapSource {
                file: loose.into(),
                lines: lines.collect(),
            });
        }
        let level = lines_by_values(map.entities());
        let files = self.entity_files.get_or_init(|| self.find_entity_files());
        let candidates = files.iter().filter(|path| is_named(path, name));
        let sources = candidates.take(MAX_CANDIDATES).filter_map(|file| {
            let bytes = read_within(file, MAX_MEBIBYTES).ok()?;
            let written = lines_by_values(&blocks_of(&text::from_editor(&bytes)));
            let alike = level.iter().filter_map(|(values, lines)| {
                let own = written.get(values).filter(|own| own.len() == lines.len())?;
                Some(lines.iter().copied().zip(own.iter().copied()))
            });
            Some(MapSource {
                file: file.clone(),
                lines: alike.flatten().collect(),
            })
        });
        // Another level of the same name shares little more than its worldspawn.
        (sources.filter(|source| 2 * source.lines.len() > map.entities().len()))
            .min_by_key(|source| map.entities().len() - source.lines.len())
    }

    fn find_entity_files(&self) -> Vec<PathBuf> {
        let description = self.setup.description();
        let mut folders = Vec::from_iter(self.typed_levels().map(folder_of));
        folders.extend(self.setup.folders().iter().rev().cloned());
        folders.extend(description.project_file().map(folder_of));
        folders.extend(description.source.iter().cloned());
        let mut files = Vec::new();
        for folder in folders {
            let walk = WalkDir::new(folder)
                .max_depth(MAX_DEPTH)
                .sort_by_file_name();
            let entries = (walk.into_iter())
                .filter_entry(|it| !is_hidden(it))
                .take(MAX_ENTRIES)
                .flatten();
            let paths = (entries.filter(|it| it.file_type().is_file())).map(|it| it.into_path());
            files.extend(paths.filter(|path| has_extension(path, &["ent", "map"])));
        }
        files
    }
}

/// Whether a file has the name of a level, which may be in a subfolder of `maps`.
fn is_named(path: &Path, level: &str) -> bool {
    let stem = level.rsplit('/').next().unwrap_or(level);
    (path.file_stem()).is_some_and(|own| own.eq_ignore_ascii_case(stem))
}

fn lines_by_values(blocks: &[EntityBlock]) -> BTreeMap<[Option<Vec<u8>>; 5], Vec<usize>> {
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for block in blocks {
        // A compiler gives some brush entities an origin.
        let has_brushes = matches!(block.value("model"), Some([b'*', ..]));
        let value = |key| block.value(key).filter(|_| key != "origin" || !has_brushes);
        let values = KEYS.map(|key| value(key).map(<[u8]>::to_vec));
        lines.entry(values).or_default().push(block.line);
    }
    lines
}

/// The entities of a `.map`, which has a brace or a pair on each line. One with brushes gets a
/// `model`, as it would from a compiler.
fn blocks_of(text: &[u8]) -> Vec<EntityBlock> {
    let (mut blocks, mut depth) = (Vec::<EntityBlock>::new(), 0_usize);
    for (line, content) in (1..).zip(text.split(|&byte| byte == b'\n')) {
        let parts = Vec::from_iter(content.trim_ascii().splitn(5, |&byte| byte == b'"'));
        let (key, value): (&[u8], &[u8]) = match (&parts[..], depth) {
            ([b"{"], 0) => {
                depth = 1;
                let pairs = Vec::new();
                blocks.push(EntityBlock { pairs, line });
                continue;
            }
            ([b"{"], _) => {
                depth += 1;
                (b"model", b"*")
            }
            ([b"}"], _) => {
                depth = depth.saturating_sub(1);
                continue;
            }
            ([b"", key, _, value, _], 1) => (key, value),
            _ => continue,
        };
        if let Some(block) = blocks.last_mut() {
            let (key, value) = (key.into(), value.into());
            block.pairs.push(EntityPair { key, value, line });
        }
    }
    blocks
}
