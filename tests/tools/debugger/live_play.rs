//! Live play, `rewind`, `reload`, and keeping a history as an input file or a scenario.

use std::sync::Arc;

use qcvm_harness::disk::{OutputFile, shown};
use qcvm_harness::playtest::Bot;
use qcvm_harness::run::TraceFile;
use qcvm_harness::testing::Expectations;
use qcvm_harness::{Description, ReplCommand, Session};
use qcvm_test_support::players::Players;
use qcvm_world::{Command, Protocol};

use super::{ask, assert_has, refusal};
use crate::support::{Sandbox, assert_in_order, write_variant};

/// A session on a copy of the sample game, which a test can change on disk.
struct Game {
    sandbox: Sandbox,
    session: Session,
    expectations: Expectations,
    players: Arc<Players>,
}

impl Game {
    fn new(players: usize, slots: usize) -> Self {
        let sandbox = Sandbox::with_sample("game");
        let description = Description {
            progs: Some(sandbox.path("game")),
            map: vec!["sample".into()],
            players: Some(players),
            slots: Some(slots),
            ..Description::default()
        };
        let setup = description.load().unwrap();
        let (mut session, players) = (Session::new(&setup).unwrap(), Arc::<Players>::default());
        session
            .go_live(Protocol::default(), players.clone())
            .unwrap();
        let expectations = Expectations::with_transcript(&session, &setup);
        Self {
            sandbox,
            session,
            expectations,
            players,
        }
    }

    /// Gives the answer to the last line, and then its error. `~` is the sandbox.
    fn say(&mut self, lines: &str) -> String {
        let mut answer = Vec::new();
        let expand = |word: &str| match word.strip_prefix("~/") {
            Some(name) => format!("\"{}\"", shown(&self.sandbox.path(name))),
            None => word.into(),
        };
        let expand_line = |line: &str| Vec::from_iter(line.split(' ').map(expand)).join(" ");
        for line in &Vec::from_iter(lines.lines().map(expand_line)) {
            answer.clear();
            let command = ReplCommand::parse(line).unwrap().unwrap();
            if let Err(error) = self
                .expectations
                .execute(&mut self.session, &command, &mut answer)
            {
                answer.push(format!("error: {error}"));
            }
        }
        answer.join("\n")
    }

    /// The bot plays, and each player also turns in every tick, as one with a mouse does.
    fn play(&mut self, seed: u64, ticks: u64) {
        let mut bot = Bot::new(seed);
        self.say("tick 0");
        for _ in 0..ticks {
            let world = self.session.world();
            let mut commands = bot.commands(world).to_vec();
            let yaw = world.current_tick() as f32 * 0.37;
            let look = Command::Look {
                pitch: 0.0,
                yaw,
                roll: 0.5,
            };
            for player in 1..=world.settings().slot_count() {
                commands.insert(0, (player, look.clone()));
            }
            assert!(!self.tick_with(commands).contains("error"));
        }
    }

    fn tick_with(&mut self, commands: Vec<(usize, Command)>) -> String {
        self.players.give(commands);
        self.say("tick")
    }

    /// All the fields of all the entities.
    fn state(&self) -> String {
        state_of(&self.session)
    }
}

fn state_of(session: &Session) -> String {
    let world = session.world();
    let fields = Vec::from_iter(world.entities().map(|entity| session.fields(entity)));
    format!(
        "{} {} {fields:?}",
        world.current_tick(),
        world.random_state()
    )
}

