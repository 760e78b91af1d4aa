//! The findings of an earlier check, which a later one does not fail for.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::finding::Finding;
use super::rule::Rule;
use crate::disk::{MAX_MEBIBYTES, read_within, shown};
use crate::error::{Error, Result};

/// What `check --json` once printed.
#[derive(Clone, Debug, Deserialize)]
pub struct Baseline {
    findings: Vec<Entry>,
    #[serde(default)]
    known: Vec<Entry>,
}

/// The parts of a finding that stay the same when lines move.
#[derive(Clone, Debug, Deserialize)]
struct Entry {
    rule: String,
    severity: String,
    map: String,
    other_maps: Vec<String>,
    message: String,
    classname: Option<String>,
    origin: Option<[f32; 3]>,
    entity_line: Option<u32>,
    backtrace: Vec<String>,
}

impl Entry {
    /// What it is known by. A fault of the game's has one key, or one for each map that shows it.
    fn keys(&self) -> Vec<String> {
        let function = super::finding::innermost_function(&self.backtrace);
        // One call of `objerror` turns away many entities, and each needs its own repair.
        let is_of_entity = self.entity_line.is_some()
            && (function.is_none() || self.rule == Rule::RuntimeError.name());
        let subject = is_of_entity.then_some((&self.classname, self.origin));
        let key = |map: &str| {
            let (rule, severity, fault) = (&self.rule, &self.severity, fault_in(&self.message));
            format!("{:?}", (rule, severity, map, function, subject, fault))
        };
        match function.is_some() && !is_of_entity {
            true => vec![key("")],
            false => [&self.map]
                .into_iter()
                .chain(&self.other_maps)
                .map(|map| key(map))
                .collect(),
        }
    }
}

/// A message without its advice and its numbers, which change with the rest of the mod.
fn fault_in(message: &str) -> String {
    let (mut fault, mut is_quoted) = (String::new(), false);
    for letter in message.chars() {
        is_quoted ^= matches!(letter, '`' | '"');
        match letter {
            ';' | '(' if !is_quoted && fault.ends_with(' ') == (letter == '(') => break,
            '0'..='9' | '-' | '.' if !is_quoted => {}
            _ => fault.push(letter),
        }
    }
    fault
}

impl Baseline {
    /// Reads the output of `check --json`.
    pub fn read(path: &Path) -> Result<Self> {
        let text = qcvm_world::text::decode(&read_within(path, MAX_MEBIBYTES)?);
        serde_json::from_str(&text).map_err(|problem| {
            Error::Usage(format!(
                "{} is not the output of `qcvm check --json`: {problem}; write it again, without \
                 --baseline",
                shown(path)
            ))
        })
    }

    /// Takes out the findings that it has, each of its own answering for one. Also gives how many
    /// of its own are left over.
    pub(super) fn take_known(&self, findings: &mut Vec<Finding>) -> (Vec<Finding>, usize) {
        let mut places = BTreeMap::<String, Vec<usize>>::new();
        for (place, entry) in self.findings.iter().chain(&self.known).enumerate() {
            for key in entry.keys() {
                places.entry(key).or_default().push(place);
            }
        }
        let mut is_unused = vec![true; self.findings.len() + self.known.len()];
        let is_known = |finding: &mut Finding| {
            let keys = Entry::deserialize(finding.to_json()).map_or(Vec::new(), |it| it.keys());
            keys.iter().any(|key| {
                let mut alike = std::iter::from_fn(|| places.get_mut(key)?.pop());
                alike.any(|place| std::mem::take(&mut is_unused[place]))
            })
        };
        let known = findings.extract_if(.., is_known).collect();
        (
            known,
            is_unused.into_iter().filter(|&is_unused| is_unused).count(),
        )
    }
}
