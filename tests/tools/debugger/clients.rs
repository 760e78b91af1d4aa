//! Joining, leaving and clients' commands, each rule as QuakeSpasm's server has it.

use qcvm_harness::run::Input;
use qcvm_harness::{Description, Script, Session};
use qcvm_world::Command;

use super::{ask, assert_has, refusal, sample};
use crate::support::Sandbox;

/// Carries out commands parted by ` | `, of which an `expect` must hold, with three slots and one player.
#[track_caller]
fn play(lines: &str) -> Session {
    let mut session = Session::new(&Description::default().load().unwrap()).unwrap();
    ask(
        &mut session,
        &format!("slots 3\n{}", lines.replace(" | ", "\n")),
    );
    session
}

/// The trace of a run with two slots, one player and this input.
fn trace(input: &str) -> String {
    let sandbox = Sandbox::empty();
    sandbox.write("a.input", input);
    sandbox
        .qcvm("run --slots 2 --ticks 20 --input a.input --trace a.trace")
        .succeeds();
    sandbox.read("a.trace")
}

#[test]
fn slots_are_kept_for_players_who_join_later() {
    play(
        r#"expect find(classname, "player") == #1 && !#2.classname && !#3.classname && #4.classname
        player 3 join | tick
        expect player3.netname == "player3" && player3.colormap == 3 && player3.team == 1
        expect player3.health == 100 && !player2.classname"#,
    );
    play(
        r#"players 0 | tick 5 | expect count(classname, "player") == 0
        player join | tick | expect player.health == 100"#,
    );
    Sandbox::empty()
        .qcvm("run --slots 17")
        .fails(2, &["at most 16 players"]);
    Sandbox::empty()
        .qcvm("run --slots 2 --save a.sav")
        .fails(2, &["holds one player"]);
}

#[test]
fn an_absent_players_lines_are_ignored_and_so_is_a_second_join() {
    let plain = trace("");
    assert_eq!(
        trace("3 1 join\n4 2 god\n4 2 cmd name x\n4 2 teleport 1 2 3\n5 2 leave"),
        plain
    );
    assert_eq!(
        trace("4 2 move 400 0 0\n4 2 attack 1\n5 2 join"),
        trace("5 2 join")
    );
    assert_ne!(trace("5 2 join"), plain);
    let mut session = play("tick");
    assert_has(
        &refusal(&mut session, "player 2 god"),
        "`player 2 join` comes first",
    );
    assert_has(&refusal(&mut session, "player join"), "already in the game");
    assert_has(&refusal(&mut session, "player 4 join"), "no player 4");
}

#[test]
fn a_join_forgets_the_slots_last_player() {
    play(
        r#"player.health = 7 | console changelevel sample | tick 2 | expect player.health == 7
        player cmd name Ranger | player cmd color 4 | player move 400 0 0 | player attack 1 | tick
        player leave | player join | tick 3
        expect player.netname == "player" && player.team == 1 && player.health == 100
        expect !player.button0 && !player.velocity_x && !player.velocity_y"#,
    );
}

#[test]
fn a_leaver_keeps_an_entity_that_does_not_move_and_whose_name_is_empty() {
    play(
        r#"player 2 join | tick 20 | call hurt(player2, 1) | let name = player2.netname
        player2.velocity = '0 0 500' | let place = player2.origin | player 2 leave | tick 5
        expect player2.classname == "player" && player2.health == 0 && player2.origin == place
        expect name == "player2" && !player2.netname"#,
    );
}

#[test]
fn copies_of_a_name_follow_it() {
    use qcvm_vm::Entity;
    use qcvm_world::field::NET_NAME;

    let (setup, mut world, _) = sample();
    world.start(setup.map()).unwrap();
    let copy = world.get(Entity(1), NET_NAME);
    let rename = Command::Client(b"name Ranger"[..].into());
    for (command, name) in [
        (rename, "Ranger"),
        (Command::Leave, ""),
        (Command::Join, "player"),
    ] {
        world.command(1, command).unwrap();
        world.tick().unwrap();
        assert_eq!(world.text(copy).unwrap(), name.as_bytes());
        assert_eq!(world.player_name(Entity(1)), name.as_bytes());
    }
}

