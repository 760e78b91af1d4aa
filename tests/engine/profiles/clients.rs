//! What players type, in each engine.

use qcvm_builtins::Engine::{self, Extended, Id, Ironwail, QuakeSpasm};
use qcvm_world::{Command, Destination, Flags, field};

use super::stage;
use crate::support::stage::{PLAYER, Plan, Stage};
use crate::support::vector;

/// It notes each command, and hands it back to the engine.
const HOOK: &str = "builtin clientcommand=440; string typed
    function SV_ParseClientCommand typed 1 1; call dprint typed ' '; call clientcommand self typed";

fn type_line(stage: &mut Stage, line: &str) {
    let command = Command::Client(line.as_bytes().into());
    stage.command(1, command).unwrap();
    stage.play(1);
}

fn is_god(stage: &Stage) -> bool {
    stage.get(PLAYER, field::FLAGS).contains(Flags::GOD_MODE)
}

#[test]
fn every_engine_takes_names_cheats_and_chat() {
    for (&engine, source) in Engine::ALL.iter().flat_map(|it| [(it, ""), (it, HOOK)]) {
        let mut stage = stage(engine, source);
        for line in ["name Ranger", "color 4", "god", "give s 9", "say hello"] {
            type_line(&mut stage, line);
        }
        let told = [Destination::Client(PLAYER), Destination::All].map(|to| stage.message(to));
        let told = String::from_utf8_lossy(&told.concat()).into_owned();
        assert_eq!(
            told.matches("Ranger: hello").count(),
            1,
            "{engine} {told:?}"
        );
        let values = [field::TEAM, field::SHELLS].map(|key| stage.get(PLAYER, key));
        assert_eq!((values, is_god(&stage)), ([5.0, 9.0], true), "{engine}");
    }
}

#[test]
fn the_game_is_offered_commands_where_the_engine_has_that_extension() {
    for (engine, setting, expected) in [
        (QuakeSpasm, "1", ""),
        (Id, "1", ""),
        (Ironwail, "0", ""),
        (Ironwail, "1", "vote yes "),
        (Extended, "1", "vote yes "),
    ] {
        let plan = Plan {
            source: HOOK,
            cvars: &[("pr_checkextension", setting)],
            ..Plan::default()
        };
        let mut stage = plan.start_in(engine);
        type_line(&mut stage, "vote yes");
        type_line(&mut stage, "Spawnbot");
        assert_eq!(stage.printed(), expected, "{engine} {setting}");
    }
}

#[test]
fn a_command_that_the_game_keeps_does_nothing_else() {
    let mut stage = stage(Ironwail, "function SV_ParseClientCommand");
    type_line(&mut stage, "god");
    assert!(!is_god(&stage));
}

#[test]
fn setpos_is_missing_in_1996_and_takes_brackets_in_ironwail() {
    for (engine, expected) in [
        (Id, [false, false]),
        (QuakeSpasm, [true, false]),
        (Ironwail, [true, true]),
    ] {
        let moves = |line| {
            let mut stage = stage(engine, "");
            type_line(&mut stage, line);
            stage.origin(PLAYER) == vector(1, 2, 300)
        };
        let lines = ["setpos 1 2 300", "setpos (1 2 300) (0 90 0)"];
        assert_eq!(lines.map(moves), expected, "{engine}");
    }
}
