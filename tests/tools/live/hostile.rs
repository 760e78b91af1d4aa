//! A host with no socket, on a clock that the test sets, and clients that misbehave.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use qcvm_harness::live::{BadPacket, Host};
use qcvm_harness::{Description, Script};
use qcvm_test_support::client::{CONNECT, Client, DATA, END_OF_MESSAGE, UNRELIABLE, datagram};
use qcvm_vm::Entity;
use qcvm_world::{Command, World, field};

/// No datagram ever goes to these.
fn address(client: usize) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, 1000 + client as u16).into()
}

struct Table {
    world: World,
    host: Host,
    now: Duration,
    /// One that is `None` has gone silent.
    clients: Vec<Option<Client>>,
    recorded: Vec<(usize, Command)>,
}

impl Table {
    /// With two slots, and two clients in the game.
    fn new() -> Self {
        let description = Description {
            players: Some(0),
            slots: Some(2),
            ..Description::default()
        };
        let mut world = description.load().unwrap().world();
        world.start("sample").unwrap();
        let mut table = Self {
            host: Host::new(address(99), world.protocol(), 2),
            world,
            now: Duration::ZERO,
            clients: Vec::from(["Ranger", "Visor"].map(|name| Some(Client::named(name)))),
            recorded: Vec::new(),
        };
        table.play(72);
        assert!(table.client(0).is_in_game() && table.client(1).is_in_game());
        table.recorded.clear();
        table
    }

    fn client(&mut self, index: usize) -> &mut Client {
        let client = self.clients[index].as_mut().unwrap();
        assert_eq!(client.failure, None);
        client
    }

    fn send(&mut self, client: usize, bytes: &[u8]) -> Result<(), BadPacket> {
        self.host.receive(address(client), bytes, self.now)
    }

    fn send_frame(&mut self, index: usize) -> Vec<Result<(), BadPacket>> {
        let datagrams = self.clients[index].iter_mut().flat_map(Client::frame);
        (Vec::from_iter(datagrams).iter())
            .map(|bytes| self.send(index, bytes))
            .collect()
    }

    fn play(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.now += Duration::from_secs(1) / 72;
            (0..self.clients.len()).for_each(|index| _ = self.send_frame(index));
            self.host.attach(&mut self.world).unwrap();
            for (player, command) in self.host.take_commands(&self.world, self.now) {
                self.recorded.push((player, command.clone()));
                self.world.command(player, command).unwrap();
            }
            self.world.tick().unwrap();
            self.host.detach(&mut self.world, self.now);
            for (to, bytes) in self.host.take_datagrams() {
                if let Some(Some(client)) = self.clients.get_mut(usize::from(to.port() - 1000)) {
                    client.receive(&bytes);
                }
            }
        }
    }

    fn assert_both_play(&mut self) {
        for index in 0..2 {
            let updates = self.client(index).updates;
            self.play(3);
            assert_eq!(self.client(index).updates, updates + 3);
        }
    }
}

#[test]
fn bad_datagrams_are_refused_and_change_nothing() {
    use BadPacket::*;
    let mut table = Table::new();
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
        assert_eq!(table.send(client, &bytes), Err(refusal), "{bytes:?}");
    }
    for bytes in [&b"\x09\x04kill\0"[..], b"\x04kill", b"\x03\0\0"] {
        table.client(0).send_unreliably(bytes);
        assert!(table.send_frame(0).contains(&Err(Illegible)));
    }
    table.assert_both_play();
    assert_eq!(table.recorded, []);
}

#[test]
fn a_reliable_message_with_no_end_is_not_kept() {
    let mut table = Table::new();
    table.clients[0] = None;
    // The client has sent three messages, to sign on.
    let kept = (3..2000).filter(|&it| table.send(0, &datagram(DATA, it, &[1; 1000])).is_ok());
    assert_eq!(kept.count(), 8);
    let last = |sequence| datagram(DATA | END_OF_MESSAGE, sequence, b"\x04god\0");
    assert_eq!(table.send(0, &last(2000)), Err(BadPacket::Oversized));
    assert_eq!(table.send(0, &last(2001)), Ok(()));
    table.play(1);
    assert_eq!(table.recorded, [(1, Command::Client(b"god"[..].into()))]);
}

