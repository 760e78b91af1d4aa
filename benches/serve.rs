//! Sixteen clients on loopback, who run, turn and shoot behind a network that loses, repeats and
//! reorders their datagrams. It fails unless the server keeps its rate. Then hours of such
//! play at full speed, which fail unless the history keeps to its budget.

mod support;

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use qcvm_harness::live::{Server, ServerSettings};
use qcvm_harness::world::{Command, MAX_PLAYERS, Protocol};
use qcvm_harness::{Description, Motion, Session};
use qcvm_test_support::client::Client;
use qcvm_test_support::players::Players;
use qcvm_test_support::remote::Remote;

const RATE: u64 = 72;
const SECONDS: u64 = 20;
/// Of each of loss, duplication and delay.
const CHANCE: f32 = 0.02;

const HOURS: u64 = 3;
/// For snapshots and for live input.
const BUDGET_MEBIBYTES: usize = 128 + 256;

fn main() {
    hold_rate();
    play_for_hours();
}

fn empty_session() -> Session {
    let description = Description {
        players: Some(0),
        slots: Some(MAX_PLAYERS),
        coop: Some(1),
        ..support::chosen_game()
    };
    let setup = description.load().unwrap();
    let mut session = Session::new(&setup).unwrap();
    session.start(setup.map()).unwrap();
    session
}

fn play_for_hours() {
    let (mut session, players) = (empty_session(), Arc::<Players>::default());
    session
        .go_live(Protocol::default(), players.clone())
        .unwrap();
    session.spawn_level(&mut ()).unwrap();
    let (mut random, mut largest) = (fastrand::Rng::with_seed(0), 0);
    for tick in 0..HOURS * 3600 * RATE {
        let mut commands = Vec::new();
        for player in 1..=MAX_PLAYERS {
            let mut angle = || f32::from(random.i16(..)) * (360.0 / 65536.0);
            let (pitch, yaw, roll) = (angle() / 2.0, angle(), 0.0);
            commands.extend((tick == 0).then_some((player, Command::Join)));
            commands.push((player, Command::Look { pitch, yaw, roll }));
        }
        players.give(commands);
        session.go(Motion::Ticks(1), &mut ()).unwrap();
        if tick.is_multiple_of(RATE * 10) {
            largest = largest.max(session.history_bytes() >> 20);
        }
    }
    let start = Instant::now();
    session.rewind(10 * RATE).unwrap();
    println!(
        "{HOURS} hours of {MAX_PLAYERS} players who turn in every tick: at most {largest} MiB of history, and {:.0?} to rewind",
        start.elapsed()
    );
    assert!(largest <= BUDGET_MEBIBYTES);
}

fn hold_rate() {
    let mut session = empty_session();
    let settings = ServerSettings {
        address: (Ipv4Addr::LOCALHOST, 0).into(),
        ..ServerSettings::default()
    };
    let server = Server::start(&mut session, settings).unwrap();
    let frame = Duration::from_secs(1) / RATE as u32;
    let connect = |_| Remote::connect(server.address(), Client::named("bench"), frame, CHANCE);
    let remotes = Vec::from_iter((0..MAX_PLAYERS).map(connect));
    while !remotes.iter().all(|remote| remote.client().is_in_game()) {
        session.go(Motion::Ticks(1), &mut ()).unwrap();
    }

    remotes
        .iter()
        .for_each(|remote| remote.client().updates = 0);
    let start = Instant::now();
    for tick in 0..RATE * SECONDS {
        for (number, remote) in (0..).zip(&remotes) {
            let controls = &mut remote.client().controls;
            controls.look.y = (tick * 2 + number * 22) as f32 % 360.0;
            controls.movement.x = 320.0;
            controls.attack = (tick / RATE + number).is_multiple_of(2);
        }
        session.go(Motion::Ticks(1), &mut ()).unwrap();
    }
    let per_second = |count: f64| count / start.elapsed().as_secs_f64();
    let rate = per_second((RATE * SECONDS) as f64);
    let fewest = remotes.iter().map(|remote| remote.client().updates).min();
    let updates = per_second(fewest.unwrap_or(0) as f64);
    println!(
        "{MAX_PLAYERS} clients: {rate:.2} ticks a second, and at least {updates:.1} updates for each"
    );
    assert!(rate > RATE as f64 - 0.5 && updates > 0.9 * RATE as f64);
}
