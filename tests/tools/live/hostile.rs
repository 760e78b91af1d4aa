//! Clients that misbehave, on a simulated network.

use qcvm_harness::live::BadPacket;
use qcvm_test_support::client::{CONNECT, Client, DATA, END_OF_MESSAGE, UNRELIABLE, datagram};
use qcvm_test_support::simulation::Simulation;
use qcvm_vm::Entity;
use qcvm_world::{Command, field};

fn assert_both_play(game: &mut Simulation) {
    for index in 0..2 {
        let updates = game.client(index).updates;
        game.play(3);
        assert_eq!(game.client(index).updates, updates + 3);
    }
}

#[test]
fn bad_datagrams_are_refused_and_change_nothing() {
    use BadPacket::*;
    let mut game = Simulation::full();
    let kill = b"\x04kill\0";
    let mut cut = datagram(UNRELIABLE, 1 << 20, kill);
    cut.pop();
    for (client, bytes, refusal) in [
        (0, vec![], Malformed),
        (0, b"\xff\xff\xff\xffrcon quit".into(), Malformed),
        (0, cut, Malformed),
        (0, datagram(UNRELIABLE | DATA, 1 << 20, kill), Malformed),
        (7, datagram(UNRELIABLE, 1 << 20, kill), Stranger),
        (0, datagram(UNRELIABLE, 0, kill), OutOfOrder),
        (0, datagram(DATA | END_OF_MESSAGE, 0, kill), OutOfOrder),
        (0, datagram(DATA | END_OF_MESSAGE, 900, kill), OutOfOrder),
        (0, CONNECT.into(), OutOfOrder),
        (0, datagram(UNRELIABLE, 1 << 20, &[1; 60_000]), Oversized),
    ] {
        assert_eq!(game.send(client, &bytes), Err(refusal), "{bytes:?}");
    }
    for bytes in [&b"\x09\x04kill\0"[..], b"\x04kill", b"\x03\0\0"] {
        game.client(0).send_unreliably(bytes);
        assert!(game.send_frame(0).contains(&Err(Illegible)));
    }
    assert_both_play(&mut game);
    assert_eq!(game.recorded, []);
}

#[test]
fn a_reliable_message_with_no_end_is_not_kept() {
    let mut game = Simulation::full();
    game.clients[0] = None;
    // The client has sent three messages, to sign on.
    let kept = (3..2000).filter(|&it| game.send(0, &datagram(DATA, it, &[1; 1000])).is_ok());
    assert_eq!(kept.count(), 8);
    let last = |sequence| datagram(DATA | END_OF_MESSAGE, sequence, b"\x04god\0");
    assert_eq!(game.send(0, &last(2000)), Err(BadPacket::Oversized));
    assert_eq!(game.send(0, &last(2001)), Ok(()));
    game.play(1);
    assert_eq!(game.recorded, [(1, Command::Client(b"god"[..].into()))]);
}

#[test]
fn a_flood_adds_little_to_the_recording_and_to_what_others_are_sent() {
    let mut game = Simulation::full();
    for _ in 0..144 {
        for turn in 0..200 {
            let client = game.client(0);
            (client.controls.look.y, client.impulse) = (turn as f32, 1);
            client.send_unreliably(b"\x04say spam\0");
            game.send_frame(0);
        }
        game.play(1);
    }
    game.client(1).command("say heard");
    assert_both_play(&mut game);
    // The burst, and four a second.
    assert!((32..=40).contains(&game.client(1).printed.matches("spam").count()));
    assert!(game.client(0).printed.contains("Visor: heard"));
    assert!(
        game.recorded.len() <= 2 * 150 + 41,
        "{}",
        game.recorded.len()
    );
}

#[test]
fn a_client_reaches_no_console_and_its_text_stays_one_line_of_the_recording() {
    let mut game = Simulation::full();
    for line in [
        "quit",
        "map sample",
        "exec a.cfg",
        "sv_gravity 1",
        "kick Visor",
        "break hurt",
    ] {
        game.client(0).command(line);
    }
    game.play(4);
    assert_eq!(game.recorded, []);

    game.client(0)
        .command(b"say a; quit\n9 0 console quit # \x1b[2J\xff\"");
    game.client(0).command("name x;quit y\nquit");
    assert_both_play(&mut game);
    assert!(!game.world.has_ended());
    assert_eq!(game.recorded.len(), 2);
    game.assert_recording_reads_back();
}

#[test]
fn a_tap_and_several_impulses_between_two_ticks_all_count() {
    let mut game = Simulation::full();
    for (attack, impulse) in [(true, 3), (false, 5)] {
        (game.client(0).controls.attack, game.client(0).impulse) = (attack, impulse);
        game.send_frame(0);
    }
    game.play(3);
    use Command::{Attack, Impulse};
    let expected = [Attack(true), Impulse(3.0), Attack(false), Impulse(5.0)];
    assert_eq!(game.recorded, expected.map(|command| (1, command)));
}

#[test]
fn a_full_server_gives_away_only_the_slot_of_a_client_that_has_crashed() {
    let mut game = Simulation::full();
    game.clients.push(Some(Client::named("Late")));
    game.play(2);
    assert!(game.client(2).rejection.as_ref().unwrap().contains("full"));

    game.clients[1] = None;
    game.play(4 * 72);
    game.clients[2] = Some(Client::named("Late"));
    game.play(72);
    assert_eq!(game.client(2).player, 2);
    assert_eq!(
        game.recorded[..2],
        [(2, Command::Leave), (2, Command::Join)]
    );
    assert_eq!(game.client(0).names[1], "Late");
}

#[test]
fn a_silent_client_times_out_and_the_game_is_told() {
    let mut game = Simulation::full();
    game.clients[1] = None;
    game.play(59 * 72);
    assert_eq!(game.recorded, []);
    game.play(2 * 72);
    assert_eq!(game.recorded, [(2, Command::Leave)]);
    assert_eq!(game.world.get(Entity(2), field::HEALTH), 0.0);
    assert_eq!(
        game.host.take_notices().last().unwrap(),
        "Player 2 timed out"
    );
}

#[test]
fn a_client_that_is_slow_to_load_is_sent_nothing_meanwhile() {
    let mut game = Simulation::full();
    game.client(1).frames_to_load = 5 * 72;
    let change = Command::Console(b"changelevel sample"[..].into());
    game.world.command(0, change).unwrap();
    game.play(72);
    assert!(game.client(0).is_in_game() && !game.client(1).is_in_game());
    game.play(5 * 72);
    assert_eq!(game.client(1).levels, 2);
    assert_both_play(&mut game);
}

#[test]
fn a_flood_of_requests_makes_few_notices_and_takes_no_slot() {
    let (mut game, mut notices) = (Simulation::full(), 0);
    for _ in 0..72 {
        (100..400).for_each(|stranger| game.send(stranger, CONNECT).unwrap());
        game.play(1);
        notices += game.host.take_notices().len();
    }
    assert!((32..=40).contains(&notices), "{notices}");
    assert_both_play(&mut game);
    assert_eq!(game.recorded, []);
}