#[test]
fn leaving_sets_no_time_and_restores_self_while_kill_sets_both() {
    play(
        "tick 3 | player cmd pause | tick | time = 77 | self = #5
        player leave | tick | expect time == 77 && self == #5 && player.health == 0",
    );
    play(
        "tick 3 | player cmd pause | tick | time = 77 | self = #5
        player cmd kill | tick | expect time < 2 && self == player && player.deadflag
        time = 77 | player cmd KILL | tick | expect time == 77",
    );
}

#[test]
fn a_new_level_has_those_who_are_present_with_their_names_and_colours() {
    play(
        r#"player 2 join | player 3 join | player 3 cmd name Red | player 3 cmd color 4 | tick
        player 2 leave | console restart | tick | expect player2.classname | tick
        expect !player2.classname && player3.netname == "Red" && player3.team == 5"#,
    );
}

#[test]
fn the_ideal_pitch_is_that_of_the_highest_player_present() {
    play(
        "player 2 join | tick 20 | player.idealpitch = 9 | player2.idealpitch = 9 | tick
        expect player.idealpitch == 9 && player2.idealpitch == 0
        player 2 leave | tick | expect player.idealpitch == 0",
    );
}

#[test]
fn a_roll_lasts_until_the_next_look_turn_or_join() {
    for end in ["player look 1 2", "player.fixangle = 1", "console restart"] {
        play(&format!(
            "player look 1 2 3 | tick 2 | expect player.v_angle == '1 2 3'
            {end} | tick 2 | expect player.v_angle_z == 0"
        ));
    }
}

#[test]
fn a_pause_stops_time_until_it_is_lifted_or_the_level_changes() {
    play(
        "tick | player cmd pause | player move 400 0 0 | tick | let then = time
        player look 5 6 | player attack 1 | tick 9
        expect time == then && !player.velocity_x && player.v_angle == '5 6 0' && player.button0
        player cmd pause | tick 2 | expect time > then",
    );
    play("player cmd pause | console restart | tick 80 | expect time > 2");
    play("set pausable 0 | player cmd pause | tick 80 | expect time > 2");
}

