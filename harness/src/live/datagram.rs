//! One UDP datagram of NetQuake's: a big-endian word of flags and length, and what follows it.

use std::net::SocketAddr;

const LENGTH: u32 = 0xffff;
const DATA: u32 = 1 << 16;
const ACKNOWLEDGEMENT: u32 = 1 << 17;
const END_OF_MESSAGE: u32 = 1 << 19;
const UNRELIABLE: u32 = 1 << 20;
const CONTROL: u32 = 1 << 31;
const LAST_FRAGMENT: u32 = DATA | END_OF_MESSAGE;

const GAME_NAME: &[u8] = b"QUAKE\0";
/// Of this layer. It is the same under every protocol of the game.
pub(super) const VERSION: u8 = 3;

/// Why a datagram, or the rest of one, was passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum BadPacket {
    #[error("it is not a NetQuake datagram")]
    Malformed,
    #[error("its sender is not connected")]
    Stranger,
    #[error("it is repeated, or out of its order")]
    OutOfOrder,
    #[error("it is part of a message that is too long")]
    Oversized,
    #[error("it has a message that no client sends")]
    Illegible,
    #[error("its sender has sent too many commands")]
    Flooding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Datagram<'a> {
    Connect {
        version: u8,
    },
    /// A client is looking for servers.
    Search,
    /// A part of a reliable message.
    Fragment {
        sequence: u32,
        bytes: &'a [u8],
        is_last: bool,
    },
    Acknowledgement {
        sequence: u32,
    },
    Unreliable {
        sequence: u32,
        bytes: &'a [u8],
    },
}

impl<'a> Datagram<'a> {
    #[doc(alias = "Datagram_GetMessage")]
    pub(super) fn parse(whole: &'a [u8]) -> Option<Self> {
        let (header, rest) = whole.split_first_chunk()?;
        let header = u32::from_be_bytes(*header);
        if (header & LENGTH) as usize != whole.len() {
            return None;
        }
        let flags = header & !LENGTH;
        if flags == CONTROL {
            // ProQuake and DarkPlaces add bytes after the version, which offer extensions.
            let (request, rest) = rest.split_first()?;
            return match (request, rest.strip_prefix(GAME_NAME)?) {
                (1, &[version, ..]) => Some(Self::Connect { version }),
                (2, _) => Some(Self::Search),
                _ => None,
            };
        }
        let (sequence, bytes) = rest.split_first_chunk()?;
        let sequence = u32::from_be_bytes(*sequence);
        match flags {
            DATA | LAST_FRAGMENT => Some(Self::Fragment {
                sequence,
                bytes,
                is_last: flags == LAST_FRAGMENT,
            }),
            ACKNOWLEDGEMENT => Some(Self::Acknowledgement { sequence }),
            UNRELIABLE => Some(Self::Unreliable { sequence, bytes }),
            _ => None,
        }
    }
}

fn framed(flags: u32, parts: &[&[u8]]) -> Vec<u8> {
    let length = 4 + parts.iter().map(|part| part.len()).sum::<usize>();
    let mut bytes = Vec::with_capacity(length);
    bytes.extend((flags | length as u32 & LENGTH).to_be_bytes());
    parts.iter().for_each(|part| bytes.extend_from_slice(part));
    bytes
}

pub(super) fn fragment(sequence: u32, bytes: &[u8], is_last: bool) -> Vec<u8> {
    let flags = if is_last { LAST_FRAGMENT } else { DATA };
    framed(flags, &[&sequence.to_be_bytes(), bytes])
}

pub(super) fn acknowledgement(sequence: u32) -> Vec<u8> {
    framed(ACKNOWLEDGEMENT, &[&sequence.to_be_bytes()])
}

pub(super) fn unreliable(sequence: u32, bytes: &[u8]) -> Vec<u8> {
    framed(UNRELIABLE, &[&sequence.to_be_bytes(), bytes])
}

/// It names the port that the client is to go on with.
pub(super) fn acceptance(port: u16) -> Vec<u8> {
    framed(CONTROL, &[&[0x81], &u32::from(port).to_le_bytes()])
}

pub(super) fn rejection(reason: &str) -> Vec<u8> {
    framed(CONTROL, &[&[0x82], reason.as_bytes(), b"\n\0"])
}

/// The answer to a [`Datagram::Search`].
pub(super) fn listing(address: SocketAddr, map: &str, clients: usize, slots: usize) -> Vec<u8> {
    /// A client copies the name, unchecked, into 16 bytes.
    const LONGEST_MAP_NAME: usize = 15;
    let map = &map.as_bytes()[..map.len().min(LONGEST_MAP_NAME)];
    let names = format!("{address}\0qcvm\0");
    let counts = [0, clients as u8, slots as u8, VERSION];
    framed(CONTROL, &[&[0x83], names.as_bytes(), map, &counts])
}
