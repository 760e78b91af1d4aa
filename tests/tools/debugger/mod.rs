//! The debugger, its languages and its commands, on the sample game.

mod clients;
mod command_line;
mod expressions;
mod history;
mod live_play;
mod stopping;

use qcvm_harness::{Description, ReplCommand, Script, Session, Setup};
use qcvm_world::{Settings, World};

fn sample() -> (Setup, World, Script) {
    let setup = Description::default().load().unwrap();
    let world = World::new(setup.game().clone(), Settings::default()).unwrap();
    let script = setup.script().clone();
    (setup, world, script)
}

/// The sample with its walk, about to spawn.
fn session() -> Session {
    let walk = concat!(env!("CARGO_MANIFEST_DIR"), "/sample/game/walk.input");
    let description = Description {
        input: Some(walk.into()),
        ..Description::default()
    };
    Session::new(&description.load().unwrap()).unwrap()
}

/// Runs commands, a line each, and gives the answer to the last.
fn attempt(session: &mut Session, lines: &str) -> qcvm_harness::Result<String> {
    let mut answer = Vec::new();
    for line in lines.lines() {
        if let Some(command) = ReplCommand::parse(line)? {
            answer.clear();
            session.execute(&command, &mut answer)?;
        }
    }
    Ok(answer.join("\n"))
}

#[track_caller]
fn ask(session: &mut Session, lines: &str) -> String {
    attempt(session, lines).unwrap_or_else(|error| panic!("{lines}\n{error}"))
}

#[track_caller]
fn refusal(session: &mut Session, lines: &str) -> String {
    attempt(session, lines).unwrap_err().to_string()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}
