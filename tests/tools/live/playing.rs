//! A served session, with clients on loopback whose datagrams are lost, repeated and reordered.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use qcvm_harness::live::{Server, ServerSettings};
use qcvm_harness::run::Tracer;
use qcvm_harness::{Audience, Description, Motion, Reason, ReplCommand, Session};
use qcvm_test_support::client::Client;
use qcvm_test_support::remote::Remote;
use qcvm_vm::Entity;
use qcvm_world::{Event, Protocol, World, field};

use crate::support::PATIENCE;

#[track_caller]
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < PATIENCE);
        thread::sleep(Duration::from_millis(1));
    }
}

pub fn connect(address: std::net::SocketAddr, name: &str) -> Remote {
    Remote::connect(address, Client::named(name), Duration::from_millis(4), 0.1)
}

/// The trace of the ticks as they are played.
struct Trace(Tracer, Vec<Event>, String);

impl Audience for Trace {
    fn events(&mut self, _: &World, events: &[Event]) {
        self.1.extend_from_slice(events);
    }

    fn tick_ended(&mut self, world: &World) {
        let events = std::mem::take(&mut self.1);
        self.0.record(world, &events, &mut self.2).unwrap();
    }
}

impl Trace {
    fn of(session: &Session) -> Self {
        let tracer = Tracer::new(session.world().game().program());
        Self(tracer, Vec::new(), String::new())
    }
}

pub(super) struct Game {
    session: Session,
    server: Server,
    trace: Trace,
}

impl Game {
    fn serve(protocol: Protocol) -> Self {
        Self::serve_game(protocol, Description::default())
    }

    pub(super) fn serve_game(protocol: Protocol, game: Description) -> Self {
        let description = Description {
            players: Some(0),
            slots: Some(2),
            coop: Some(1),
            ..game
        };
        let mut session = Session::new(&description.load().unwrap()).unwrap();
        let settings = ServerSettings {
            address: (Ipv4Addr::LOCALHOST, 0).into(),
            protocol: Some(protocol),
            last_tick: None,
        };
        let server = Server::start(&mut session, settings).unwrap();
        // A tick waits for its clients, so one that has failed would hold it up.
        let interrupt = Arc::<AtomicBool>::default();
        session.set_interrupt(interrupt.clone());
        thread::spawn(move || {
            thread::sleep(PATIENCE);
            interrupt.store(true, Ordering::Relaxed);
        });
        Self {
            trace: Trace::of(&session),
            session,
            server,
        }
    }

    pub(super) fn join(&mut self, name: &str) -> Remote {
        let remote = connect(self.server.address(), name);
        self.play_until(|_| {
            let client = remote.client();
            client.is_in_game() && client.names.iter().any(|known| known == name)
        });
        remote
    }

    #[track_caller]
    pub(super) fn play_until(&mut self, mut is_done: impl FnMut(&World) -> bool) {
        while !is_done(self.session.world()) {
            let stop = self.session.go(Motion::Ticks(1), &mut self.trace);
            assert_eq!(stop.unwrap().reason, Reason::Arrived);
        }
    }

    fn execute(&mut self, line: &str) -> qcvm_harness::Result<Option<Reason>> {
        let command = ReplCommand::parse(line)?.unwrap();
        let stop = self.session.execute(&command, &mut self.trace);
        self.server.show(&self.session)?;
        Ok(stop?.map(|stop| stop.reason))
    }

    pub(super) fn assert_replays(&self) {
        let mut replayed = Trace::of(&self.session);
        self.session.replay(&mut replayed).unwrap();
        assert!(replayed.2 == self.trace.2, "the replay differs");
    }
}

