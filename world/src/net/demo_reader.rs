//! The messages of a `.dem` file, one at a time.

use glam::Vec3;

use super::Protocol;
use super::decode::{Decoder, MessageValue};
use crate::error::{Error, Result};
use crate::formats::Problem;
use crate::formats::reader::Reader;
use crate::text;

/// Far more than any engine sends at once, so that a wild length is not taken for a cut.
const MAX_BLOCK_BYTES: usize = 1 << 20;

/// One message of a demo.
#[derive(Clone, Debug, PartialEq)]
pub struct DemoMessage {
    /// Which block it is in, counted from 0.
    pub block: usize,
    /// Where the player was looking when that block arrived.
    pub view_angles: Vec3,
    /// The engine's name for it without `svc_`, or `update` for an entity update.
    pub kind: &'static str,
    /// Its parts, by name.
    pub fields: Vec<(&'static str, MessageValue)>,
}

impl DemoMessage {
    /// One of its parts.
    pub fn field(&self, name: &str) -> Option<&MessageValue> {
        let (_, value) = self.fields.iter().find(|field| field.0 == name)?;
        Some(value)
    }
}

/// Yields the messages of a demo in any of the three protocols. It ends after an error.
#[derive(Clone, Debug)]
pub struct DemoReader<'a> {
    label: String,
    /// What follows the current block.
    rest: &'a [u8],
    decoder: Decoder<'a>,
    blocks: usize,
    view_angles: Vec3,
    cut_off: bool,
}

impl<'a> DemoReader<'a> {
    /// `label` says in messages where the bytes came from.
    pub fn new(bytes: &'a [u8], label: &str) -> Result<Self> {
        let label = text::name(label.as_bytes());
        let is_track = |byte: &&u8| b"-0123456789 \t\r".contains(byte);
        let [b'\n', rest @ ..] = &bytes[bytes.iter().take_while(is_track).count()..] else {
            let problem =
                "this is not a Quake demo: it does not start with a line for the CD track";
            return Err(Error::damaged(label, problem));
        };
        Ok(Self {
            label,
            rest,
            decoder: Decoder::new(&[], Protocol::NetQuake),
            blocks: 0,
            view_angles: Vec3::ZERO,
            cut_off: false,
        })
    }

    /// Whether the file has been found to end in the middle of a block.
    pub fn is_cut_off(&self) -> bool {
        self.cut_off
    }

    fn advance(&mut self) -> std::result::Result<Option<DemoMessage>, Problem> {
        while self.decoder.rest.is_empty() {
            let Some((header, rest)) = self.rest.split_first_chunk::<16>() else {
                self.cut_off |= !self.rest.is_empty();
                return Ok(None);
            };
            self.blocks += 1;
            let mut header = Reader::new(header);
            let length = header.unsigned("length")?;
            if length > MAX_BLOCK_BYTES {
                return Err(format!("no block can have {length} bytes"));
            }
            self.view_angles = header.vector()?;
            self.cut_off = length > rest.len();
            (self.decoder.rest, self.rest) = rest.split_at(length.min(rest.len()));
        }
        match self.decoder.message() {
            Ok((kind, fields)) => Ok(Some(DemoMessage {
                block: self.blocks - 1,
                view_angles: self.view_angles,
                kind,
                fields,
            })),
            Err(_) if self.cut_off && self.decoder.ran_out => Ok(None),
            Err(problem) => Err(problem),
        }
    }
}

impl Iterator for DemoReader<'_> {
    type Item = Result<DemoMessage>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.advance();
        if !matches!(next, Ok(Some(_))) {
            (self.rest, self.decoder.rest) = (&[], &[]);
        }
        let place = |problem| format!("block {}: {problem}", self.blocks - 1);
        next.map_err(|problem| Error::damaged(&self.label, place(problem)))
            .transpose()
    }
}
