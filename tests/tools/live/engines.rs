//! A served session in each engine.

use qcvm_builtins::Engine;
use qcvm_harness::Description;
use qcvm_vm::Entity;
use qcvm_world::{Protocol, field};

use super::playing::Game;
use crate::engines::game;
use crate::support::Sandbox;

fn serve(engine: Engine, sandbox: &Sandbox) -> Game {
    let description = Description {
        progs: Some(sandbox.path("mod")),
        map: vec!["start".into()],
        engine: Some(engine),
        ..Description::default()
    };
    Game::serve_game(Protocol::FitzQuake, description)
}

#[test]
fn a_client_joins_talks_and_dies_in_every_engine() {
    for &engine in Engine::ALL {
        let description = Description {
            engine: Some(engine),
            ..Description::default()
        };
        let mut game = Game::serve_game(Protocol::NetQuake, description);
        let remote = game.join("Ranger");
        remote.client().command("say hello");
        remote.client().command("kill");
        for line in ["Ranger: hello\n", "Ranger dies."] {
            game.play_until(|_| remote.client().printed.contains(line));
        }
        game.assert_replays();
    }
}

#[test]
fn a_game_gets_commands_that_are_its_own() {
    let source = "builtin clientcommand=440; string typed
        function SV_ParseClientCommand typed 1 1
        call sprint self 'got ' typed '\\n'; call clientcommand self typed";
    let sandbox = game(source, "");
    for engine in [Engine::Ironwail, Engine::Extended] {
        let mut game = serve(engine, &sandbox);
        let remote = game.join("Ranger");
        remote.client().command("vote yes");
        game.play_until(|_| remote.client().printed.contains("got vote yes\n"));
        game.assert_replays();
    }
}

#[test]
fn a_client_loads_the_level_again_after_a_late_precache() {
    let source =
        "function ClientKill; call precache_model 'late.mdl'; call setmodel self 'late.mdl'";
    let sandbox = game(source, "");
    let mut game = serve(Engine::Extended, &sandbox);
    let remote = game.join("Ranger");
    remote.client().command("kill");
    game.play_until(|world| {
        let client = remote.client();
        client.levels == 2 && client.is_in_game() && world.get(Entity(1), field::MODEL_INDEX) > 0.0
    });
    game.assert_replays();
}
