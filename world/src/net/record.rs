//! Recording what the first player's client would receive, in the order in which it would.
//!
//! The recorder only reads the game, so a run is the same with it as without.

use glam::Vec3;
use qcvm_vm::{Entity, Field, Global, truncate};

use super::audit::Write;
use super::decode::Decoder;
use super::entities::Tracked;
use super::{Protocol, encoding};
use crate::client::player_name;
use crate::console::cvars::Cvar;
use crate::entity::bindings::{field, global};
use crate::error::{Error, Result};
use crate::event::Warning;
use crate::net::messages::{Destination, Item, LONGEST_MESSAGE, Service};
use crate::world::World;

const VIEWER: Entity = Entity(1);
/// The buffers that reach the viewer while a level is played.
const BUFFERS: [Destination; 3] = [
    Destination::Client(VIEWER),
    Destination::All,
    Destination::Broadcast,
];
const LARGEST_DEMO: usize = 500 << 20;
/// The original client takes no longer a block.
const SIGNON_BLOCK_BYTES: usize = 8000;
/// The effects that the 2021 release added, whose bits older mods use for other things.
const NEW_EFFECTS: i32 = 16 | 32 | 64;
/// Clients of these games expect a weapon's number in place of its bit.
const MISSION_PACKS: [&str; 3] = ["hipnotic", "rogue", "quoth"];

/// Messages that will be one block.
#[derive(Clone, Debug)]
pub(super) struct Packet {
    pub(super) protocol: Protocol,
    pub(super) bytes: Vec<u8>,
}

