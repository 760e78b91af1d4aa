//! What a client says to a server.

use qcvm_vm::Vec3;
use qcvm_world::Protocol;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ClientMessage<'a> {
    Nothing,
    Disconnect,
    Move(Move),
    /// A line for the server, such as `prespawn` or `say hello`.
    Command(&'a [u8]),
}

/// The state of a client's controls in one of its frames.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Move {
    /// Pitch, yaw and roll.
    pub(super) look: Vec3,
    /// Forward, sideways and up.
    pub(super) movement: Vec3,
    pub(super) attack: bool,
    pub(super) jump: bool,
    pub(super) impulse: u8,
}

impl<'a> ClientMessage<'a> {
    /// Takes a message off the front of some bytes, unless they do not start with a whole one.
    #[doc(alias = "SV_ReadClientMessage")]
    pub(super) fn read(bytes: &mut &'a [u8], protocol: Protocol) -> Option<Self> {
        match take(bytes)? {
            [1] => Some(Self::Nothing),
            [2] => Some(Self::Disconnect),
            [3] => read_move(bytes, protocol).map(Self::Move),
            [4] => {
                let length = bytes.iter().position(|&byte| byte == 0)?;
                let text = &bytes[..length];
                *bytes = &bytes[length + 1..];
                Some(Self::Command(text))
            }
            _ => None,
        }
    }
}

fn take<const COUNT: usize>(bytes: &mut &[u8]) -> Option<[u8; COUNT]> {
    let (taken, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*taken)
}

#[doc(alias = "SV_ReadClientMove")]
fn read_move(bytes: &mut &[u8], protocol: Protocol) -> Option<Move> {
    // The time of the last update that the client has had, which only measures its ping.
    take::<4>(bytes)?;
    let mut angle = || {
        let steps = match protocol {
            Protocol::NetQuake => i16::from_le_bytes([0, take::<1>(bytes)?[0]]),
            _ => i16::from_le_bytes(take(bytes)?),
        };
        Some((f64::from(steps) * (360.0 / 65536.0)) as f32)
    };
    let look = Vec3::new(angle()?, angle()?, angle()?);
    let mut speed = || Some(f32::from(i16::from_le_bytes(take(bytes)?)));
    let movement = Vec3::new(speed()?, speed()?, speed()?);
    let [buttons, impulse] = take(bytes)?;
    Some(Move {
        look,
        movement,
        attack: buttons & 1 != 0,
        jump: buttons & 2 != 0,
        impulse,
    })
}
