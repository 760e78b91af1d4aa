//! A demo: the packets for one client, each in a block with the client's view angles.

use glam::Vec3;

use super::packet::{MessageSink, Packet, PacketKind};
use super::{Protocol, Signal};
use crate::error::Result;
use crate::world::World;

const MAX_DEMO_BYTES: usize = 500 << 20;
const MAX_SHORT_COORDINATE: f32 = 4096.0;
/// It says that no CD track is forced.
const HEADER: &[u8] = b"-1\n";

/// A sink that makes the contents of a `.dem`.
#[derive(Debug, Default)]
pub struct DemoWriter {
    /// The header and the levels that are over.
    finished: Vec<u8>,
    /// The current level's. It is held apart until the level ends, since it may be revised.
    server_info: Vec<u8>,
    /// The rest of the current level.
    blocks: Vec<u8>,
    view_angles: Vec3,
}

impl DemoWriter {
    /// The contents of the file, unless no level was recorded.
    pub fn finish(mut self) -> Option<Vec<u8>> {
        self.end_level();
        (!self.finished.is_empty()).then(|| {
            write_block(
                &mut self.finished,
                &Signal::Disconnect.encode(Protocol::default()),
                self.view_angles,
            );
            self.finished
        })
    }

    fn end_level(&mut self) {
        if self.server_info.is_empty() {
            return;
        }
        if self.finished.is_empty() {
            self.finished.extend(HEADER);
        } else {
            let reconnect = Signal::Reconnect.encode(Protocol::default());
            write_block(&mut self.finished, &reconnect, self.view_angles);
        }
        write_block(&mut self.finished, &self.server_info, Vec3::ZERO);
        self.finished.append(&mut self.blocks);
    }
}

impl MessageSink for DemoWriter {
    fn send(&mut self, packet: Packet<'_>) -> std::result::Result<(), String> {
        match packet.kind {
            PacketKind::ServerInfo => {
                self.end_level();
                self.server_info = packet.bytes.to_vec();
            }
            PacketKind::RevisedServerInfo => self.server_info = packet.bytes.to_vec(),
            _ => {
                self.view_angles = packet.view_angles;
                write_block(&mut self.blocks, packet.bytes, packet.view_angles);
            }
        }
        match self.finished.len() + self.blocks.len() {
            0..=MAX_DEMO_BYTES => Ok(()),
            _ => Err(format!(
                "the demo ends here, at its limit of {} MiB",
                MAX_DEMO_BYTES >> 20
            )),
        }
    }
}

pub(super) fn is_far(place: Vec3) -> bool {
    place.abs().max_element() > MAX_SHORT_COORDINATE
}

fn write_block(output: &mut Vec<u8>, bytes: &[u8], view_angles: Vec3) {
    output.extend((bytes.len() as u32).to_le_bytes());
    output.extend(view_angles.to_array().map(f32::to_le_bytes).as_flattened());
    output.extend(bytes);
}

impl World {
    /// Records a demo of the first player's view, until [`Self::finish_demo`]. Every tick and
    /// change of level adds to it. A clone of the world does not record.
    pub fn record_demo(&mut self, protocol: Protocol) -> Result {
        self.add_sink(1, protocol, DemoWriter::default())
    }

    /// Whether this level reaches beyond the places that protocols 15 and 666 can hold, or a player
    /// has been put there while it was recorded.
    pub fn needs_long_coordinates(&self) -> bool {
        let level = self.level.map.models[0].bounds;
        // A model's box is a unit larger than what it holds.
        let corners = [Vec3::from(level.min) + 1.0, Vec3::from(level.max) - 1.0];
        self.level.messages.has_far_player || corners.into_iter().any(is_far)
    }

    /// Stops recording, and gives the contents of a `.dem`, unless no level was recorded. After a
    /// failure it holds every tick before the one that failed.
    pub fn finish_demo(&mut self) -> Option<Vec<u8>> {
        self.take_sink::<DemoWriter>(1)?.finish()
    }
}