#[test]
fn each_command_sets_what_the_engine_sets() {
    for (typed, claim) in [
        ("name Ranger", r#"netname == "Ranger""#),
        (r#"name "Big Bad""#, r#"netname == "Big Bad""#),
        (r#"name "a b"  c"#, r#"netname == "\"a b\"  c""#),
        ("name abcdefghijklmnopq", r#"netname == "abcdefghijklmno""#),
        ("name", r#"netname == "player""#),
        (r#""name a\nb""#, r#"netname == "a""#),
        ("color 4", "team == 5"),
        ("color 4 18 7", "team == 3"),
        ("color 1 -1", "team == 14"),
        ("color 4, color", "team == 5"),
        ("GOD", "flags & 64"),
        ("god, god", "flags & 64 == 0"),
        ("god 0.5, god 1, god 0 0", "flags & 64"),
        ("god;god", "flags & 64 == 0"),
        ("notarget", "flags & 128"),
        ("noclip", "movetype == 8"),
        ("noclip, fly", "movetype == 5"),
        ("noclip, fly 0", "movetype == 3"),
        (
            "setpos 1 2 300.5",
            "origin == '1 2 300.5' && player.movetype == 8",
        ),
        (
            "setpos 1 2 300 0 135 0",
            "angles_y == 135 && player.absmin_z > 270",
        ),
        ("setpos 1 2 3 4", "movetype == 3"),
        ("give 2, give 9, give 1", "items == 129"),
        ("give shells 30.9", "ammo_shells == 30"),
        (
            "give n 1, give r 2, give c 3",
            "ammo_nails * player.ammo_rockets * player.ammo_cells == 6",
        ),
        ("give h 250, give H 3", "health == 250"),
        (
            "give a 200, give a 100",
            "items == 8192 && player.armortype == 0.3",
        ),
        ("give a 101", "items == 16384 && player.armortype == 0.6"),
        (
            "give a 151, give a -1",
            "items == 32768 && player.armorvalue == 151",
        ),
    ] {
        let lines = String::from_iter(typed.split(", ").map(|text| format!("player cmd {text}\n")));
        play(&format!("{lines}tick | expect player.{claim}"));
    }
    for (weapons, count) in [
        ("1 2", 1),
        ("4 8 8192", 2),
        ("16 32 16384 32768", 3),
        ("64 128 8388608", 4),
        ("4096", 0),
    ] {
        for weapon in weapons.split(' ') {
            play(&format!("player cmd give s 1 | player cmd give n 2 | player cmd give r 3 | player cmd give c 4
                tick | player.weapon = {weapon} | player cmd give | tick | expect player.currentammo == {count}"));
        }
    }
}

#[test]
fn the_global_deathmatch_forbids_cheats_and_the_cvar_does_not() {
    let cheats =
        "player cmd god | player cmd fly | player cmd setpos 0 0 0 | player cmd give h 5 | tick";
    play(&format!(
        "tick | deathmatch = 1 | {cheats}
        expect player.flags & 64 == 0 && player.movetype == 3 && player.health == 100"
    ));
    play(&format!(
        "tick | set deathmatch 1 | {cheats} | expect player.health == 5"
    ));
}

#[test]
fn only_a_console_line_reaches_the_console() {
    let typed = [
        "restart",
        "sv_gravity 1",
        "say x; restart",
        r#""say x\nrestart\n""#,
        "tell player quit",
        "say_team hi",
    ];
    assert_eq!(
        trace(&String::from_iter(
            typed.map(|text| format!("2 1 cmd {text}\n"))
        )),
        trace("")
    );
    assert_has(&trace("2 0 console wait; restart"), "tick 4\nlevel ");
    for (line, problem) in [
        ("1 1 console restart", "its player is 0"),
        ("1 0 cmd kill", "no player 0"),
        ("1 1 cmd # nothing", "expected a command"),
        ("1 1 cmd \"kill", "no closing"),
        ("1 1 cmd \"name\" x", "all be in those quotes"),
    ] {
        assert_has(
            &Script::parse(line.as_bytes(), "a", 1)
                .unwrap_err()
                .to_string(),
            problem,
        );
    }
}

#[test]
fn any_text_is_read_back_exactly_from_one_printable_line() {
    let (_, world, _) = sample();
    let read = |line: &str| {
        let mut commands = Vec::new();
        (Script::parse(line.as_bytes(), "a", 1).unwrap().input())
            .next_commands(&world, &mut commands);
        commands
    };
    let (mut random, letters) = (
        fastrand::Rng::with_seed(1),
        b"ax  \"\"##////\\\\n;\n\r\t\0\x1b\x85\xc2\xa0\xff",
    );
    for _ in 0..5000 {
        let text = Vec::from_iter((0..random.usize(0..9)).filter_map(|_| random.choice(*letters)));
        for (player, command) in [
            (1, Command::Client(text[..].into())),
            (0, Command::Console(text.into())),
        ] {
            let line = Script::line(1, player, &command);
            assert!(
                line.trim_end()
                    .bytes()
                    .all(|byte| (b' '..=b'~').contains(&byte)),
                "{line}"
            );
            assert_eq!(read(&line), [(player, command)], "{line}");
        }
    }
    let said = Command::Client(br##"say a#1 "b #2" http://c"##[..].into());
    assert_eq!(
        read(r##"1 1 cmd say a#1 "b #2" http://c  // a comment"##),
        [(1, said)]
    );
    assert_eq!(read("1 1 god# a comment\n1 1 jump 1// another").len(), 2);
}
