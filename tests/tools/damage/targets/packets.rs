//! Datagrams for a server, which must go on serving the one client that sent none of them.
//!
//! The input is a list of datagrams, each after a byte of the flags below and a byte of length.

use std::time::Duration;

use qcvm_test_support::client::{
    ACKNOWLEDGEMENT, CONNECT, DATA, END_OF_MESSAGE, UNRELIABLE, datagram,
};
use qcvm_test_support::simulation::Simulation;

use super::Outcome;

/// It comes from one of two addresses that have yet to connect, and not from the first client.
const STRANGER: u8 = 1;
const OTHER_STRANGER: u8 = 2;
const THEN_TICK: u8 = 4;
/// Long enough for a client to be taken for one that has crashed.
const THEN_WAIT: u8 = 8;
const PADDED: u8 = 16;
/// Otherwise its header is given its true length, which few mutations would keep.
const AS_IT_IS: u8 = 32;

const BYSTANDER: usize = 1;
const MAX_DATAGRAMS: usize = 64;

pub fn seeds() -> Vec<Vec<u8>> {
    let typed = |sequence, lines: &[&str]| {
        let commands = lines.iter().map(|line| format!("\x04{line}\0"));
        let message = String::from_iter(commands);
        datagram(DATA | END_OF_MESSAGE, sequence, message.as_bytes())
    };
    let acknowledgement = |sequence| datagram(ACKNOWLEDGEMENT, sequence, &[]);
    let run = b"\x03\0\0\0\0\0\0\0\x40\0\0\x90\x01\0\0\0\0\x03\x02";
    let playing = [
        datagram(UNRELIABLE, 1000, run),
        typed(3, &["name \"a b\"", "color 1 2", "say hi", "tell Visor hi"]),
        typed(4, &["god 1", "give h 9", "setpos 0 0 24 0 9 0", "fly"]),
        typed(5, &["noclip", "notarget", "say_team hi", "kill", "pause"]),
        datagram(DATA, 6, b"\x01"),
        datagram(UNRELIABLE, 1001, b"\x02"),
    ];
    let joining = [
        b"\x80\0\0\x0c\x02QUAKE\0\x03".into(),
        CONNECT.into(),
        acknowledgement(0),
        typed(0, &["prespawn"]),
        acknowledgement(1),
        typed(1, &["name late", "spawn"]),
        typed(2, &["begin"]),
        datagram(UNRELIABLE, 0, run),
    ];
    let list = |flags: u8, datagrams: &[Vec<u8>]| {
        let entry = |it: &Vec<u8>| [&[flags | THEN_TICK, it.len() as u8], &it[..]].concat();
        datagrams.iter().flat_map(entry).collect()
    };
    vec![list(0, &playing), list(STRANGER, &joining)]
}

/// Gives the first refusal, once all have been sent.
pub fn receive(mut input: &[u8]) -> Outcome {
    let (mut game, mut outcome) = (Simulation::with_room(), Ok(()));
    game.clients[0] = None;
    for _ in 0..MAX_DATAGRAMS {
        let [flags, length, rest @ ..] = input else {
            break;
        };
        let has = |flag| flags & flag != 0;
        let mut bytes = rest[..rest.len().min(usize::from(*length))].to_vec();
        input = &rest[bytes.len()..];
        if has(PADDED) {
            bytes.resize(bytes.len() + 7900, 1);
        }
        let true_length = (bytes.len() as u16).to_be_bytes();
        if let Some(length) = bytes.get_mut(2..4).filter(|_| !has(AS_IT_IS)) {
            length.copy_from_slice(&true_length);
        }
        let sender = match flags & (STRANGER | OTHER_STRANGER) {
            0 => 0,
            stranger => BYSTANDER + usize::from(stranger),
        };
        outcome = outcome.and(game.send(sender, &bytes));
        if has(THEN_WAIT) {
            game.now += Duration::from_secs(4);
        }
        game.play(usize::from(has(THEN_TICK | THEN_WAIT)));
    }

    // A player can end the level, and then every client loads the next.
    let updates = game.client(BYSTANDER).updates;
    assert!((0..72).any(|_| {
        game.play(1);
        game.client(BYSTANDER).updates > updates
    }));
    assert!(!game.client(BYSTANDER).is_disconnected && !game.world.has_ended());
    let is_senders = |player: usize| player != 0 && player != BYSTANDER + 1;
    assert!(game.recorded.iter().all(|(player, _)| is_senders(*player)));
    game.assert_recording_reads_back();
    Ok(outcome?)
}
