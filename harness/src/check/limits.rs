//! What a level uses at its peak, against what engines have.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use qcvm_builtins::Engine;
use qcvm_world::EngineProfile;
use serde_json::Value;

use super::finding::Finding;
use super::rule::{Rule, Severity};
use crate::excerpt;

#[derive(Clone, Copy, Debug)]
pub(super) enum Resource {
    Entities,
    Models,
    Sounds,
    CallDepth,
    Statements,
    StaticEntities,
}

const COUNT: usize = Resource::StaticEntities as usize + 1;

const CLIENT_RESOURCES: [Resource; 2] = [Resource::Sounds, Resource::StaticEntities];

/// In the order of [`Resource`]: the key in JSON, the words for it, and what to do.
const RESOURCES: [(&str, &str, &str); COUNT] = [
    ("entities", "entities", "use fewer"),
    (
        "models",
        "models",
        "use fewer brush entities or kinds of thing",
    ),
    ("sounds", "sounds", "use fewer kinds of thing"),
    ("call_depth", "nested calls", "shorten the chain of calls"),
    (
        "statements",
        "statements in one call",
        "spread the work over several thinks",
    ),
    (
        "static_entities",
        "static entities",
        "call makestatic for fewer",
    ),
];

/// The most of each resource that works in an engine as it comes.
fn most_in(engine: Engine) -> [u64; COUNT] {
    let profile @ EngineProfile {
        limits,
        rules,
        client,
        ..
    } = engine.profile();
    [
        profile.usual_entities() as u64,
        rules.max_models as u64,
        // The server's count has the null sound, which a client does not load.
        rules.max_sounds.min(client.sounds.saturating_add(1)) as u64,
        // An engine stops when the depth reaches its limit.
        limits.call_depth as u64 - 1,
        limits.statements.unwrap_or(u64::MAX),
        client.static_entities as u64,
    ]
}

/// By resource: the most that was used, and by what.
#[derive(Clone, Debug, Default)]
pub(super) struct Peaks([(u64, String); COUNT]);

impl Peaks {
    #[inline]
    pub(super) fn raise(&mut self, resource: Resource, used: u64, blame: impl FnOnce() -> String) {
        let peak = &mut self.0[resource as usize];
        if used > peak.0 {
            *peak = (used, blame());
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            if other.0 > own.0 {
                own.clone_from(other);
            }
        }
    }

    /// The limits that these peaks pass, each described by the highest peak of any mode. They are
    /// those of the chosen engine, of the usual one and of id's, if that can load the map.
    pub(super) fn findings(
        &self,
        highest: &Self,
        map: &str,
        is_large: bool,
        chosen: Engine,
    ) -> Vec<Finding> {
        let mut engines = vec![Engine::Id, Engine::default()];
        engines.retain(|&engine| {
            engine != chosen && (engine.profile().rules.loads_large_maps || !is_large)
        });
        let engines = Vec::from_iter(
            engines
                .into_iter()
                .chain([chosen])
                .map(|it| (it, most_in(it))),
        );
        let mut findings = Vec::new();
        for (index, (_, words, advice)) in RESOURCES.iter().enumerate() {
            let passed = |used: u64| engines.iter().filter(move |(_, most)| used > most[index]);
            let Some((last, _)) = passed(self.0[index].0).next_back() else {
                continue;
            };
            let (used, blame) = &highest.0[index];
            let limits: Vec<_> = passed(*used)
                .map(|(engine, most)| format!("{} allows {}", engine.title(), most[index]))
                .collect();
            let limits = limits.join(" and ");
            let message = format!(
                "{used} {words} ({blame}), and {limits}; {advice}, or require an engine with more"
            );
            let mut finding = Finding::new(Rule::Limit, map, message);
            finding.identity = format!("{map} {words}");
            // A run stops by itself at the others, unless an option has raised them.
            if *last == chosen && CLIENT_RESOURCES.iter().any(|&it| it as usize == index) {
                finding.severity = Severity::Error;
            }
            findings.push(finding);
        }
        findings
    }

    pub(super) fn to_json(&self) -> Value {
        let peaks = RESOURCES.iter().zip(&self.0);
        peaks.map(|((key, ..), (used, _))| (*key, *used)).collect()
    }
}

/// The few classnames that occur most, with their counts.
pub(super) fn commonest<'a>(classnames: impl Iterator<Item = &'a [u8]>) -> String {
    let mut counts = BTreeMap::<&[u8], usize>::new();
    classnames.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let parts = counts.iter().take(3).map(|&(name, count)| match name {
        [] => format!("{count} with no classname"),
        _ => format!("{count} for {}", excerpt::name(name)),
    });
    parts.collect::<Vec<_>>().join(", ")
}
