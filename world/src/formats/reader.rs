//! A cursor over little-endian data that cannot run off its end.

use byteorder::{ByteOrder, LittleEndian};
use glam::Vec3;

use super::Problem;

pub(crate) struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    pub(crate) fn bytes(&mut self, count: usize) -> Result<&'a [u8], Problem> {
        self.rest
            .split_off(..count)
            .ok_or_else(|| "the file is cut short".into())
    }

    /// Takes `count` items of `size` bytes each.
    pub(crate) fn items(&mut self, count: usize, size: usize) -> Result<&'a [u8], Problem> {
        self.bytes(count.saturating_mul(size))
    }

    pub(crate) fn u16(&mut self) -> Result<u16, Problem> {
        self.bytes(2).map(LittleEndian::read_u16)
    }

    pub(crate) fn i32(&mut self) -> Result<i32, Problem> {
        self.bytes(4).map(LittleEndian::read_i32)
    }

    pub(crate) fn f32(&mut self) -> Result<f32, Problem> {
        self.bytes(4).map(LittleEndian::read_f32)
    }

    pub(crate) fn vector(&mut self) -> Result<Vec3, Problem> {
        Ok(Vec3::new(self.f32()?, self.f32()?, self.f32()?))
    }

    /// A count, a size or an offset.
    pub(crate) fn unsigned(&mut self, what: &str) -> Result<usize, Problem> {
        let value = self.i32()?;
        usize::try_from(value).map_err(|_| format!("the {what} is negative: {value}"))
    }
}
