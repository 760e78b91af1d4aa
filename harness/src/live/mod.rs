//! Playing a [`Session`](crate::Session) from real Quake clients, over NetQuake's protocol.
//!
//! The network is a source of input and a sink for the clients' streams, and nothing more. What
//! clients send becomes [`Command`](qcvm_world::Command)s between two ticks, which join the
//! session's history, so every game can be played again to the bit.
//!
//! Only [`Server`] has a socket, a thread and a clock. A [`Host`] is all the rest, so that it can
//! be tested and fuzzed without them.

mod allowance;
mod channel;
mod connection;
mod controls;
mod datagram;
mod host;
mod message;
mod server;
mod turns;

pub use crate::debugger::{Live, Turn};
pub use datagram::BadPacket;
pub use host::Host;
pub use server::{Server, ServerSettings};
