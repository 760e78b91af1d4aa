//! A small NetQuake client with no socket. It shares no code with the server's datagram layer, and
//! fails wherever QuakeSpasm's client would.

use std::collections::VecDeque;

use qcvm_vm::Vec3;
use qcvm_world::{DemoMessage, DemoReader, HeldControls, MessageValue};

pub const DATA: u32 = 0x1_0000;
pub const ACKNOWLEDGEMENT: u32 = 0x2_0000;
pub const END_OF_MESSAGE: u32 = 0x8_0000;
pub const UNRELIABLE: u32 = 0x10_0000;
pub const CONNECT: &[u8] = b"\x80\0\0\x0c\x01QUAKE\0\x03";

const FRAMES_TO_RESEND: u32 = 8;
const IN_GAME: i32 = 4;

pub fn datagram(flags: u32, sequence: u32, bytes: &[u8]) -> Vec<u8> {
    let header = flags | (bytes.len() as u32 + 8);
    [&header.to_be_bytes(), &sequence.to_be_bytes(), bytes].concat()
}

#[derive(Default)]
pub struct Client {
    pub name: String,
    pub controls: HeldControls,
    /// It is sent in the next move.
    pub impulse: u8,
    pub frames_to_load: u32,

    pub rejection: Option<String>,
    /// What would have ended a real client.
    pub failure: Option<String>,
    pub is_disconnected: bool,
    /// How many server infos it has had.
    pub levels: usize,
    pub updates: usize,
    pub player: i32,
    pub time: f32,
    pub health: i32,
    pub origin: Vec3,
    pub is_paused: bool,
    pub printed: String,
    pub names: [String; 16],

    is_accepted: bool,
    protocol: i32,
    signon: i32,
    frames: u32,
    loading_frames: u32,
    baseline: Vec3,
    stuffed: String,
    unsent: Vec<u8>,
    unacknowledged: Option<Vec<u8>>,
    partial: Vec<u8>,
    /// The next sequence numbers: reliable and unreliable.
    sent: [u32; 2],
    received: [u32; 2],
    outbox: VecDeque<Vec<u8>>,
}

