//! One check in several engines: each fault once, and which engines the game runs in.

use std::collections::BTreeMap;

use qcvm_builtins::Engine;

use super::finding::Finding;
use super::monitor::OBJECT_ERROR;
use super::rule::{Rule, Severity};
use super::survey::{CheckPlan, CheckResult, add_new};

/// Whether a game runs in an engine.
#[derive(Clone, Debug, PartialEq)]
pub struct EngineVerdict {
    /// Which engine.
    pub engine: Engine,
    /// Why it does not, if it does not.
    pub obstacle: Option<String>,
}

impl Finding {
    /// Whether the engine stops at it, rather than going on without some part of the level.
    fn stops_engine(&self) -> bool {
        use Rule::*;
        match self.rule {
            RuntimeError => !self.message.starts_with(OBJECT_ERROR),
            BadFile | BadEntity | BadMessage | BadValue | Limit | MissingAsset | NotPrecached
            | UnreachableFile => true,
            _ => false,
        }
    }
}

impl CheckPlan {
    /// Checks in each of [`Self::engines`]. No finding has been set aside yet.
    pub(super) fn survey_in_engines(&self, progress: &mut dyn FnMut(usize)) -> CheckResult {
        let (mut all, mut places, mut unchecked) =
            (CheckResult::default(), BTreeMap::new(), Vec::new());
        for (round, &engine) in self.engines.iter().enumerate() {
            let mut result =
                self.survey_in(engine, &mut |done| progress(round * self.maps.len() + done));
            for finding in std::mem::take(&mut result.findings) {
                // One statement can fail for several entities, and each of those is a finding.
                let subject = (finding.rule == Rule::RuntimeError)
                    .then(|| (finding.map.clone(), finding.entity_line));
                let key = (
                    finding.rule,
                    finding.severity,
                    finding.identity.clone(),
                    subject,
                );
                let place = *places.entry(key).or_insert_with(|| {
                    all.findings.push(finding);
                    all.findings.len() - 1
                });
                all.findings[place].engines.push(engine);
            }
            unchecked.push(result.failures.first().map(ToString::to_string));
            all.take_in(result);
        }
        for finding in &mut all.findings {
            if finding.engines == self.engines {
                finding.engines.clear();
            }
        }
        let verdict = |(&engine, unchecked): (&Engine, Option<String>)| EngineVerdict {
            engine,
            obstacle: (self.obstacle(&all.findings, engine).or(unchecked))
                .map(|text| first_clause(&text)),
        };
        all.verdicts = self.engines.iter().zip(unchecked).map(verdict).collect();
        all
    }

    fn survey_in(&self, engine: Engine, progress: &mut dyn FnMut(usize)) -> CheckResult {
        match self.setup.with_engine(engine) {
            Ok(setup) => Self {
                setup,
                ..self.clone()
            }
            .survey(progress),
            Err(refusal) => {
                let mut result = CheckResult::default();
                let finding = Finding::new(Rule::BadFile, self.setup.map(), refusal.to_string());
                result.findings.push(finding);
                result
            }
        }
    }

    /// The first error that stops an engine, or else the first that other engines are spared.
    fn obstacle(&self, findings: &[Finding], engine: Engine) -> Option<String> {
        let errors = findings.iter().filter(|finding| {
            finding.severity == Severity::Error
                && !self.allowed.contains(&finding.rule)
                && (finding.engines.is_empty() || finding.engines.contains(&engine))
        });
        let finding = (errors.clone().find(|finding| finding.stops_engine()))
            .or_else(|| errors.clone().find(|finding| !finding.engines.is_empty()))?;
        Some(format!("on {}, {}", finding.map, finding.message))
    }
}

/// A message without its advice, which is for the author and not for players.
fn first_clause(message: &str) -> String {
    message
        .split([';', '\n'])
        .next()
        .unwrap_or_default()
        .to_owned()
}

impl CheckResult {
    /// Adds what another engine's check has besides its findings.
    fn take_in(&mut self, other: Self) {
        (other.notes.into_iter()).for_each(|note| add_new(&mut self.notes, note));
        if self.failures.is_empty() {
            self.failures = other.failures;
        }
        if self.levels.is_empty() {
            self.levels = other.levels;
        }
    }

    /// For a mod's readme: the engines that it runs in, and for the others, why not. It is empty
    /// unless engines were asked for.
    pub fn readme_line(&self) -> String {
        let running = self
            .verdicts
            .iter()
            .filter(|verdict| verdict.obstacle.is_none());
        let titles = Vec::from_iter(running.map(|verdict| verdict.engine.title()));
        let runs = titles.split_last().map(|(last, others)| match others {
            [] => format!("Runs in {last}."),
            _ => format!("Runs in {} and {last}.", others.join(", ")),
        });
        let failing = self
            .verdicts
            .iter()
            .filter_map(|EngineVerdict { engine, obstacle }| {
                Some(format!(
                    "Does not run in {}: {}.",
                    engine.title(),
                    obstacle.as_ref()?
                ))
            });
        Vec::from_iter(runs.into_iter().chain(failing)).join(" ")
    }
}
