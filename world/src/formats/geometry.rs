//! The drawn faces of a map, which a server never needs but tools do.

use std::sync::Arc;

use glam::Vec3;

use super::Problem;
use super::bsp::{Format, Lumps};
use super::reader::Reader;

/// Faces can share edges, so a small file could otherwise stand for any number of vertices.
const MAX_VERTICES: usize = 1 << 24;

/// The shape of a level.
#[derive(Clone, Debug, PartialEq)]
pub struct Geometry {
    /// `BSP29`, `BSP2` or `2PSB`.
    pub format: &'static str,
    /// The level itself, then `*1`, `*2` and so on. It is never empty.
    pub models: Vec<BrushModel>,
}

/// The level itself, or one of its doors, lifts or triggers.
#[derive(Clone, Debug, PartialEq)]
pub struct BrushModel {
    /// The low corner of its box, as the file states it.
    pub mins: Vec3,
    /// The high corner.
    pub maxs: Vec3,
    /// In file order.
    pub faces: Vec<Face>,
}

/// A convex polygon.
#[derive(Clone, Debug, PartialEq)]
pub struct Face {
    /// Clockwise, as seen from the front.
    pub vertices: Vec<Vec3>,
    /// Points to the front.
    pub normal: Vec3,
    /// Empty if the map was compiled without that texture.
    pub texture: Arc<[u8]>,
    /// How many texels its light map spans in the longer direction. A sky or a liquid has none.
    pub lit_extent: Option<usize>,
}

/// How a texture lies on a face.
struct Projection {
    texture: Arc<[u8]>,
    /// For each direction of the texture: its axis, and its offset.
    axes: [(Vec3, f32); 2],
    is_lit: bool,
}

impl Projection {
    #[doc(alias = "CalcSurfaceExtents")]
    fn extent(&self, corners: &[Vec3]) -> usize {
        /// A light map has a sample for this many texels.
        const STEP: f32 = 16.0;
        let [across, down] = self.axes.map(|(axis, offset)| {
            let texels = corners.iter().map(|corner| {
                (corner.as_dvec3().dot(axis.as_dvec3()) + f64::from(offset)) as f32 / STEP
            });
            let (low, high) = (
                texels.clone().fold(f32::MAX, f32::min),
                texels.fold(f32::MIN, f32::max),
            );
            ((high.ceil() - low.floor()) * STEP) as usize
        });
        across.max(down)
    }
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Geometry, Problem> {
    let lumps = Lumps::new(bytes)?;
    let index = |reader: &mut Reader<'_>| lumps.index(reader);
    let normals = lumps.table("planes", [20; 3], |reader, _| reader.vector())?;
    let vertices = lumps.table("vertices", [12; 3], |reader, _| reader.vector())?;
    // Edge 0 is never used, and may hold anything, so ends are checked only where they are.
    let edges = lumps.table("edges", [4, 8, 8], |reader, _| {
        Ok([index(reader), index(reader)].map(|end| end.unwrap_or(usize::MAX)))
    })?;
    let corners = lumps.table("face edges", [4; 3], |reader, _| {
        let edge = reader.i32()?;
        let ends = pick(&edges, edge.unsigned_abs() as usize, "edge")?;
        pick(&vertices, ends[usize::from(edge < 0)], "vertex").copied()
    })?;
    let textures = lumps.table("texture info", [40; 3], |reader, _| {
        let axes = [
            (reader.vector()?, reader.f32()?),
            (reader.vector()?, reader.f32()?),
        ];
        let name = texture_name(lumps.get("textures"), reader.i32()?);
        Ok(Projection {
            texture: name.unwrap_or_default().into(),
            axes,
            is_lit: reader.i32()? & 1 == 0,
        })
    })?;
    let faces = lumps.table("faces", [20, 28, 28], |reader, _| {
        let normal = *pick(&normals, index(reader)?, "plane")?;
        let normal = if index(reader)? == 0 {
            normal
        } else {
            Vec3::ZERO - normal
        };
        let corners = run(
            &corners,
            reader.unsigned("first edge")?,
            index(reader)?,
            "edges",
        )?;
        Ok((corners, normal, pick(&textures, index(reader)?, "texture")?))
    })?;
    let room = std::cell::Cell::new(MAX_VERTICES);
    let face = |&(corners, normal, projection): &(&[Vec3], Vec3, &Projection)| {
        let left = room.get().checked_sub(corners.len().max(3));
        room.set(left.ok_or_else(|| format!("there are over {MAX_VERTICES} vertices"))?);
        Ok(Face {
            vertices: corners.to_vec(),
            normal,
            texture: projection.texture.clone(),
            lit_extent: projection.is_lit.then(|| projection.extent(corners)),
        })
    };
    let models = lumps.table("models", [64; 3], |reader, _| {
        let (mins, maxs) = (reader.vector()?, reader.vector()?);
        // The origin, the roots of the hulls and the number of leaves.
        reader.bytes(32)?;
        let (first, count) = (
            reader.unsigned("first face")?,
            reader.unsigned("face count")?,
        );
        let faces = run(&faces, first, count, "faces")?.iter().map(face);
        let faces = faces.collect::<Result<_, Problem>>()?;
        Ok(BrushModel { mins, maxs, faces })
    })?;
    if models.is_empty() {
        return Err("the map has no models".into());
    }
    let format = match lumps.format {
        Format::Bsp29 => "BSP29",
        Format::Psb2 => "2PSB",
        Format::Bsp2 => "BSP2",
    };
    Ok(Geometry { format, models })
}

fn pick<'a, T>(table: &'a [T], index: usize, what: &str) -> Result<&'a T, Problem> {
    (table.get(index)).ok_or_else(|| format!("{what} {index} is out of range of {}", table.len()))
}

fn run<'a, T>(table: &'a [T], first: usize, count: usize, what: &str) -> Result<&'a [T], Problem> {
    let found = table.get(first..).and_then(|rest| rest.get(..count));
    found.ok_or_else(|| {
        format!(
            "{count} {what} from {first} are out of range of {}",
            table.len()
        )
    })
}

/// The lump is a count, then an offset for each texture, which starts with its name.
pub(super) fn texture_name(lump: &[u8], number: i32) -> Option<&[u8]> {
    let mut reader = Reader::new(lump);
    if !(0..reader.i32().ok()?).contains(&number) {
        return None;
    }
    reader.items(number as usize, 4).ok()?;
    let start = usize::try_from(reader.i32().ok()?).ok()?;
    lump.get(start..)?
        .get(..16)?
        .split(|&byte| byte == 0)
        .next()
}