impl Packet {
    pub(super) fn put(&mut self, items: &[Item<'_>]) {
        items
            .iter()
            .for_each(|item| item.encode(&mut self.bytes, self.protocol));
    }

    pub(super) fn has_room_for(&self, count: usize) -> bool {
        self.bytes.len() + count <= LONGEST_MESSAGE
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Recorder {
    /// The levels that are over.
    finished: Vec<u8>,
    /// The current level's first messages, up to its precache lists. Those are added last, since a
    /// late spawn function can add to them.
    server_info: Option<[Packet; 2]>,
    /// The rest of the current level.
    blocks: Vec<u8>,
    view_angles: Vec3,
    /// How much of each of [`BUFFERS`] has been dealt with.
    sent: [usize; 3],
    frags: Vec<f32>,
    pub(super) entities: Vec<Tracked>,
    pub(super) writes: Vec<Write>,

    pub(super) alpha: Option<Field<f32>>,
    pub(super) scale: Option<Field<f32>>,
    pub(super) more_items: Option<Field<f32>>,
    pub(super) known_effects: i32,
    pub(super) numbers_weapons: bool,
}

impl Recorder {
    fn add_block(&mut self, bytes: &[u8]) {
        if self.server_info.is_some() && !self.is_full() {
            write_block(&mut self.blocks, bytes, self.view_angles);
        }
    }

    fn is_full(&self) -> bool {
        self.finished.len() + self.blocks.len() > LARGEST_DEMO
    }
}

fn write_block(output: &mut Vec<u8>, bytes: &[u8], view_angles: Vec3) {
    if !bytes.is_empty() {
        output.extend((bytes.len() as u32).to_le_bytes());
        output.extend(view_angles.to_array().map(f32::to_le_bytes).as_flattened());
        output.extend(bytes);
    }
}

impl World {
    /// Records a demo of the first player's view, until [`Self::finish_demo`]. Call this before
    /// [`Self::start`]; every tick and change of level then adds to the demo by itself, and a clone
    /// of the world has the demo so far.
    pub fn record_demo(&mut self, protocol: Protocol) -> Result {
        if self.settings.players == 0 || self.has_level() {
            return Err(Error::invalid(
                "a demo needs a player, and must begin before the level starts",
            ));
        }
        self.run.protocol = protocol;
        let program = &self.game.program;
        let field = |name| Some(Field::at(program.find_field(name)?.offset));
        let has_constant = |name, value: f32| {
            (program.find_global(name))
                .is_some_and(|found| self.level.vm.get::<f32>(Global::at(found.offset)) == value)
        };
        let has_new_effects = has_constant("EF_QUADLIGHT", 16.0)
            && (has_constant("EF_PENTLIGHT", 32.0) || has_constant("EF_PENTALIGHT", 32.0));
        self.recorder = Some(Box::new(Recorder {
            alpha: field("alpha"),
            scale: field("scale"),
            more_items: field("items2"),
            known_effects: if has_new_effects { !0 } else { !NEW_EFFECTS },
            numbers_weapons: MISSION_PACKS
                .iter()
                .any(|name| self.game.files().has_folder(name)),
            ..Recorder::default()
        }));
        Ok(())
    }

    /// Stops recording, and gives the contents of a `.dem`, unless no level was recorded. After a
    /// failure it holds every tick before the one that failed.
    pub fn finish_demo(&mut self) -> Option<Vec<u8>> {
        self.close_demo_level();
        let recorder = self.recorder.take()?;
        let mut demo = recorder.finished;
        if demo.is_empty() {
            return None;
        }
        write_block(
            &mut demo,
            &[Service::Disconnect as u8],
            recorder.view_angles,
        );
        // No CD track is forced.
        demo.splice(..0, *b"-1\n");
        Some(demo)
    }

    /// Called while the level's precache lists are still there.
    #[doc(alias = "SV_SendServerinfo")]
    pub(crate) fn close_demo_level(&mut self) {
        let Some(recorder) = &mut self.recorder else {
            return;
        };
        recorder.entities.clear();
        recorder.writes.clear();
        recorder.sent = [0; 3];
        let Some([mut packet, end]) = recorder.server_info.take() else {
            return;
        };
        let most = if packet.protocol == Protocol::NetQuake {
            256
        } else {
            usize::MAX
        };
        let lists = [
            &self.level.precache.model_names,
            &self.level.precache.sound_names,
        ];
        for names in lists {
            for name in names.in_order.iter().take(most).skip(1) {
                packet.put(&[Item::Text(name)]);
            }
            packet.put(&[Item::Byte(0)]);
        }
        packet.bytes.extend(end.bytes);
        if !recorder.finished.is_empty() {
            let reconnect = [&[Service::StuffText as u8], &b"reconnect\n\0"[..]].concat();
            write_block(&mut recorder.finished, &reconnect, recorder.view_angles);
        }
        write_block(&mut recorder.finished, &packet.bytes, Vec3::ZERO);
        recorder.finished.append(&mut recorder.blocks);
    }

    /// The first two stages of joining, once the level has settled.
    pub(crate) fn record_signon(&mut self) {
        self.with_recorder(|world, recorder| {
            if recorder.is_full() {
                return;
            }
            recorder.server_info = Some(world.server_info());
            recorder.view_angles = Vec3::ZERO;
            recorder.frags.resize(world.run.players.len(), 0.0);
            world.audit(&recorder.writes, Destination::Signon, 0);
            let mut packet = world.packet();
            packet.bytes.extend(world.message(Destination::Signon));
            world.write_baselines(recorder, &mut packet);
            let mut decoder = Decoder::new(&packet.bytes, packet.protocol);
            let (mut start, mut end) = (0, 0);
            while decoder.message().is_ok() {
                let next = packet.bytes.len() - decoder.rest.len();
                if next - start > SIGNON_BLOCK_BYTES {
                    recorder.add_block(&packet.bytes[start..end]);
                    start = end;
                }
                end = next;
            }
            recorder.add_block(&packet.bytes[start..]);
            recorder.add_block(&[Service::SignonStage as u8, 2]);
        });
    }

    fn server_info(&self) -> [Packet; 2] {
        let (mut start, mut end) = (self.packet(), self.packet());
        let banner = concat!("\x02\nQCVM ", env!("CARGO_PKG_VERSION"), " SERVER\n");
        start.put(&[Service::Print.into(), Item::Text(banner.as_bytes())]);
        start.put(&[
            Service::ServerInfo.into(),
            Item::Long(start.protocol as i32),
        ]);
        if start.protocol == Protocol::Rmq {
            start.put(&[Item::Long(encoding::WRITTEN)]);
        }
        let deathmatch =
            self.run.cvars[Cvar::Coop] == 0.0 && self.run.cvars[Cvar::Deathmatch] != 0.0;
        start.put(&[self.run.players.len() as i32, deathmatch.into()].map(Item::Byte));
        let title = self.text(self.get(Entity::WORLD, field::MESSAGE));
        start.put(&[Item::Text(title.unwrap_or_default())]);
        let track = Item::byte(self.get(Entity::WORLD, field::SOUNDS));
        end.put(&[Service::CdTrack.into(), track, track]);
        end.put(&[Service::SetView.into(), Item::Short(VIEWER.0 as i32)]);
        end.put(&[Service::SignonStage.into(), Item::Byte(1)]);
        [start, end]
    }

    /// The last stage of the viewer's joining, around `send`, which clears what it has sent.
    #[doc(alias = "Host_Spawn_f")]
    pub(crate) fn record_join(&mut self, send: fn(&mut Self) -> Result) -> Result {
        let mut packet = self.timed_packet();
        self.with_recorder(|world, recorder| {
            for (client, &frags) in (0..).zip(&recorder.frags) {
                let slot = Item::Byte(client);
                let name = player_name(client as usize);
                packet.put(&[Service::Name.into(), slot, Item::Text(name.as_bytes())]);
                packet.put(&[Service::Frags.into(), slot, Item::Short(truncate(frags))]);
                packet.put(&[Service::Colors.into(), slot, Item::Byte(0)]);
            }
            // The engine drops what was written for this client so far, and any effects.
            recorder.sent = BUFFERS.map(|buffer| match buffer {
                Destination::All => 0,
                _ => world.message(buffer).len(),
            });
        });
        for (style, pattern) in (0..).zip(&self.level.light_styles) {
            let pattern = Item::Text(pattern.as_deref().unwrap_or_default());
            packet.put(&[Service::LightStyle.into(), Item::Byte(style), pattern]);
        }
        let counts = [
            global::TOTAL_SECRETS,
            global::TOTAL_MONSTERS,
            global::FOUND_SECRETS,
            global::KILLED_MONSTERS,
        ];
        for (stat, key) in (11..).zip(counts) {
            packet.put(&[
                Service::Stat.into(),
                Item::Byte(stat),
                Item::Long(truncate(self.global(key))),
            ]);
        }
        packet.put(&[Service::SetAngle.into()]);
        packet.put(
            &self
                .get(VIEWER, field::ANGLES)
                .with_z(0.0)
                .to_array()
                .map(Item::Angle),
        );
        self.write_view_changes(VIEWER, &mut packet);
        send(self)?;
        self.with_recorder(|world, recorder| {
            world.write_client_data(VIEWER, recorder, &mut packet);
            packet.put(&[Service::SignonStage.into(), Item::Byte(3)]);
            recorder.view_angles = world.run.players[0].look;
            recorder.add_block(&packet.bytes);
        });
        Ok(())
    }

    /// Ends a tick as `update_clients` does, and records its unreliable and its reliable packet.
    #[doc(alias = "SV_SendClientMessages")]
    #[cold]
    pub(crate) fn record_tick(&mut self) -> Result {
        let mut packet = self.timed_packet();
        self.write_view_changes(VIEWER, &mut packet);
        self.update_clients()?;
        self.with_recorder(|world, recorder| {
            if recorder.is_full() {
                recorder.sent = BUFFERS.map(|buffer| world.message(buffer).len());
                return recorder.writes.clear();
            }
            let writes = std::mem::take(&mut recorder.writes);
            let [mut reliable, to_all, effects] = [0, 1, 2].map(|place| {
                let (buffer, start) = (BUFFERS[place], recorder.sent[place]);
                world.audit(&writes, buffer, start);
                recorder.sent[place] = world.message(buffer).len();
                let mut unsent = world.packet();
                unsent
                    .bytes
                    .extend(world.message(buffer).get(start..).unwrap_or_default());
                unsent
            });
            world.write_client_data(VIEWER, recorder, &mut packet);
            world.write_entities(VIEWER, recorder, &mut packet);
            if packet.has_room_for(effects.bytes.len() + 1) {
                packet.bytes.extend(effects.bytes);
            }
            for (client, known) in (0..).zip(&mut recorder.frags) {
                let frags = world.get(Entity(client as u32 + 1), field::FRAGS);
                if std::mem::replace(known, frags) != frags {
                    reliable.put(&[
                        Service::Frags.into(),
                        Item::Byte(client),
                        Item::Short(truncate(frags)),
                    ]);
                }
            }
            reliable.bytes.extend(to_all.bytes);
            recorder.view_angles = world.run.players[0].look;
            recorder.add_block(&packet.bytes);
            recorder.add_block(&reliable.bytes);
            if recorder.is_full() {
                world
                    .warn(|_| Warning::Other("the demo ends here, at its limit of 500 MiB".into()));
            }
        });
        Ok(())
    }

    /// Begins a tick. What was written since the last one ended has yet to be sent, so it stays.
    #[cold]
    pub(crate) fn clear_recorded_messages(&mut self) {
        self.with_recorder(|world, recorder| {
            let sent = std::mem::take(&mut recorder.sent);
            for (buffer, count) in BUFFERS.into_iter().zip(sent) {
                recorder
                    .writes
                    .retain_mut(|write| write.destination != buffer || write.move_back(count));
            }
            world.level.messages.forget(sent);
        });
    }

    fn packet(&self) -> Packet {
        Packet {
            protocol: self.level.messages.protocol,
            bytes: Vec::new(),
        }
    }

    fn timed_packet(&self) -> Packet {
        let mut packet = self.packet();
        packet.put(&[
            Service::Time.into(),
            Item::Long((self.level.time as f32).to_bits() as i32),
        ]);
        packet
    }

    fn with_recorder(&mut self, work: impl FnOnce(&mut Self, &mut Recorder)) {
        if let Some(mut recorder) = self.recorder.take() {
            work(self, &mut recorder);
            self.recorder = Some(recorder);
        }
    }
}