#[test]
fn a_live_game_replays_to_the_bit_from_its_input_file() {
    let mut game = Game::new(0, 4);
    game.say("seed 5\nset coop 1\nplayer 2 join");
    game.play(1, 1500);
    game.say("player 1 cmd \"name \\xe1\\n#//\"\nconsole sv_gravity 300\nrewind 700 ticks\nconsole sv_gravity 400");
    game.play(2, 1500);
    assert_has(&game.say("save-input ~/a.input"), "Wrote ");
    game.sandbox
        .qcvm("run game --input a.input --trace replayed")
        .succeeds();

    let file = OutputFile::create(&game.sandbox.path("live")).unwrap();
    let mut trace = TraceFile::new(file, &game.session.setup().world());
    game.session.replay(&mut trace).unwrap();
    trace.finish().unwrap();
    assert!(game.sandbox.read("live") == game.sandbox.read("replayed"));
    assert_in_order(
        &game.sandbox.read("a.input"),
        &["ticks = 2300", "1 2 join", "801 0 console sv_gravity 400"],
    );
    assert_has(
        &game.say("player.health = 5\nsave-input ~/b.input"),
        "only as far as tick 2300",
    );
}

#[test]
fn going_back_keeps_live_input_and_rewinding_drops_it() {
    let mut game = Game::new(3, 4);
    game.play(1, 700);
    let earlier = game.state();
    game.play(2, 900);
    let later = game.state();
    game.say("goto 3\ngoto 1600");
    assert!(game.state() == later);
    assert_eq!(game.say("rewind 12.5s"), "At the end of tick 700.");
    assert!(game.state() == earlier);
    game.say("tick 900");
    assert!(game.state() != later);
    game.say("rewind 900 ticks");
    game.play(2, 900);
    assert!(game.state() == later);
    assert_eq!(game.say("rewind 9999s"), "At the end of tick 0.");
}

#[test]
fn rewinding_keeps_what_was_typed_before_the_dropped_ticks() {
    let mut session = super::session();
    assert_has(
        &refusal(&mut session, "rewind 1s"),
        "nothing has been played",
    );
    ask(
        &mut session,
        "tick 5\ncall hurt(player, 1)\ntick 5\ncall hurt(player, 10)\ntick\nrewind 6 ticks\ntick 20",
    );
    assert_eq!(ask(&mut session, "print player.health"), "99");
    // The input file is not history, so it goes on.
    assert_eq!(ask(&mut session, "print player.velocity_y > 0"), "1");
    assert_has(
        &ask(&mut session, "break PlayerPreThink\ncontinue\nrewind 0s"),
        "end of tick 25.",
    );
}

#[test]
fn a_stop_within_a_tick_loses_no_command_and_a_bad_command_changes_nothing() {
    let mut game = Game::new(1, 1);
    game.say("tick\nbreak ClientKill");
    let kill = vec![(1, Command::Client(b"kill"[..].into()))];
    assert_has(&game.tick_with(kill), "Breakpoint 1");
    assert_has(
        &game.tick_with(vec![(1, Command::Impulse(3.0))]),
        "end of tick 2",
    );
    assert_eq!(
        game.say("tick\nprint player.impulse + player.deadflag"),
        "4"
    );
    for bad in [(1, Command::Impulse(f32::NAN)), (2, Command::God)] {
        assert_has(&game.tick_with(vec![bad]), "error: ");
        assert_eq!(
            (game.session.world().current_tick(), game.session.failure()),
            (3, None)
        );
    }
}

#[test]
fn reload_repeats_the_history_and_says_where_it_first_differs() {
    let mut game = Game::new(1, 1);
    game.say("tick 30\nlet hero = player\ncall hurt(hero, 5)\nplayer.frags = 3\ntick 10\nplayer jump 1\ntick 10");
    game.say("break player_jump if self.health > 0\nwatch player.origin_z\nexpect sound \"sample/jump.wav\"");
    let (before, points) = (game.state(), game.say("break"));
    assert_in_order(
        &game.say("reload"),
        &[
            "has not changed",
            "the same up to tick 50",
            "end of tick 50",
        ],
    );
    assert!(game.state() == before);

    write_variant(&game.sandbox, "game", "JUMP_SPEED", 100.0);
    let parts = [
        "first differs in tick 41",
        "#1 (player) origin",
        "velocity",
        "new: ",
        "player_jump",
    ];
    assert_in_order(&game.say("reload"), &parts);
    assert_eq!(
        game.say("print hero.health + hero.frags + JUMP_SPEED"),
        "198"
    );
    assert_eq!(game.say("expect sound \"sample/jump.wav\" 1 time"), "");
    assert_eq!(game.say("break"), points);
    assert_has(&game.say("reverse-continue"), "Watch 2");
    assert_has(&game.say("delete 2\nreverse-continue"), "Breakpoint 1");
    assert_in_order(
        &game.say("self.frags = 9\nreload"),
        &["`self.frags = 9` could not be repeated", "At the end"],
    );
}