#[test]
fn a_flood_adds_little_to_the_recording_and_to_what_others_are_sent() {
    let mut table = Table::new();
    for _ in 0..144 {
        for turn in 0..200 {
            let client = table.client(0);
            (client.controls.look.y, client.impulse) = (turn as f32, 1);
            client.send_unreliably(b"\x04say spam\0");
            table.send_frame(0);
        }
        table.play(1);
    }
    table.client(1).command("say heard");
    table.assert_both_play();
    // The burst, and four a second.
    assert!((32..=40).contains(&table.client(1).printed.matches("spam").count()));
    assert!(table.client(0).printed.contains("Visor: heard"));
    assert!(
        table.recorded.len() <= 2 * 150 + 41,
        "{}",
        table.recorded.len()
    );
}

#[test]
fn a_client_reaches_no_console_and_its_text_stays_one_line_of_the_recording() {
    let mut table = Table::new();
    for line in [
        "quit",
        "map sample",
        "exec a.cfg",
        "sv_gravity 1",
        "kick Visor",
        "break hurt",
    ] {
        table.client(0).command(line);
    }
    table.play(4);
    assert_eq!(table.recorded, []);

    table
        .client(0)
        .command(b"say a; quit\n9 0 console quit # \x1b[2J\xff\"");
    table.client(0).command("name x;quit y\nquit");
    table.assert_both_play();
    assert!(!table.world.has_ended());
    assert_eq!(table.recorded.len(), 2);
    for (player, command) in table.recorded {
        let line = Script::line(1, player, &command);
        assert!(!line.trim_end().contains(char::is_control), "{line:?}");
        let script = Script::parse(line.as_bytes(), "recorded", 2).unwrap();
        let (mut read, start) = (Vec::new(), Description::default().load().unwrap().world());
        qcvm_harness::run::Input::next_commands(&mut script.input(), &start, &mut read);
        assert_eq!(read, [(player, command)]);
    }
}

#[test]
fn a_tap_and_several_impulses_between_two_ticks_all_count() {
    let mut table = Table::new();
    for (attack, impulse) in [(true, 3), (false, 5)] {
        (table.client(0).controls.attack, table.client(0).impulse) = (attack, impulse);
        table.send_frame(0);
    }
    table.play(3);
    use Command::{Attack, Impulse};
    let expected = [Attack(true), Impulse(3.0), Attack(false), Impulse(5.0)];
    assert_eq!(table.recorded, expected.map(|command| (1, command)));
}

#[test]
fn a_full_server_gives_away_only_the_slot_of_a_client_that_has_crashed() {
    let mut table = Table::new();
    table.clients.push(Some(Client::named("Late")));
    table.play(2);
    assert!(table.client(2).rejection.as_ref().unwrap().contains("full"));

    table.clients[1] = None;
    table.play(4 * 72);
    table.clients[2] = Some(Client::named("Late"));
    table.play(72);
    assert_eq!(table.client(2).player, 2);
    assert_eq!(
        table.recorded[..2],
        [(2, Command::Leave), (2, Command::Join)]
    );
    assert_eq!(table.client(0).names[1], "Late");
}

#[test]
fn a_silent_client_times_out_and_the_game_is_told() {
    let mut table = Table::new();
    table.clients[1] = None;
    table.play(59 * 72);
    assert_eq!(table.recorded, []);
    table.play(2 * 72);
    assert_eq!(table.recorded, [(2, Command::Leave)]);
    assert_eq!(table.world.get(Entity(2), field::HEALTH), 0.0);
    assert_eq!(
        table.host.take_notices().last().unwrap(),
        "Player 2 timed out"
    );
}
