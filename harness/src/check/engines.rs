//! One check in several engines: each fault once, and which engines the game runs in.

use std::collections::BTreeMap;

use qcvm_builtins::Engine;

use super::finding::Finding;
use super::monitor::OBJECT_ERROR;
use super::rule::{Rule, Severity};
use super::survey::{CheckPlan, CheckResult, add_new};
use crate::run::listed;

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
        let (mut all, mut places, mut rounds) =
            (CheckResult::default(), BTreeMap::new(), Vec::new());
        for (round, &engine) in self.engines.iter().enumerate() {
            let mut result =
                self.survey_in(engine, &mut |done| progress(round * self.maps.len() + done));
            let (mut own, mut repeats) = (Vec::new(), BTreeMap::new());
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
                let repeat = *repeats
                    .entry(key.clone())
                    .and_modify(|it| *it += 1)
                    .or_insert(0);
                let place = *places.entry((key, repeat)).or_insert_with(|| {
                    all.findings.push(finding.clone());
                    all.findings.len() - 1
                });
                all.findings[place].engines.push(engine);
                own.push((place, finding));
            }
            let unchecked = (result.failures.first()).map(|it| first_clause(&it.to_string()));
            rounds.push((engine, own, unchecked));
            all.take_in(result);
        }
        for finding in &mut all.findings {
            if finding.engines == self.engines {
                finding.engines.clear();
            }
        }
        for (engine, own, unchecked) in rounds {
            let refusal = engine
                .profile()
                .program_refusal(self.setup.game().program());
            let obstacle = (refusal.as_deref().map(first_clause))
                .or_else(|| self.obstacle(&own, &all.findings))
                .or(unchecked);
            all.verdicts.push(EngineVerdict { engine, obstacle });
        }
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

    /// The first error that stops an engine, or else the first that other engines are spared. `own`
    /// has that engine's findings in its own words, each with its place among `all`.
    fn obstacle(&self, own: &[(usize, Finding)], all: &[Finding]) -> Option<String> {
        let mut errors = own.iter().filter(|(_, finding)| {
            finding.severity == Severity::Error && !self.allowed.contains(&finding.rule)
        });
        let (_, finding) = (errors.clone().find(|(_, finding)| finding.stops_engine()))
            .or_else(|| errors.find(|(place, _)| !all[*place].engines.is_empty()))?;
        Some(format!(
            "on {}, {}",
            finding.map,
            first_clause(&finding.message)
        ))
    }
}

/// A message without its advice, which is for the author, and without the engine's name, which the
/// readme's line has already.
fn first_clause(message: &str) -> String {
    let ends = [";", "\n", ", which the `"].map(|end| message.find(end));
    message[..ends.into_iter().flatten().min().unwrap_or(message.len())].to_owned()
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
        let mut groups = vec![(&None, Vec::new())];
        for EngineVerdict { engine, obstacle } in &self.verdicts {
            match groups.iter_mut().find(|(known, _)| *known == obstacle) {
                Some((_, titles)) => titles.push(engine.title()),
                None => groups.push((obstacle, vec![engine.title()])),
            }
        }
        let sentences = groups.iter().filter_map(|(obstacle, titles)| {
            Some(match obstacle {
                None => format!("Runs in {}.", listed(titles, "and")?),
                Some(reason) => format!("Does not run in {}: {reason}.", listed(titles, "or")?),
            })
        });
        Vec::from_iter(sentences).join(" ")
    }
}
