//! The rules that the files which a game uses should exist, and that the engine can load them.

use std::collections::BTreeMap;

use qcvm_world::{Game, Map, Obstacle, Unfindable, text};

use super::finding::Finding;
use super::retail;
use super::rule::{Rule, Severity};
use crate::excerpt;

/// Few enough to name in a note.
const FEW_FILES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Model,
    Sound,
}

pub(super) type Asset = (Kind, Vec<u8>);
type Fault = (Rule, Severity, String);

#[derive(Debug)]
enum Status {
    Missing,
    /// Missing, but part of Quake itself.
    Retail,
    /// It is there, or has a fault that no file would mend.
    Known(Vec<Fault>),
}

/// What is wrong with each file that some level precaches.
#[derive(Debug, Default)]
pub(super) struct AssetIndex(BTreeMap<Asset, Status>);

pub(super) fn path((kind, name): &Asset) -> Vec<u8> {
    match kind {
        Kind::Model => name.clone(),
        Kind::Sound => [b"sound/", name.as_slice()].concat(),
    }
}

/// Without a sound the engine goes on. Without any other file it stops, except on Windows for a
/// loose one in another letter case.
fn out_of_reach(file: &Unfindable, is_needed: bool) -> Fault {
    let is_loose = !file.location.to_ascii_lowercase().contains(".pak");
    let severity = match file.obstacle {
        Obstacle::Spelling(_) if is_loose => Severity::Warning,
        _ if is_needed => Severity::Error,
        _ => Severity::Warning,
    };
    (
        Rule::UnreachableFile,
        severity,
        format!("the engine cannot use {file}"),
    )
}

fn refused(name: &[u8], reason: &str) -> Fault {
    let message = format!(
        "the engine stops when it loads `{}`: {reason}",
        excerpt::name(name)
    );
    (Rule::BadFile, Severity::Error, message)
}

fn finding_of(map: &str, (rule, severity, message): Fault) -> Finding {
    Finding {
        severity,
        ..Finding::new(rule, map, message)
    }
}

/// Why the engine stops on a file that exists.
fn refusals(game: &Game, kind: Kind, name: &[u8]) -> Vec<Fault> {
    let limits = game.profile().client;
    let reasons = match (game.files().read(&String::from_utf8_lossy(name)), kind) {
        (Ok(Some((bytes, _))), Kind::Model) => limits.model_refusals(&bytes),
        (Ok(Some((bytes, _))), Kind::Sound) => Vec::from_iter(limits.sound_refusal(&bytes)),
        (Ok(None), _) => Vec::new(),
        (Err(error), _) => vec![error.to_string()],
    };
    reasons.iter().map(|reason| refused(name, reason)).collect()
}

fn status(game: &Game, asset: &Asset) -> Status {
    let (files, path, most) = (game.files(), path(asset), game.profile().client.name_bytes);
    if asset.1.len() > most {
        let reason = format!(
            "its name has {} bytes, and the limit is {most}; shorten it",
            asset.1.len()
        );
        return Status::Known(vec![refused(&path, &reason)]);
    }
    match files.unfindable(&path) {
        None if !files.contains(&path) => match retail::would_supply(files, &path) {
            true => Status::Retail,
            false => Status::Missing,
        },
        unfindable => {
            let mut faults = refusals(game, asset.0, &path);
            faults.extend(unfindable.map(|file| out_of_reach(&file, asset.0 == Kind::Model)));
            Status::Known(faults)
        }
    }
}

/// What is wrong with a level's own files, with the PAKs, and with the program if it came from `program_location`.
pub(super) fn examine_level(game: &Game, map: &Map<'_>, program_location: &str) -> Vec<Finding> {
    let path = format!("maps/{}.bsp", map.name());
    let mut faults = refusals(game, Kind::Model, path.as_bytes());
    let most = game.profile().client.pak_files;
    for (pak, count) in game
        .files()
        .pak_sizes()
        .into_iter()
        .filter(|&(_, count)| count > most)
    {
        let reason =
            format!("it has {count} files, and the limit is {most}; move some to the next PAK");
        faults.push(refused(pak.as_bytes(), &reason));
    }
    let program =
        (game.files().unfindable(b"progs.dat")).filter(|it| it.location == program_location);
    let unfindable = map.unfindable_files().into_iter().chain(program);
    faults.extend(unfindable.map(|file| out_of_reach(&file, true)));
    faults
        .into_iter()
        .map(|fault| finding_of(map.name(), fault))
        .collect()
}

impl AssetIndex {
    pub(super) fn look_for(&mut self, game: &Game, asset: &Asset) {
        if !self.0.contains_key(asset) {
            self.0.insert(asset.clone(), status(game, asset));
        }
    }

    /// The kinds of which every file is missing. Brush models come with maps, so they do not show
    /// that the game's art is installed.
    pub(super) fn absent_kinds(&self) -> Vec<Kind> {
        let is_absent = |kind: &Kind| {
            let mut art = (self.0.iter())
                .filter(|((own, name), _)| own == kind && !name.ends_with(b".bsp"))
                .peekable();
            art.peek().is_some() && art.all(|(_, status)| !matches!(status, Status::Known(_)))
        };
        [Kind::Model, Kind::Sound]
            .into_iter()
            .filter(is_absent)
            .collect()
    }

    pub(super) fn findings(&self, map: &str, asset: &Asset, classname: &[u8]) -> Vec<Finding> {
        let faults = match self.0.get(asset) {
            None | Some(Status::Retail) => Vec::new(),
            Some(Status::Known(faults)) => faults.clone(),
            Some(Status::Missing) => {
                let (effect, severity) = match asset.0 {
                    Kind::Model => ("an engine cannot load the level", Severity::Error),
                    Kind::Sound => ("it is never heard", Severity::Warning),
                };
                let file = text::name(&path(asset));
                let message = format!(
                    "`{file}` is precached but there is no such file, so {effect}; add it, or correct the name"
                );
                vec![(Rule::MissingAsset, severity, message)]
            }
        };
        let classname = Some(text::name(classname)).filter(|name| !name.is_empty());
        let finding = |fault| Finding {
            classname: classname.clone(),
            ..finding_of(map, fault)
        };
        faults.into_iter().map(finding).collect()
    }

    /// Says which missing files are no finding.
    pub(super) fn note(&self) -> Option<String> {
        let absent = self.absent_kinds();
        let retail: Vec<_> = (self.0.iter())
            .filter(|((kind, _), status)| {
                matches!(status, Status::Retail) && !absent.contains(kind)
            })
            .map(|(asset, _)| text::name(&path(asset)))
            .collect();
        let kinds = match absent[..] {
            [] => None,
            [Kind::Model] => Some("model"),
            [Kind::Sound] => Some("sound"),
            _ => Some("model or sound"),
        };
        let mut reasons = Vec::from_iter(kinds.map(|kinds| format!("has no {kinds} files at all")));
        if !retail.is_empty() {
            let more = if retail.len() > FEW_FILES {
                ", ..."
            } else {
                ""
            };
            let examples = retail[..retail.len().min(FEW_FILES)].join(", ");
            reasons.push(format!(
                "lacks {} of Quake's own files ({examples}{more})",
                retail.len()
            ));
        }
        (!reasons.is_empty()).then(|| {
            format!(
                "the game {}, so missing-asset passes over them; {}",
                reasons.join(", and "),
                qcvm_world::Files::BASE_ADVICE
            )
        })
    }
}
