//! How one build plays in two engines.

use qcvm_harness::comparison::{EngineComparison, RuleDifference};
use serde_json::{Value, json};

use crate::render::counted;

const MAX_CONSEQUENCES: usize = 4;

fn difference(found: &RuleDifference, names: [&str; 2], ticks: u64) -> String {
    let width = names[0].len().max(names[1].len());
    let sides = |values: &[String; 2]| {
        let lines = names.iter().zip(values);
        String::from_iter(lines.map(|(name, value)| format!("    {name:>width$}: {value}\n")))
    };
    let mut text = format!("rule: {}\n{}", found.rule.subject, sides(&found.rule.sides));
    text += &match found.consequences.is_empty() {
        true => format!("by tick {ticks}, a player would notice nothing\n"),
        false => format!("by tick {ticks}, a player would notice:\n"),
    };
    for consequence in found.consequences.iter().take(MAX_CONSEQUENCES) {
        text += &format!("  {}\n{}", consequence.subject, sides(&consequence.values));
    }
    if found.consequences.len() > MAX_CONSEQUENCES {
        text += &format!(
            "  and {} more\n",
            found.consequences.len() - MAX_CONSEQUENCES
        );
    }
    match found.rule.is_incidental {
        true => {
            text + "That happens with other seeds too. `qcvm check` finds uses of removed entities.\n\n"
        }
        false => {
            text + &format!(
                "first difference in {}\n\n",
                found.divergence.describe(names)
            )
        }
    }
}

pub fn comparison(comparison: &EngineComparison) -> String {
    let (names, ticks) = (comparison.engines.map(|it| it.name()), comparison.ticks);
    let mut text = String::new();
    for (name, failure) in names.iter().zip(&comparison.failures) {
        text.extend(
            failure
                .iter()
                .map(|(_, error)| format!("{name} stops: {error}\n\n")),
        );
    }
    text.extend((comparison.differences.iter()).map(|found| difference(found, names, ticks)));
    if comparison.is_equal() {
        text += &format!("equal for {}\n", counted(ticks as usize, "tick"));
    }
    let set_aside = (comparison.set_aside.iter()).map(|found| {
        format!(
            "  {}, from tick {}\n",
            found.rule.subject, found.divergence.tick
        )
    });
    match String::from_iter(set_aside) {
        lines if lines.is_empty() => text,
        lines => {
            text + "made alike, since they change this run only as another seed would:\n" + &lines
        }
    }
}

pub fn comparison_json(comparison: &EngineComparison) -> Value {
    let rules = |found: &[RuleDifference]| {
        Value::from_iter(found.iter().map(|found| {
            json!({
                "rule": found.rule.subject,
                "sides": found.rule.sides,
                "tick": found.divergence.tick,
                "differences": found.divergence.differences,
                "consequences": found.consequences,
            })
        }))
    };
    let failures = (comparison.failures.each_ref()).map(|failure| {
        failure
            .as_ref()
            .map(|(tick, error)| json!({"tick": tick, "error": error}))
    });
    json!({
        "equal": comparison.is_equal(),
        "engines": comparison.engines.map(|engine| engine.name()),
        "ticks": comparison.ticks,
        "failures": failures,
        "rules": rules(&comparison.differences),
        "set_aside": rules(&comparison.set_aside),
    })
}
