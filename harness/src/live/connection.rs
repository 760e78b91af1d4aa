//! One client, from its acceptance through the stages of each level's signon.
//!
//! The world sends a whole signon at once. A real client must ask for each stage, and fails if
//! anything else arrives while it loads, so the stages wait here.

use std::net::SocketAddr;
use std::time::Duration;

use qcvm_world::{PacketKind, Protocol, Signal};

use super::channel::Channel;
use super::controls::Controls;
use super::datagram::{BadPacket, Datagram};
use super::message::ClientMessage;

/// A client runs `reconnect` in its next frame, and fails on a new level that it reads before then.
/// So it is told to answer with this word afterwards. One that does not answer is given some time.
const READY: &str = "reconnected";
const READY_WITHOUT_ANSWER: Duration = Duration::from_secs(1);
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(1);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);
/// An address that never answers may be forged, and should be sent little.
const LONGEST_FIRST_SILENCE: Duration = Duration::from_secs(10);
/// Twice the largest signon that a world makes.
const MAX_WAITING_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// It can take a server info.
    Ready,
    /// It has one, and says `prespawn` when it has loaded the level.
    Loading,
    /// It is given the static entities and baselines, and then says `spawn`.
    Prespawning,
    /// It waits for its player to be in the world.
    Spawning,
    /// It is given the state of the game, and then says `begin`.
    Beginning,
    Playing,
    /// It was told to `reconnect`, and had not acknowledged that before this time.
    Resetting(Duration),
}

/// What the world has sent of its current level, and the client has yet to be given.
#[derive(Debug, Default)]
struct Waiting {
    server_info: Option<Vec<u8>>,
    signon: Vec<Vec<u8>>,
    spawn: Option<Vec<u8>>,
    reliable: Vec<Vec<u8>>,
    reliable_bytes: usize,
    update: Option<Vec<u8>>,
}

#[derive(Debug)]
pub(super) struct Connection {
    pub(super) address: SocketAddr,
    pub(super) channel: Channel,
    pub(super) controls: Controls,
    /// Whether the world has a sink for it.
    pub(super) has_sink: bool,
    protocol: Protocol,
    stage: Stage,
    waiting: Waiting,
    shows_pause: bool,
    has_answered: bool,
    has_disconnected: bool,
    heard_at: Duration,
    updated_at: Duration,
}

impl Connection {
    pub(super) fn new(address: SocketAddr, protocol: Protocol, now: Duration) -> Self {
        Self {
            address,
            channel: Channel::default(),
            controls: Controls::default(),
            has_sink: false,
            protocol,
            stage: Stage::Ready,
            waiting: Waiting::default(),
            shows_pause: false,
            has_answered: false,
            has_disconnected: false,
            heard_at: now,
            updated_at: now,
        }
    }

    pub(super) fn is_playing(&self) -> bool {
        self.stage == Stage::Playing && self.waiting.server_info.is_none()
    }

    /// Whether it has loaded the current level, and asked for a player in it.
    pub(super) fn wants_player(&self) -> bool {
        use Stage::*;
        matches!(self.stage, Spawning | Beginning | Playing) && self.waiting.server_info.is_none()
    }

    pub(super) fn has_answered(&self) -> bool {
        self.has_answered
    }

    pub(super) fn silence(&self, now: Duration) -> Duration {
        now.saturating_sub(self.heard_at)
    }

