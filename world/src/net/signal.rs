//! The messages that a server sends about the connection, and not about the game.

use glam::Vec3;

use super::Protocol;
use super::messages::{Item, Service};
use super::packet::PacketWriter;

/// A message that a [sink](super::MessageSink) may add to its client's stream.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Signal<'a> {
    /// Shows that the server is there. A client that is loading a level fails on it.
    KeepAlive,
    /// The only datagram that a client can take while it loads. It prints a line for each.
    Nothing,
    /// Shows or hides the sign for a pause.
    Pause(bool),
    /// Has the client expect another level.
    Reconnect,
    /// Has the client send this word back, once it has run its earlier commands.
    Answer(&'a str),
    /// Turns the client's view.
    Look(Vec3),
    /// Ends the connection.
    Disconnect,
}

impl Signal<'_> {
    /// Its bytes.
    pub fn encode(self, protocol: Protocol) -> Vec<u8> {
        let mut packet = PacketWriter {
            protocol,
            bytes: Vec::new(),
        };
        match self {
            Self::Nothing => packet.put(&[Service::Nothing.into()]),
            Self::KeepAlive => packet.put(&[Service::Nothing.into(); 2]),
            Self::Pause(is_on) => packet.put(&[Service::Pause.into(), Item::Byte(is_on.into())]),
            Self::Reconnect => packet.put(&[Service::StuffText.into(), Item::Text(b"reconnect\n")]),
            Self::Answer(word) => {
                let command = format!("cmd {word}\n");
                packet.put(&[Service::StuffText.into(), Item::Text(command.as_bytes())]);
            }
            Self::Look(angles) => {
                packet.put(&[Service::SetAngle.into()]);
                packet.put(&angles.to_array().map(Item::Angle));
            }
            Self::Disconnect => packet.put(&[Service::Disconnect.into()]),
        }
        packet.bytes
    }
}
