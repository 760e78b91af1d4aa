//! The rule that what a game precaches should exist.

use std::collections::BTreeMap;

use qcvm_world::{Files, text};

use super::finding::Finding;
use super::rule::{Rule, Severity};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Model,
    Sound,
}

pub(super) type Asset = (Kind, Vec<u8>);

/// Whether each file that some level precaches exists.
#[derive(Debug, Default)]
pub(super) struct AssetIndex(BTreeMap<Asset, bool>);

fn path((kind, name): &Asset) -> Vec<u8> {
    match kind {
        Kind::Model => name.clone(),
        Kind::Sound => [b"sound/", name.as_slice()].concat(),
    }
}

impl AssetIndex {
    pub(super) fn look_for(&mut self, files: &Files, asset: &Asset) {
        if !self.0.contains_key(asset) {
            self.0.insert(asset.clone(), files.contains(&path(asset)));
        }
    }

    /// The kinds of which every file is missing. Brush models come with maps, so they do not show
    /// that the game's art is installed.
    pub(super) fn absent_kinds(&self) -> Vec<Kind> {
        let is_absent = |kind: &Kind| {
            let mut art = (self.0.iter())
                .filter(|((own, name), _)| own == kind && !name.ends_with(b".bsp"))
                .peekable();
            art.peek().is_some() && art.all(|(_, exists)| !exists)
        };
        [Kind::Model, Kind::Sound]
            .into_iter()
            .filter(is_absent)
            .collect()
    }

    pub(super) fn finding(&self, map: &str, asset: &Asset, classname: &[u8]) -> Option<Finding> {
        if self.0.get(asset) != Some(&false) {
            return None;
        }
        let (effect, severity) = match asset.0 {
            Kind::Model => ("an engine cannot load the level", Severity::Error),
            Kind::Sound => ("it is never heard", Severity::Warning),
        };
        let file = text::name(&path(asset));
        let message = format!(
            "`{file}` is precached but there is no such file, so {effect}; add it, or correct the name"
        );
        let mut finding = Finding::new(Rule::MissingAsset, map, message);
        finding.severity = severity;
        finding.classname = Some(text::name(classname)).filter(|name| !name.is_empty());
        Some(finding)
    }
}

pub(super) fn note(absent: &[Kind]) -> Option<String> {
    let kinds = match absent {
        [] => return None,
        [Kind::Model] => "model",
        [Kind::Sound] => "sound",
        _ => "model or sound",
    };
    Some(format!(
        "the game has no {kinds} files at all, so missing-asset passes over them; --basedir names \
         the folder that holds id1"
    ))
}
