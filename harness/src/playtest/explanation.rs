//! Turning a history in which two builds part into a sentence, and a test that tells them apart.

use std::path::Path;

use qcvm_world::{Command, text};

use super::reproduction::{History, WrittenScenario};
use crate::comparison::BuildPair;
use crate::comparison::{Difference, Divergence};
use crate::error::Result;
use crate::excerpt::shortened;
use crate::run::{Setup, listed};
use crate::testing::{Scenario, Suite, SuiteOptions};

/// How long both builds go on, for something that `expect` can see, after other draws or messages.
const SECONDS_TO_SHOW: f64 = 3.0;
const MOST_TRIED: usize = 6;
const MOST_EXPECTED: usize = 3;
const MOST_DEEDS: usize = 4;
const LONGEST_VALUE: usize = 80;

/// One distinct way in which two builds differ.
#[derive(Clone, Debug)]
pub struct FoundDifference {
    /// What the players did, what differed, and which statement wrote it.
    pub sentence: String,
    /// The map that it starts on.
    pub map: String,
    /// The first tick that differs.
    pub divergence: Divergence,
    /// How many commands the scenario gives its players.
    pub input_lines: usize,
    /// It passes on the old build and fails on the new one.
    pub scenario: WrittenScenario,
    /// What two findings of one difference have in common.
    pub(super) cause: (String, [Option<String>; 2]),
}

pub(super) fn explain(
    setups: [&Setup; 2],
    pair: &BuildPair,
    mut history: History,
    suspect: Option<&str>,
) -> Result<Option<FoundDifference>> {
    let bases = setups.map(Setup::world);
    let script = history.script();
    let (opening, map) = (history.opening, history.map.clone());
    let compare = |pair: &BuildPair, ticks: u64| -> Result<Option<Divergence>> {
        let worlds = [opening.world(&bases[0])?, opening.world(&bases[1])?];
        Ok(pair
            .compare(worlds, &map, &script, ticks, &mut |_| ())?
            .divergence)
    };
    let Some(divergence) = compare(pair, history.tick)? else {
        return Ok(None);
    };
    let mut closing = telling_lines(setups, &history, &divergence)?;
    let last = history.tick + (SECONDS_TO_SHOW * bases[1].settings().rate) as u64;
    // Going on may lead to a map that is missing, and a snapshot serves then.
    if closing.is_empty()
        && let Ok(Some(later)) = compare(&pair.ignoring(&["rng", "message"]), last)
    {
        let longer = History {
            tick: later.tick,
            ..history.clone()
        };
        closing = telling_lines(setups, &longer, &later)?;
        history.tick = if closing.is_empty() {
            history.tick
        } else {
            later.tick
        };
    }
    if closing.is_empty() {
        closing.push("snapshot old brief".into());
    }
    closing.extend(history.expected_errors(&bases[0])?);
    // The game's own statement says more than what the engine made of it.
    let is_direct = |it: &&Difference| {
        it.writers
            .iter()
            .flatten()
            .any(|by| by.contains(", in tick"))
    };
    let all = &divergence.differences;
    let is_failure = |it: &&Difference| it.values.iter().any(|value| value.starts_with("error "));
    // One more entity gives others new numbers, and their fields then differ for no other reason.
    let is_another_entity = |it: &&Difference| it.field == "classname";
    let told = (all.iter().find(is_failure))
        .or(all.iter().find(is_another_entity))
        .or(all.iter().find(is_direct));
    let Some(told) = told.or(all.first()) else {
        return Ok(None);
    };
    let mut sentence = sentence(&history, divergence.tick, told);
    if let Some(name) = suspect.filter(|name| !sentence.contains(&format!(" {name} at "))) {
        sentence += &format!(" The change that ran last before it is in {name}.");
    }
    let comment = format!(
        "Found by `qcvm diff --bot`. It passes on the old build and fails on the new.\n{sentence}"
    );
    let parts = [
        told.classname.as_deref().unwrap_or_default(),
        told.field.trim_start_matches("global."),
    ];
    let parts = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty()));
    let place = |writer: &String| {
        writer
            .split(", in tick")
            .next()
            .unwrap_or_default()
            .to_owned()
    };
    Ok(Some(FoundDifference {
        scenario: history.scenario(&bases[0], &parts, &comment, &closing)?,
        cause: (
            told.field.clone(),
            told.writers.each_ref().map(|it| it.as_ref().map(place)),
        ),
        input_lines: history.lines.len(),
        sentence,
        map,
        divergence,
    }))
}

