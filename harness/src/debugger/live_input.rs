//! The players' commands of a live game, kept as compressed pieces of an input file.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex, PoisonError};

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use qcvm_world::{Command, MAX_PLAYERS};

use crate::error::{Error, Result};
use crate::run::Script;

/// Few enough that compressing them does not delay a tick.
const LINES_IN_A_PIECE: usize = 2048;
/// About six hours of sixteen players who all turn in every tick.
const MAX_BYTES: usize = 256 << 20;

#[derive(Clone, Debug)]
struct Piece {
    last_tick: u64,
    compressed: Arc<[u8]>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct LiveInput {
    /// In tick order. No tick is split between two.
    pieces: Vec<Piece>,
    piece_bytes: usize,
    /// The lines after the last piece.
    latest: Script,
    /// The last tick that was played live, or 0.
    pub(super) last_tick: u64,
    /// Whether any of it came from people, and not from `walk to`.
    pub(super) has_players: bool,
    /// The piece that was read last, since a replay reads each in many ticks.
    opened: Arc<Mutex<Option<(Piece, Script)>>>,
}

impl Piece {
    fn new(script: &Script) -> std::io::Result<Self> {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(script.text().as_bytes())?;
        Ok(Self {
            last_tick: script.last_tick().unwrap_or_default(),
            compressed: encoder.finish()?.into(),
        })
    }

    /// This cannot fail, since [`LiveInput::add`] takes only lines that read back.
    fn open(&self) -> Script {
        let mut text = Vec::new();
        _ = DeflateDecoder::new(&*self.compressed).read_to_end(&mut text);
        Script::parse(&text, "", MAX_PLAYERS).unwrap_or_default()
    }
}

impl LiveInput {
    /// Adds a tick after the last. If it fails, nothing is added.
    pub(super) fn add(&mut self, tick: u64, commands: &[(usize, Command)], slots: usize) -> Result {
        let mut text = String::new();
        text.extend(
            (commands.iter()).map(|(player, command)| Script::line(tick, *player, command)),
        );
        let script = Script::parse(text.as_bytes(), "the live input", slots)?;
        if self.piece_bytes > MAX_BYTES {
            return Err(Error::Usage(format!(
                "the players' commands pass the limit of {} MiB; `map` starts a new history",
                MAX_BYTES >> 20
            )));
        }
        if self.latest.lines.len() >= LINES_IN_A_PIECE
            && let Ok(piece) = Piece::new(&self.latest)
        {
            self.piece_bytes += piece.compressed.len();
            self.pieces.push(piece);
            self.latest.lines.clear();
        }
        self.latest.lines.extend(script.lines);
        self.last_tick = tick;
        Ok(())
    }

    /// Adds the commands of a tick to a list.
    pub(super) fn commands_of(&self, tick: u64, commands: &mut Vec<(usize, Command)>) {
        let place = self.pieces.partition_point(|piece| piece.last_tick < tick);
        let Some(piece) = self.pieces.get(place) else {
            return commands.extend(self.latest.commands_of(tick));
        };
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        opened.take_if(|(known, _)| !Arc::ptr_eq(&known.compressed, &piece.compressed));
        let (_, script) = opened.get_or_insert_with(|| (piece.clone(), piece.open()));
        commands.extend(script.commands_of(tick));
    }

    pub(super) fn forget_after(&mut self, tick: u64) {
        if tick >= self.last_tick {
            return;
        }
        let kept = self.pieces.partition_point(|piece| piece.last_tick <= tick);
        if let Some(piece) = self.pieces.get(kept) {
            self.latest = piece.open();
        }
        for piece in self.pieces.drain(kept..) {
            self.piece_bytes -= piece.compressed.len();
        }
        self.latest.lines.retain(|line| line.tick <= tick);
        self.last_tick = tick;
    }

    pub(super) fn bytes(&self) -> usize {
        self.piece_bytes + size_of_val(self.latest.lines.as_slice())
    }
}
