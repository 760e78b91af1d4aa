//! Sixteen clients on loopback, who run, turn and shoot behind a network that loses, repeats and
//! reorders their datagrams. It fails unless the server keeps its rate.

mod support;

use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use qcvm_harness::live::{Server, ServerSettings};
use qcvm_harness::world::MAX_PLAYERS;
use qcvm_harness::{Description, Motion, Session};
use qcvm_test_support::client::Client;
use qcvm_test_support::remote::Remote;

const RATE: u64 = 72;
const SECONDS: u64 = 20;
/// Of each of loss, duplication and delay.
const CHANCE: f32 = 0.02;

fn main() {
    let description = Description {
        players: Some(0),
        slots: Some(MAX_PLAYERS),
        coop: Some(1),
        ..support::chosen_game()
    };
    let setup = description.load().unwrap();
    let mut session = Session::new(&setup).unwrap();
    session.start(setup.map()).unwrap();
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
