//! What a level uses at its peak, against what engines have.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use qcvm_builtins::Engine;
use qcvm_world::{Cvars, EngineProfile};
use serde_json::Value;

use super::finding::Finding;
use super::rule::Rule;
use crate::excerpt;

#[derive(Clone, Copy, Debug)]
pub(super) enum Resource {
    Entities,
    Models,
    Sounds,
    CallDepth,
    Statements,
}

/// In the order of [`Resource`]: the key in JSON, the words for it, and what to do.
const RESOURCES: [(&str, &str, &str); 5] = [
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
];

struct EngineLimits {
    name: &'static str,
    /// The most that works. An engine stops when the depth reaches its limit, which is one more.
    most: [u64; 5],
    loads_large_maps: bool,
}

impl EngineLimits {
    fn of(engine: Engine, name: &'static str) -> Self {
        let EngineProfile { limits, rules, .. } = engine.profile();
        let usual_entities = Cvars::default()
            .value(b"max_edicts")
            .map_or(u64::MAX, |count| count as u64);
        Self {
            name,
            most: [
                usual_entities.min(rules.max_entities as u64),
                rules.max_models as u64,
                rules.max_sounds as u64,
                limits.call_depth as u64 - 1,
                limits.statements.unwrap_or(u64::MAX),
            ],
            loads_large_maps: rules.loads_large_maps,
        }
    }
}

static PROFILES: LazyLock<[EngineLimits; 2]> = LazyLock::new(|| {
    [
        EngineLimits::of(Engine::Id, "id's engine"),
        EngineLimits::of(Engine::default(), "QuakeSpasm by default"),
    ]
});

/// By resource: the most that was used, and by what.
#[derive(Clone, Debug, Default)]
pub(super) struct Peaks([(u64, String); 5]);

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

    /// The limits that these peaks pass, each described by the highest peak of any mode.
    pub(super) fn findings(&self, highest: &Self, map: &str, is_large: bool) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (index, (_, words, advice)) in RESOURCES.iter().enumerate() {
            let passed = |used: u64| {
                PROFILES.iter().filter(move |profile| {
                    used > profile.most[index] && (profile.loads_large_maps || !is_large)
                })
            };
            if passed(self.0[index].0).next().is_none() {
                continue;
            }
            let (used, blame) = &highest.0[index];
            let limits: Vec<_> = passed(*used)
                .map(|profile| format!("{} allows {}", profile.name, profile.most[index]))
                .collect();
            let limits = limits.join(" and ");
            let message = format!(
                "{used} {words} ({blame}), and {limits}; {advice}, or require an engine with more"
            );
            let mut finding = Finding::new(Rule::Limit, map, message);
            finding.identity = format!("{map} {words}");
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