impl Client {
    pub fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            frames_to_load: 5,
            ..Self::default()
        }
    }

    pub fn is_in_game(&self) -> bool {
        self.signon == IN_GAME
    }

    pub fn command(&mut self, line: impl AsRef<[u8]>) {
        self.unsent.extend([&[4], line.as_ref(), &[0]].concat());
    }

    /// Sends these bytes in place of a move.
    pub fn send_unreliably(&mut self, bytes: &[u8]) {
        (self.outbox).push_back(datagram(UNRELIABLE, self.sent[1], bytes));
        self.sent[1] += 1;
    }

    pub fn disconnect(&mut self) {
        (0..8).for_each(|_| self.send_unreliably(&[2]));
        self.is_disconnected = true;
    }

    /// Runs one frame, and gives the datagrams to send.
    pub fn frame(&mut self) -> Vec<Vec<u8>> {
        let resends = self.frames.is_multiple_of(FRAMES_TO_RESEND);
        self.frames += 1;
        if !self.is_accepted {
            return Vec::from_iter((resends && self.rejection.is_none()).then(|| CONNECT.into()));
        } else if self.loading_frames > 0 {
            self.loading_frames -= 1;
        } else if !self.is_disconnected {
            for line in std::mem::take(&mut self.stuffed).lines() {
                match line.strip_prefix("cmd ") {
                    Some(forwarded) => self.command(forwarded),
                    None if line == "reconnect" => self.signon = 0,
                    None => {}
                }
            }
            if self.is_in_game() {
                self.send_move();
            }
            let is_new = self.unacknowledged.is_none() && !self.unsent.is_empty();
            if is_new {
                let message = std::mem::take(&mut self.unsent);
                self.unacknowledged = Some(datagram(DATA | END_OF_MESSAGE, self.sent[0], &message));
            }
            (self.outbox).extend(self.unacknowledged.clone().filter(|_| is_new || resends));
        }
        self.outbox.drain(..).collect()
    }

    fn send_move(&mut self) {
        let HeldControls {
            look,
            movement,
            attack,
            jump,
        } = self.controls;
        let mut bytes = [&[3][..], &self.time.to_le_bytes()].concat();
        for angle in look.to_array() {
            let steps = ((angle * 65536.0 / 360.0).round() as i32 as u16).to_le_bytes();
            bytes.extend(&steps[usize::from(self.protocol == 15)..]);
        }
        bytes.extend(
            movement
                .to_array()
                .map(|it| (it as i16).to_le_bytes())
                .as_flattened(),
        );
        bytes.extend([
            u8::from(attack) | u8::from(jump) << 1,
            std::mem::take(&mut self.impulse),
        ]);
        self.send_unreliably(&bytes);
    }

    pub fn receive(&mut self, whole: &[u8]) {
        let word = |at: usize| u32::from_be_bytes(whole[at..at + 4].try_into().unwrap());
        assert_eq!(word(0) as usize & 0xffff, whole.len());
        match (whole[0], whole[4]) {
            (0x80, 0x81) => return self.is_accepted = true,
            (0x80, _) => return self.rejection = Some(String::from_utf8_lossy(&whole[5..]).into()),
            _ if !self.is_accepted || self.is_disconnected => return,
            _ => {}
        }
        let (flags, sequence, bytes) = (word(0), word(4), &whole[8..]);
        if flags & UNRELIABLE != 0 && sequence >= self.received[1] {
            self.received[1] = sequence + 1;
            self.read(bytes, false);
        } else if flags & ACKNOWLEDGEMENT != 0 && sequence == self.sent[0] {
            self.sent[0] += u32::from(self.unacknowledged.take().is_some());
        } else if flags & DATA != 0 {
            assert!(bytes.len() <= 1024);
            (self.outbox).push_back(datagram(ACKNOWLEDGEMENT, sequence, &[]));
            if sequence == self.received[0] {
                self.received[0] += 1;
                self.partial.extend(bytes);
                if flags & END_OF_MESSAGE != 0 {
                    let message = std::mem::take(&mut self.partial);
                    self.read(&message, true);
                }
            }
        }
    }

    fn read(&mut self, bytes: &[u8], is_reliable: bool) {
        if self.loading_frames > 0 && (is_reliable || bytes != [1]) {
            return self.failure = Some("a message arrived while it was loading".into());
        }
        // The reader takes demos, and learns their protocol from a server info.
        let flags: &[u8] = if self.protocol == 999 {
            &[130, 0, 0, 0]
        } else {
            &[]
        };
        let info = [
            &[11],
            &self.protocol.max(15).to_le_bytes()[..],
            flags,
            &[0; 5],
        ]
        .concat();
        let length = (info.len() + bytes.len()) as u32;
        let demo = [&b"-1\n"[..], &length.to_le_bytes(), &[0; 12], &info, bytes].concat();
        for message in DemoReader::new(&demo, "a packet").unwrap().skip(1) {
            match message {
                Ok(message) => self.follow(&message),
                Err(error) => self.failure = Some(error.to_string()),
            }
        }
    }

    fn follow(&mut self, message: &DemoMessage) {
        let integer = |name| match message.field(name) {
            Some(&MessageValue::Integer(value)) => value,
            other => panic!("{name} is {other:?}"),
        };
        let number = |name| match message.field(name) {
            Some(&MessageValue::Number(value)) => Some(value),
            _ => None,
        };
        let text = |name| match message.field(name) {
            Some(MessageValue::Text(bytes)) => String::from_utf8_lossy(bytes).into_owned(),
            other => panic!("{name} is {other:?}"),
        };
        let vector = |name| match message.field(name) {
            Some(&MessageValue::Vector(value)) => value,
            other => panic!("{name} is {other:?}"),
        };
        let origin = |usual: Vec3| {
            let axes = ["x", "y", "z"].map(number);
            Vec3::from_array(std::array::from_fn(|axis| {
                axes[axis].unwrap_or(usual[axis])
            }))
        };
        match message.kind {
            "serverinfo" => {
                (self.protocol, self.is_paused) = (integer("protocol"), false);
                (self.levels, self.loading_frames) = (self.levels + 1, self.frames_to_load);
            }
            "signonnum" => self.reach_stage(integer("stage")),
            "spawnbaseline" if integer("entity") == self.player => self.baseline = vector("origin"),
            "update" => {
                self.signon += i32::from(self.signon == IN_GAME - 1);
                if integer("entity") == self.player {
                    (self.origin, self.updates) = (origin(self.baseline), self.updates + 1);
                }
            }
            "setangle" => self.controls.look = vector("angles"),
            "setview" => self.player = integer("entity"),
            "time" => self.time = number("time").unwrap(),
            "clientdata" => self.health = integer("health"),
            "setpause" => self.is_paused = integer("paused") != 0,
            "print" => self.printed += &text("text"),
            "stufftext" => self.stuffed += &text("text"),
            "updatename" => self.names[integer("player") as usize] = text("name"),
            "disconnect" => self.is_disconnected = true,
            _ => {}
        }
    }

    fn reach_stage(&mut self, stage: i32) {
        if stage != self.signon + 1 {
            return self.failure = Some(format!("signon {stage} came at {}", self.signon));
        }
        self.signon = stage;
        match stage {
            1 => self.command("prespawn"),
            2 => {
                self.command(format!("name \"{}\"\n", self.name));
                self.command("color 4 12\n");
                self.command("spawn ");
            }
            _ => self.command("begin"),
        }
    }
}