#[test]
fn two_clients_walk_shoot_talk_die_and_change_level_and_that_replays_to_the_bit() {
    for protocol in [Protocol::NetQuake, Protocol::FitzQuake, Protocol::Rmq] {
        let mut game = Game::serve(protocol);
        let (first, second) = (game.join("Ranger"), game.join("Visor"));
        assert_eq!((first.client().player, second.client().player), (1, 2));
        assert_eq!(game.session.world().get(Entity(2), field::TEAM), 13.0);

        let start = first.client().origin;
        first.client().controls.look.y = -135.0;
        first.client().controls.movement.x = 200.0;
        second.client().controls.attack = true;
        second.client().command("say \"hello there\"");
        game.play_until(|world| {
            let mut walker = first.client();
            // A late `setangle` may have turned it back.
            walker.controls.look.y = -135.0;
            walker.origin != start
                && world.get(Entity(1), field::VIEW_ANGLE).y == -135.0
                && walker.printed.contains("Visor: hello there\n")
        });
        game.play_until(|world| world.get(Entity(2), field::BUTTON_0) == 1.0);

        second.client().command("kill");
        game.play_until(|_| first.client().printed.contains("Visor dies."));
        assert_eq!(first.client().printed.matches("hello there").count(), 1);

        game.execute("console changelevel sample").unwrap();
        for remote in [&first, &second] {
            game.play_until(|_| {
                let client = remote.client();
                client.levels == 2 && client.is_in_game() && client.health == 100
            });
        }
        second.client().disconnect();
        game.play_until(|_| first.client().names[1].is_empty());
        assert!(!game.session.world().is_present(Entity(2)));
        game.assert_replays();
    }
}

#[test]
fn a_breakpoint_and_an_error_pause_a_client_and_lose_none_of_its_messages() {
    let mut game = Game::serve(Protocol::default());
    let remote = game.join("Ranger");
    game.execute("break player_die").unwrap();
    remote.client().command("kill");
    assert_eq!(game.execute("continue").unwrap(), Some(Reason::Hit));
    wait_until(|| remote.client().is_paused);
    for line in ["next", "next", "reverse-step", "delete"] {
        game.execute(line).unwrap();
    }
    remote.client().command("say after");
    game.play_until(|_| {
        let client = remote.client();
        !client.is_paused && client.printed.contains("after")
    });
    assert_eq!(remote.client().printed.matches("Ranger dies.").count(), 1);
    assert_eq!(remote.client().levels, 1);

    game.play_until(|world| world.get(Entity(1), field::HEALTH) > 0.0);
    game.execute("player.die = world.think").unwrap();
    remote.client().command("kill");
    assert!(game.execute("continue").unwrap_err().is_game_failure());
    wait_until(|| remote.client().is_paused);
    assert!(!remote.client().is_disconnected);
}

#[test]
fn going_back_sends_the_level_again_and_recorded_ticks_keep_their_input() {
    let mut game = Game::serve(Protocol::default());
    let remote = game.join("Ranger");
    let origin = |world: &World| world.get(Entity(1), field::ORIGIN);
    game.execute("tick 36").unwrap();
    let (earlier, start) = (
        game.session.world().current_tick(),
        origin(game.session.world()),
    );
    remote.client().controls.movement.x = 320.0;
    game.play_until(|world| (origin(world) - start).abs().max_element() > 40.0);
    let (later, end) = (
        game.session.world().current_tick(),
        origin(game.session.world()),
    );

    game.execute(&format!("goto {earlier}")).unwrap();
    wait_until(|| {
        let client = remote.client();
        client.levels == 2 && client.is_in_game() && client.is_paused
    });
    assert!((remote.client().origin - start).abs().max_element() < 0.25);

    remote.client().controls.movement.x = -320.0;
    game.execute(&format!("tick {}", later - earlier)).unwrap();
    assert_eq!(origin(game.session.world()), end);
    game.play_until(|world| world.held_controls(Entity(1)).movement.x == -320.0);
    assert_eq!(remote.client().levels, 2);
}

#[test]
fn a_players_own_pause_stops_time_and_a_late_joiner_is_told_of_it() {
    let mut game = Game::serve(Protocol::default());
    let first = game.join("Ranger");
    first.client().command("pause");
    game.play_until(World::is_paused);
    let time = game.session.world().time();
    let second = game.join("Visor");
    game.play_until(|_| first.client().is_paused && second.client().is_paused);
    assert_eq!(game.session.world().time(), time);
    second.client().command("pause");
    game.play_until(|_| first.client().printed.contains("Visor unpaused the game"));
    game.play_until(|_| !first.client().is_paused);
}