/// The `expect` lines that pass on the old build and fail on the new one, found by trying them.
fn telling_lines(
    setups: [&Setup; 2],
    history: &History,
    divergence: &Divergence,
) -> Result<Vec<String>> {
    let (mut lines, base) = (Vec::new(), setups[0].world());
    let errors = history.expected_errors(&base)?;
    for line in divergence
        .differences
        .iter()
        .flat_map(candidates)
        .take(MOST_TRIED)
    {
        let closing = Vec::from_iter([&line].into_iter().chain(&errors).cloned());
        let written = history.scenario(&base, &[], "", &closing)?;
        let passes = |setup: &Setup| -> Result<bool> {
            let scenario = Scenario::parse(written.text.as_bytes(), Path::new("found.qct"))?;
            let suite = Suite::new(setup, vec![scenario], SuiteOptions::default())?;
            Ok(suite.run(&|| ()).failures().next().is_none())
        };
        if matches!(passes(setups[0]), Ok(true)) && matches!(passes(setups[1]), Ok(false)) {
            // A failure of either build ends the test, so no line can follow.
            let is_failure = line.contains("expect error") || line == "expect no error";
            lines.push(line);
            if is_failure || lines.len() == MOST_EXPECTED {
                break;
            }
        }
    }
    Ok(lines)
}

fn candidates(difference: &Difference) -> Vec<String> {
    let ([old, new], field) = (&difference.values, difference.field.as_str());
    let place = match (difference.entity, field.strip_prefix("global.")) {
        (Some(slot), _) if field == "(slot)" => {
            let sign = if old == "free" { "!=" } else { "==" };
            let classname = text::quoted(
                difference
                    .classname
                    .as_deref()
                    .unwrap_or_default()
                    .as_bytes(),
            );
            return vec![format!("expect #{slot}.classname {sign} {classname}")];
        }
        (Some(slot), _) => format!("#{slot}.{field}"),
        (None, Some(global)) => global.to_owned(),
        (None, None) if new.starts_with("error ") && !old.starts_with("error ") => {
            return vec!["expect no error".into()];
        }
        (None, None) => {
            let lines = [("", old), ("no ", new)].map(|(word, line)| event_claim(word, line));
            return lines.into_iter().flatten().collect();
        }
    };
    vec![match old.as_bytes() {
        b"()" => format!("expect !{place}"),
        [b'"', ..] => format!("expect {place} == {old}"),
        _ if old.contains(' ') => format!("expect {place} == '{old}'"),
        _ => format!("expect {place} == {}", old.trim_end_matches("()")),
    }]
}

fn event_claim(word: &str, line: &str) -> Option<String> {
    let kind = match line.split(' ').next()? {
        "bprint" | "sprint" | "centerprint" => "print",
        kind @ ("sound" | "level" | "error") => kind,
        _ => return None,
    };
    let quoted = line.get(line.find('"')?..=line.rfind('"')?)?;
    Some(format!("expect {word}{kind} {quoted}"))
}

fn sentence(history: &History, tick: u64, difference: &Difference) -> String {
    let mut deeds = Vec::new();
    for line in history.lines.iter().filter(|line| line.tick <= tick) {
        let deed = match line.command {
            Command::Teleport(_) => "teleports".into(),
            Command::Move { forward, side, up } if [forward, side, up] != [0.0; 3] => {
                "moves".into()
            }
            Command::Attack(true) => "fires".into(),
            Command::Jump(true) => "jumps".into(),
            Command::Impulse(impulse) => format!("sends impulse {impulse}"),
            Command::Join => "joins".into(),
            Command::Leave => "leaves".into(),
            Command::Client(ref typed) => format!("types `{}`", text::name(typed)),
            Command::Console(ref typed) => format!("waits through `{}`", text::name(typed)),
            Command::God => "turns on god mode".into(),
            Command::Give(supply, amount) => format!("is given {amount} {supply:?}").to_lowercase(),
            Command::GiveWeapon(key) => format!("is given weapon {key}"),
            _ => continue,
        };
        deeds.retain(|earlier| *earlier != deed);
        deeds.push(deed);
    }
    if deeds.len() > MOST_DEEDS {
        deeds.splice(
            ..=deeds.len() - MOST_DEEDS,
            ["plays for a while".to_owned()],
        );
    }
    let play = match listed(&deeds, "and") {
        None => "with no input".to_owned(),
        Some(deeds) => format!("after a player {deeds}"),
    };
    let field = difference.field.trim_start_matches("global.");
    let thing = match (difference.entity, &difference.classname, field) {
        (Some(slot), classname, _) => {
            let class = classname
                .as_ref()
                .map(|name| format!(" ({name})"))
                .unwrap_or_default();
            let part = if field == "(slot)" {
                String::new()
            } else {
                format!("the {field} of ")
            };
            format!("{part}#{slot}{class}")
        }
        (None, _, "rng") => "the random state".to_owned(),
        (None, _, "event") => "an event".to_owned(),
        (None, _, name) => name.to_owned(),
    };
    let [old, new] = difference
        .values
        .clone()
        .map(|value| shortened(value, LONGEST_VALUE));
    let names_statement = |by: &&String| by.contains(" at ");
    let writer = match difference.writers.each_ref().map(Option::as_ref) {
        [_, Some(by)] if names_statement(&by) => format!("; {by}"),
        [Some(by), _] if names_statement(&by) => format!("; in the old build, {by}"),
        _ => String::new(),
    };
    let writer = writer.split(", in tick").next().unwrap_or_default();
    format!(
        "On {}, {play}, in tick {tick} {thing} is {new} where it was {old}{writer}.",
        history.map
    )
}