#[test]
fn a_reload_that_fails_loses_nothing() {
    let mut game = Game::new(2, 3);
    game.play(1, 300);
    game.say("player.frags = 3");
    game.play(2, 900);
    let before = game.state();
    game.sandbox.write("game/progs.dat", "damaged");
    assert_has(&game.say("reload"), "error: ");
    // The engine cannot move a player by this.
    write_variant(&game.sandbox, "game", "MOVETYPE_WALK", 99.0);
    assert_has(&game.say("reload"), "the old code stays");
    assert!(game.state() == before);
    write_variant(&game.sandbox, "game", "MOVETYPE_WALK", 3.0);
    assert_has(&game.say("reload"), "the same up to tick 1200");
    assert!(game.state() == before);
}

#[test]
fn a_saved_stretch_is_the_same_game() {
    let mut game = Game::new(1, 4);
    game.play(3, 2000);
    game.say(
        "let unused = 1\nlet hero = player\nhero.frags = 3\nwait until time > 0 && tick > 2005",
    );
    game.play(4, 3000);
    assert_in_order(
        &game.say("save-test ~/a last 45s"),
        &["a.input, with ticks 1766 to 5006", "It passes now"],
    );
    let text = game.sandbox.read("a.qct");
    assert_in_order(
        &text,
        &[
            "slots 4",
            "tick 1766",
            "test a",
            "origin ~=",
            "let hero",
            " join",
        ],
    );
    assert!(
        !text.contains("unused") && !text.contains(" look "),
        "{text}"
    );

    let path = game.sandbox.path("a.qct");
    let mut replayed = Session::new(game.session.setup()).unwrap();
    let scenario = qcvm_harness::testing::Scenario::read(&path).unwrap();
    scenario
        .replay(usize::MAX, &mut replayed, &mut Expectations::default())
        .unwrap();
    assert!(state_of(&replayed) == game.state());
    assert_has(&game.say("save-test ~/a"), "already exists");
}

#[test]
fn a_saved_stretch_fails_until_the_bug_is_mended_and_if_it_never_gets_there() {
    let mut game = Game::new(1, 1);
    write_variant(&game.sandbox, "game", "MOVETYPE_TOSS", 99.0);
    game.say("reload\ntick 0");
    let run = Command::Move {
        forward: 100.0,
        side: 0.0,
        up: 0.0,
    };
    game.tick_with(vec![(1, run)]);
    game.say("tick 30\nplayer move 0 0 0\nwait 20s");
    let kill = vec![(1, Command::Client(b"kill"[..].into()))];
    assert_has(&game.tick_with(kill), "movetype 99");
    assert_in_order(
        &game.say("save-test ~/bug"),
        &["It fails now", "movetype 99"],
    );
    game.sandbox
        .qcvm("test bug.qct --progs game")
        .shows(1, &["movetype 99"]);

    write_variant(&game.sandbox, "game", "MOVETYPE_TOSS", 6.0);
    assert_in_order(
        &game.say("reload"),
        &["tick 1472", "movetype 99", "It no longer fails"],
    );
    game.sandbox.qcvm("test bug.qct --progs game").succeeds();
    write_variant(&game.sandbox, "game", "MOVETYPE_WALK", 0.0);
    game.sandbox
        .qcvm("test bug.qct --progs game")
        .shows(1, &["player.origin ~="]);
}
