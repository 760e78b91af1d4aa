//! The sample game and its clients, with no socket, on a clock that the test sets.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::LazyLock;
use std::time::Duration;

use qcvm_harness::live::{BadPacket, Host};
use qcvm_harness::run::Input;
use qcvm_harness::{Description, Script, Setup};
use qcvm_world::{Command, MAX_PLAYERS, World};

use crate::client::Client;

static SAMPLE: LazyLock<Setup> = LazyLock::new(|| sample(2));

fn sample(slots: usize) -> Setup {
    let description = Description {
        players: Some(0),
        slots: Some(slots),
        coop: Some(1),
        ..Description::default()
    };
    description.load().unwrap()
}

/// No datagram ever goes to these.
fn address(client: usize) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, 1000 + client as u16).into()
}

pub struct Simulation {
    pub world: World,
    pub host: Host,
    pub now: Duration,
    /// One that is `None` has gone silent.
    pub clients: Vec<Option<Client>>,
    pub recorded: Vec<(usize, Command)>,
}

impl Simulation {
    /// With two clients in the game, and no slot for a third.
    pub fn full() -> Self {
        Self::of(SAMPLE.world())
    }

    /// With two clients in the game, and one empty slot.
    pub fn with_room() -> Self {
        static ROOMY: LazyLock<Setup> = LazyLock::new(|| sample(3));
        Self::of(ROOMY.world())
    }

    fn of(mut world: World) -> Self {
        world.start("sample").unwrap();
        let mut game = Self {
            host: Host::new(address(99), world.protocol(), world.settings().slot_count()),
            world,
            now: Duration::ZERO,
            clients: Vec::from(["Ranger", "Visor"].map(|name| Some(Client::named(name)))),
            recorded: Vec::new(),
        };
        game.play(24);
        assert!(game.client(0).is_in_game() && game.client(1).is_in_game());
        game.recorded.clear();
        game
    }

    pub fn client(&mut self, index: usize) -> &mut Client {
        let client = self.clients[index].as_mut().unwrap();
        assert_eq!(client.failure, None);
        client
    }

    pub fn send(&mut self, client: usize, bytes: &[u8]) -> Result<(), BadPacket> {
        self.host.receive(address(client), bytes, self.now)
    }

    pub fn send_frame(&mut self, index: usize) -> Vec<Result<(), BadPacket>> {
        let datagrams = self.clients[index].iter_mut().flat_map(Client::frame);
        (Vec::from_iter(datagrams).iter())
            .map(|bytes| self.send(index, bytes))
            .collect()
    }

    pub fn play(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.now += Duration::from_secs(1) / 72;
            (0..self.clients.len()).for_each(|index| _ = self.send_frame(index));
            self.host.attach(&mut self.world, self.now).unwrap();
            self.host.expect_tick(&self.world, self.now);
            for (player, command) in self.host.take_commands(&self.world) {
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

    /// Checks that each recorded command is one printable line of an input file, which reads back.
    pub fn assert_recording_reads_back(&self) {
        for (player, command) in &self.recorded {
            let line = Script::line(1, *player, command);
            assert!(!line.trim_end().contains(char::is_control), "{line:?}");
            let script = Script::parse(line.as_bytes(), "recorded", MAX_PLAYERS).unwrap();
            let mut read = Vec::new();
            script.input().next_commands(&SAMPLE.world(), &mut read);
            assert_eq!(read, [(*player, command.clone())]);
        }
    }
}
