//! The bounds of MDL, MD3 and SPR models, which are all that a server needs of them.

use glam::Vec3;

use super::Problem;
use super::reader::Reader;
use crate::collision::Bounds;

const VERTEX_BYTES: usize = 4;
/// The bytes of four vertices, which the compiler compares at once.
const LANES: usize = 4 * VERTEX_BYTES;
const FRAME_NAME_BYTES: usize = 16;

/// An MDL model's box, and how much it has of each part.
pub(crate) struct Mesh {
    /// Around every vertex of every frame. The boxes that frames state are not trusted.
    pub(crate) bounds: Bounds,
    pub(super) version: i32,
    pub(super) skins: usize,
    pub(super) vertices: usize,
    pub(super) triangles: usize,
    /// The frames, with each of a group counted.
    pub(super) poses: usize,
}

#[doc(alias = "Mod_CalcAliasBounds")]
pub(crate) fn read_mesh(bytes: &[u8]) -> Result<Mesh, Problem> {
    let mut reader = Reader::new(bytes);
    reader.bytes(4)?;
    let version = reader.i32()?;
    let (header_rest, name_bytes) = match version {
        6 => (12, FRAME_NAME_BYTES),
        3 => (4, 0),
        other => {
            return Err(format!(
                "the model has version {other}; versions 6 and 3 are known"
            ));
        }
    };
    let (scale, origin) = (reader.vector()?, reader.vector()?);
    // The radius and the eye position.
    reader.bytes(16)?;
    let skins = reader.unsigned("number of skins")?;
    let skin_bytes = reader
        .unsigned("skin width")?
        .saturating_mul(reader.unsigned("skin height")?);
    let vertices = reader.unsigned("number of vertices")?;
    let triangles = reader.unsigned("number of triangles")?;
    let frames = reader.unsigned("number of frames")?;
    if vertices == 0 || frames == 0 {
        return Err("the model has no vertices or no frames".into());
    }
    reader.bytes(header_rest)?;
    for _ in 0..skins {
        let pictures = group_size(&mut reader, 0)?;
        reader.items(pictures, skin_bytes)?;
    }
    reader.items(vertices, 12)?;
    reader.items(triangles, 16)?;

    let (mut low, mut high) = ([u8::MAX; LANES], [0; LANES]);
    let mut poses = 0;
    for _ in 0..frames {
        for _ in 0..group_size(&mut reader, 2 * VERTEX_BYTES)? {
            poses += 1;
            reader.bytes(2 * VERTEX_BYTES + name_bytes)?;
            let (fours, rest) = reader.items(vertices, VERTEX_BYTES)?.as_chunks::<LANES>();
            for bytes in fours {
                widen(&mut low, &mut high, bytes);
            }
            widen(&mut low, &mut high, rest);
        }
    }
    let corner = |lanes: [u8; LANES], pick: fn(u8, u8) -> u8| {
        let along = |axis: usize| {
            lanes
                .into_iter()
                .skip(axis)
                .step_by(VERTEX_BYTES)
                .reduce(pick)
        };
        Vec3::from_array([0, 1, 2].map(|axis| along(axis).unwrap_or(0).into())) * scale + origin
    };
    let (first, second) = (corner(low, u8::min), corner(high, u8::max));
    Ok(Mesh {
        bounds: Bounds::new(first.min(second), first.max(second)),
        version,
        skins,
        vertices,
        triangles,
        poses,
    })
}

#[inline(always)]
fn widen(low: &mut [u8; LANES], high: &mut [u8; LANES], bytes: &[u8]) {
    for ((low, high), &byte) in low.iter_mut().zip(high).zip(bytes) {
        (*low, *high) = (byte.min(*low), byte.max(*high));
    }
}

/// How many skins or frames come next: one, or an animated group with its own header.
fn group_size(reader: &mut Reader<'_>, header_bytes: usize) -> Result<usize, Problem> {
    if reader.i32()? == 0 {
        return Ok(1);
    }
    let count = reader.unsigned("size of a group")?;
    reader.bytes(header_bytes)?;
    // An interval for each.
    reader.items(count, 4)?;
    Ok(count)
}

/// Whether a file is an MD2, MD3 or IQM model.
pub(crate) fn is_later_format(bytes: &[u8]) -> bool {
    let marks: [&[u8]; 3] = [b"IDP2", b"IDP3", b"INTERQUAKEMODEL"];
    marks.iter().any(|mark| bytes.starts_with(mark))
}

/// The box around every vertex of every frame of an MD3, if it has any.
pub(crate) fn md3_bounds(bytes: &[u8]) -> Result<Option<Bounds>, Problem> {
    /// A vertex has three coordinates in 64ths of a unit, and a normal.
    const VERTEX_BYTES: usize = 8;
    const SURFACE_HEADER_BYTES: usize = 108;
    let number = |part: &[u8], offset: usize, what: &str| {
        Reader::new(part.get(offset..).unwrap_or_default()).unsigned(what)
    };
    let mut rest = Reader::new(bytes);
    rest.bytes(number(bytes, 100, "offset of the surfaces")?)?;
    let (mut low, mut high) = (Vec3::INFINITY, Vec3::NEG_INFINITY);
    for _ in 0..number(bytes, 84, "number of surfaces")? {
        let header = rest.bytes(SURFACE_HEADER_BYTES)?;
        let within = |offset, what| {
            let from_start = number(header, offset, what)?;
            (from_start.checked_sub(SURFACE_HEADER_BYTES))
                .ok_or_else(|| format!("the {what} is within a surface's header"))
        };
        let mut body = Reader::new(rest.bytes(within(104, "end of a surface")?)?);
        body.bytes(within(100, "offset of the vertices")?)?;
        let count = number(header, 72, "number of frames")?.saturating_mul(number(
            header,
            80,
            "number of vertices",
        )?);
        for vertex in body
            .items(count, VERTEX_BYTES)?
            .as_chunks::<VERTEX_BYTES>()
            .0
        {
            let along = |at: usize| f32::from(i16::from_le_bytes([vertex[at], vertex[at + 1]]));
            let point = Vec3::from_array([0, 2, 4].map(along)) / 64.0;
            (low, high) = (low.min(point), high.max(point));
        }
    }
    Ok((low.x <= high.x).then(|| Bounds::new(low, high)))
}

pub(crate) fn sprite_bounds(bytes: &[u8]) -> Result<Bounds, Problem> {
    let mut reader = Reader::new(bytes);
    reader.bytes(4)?;
    let version = reader.i32()?;
    if version != 1 {
        return Err(format!(
            "the sprite has version {version}; only version 1 is known"
        ));
    }
    // The orientation and the radius.
    reader.bytes(8)?;
    let (width, height) = (reader.i32()? / 2, reader.i32()? / 2);
    let corner = |sign: i32| {
        Vec3::new(
            (sign * width) as f32,
            (sign * width) as f32,
            (sign * height) as f32,
        )
    };
    Ok(Bounds::new(corner(-1), corner(1)))
}
