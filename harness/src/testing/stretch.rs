//! A scenario made from a session's history, whose test is the last stretch of it.
//!
//! The game is played from its start, since nothing less is exact. Turning and walking, and all
//! the input before the stretch, go into an input file. The rest is in the test, line by line.

use std::path::Path;

use qcvm_world::{Command, World, field, text};

use super::expectations::Expectations;
use super::scenario::Scenario;
use super::transcript::{file_line, test_heading};
use crate::debugger::{LoggedCommand, Session};
use crate::disk::{OutputFile, command_line, shown};
use crate::error::{Error, Result};
use crate::language::command::{Action, Duration};
use crate::run::{Presence, Script, scenario_line, scenario_lines};
use crate::space::place_in_words;

const USUAL_LENGTH: Duration = Duration::Seconds(10.0);
/// How far a player may be from where the recording had it: half of its width.
const TOLERANCE: u32 = 16;

/// A line of the scenario, which is typed after one tick and ends in the same or a later one.
struct Step {
    tick: u64,
    last_tick: u64,
    line: String,
}

/// Writes a scenario and its input file, neither of which exists yet, and says how the test fares.
pub(super) fn save(
    session: &Session,
    [path, input_path]: [&Path; 2],
    length: Option<Duration>,
) -> Result<Vec<String>> {
    let (Some(last), Some(map)) = (session.tick(), session.first_map()) else {
        return Err(Error::Usage("there is nothing to save yet".into()));
    };
    let (kept, mut notes) = kept_commands(session);
    let mut steps = Vec::from_iter(kept.iter().filter_map(|entry| {
        let (tick, last_tick) = entry.tick.zip(entry.last_tick)?;
        Some(Step {
            tick,
            last_tick,
            line: entry.command.to_string(),
        })
    }));
    // What was only typed is short enough to read whole.
    let has_input = session.inputs(last).any(|input| !input.given.is_empty());
    let length = length.or(has_input.then_some(USUAL_LENGTH));
    let rate = session.world().settings().rate;
    let start = length.map_or(0, |length| last.saturating_sub(length.ticks(rate).max(1)));
    let start = (steps.iter().find(|step| step.last_tick > start))
        .map_or(start, |step| step.tick.min(start));
    let mut file = OutputFile::create(path)?;
    let input = share_out_input(session, start, last, &mut steps);

    let mut lines = scenario_lines(session.first_world(), map)?;
    if let Some(save) = session.first_save() {
        lines[0] = file_line("load", save, path);
    }
    let before_spawn = kept.iter().filter(|entry| entry.tick.is_none());
    lines.extend(before_spawn.map(|entry| entry.command.to_string()));
    if !input.is_empty() {
        lines.push("// Turning and walking, and all that the players did before the test.".into());
        lines.push(file_line("input", input_path, path));
    }
    let (lead_in, stretch) = steps.split_at(steps.partition_point(|step| step.tick < start));
    lines.extend(with_ticks(lead_in, 0, start, has_input));
    lines.push(format!("\n{}", test_heading(path)));
    let mut test = Vec::new();
    if start > 0 {
        let mut earlier = session.clone();
        earlier.go_to(session.end_of_tick(start)?, &mut ())?;
        test = place_checks(earlier.world());
    }
    test.extend(with_ticks(stretch, start, last, has_input));
    if let Some(failure) = session.failure() {
        let problem = text::name(failure.kind().to_string().as_bytes());
        test.push(format!(
            "// When this was saved, the game failed here: {problem}"
        ));
    }
    lines.extend(test.iter().map(|line| format!("    {line}")));
    let contents = lines.join("\n") + "\n";
    let scenario = Scenario::parse(contents.as_bytes(), path)?;
    file.append(contents.as_bytes())?;
    if !input.is_empty() {
        OutputFile::write_whole(input_path, input.as_bytes())?;
    }
    file.finish()?;

    let beside = (!input.is_empty()).then(|| format!(" and {}", shown(input_path)));
    let (name, beside) = (shown(path), beside.unwrap_or_default());
    let run = command_line(&["test", &name]);
    notes.insert(
        0,
        format!(
            "Wrote {name}{beside}, with ticks {start} to {last} as the test; run it with `{run}`."
        ),
    );
    let has_check = kept.iter().any(|entry| entry.command.0.is_check());
    notes.push(verdict(session, &scenario, has_check)?);
    Ok(notes)
}