    /// Why the connection is over, if it is.
    pub(super) fn ending(&self, now: Duration) -> Option<&'static str> {
        let longest_silence = match self.has_answered {
            true => LONGEST_SILENCE,
            false => LONGEST_FIRST_SILENCE,
        };
        if self.has_disconnected && self.stage == Stage::Loading {
            Some(
                "left while loading; its console says why, such as a missing file or another protocol",
            )
        } else if self.has_disconnected {
            Some("disconnected")
        } else if self.silence(now) > longest_silence {
            Some("timed out")
        } else if self.channel.queued_bytes() + self.waiting.reliable_bytes > MAX_WAITING_BYTES {
            Some("was dropped, since it did not take its messages")
        } else {
            None
        }
    }

    pub(super) fn receive(
        &mut self,
        datagram: Datagram<'_>,
        now: Duration,
    ) -> Result<(), BadPacket> {
        (self.heard_at, self.has_answered) = (now, true);
        let message = self.channel.receive(datagram)?;
        let mut rest = message.as_slice();
        while !rest.is_empty() {
            match ClientMessage::read(&mut rest, self.protocol).ok_or(BadPacket::Illegible)? {
                ClientMessage::Move(next) if self.is_playing() => self.controls.add_move(next),
                ClientMessage::Move(_) | ClientMessage::Nothing => {}
                ClientMessage::Disconnect => self.has_disconnected = true,
                ClientMessage::Command(line) => self.run_command(line, now)?,
            }
        }
        Ok(())
    }

    fn run_command(&mut self, line: &[u8], now: Duration) -> Result<(), BadPacket> {
        let word = line.split(u8::is_ascii_whitespace).next().unwrap_or(line);
        match (word, self.stage) {
            (b"prespawn", Stage::Loading) => self.stage = Stage::Prespawning,
            (b"spawn", Stage::Prespawning) => self.stage = Stage::Spawning,
            (b"begin", Stage::Beginning) => {
                self.stage = Stage::Playing;
                // The first update ends the signon, and while the game is stopped no other follows.
                self.waiting.reliable.extend(self.waiting.update.take());
            }
            (_, Stage::Resetting(_)) if word == READY.as_bytes() => self.stage = Stage::Ready,
            _ => self.controls.add_typed(line, now)?,
        }
        Ok(())
    }

    /// Takes a packet of the world's.
    pub(super) fn deliver(&mut self, kind: PacketKind, bytes: Vec<u8>) {
        let waiting = &mut self.waiting;
        match kind {
            PacketKind::ServerInfo => {
                *waiting = Waiting::default();
                waiting.server_info = Some(bytes);
            }
            // Streams that are put back into a world with new precaches start again by themselves.
            PacketKind::RevisedServerInfo => {}
            PacketKind::Signon => waiting.signon.push(bytes),
            PacketKind::Spawn => waiting.spawn = Some(bytes),
            PacketKind::Update => waiting.update = Some(bytes),
            PacketKind::Reliable => {
                waiting.reliable_bytes += size_of::<Vec<u8>>() + bytes.len();
                waiting.reliable.push(bytes);
            }
        }
    }

    /// Sends all that the client can take now.
    pub(super) fn transmit(&mut self, now: Duration) {
        if let Stage::Resetting(since) = &mut self.stage {
            if self.channel.queued_bytes() > 0 {
                *since = now;
            } else if now >= *since + READY_WITHOUT_ANSWER {
                self.stage = Stage::Ready;
            }
        }
        let (channel, waiting) = (&mut self.channel, &mut self.waiting);
        match self.stage {
            Stage::Loading | Stage::Resetting(_) => {}
            Stage::Ready => {
                if let Some(server_info) = waiting.server_info.take() {
                    // After this the client drops any update that is late, which would be fatal.
                    channel.send_unreliably(&Signal::Nothing.encode(self.protocol));
                    channel.send_reliably(&server_info);
                    (self.stage, self.shows_pause) = (Stage::Loading, false);
                }
            }
            _ if waiting.server_info.is_some() => {
                channel.send_reliably(&Signal::Reconnect.encode(self.protocol));
                channel.send_reliably(&Signal::Answer(READY).encode(self.protocol));
                self.controls.release_keys();
                self.stage = Stage::Resetting(now);
            }
            Stage::Prespawning | Stage::Spawning | Stage::Beginning => {
                (waiting.signon.drain(..)).for_each(|packet| channel.send_reliably(&packet));
                if let Some(spawn) = waiting.spawn.take_if(|_| self.stage == Stage::Spawning) {
                    channel.send_reliably(&spawn);
                    self.stage = Stage::Beginning;
                }
            }
            Stage::Playing => {
                (waiting.reliable.drain(..)).for_each(|packet| channel.send_reliably(&packet));
                waiting.reliable_bytes = 0;
                if let Some(update) = waiting.update.take() {
                    channel.send_unreliably(&update);
                    self.updated_at = now;
                }
            }
        }
        let takes_datagrams = self.has_answered && self.stage != Stage::Loading;
        if takes_datagrams && now >= self.updated_at + KEEP_ALIVE_INTERVAL {
            channel.send_unreliably(&Signal::KeepAlive.encode(self.protocol));
            self.updated_at = now;
        }
        channel.transmit(now);
    }

    /// Shows whether ticks have stopped. When they go on, a player's own pause may remain.
    pub(super) fn show_stop(&mut self, is_stopped: bool, is_paused_in_game: bool) {
        if is_stopped {
            self.controls.forget_presses();
        }
        if self.is_playing() && std::mem::replace(&mut self.shows_pause, is_stopped) != is_stopped {
            let signal = Signal::Pause(is_stopped || is_paused_in_game);
            self.deliver(PacketKind::Reliable, signal.encode(self.protocol));
        }
    }

    /// Nothing will be there to take an acknowledgement, so this is sent several times instead.
    pub(super) fn send_disconnection(&mut self) {
        for _ in 0..3 {
            (self.channel).send_unreliably(&Signal::Disconnect.encode(self.protocol));
        }
    }
}
