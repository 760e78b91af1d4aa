//! Adding sinks to a world, taking them back, and moving them to another world.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::Protocol;
use super::packet::MessageSink;
use super::stream::{Network, Stream};
use crate::error::{Error, Result};
use crate::game::Game;
use crate::world::World;

/// A world's sinks, with what they have been sent, while they are out of it.
#[derive(Default)]
pub struct Streams(Option<Box<Network>>);

/// What must be the same in a world for streams to go on in it.
pub(super) struct Position {
    game: Arc<Game>,
    tick: u64,
    precached: usize,
}

impl Position {
    pub(super) fn of(world: &World) -> Self {
        Self {
            game: world.game.clone(),
            tick: world.current_tick(),
            precached: world.level.precache.count(),
        }
    }

    /// A client learns of precaches only from the server info, so a late one leaves it behind.
    pub(super) fn advance(&mut self, world: &World) {
        *self = Self {
            precached: self.precached,
            ..Self::of(world)
        };
    }
}

impl Streams {
    /// Whether this world is where they left off: the same program, tick and precaches.
    pub fn can_go_on_in(&self, world: &World) -> bool {
        let position = self.0.as_ref().and_then(|it| it.position.as_ref());
        position.is_some_and(|it| {
            world.has_level()
                && Arc::ptr_eq(&it.game, &world.game)
                && (it.tick, it.precached) == (world.current_tick(), world.level.precache.count())
        })
    }
}

impl fmt::Debug for Streams {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Streams")
    }
}

impl World {
    /// How messages are encoded.
    pub fn protocol(&self) -> Protocol {
        self.run.protocol
    }

    /// Chooses how messages are encoded. It cannot change once there is a level or a sink.
    pub fn set_protocol(&mut self, protocol: Protocol) -> Result {
        if protocol != self.run.protocol && (self.has_level() || self.network.0.is_some()) {
            return Err(Error::invalid(format!(
                "messages are already sent in protocol {}, so {} cannot be added",
                self.run.protocol as i32, protocol as i32
            )));
        }
        self.run.protocol = protocol;
        Ok(())
    }

    /// Has a sink take the packets for a client slot, counted from 1. Between the ticks of a level,
    /// it is first sent that level as it stands. A slot can have several sinks, but all the sinks
    /// of a world have one protocol.
    pub fn add_sink(
        &mut self,
        player: usize,
        protocol: Protocol,
        sink: impl MessageSink,
    ) -> Result {
        if !(1..=self.run.players.len()).contains(&player) {
            return Err(Error::invalid(
                "a demo or other message stream needs a player",
            ));
        }
        self.set_protocol(protocol)?;
        self.add_streams(vec![Stream {
            client: player - 1,
            sinks: vec![(Box::new(sink), true)],
            sent: [0; 3],
            has_spawned: false,
        }]);
        Ok(())
    }

    fn add_streams(&mut self, streams: Vec<Stream>) {
        let mut network = self.network.0.take().unwrap_or_else(|| {
            let mut network = Network::new(self);
            if self.has_level() {
                self.track_missed_links(&mut network);
                self.prepare_signon(&mut network);
            }
            Box::new(network)
        });
        let first = network.streams.len();
        network.streams.extend(streams);
        if self.has_level() {
            self.send_late_signon(&mut network, first);
        }
        // A slot has one stream, so that its view is encoded once.
        for new in network.streams.split_off(first) {
            match (network.streams.iter_mut()).find(|stream| stream.client == new.client) {
                Some(stream) => stream.sinks.extend(new.sinks),
                None => network.streams.push(new),
            }
        }
        self.network.0 = Some(network);
    }

    /// Borrows a player's first sink of this type.
    pub fn sink_mut<T: MessageSink>(&mut self, player: usize) -> Option<&mut T> {
        let mut sinks = self.sinks_of(player)?.iter_mut();
        sinks.find_map(|(sink, _)| (&mut **sink as &mut dyn Any).downcast_mut())
    }

    /// Takes back a player's first sink of this type.
    pub fn take_sink<T: MessageSink>(&mut self, player: usize) -> Option<T> {
        let sinks = self.sinks_of(player)?;
        let index = sinks
            .iter()
            .position(|(sink, _)| (&**sink as &dyn Any).is::<T>())?;
        let sink: Box<dyn Any> = sinks.remove(index).0;
        self.network.0.take_if(|network| {
            network.streams.retain(|stream| !stream.sinks.is_empty());
            network.streams.is_empty()
        });
        sink.downcast().ok().map(|sink| *sink)
    }

    fn sinks_of(&mut self, player: usize) -> Option<&mut Vec<(Box<dyn MessageSink>, bool)>> {
        let mut streams = self.network.0.as_mut()?.streams.iter_mut();
        Some(&mut streams.find(|stream| stream.client + 1 == player)?.sinks)
    }

    /// Takes out every sink. What is written until they are put back is never sent to them.
    pub fn take_streams(&mut self) -> Streams {
        Streams(self.network.0.take())
    }

    /// Puts sinks, in place of any others, into a world that is between ticks and has their
    /// protocol. Unless they [can go on](Streams::can_go_on_in) there, as after a rewind they
    /// cannot, they start again from the server info.
    pub fn restore_streams(&mut self, streams: Streams) {
        let goes_on = streams.can_go_on_in(self);
        self.network.0 = None;
        let Some(mut network) = streams.0 else { return };
        if goes_on {
            network.writes.clear();
            (network.streams.iter_mut()).for_each(|stream| stream.pass_written(self));
            self.track_missed_links(&mut network);
            self.network.0 = Some(network);
        } else {
            (network.streams).retain(|stream| stream.client < self.run.players.len());
            (network.streams.iter_mut()).for_each(|stream| stream.pass_written(self));
            self.add_streams(network.streams);
        }
    }
}