/// The typed commands that the scenario needs, and a note for each that it cannot have.
fn kept_commands(session: &Session) -> (Vec<&LoggedCommand>, Vec<String>) {
    let (mut kept, mut notes) = (Vec::<&LoggedCommand>::new(), Vec::new());
    for entry in session.logged().iter().rev() {
        let is_used = |name: &str| kept.iter().any(|later| later.command.mentions(name));
        match &entry.command.0 {
            Action::Let(name, _) if !is_used(name) => {}
            // These wait for a tick that has not been played.
            Action::Player(..) | Action::PlayerAt(..) if entry.tick == session.tick() => {}
            _ if entry.is_repeatable => kept.push(entry),
            _ => notes.push(format!(
                "`{}` is left out, since it was typed while QuakeC was running.",
                entry.command
            )),
        }
    }
    kept.reverse();
    notes.reverse();
    (kept, notes)
}

/// Adds to the steps what the players did in the stretch, and gives the input file for the rest.
fn share_out_input(session: &Session, start: u64, last: u64, steps: &mut Vec<Step>) -> String {
    let (mut text, mut presence) = (String::new(), Presence::of(session.first_world()));
    let waits = steps.iter().filter(|step| step.last_tick > step.tick);
    let waits = Vec::from_iter(waits.map(|step| step.tick + 1..=step.last_tick));
    for input in session.inputs(last) {
        for (player, command) in &input.typed {
            presence.follow(*player, command);
        }
        let has_lines = input.tick > start && !waits.iter().any(|wait| wait.contains(&input.tick));
        let mut filed = Vec::new();
        for (player, command) in input.given {
            if !presence.follow(player, &command) {
                continue;
            } else if !has_lines || matches!(command, Command::Look { .. } | Command::Move { .. }) {
                filed.push((player, command));
                continue;
            }
            // A scenario's lines come before its file's, so what this one overrides must go.
            filed.retain(|(other, earlier)| {
                let overrides = matches!(
                    (&command, earlier),
                    (Command::Join, _) | (Command::LookAt(_), Command::Look { .. })
                );
                *other != player || !overrides
            });
            let (tick, line) = (input.tick - 1, scenario_line(player, &command));
            steps.push(Step {
                tick,
                last_tick: tick,
                line,
            });
        }
        text.extend(
            (filed.iter()).map(|(player, command)| Script::line(input.tick, *player, command)),
        );
    }
    steps.sort_by_key(|step| step.tick);
    text
}

/// The lines of some steps, with the ticks that lead from `now` through them to `last`.
fn with_ticks(steps: &[Step], mut now: u64, last: u64, has_input: bool) -> Vec<String> {
    let (mut lines, mut has_waited) = (Vec::new(), false);
    let lines_and_end = steps
        .iter()
        .map(|step| (step.tick, Some(step)))
        .chain([(last, None)]);
    for (tick, step) in lines_and_end {
        match tick.saturating_sub(now) {
            0 => {}
            // Under other code a `wait until` ends in another tick, and the input does not wait for it.
            _ if std::mem::take(&mut has_waited) && has_input => lines.push(format!("goto {tick}")),
            count => lines.push(format!("tick {count}")),
        }
        if let Some(step) = step {
            lines.push(step.line.clone());
            (now, has_waited) = (
                now.max(step.last_tick),
                has_waited || step.last_tick > step.tick,
            );
        }
    }
    lines
}

/// Without these, a game that went another way and never met the fault would pass.
fn place_checks(world: &World) -> Vec<String> {
    let mut lines = vec![
        "// If these fail, the input no longer leads here: something earlier has changed.".into(),
        format!(
            "expect mapname == {}",
            text::quoted(world.map_name().as_bytes())
        ),
    ];
    for player in world.players() {
        let place = place_in_words(world.get(player, field::ORIGIN));
        let name = if player.0 == 1 {
            "player".into()
        } else {
            format!("player{}", player.0)
        };
        lines.push(format!(
            "expect {name}.origin ~= '{place}' within {TOLERANCE}"
        ));
    }
    lines.push("// The last stretch of the game.".into());
    lines
}

/// Plays the scenario under the session's program, and says what came of it.
fn verdict(session: &Session, scenario: &Scenario, has_check: bool) -> Result<String> {
    let (mut fresh, mut expectations) = (Session::new(session.setup())?, Expectations::default());
    fresh.play_input(Script::default())?;
    let mut played = scenario.play_set_up(usize::MAX, &mut fresh, &mut expectations);
    for test in scenario.tests.iter() {
        played = played.and_then(|()| {
            scenario.play_test(test, &mut fresh, &mut expectations, &mut |_, _, _| Ok(()))
        });
    }
    Ok(match played {
        Ok(()) if has_check => "It passes now.".into(),
        Ok(()) => {
            "It passes now. With no `expect` of yours, it shows only that the game does not fail."
                .into()
        }
        Err((line, error)) => {
            let problem = error.to_string();
            format!(
                "It fails now, on line {}: {}",
                line.number,
                problem.lines().next().unwrap_or_default()
            )
        }
    })
}
