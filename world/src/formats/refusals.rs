//! What a whole engine refuses in a map, a model or a sound, though a server has no need of it.

use std::collections::BTreeMap;

use glam::Vec3;

use super::bsp::{Format, Lumps};
use super::reader::Reader;
use super::{Problem, geometry, model};
use crate::profile::ClientLimits;
use crate::text;

const MESH_VERSION: i32 = 6;
const MAX_SKINS: usize = 32;
/// A liquid's face is divided in a buffer of this size.
const MAX_LIQUID_VERTICES: usize = 60;
/// The kind of a sprite's frame that has a picture for each direction.
const ANGLED_GROUP: i32 = 2;

impl ClientLimits {
    /// Why the engine stops when it loads this BSP, MDL or SPR file, each reason with its remedy.
    #[doc(alias = "Mod_LoadModel")]
    pub fn model_refusals(&self, file: &[u8]) -> Vec<String> {
        let refusals = match file {
            [b'I', b'D', b'P', b'O', ..] => self.mesh_refusals(file),
            [b'I', b'D', b'S', b'P', ..] => check_sprite(file).map(|()| Vec::new()),
            // An engine that lacks these formats fails in the precache.
            _ if model::is_later_format(file) => Ok(Vec::new()),
            _ => self.map_refusals(file),
        };
        refusals.unwrap_or_else(|problem| vec![format!("{problem}; build the file again")])
    }

    /// Why the engine stops when it loads this WAV file, with the remedy.
    #[doc(alias = "GetWavinfo")]
    pub fn sound_refusal(&self, file: &[u8]) -> Option<String> {
        let (loop_end, samples) = sound_lengths(file)?;
        (samples < loop_end).then(|| {
            format!(
                "its loop ends at sample {loop_end}, but it has only {samples} (bad loop length); \
                 set its loop markers again"
            )
        })
    }

    #[doc(alias = "Mod_LoadAliasModel")]
    fn mesh_refusals(&self, file: &[u8]) -> Result<Vec<String>, Problem> {
        let mesh = model::read_mesh(file)?;
        if mesh.version != MESH_VERSION {
            let version = mesh.version;
            return Err(format!("it has version {version}, not {MESH_VERSION}"));
        }
        let counts = [
            (mesh.skins, MAX_SKINS, "skins"),
            (mesh.vertices, self.model_vertices, "vertices"),
            (mesh.triangles, self.model_triangles, "triangles"),
            (mesh.poses, self.model_frames, "frames"),
        ];
        let refusal = |(count, most, what)| match count {
            0 => Some(format!("it has no {what}; give it at least one")),
            _ => (count > most)
                .then(|| format!("it has {count} {what}, and the limit is {most}; use fewer")),
        };
        Ok(counts.into_iter().filter_map(refusal).collect())
    }

    #[doc(alias = "Mod_LoadBrushModel")]
    fn map_refusals(&self, file: &[u8]) -> Result<Vec<String>, Problem> {
        let (lumps, shape) = (Lumps::new(file)?, geometry::parse(file)?);
        let count = |name, sizes| lumps.table(name, sizes, |_, _| Ok(())).map(|all| all.len());
        let (faces, leaves) = (
            count("faces", [20, 28, 28])?,
            count("leaves", [28, 32, 44])?,
        );
        lumps.table("leaf faces", [2, 4, 4], |reader, _| {
            match lumps.index(reader)? {
                face if face < faces => Ok(()),
                face => Err(format!("face {face} is out of range of {faces}")),
            }
        })?;
        // The engine takes an unfinished animation in a Quake 64 map for a still texture.
        let mut refusals = match file.starts_with(b" 46Q") {
            true => Vec::new(),
            false => broken_animations(lumps.get("textures")),
        };
        if lumps.format == Format::Bsp29 && leaves > self.small_map_leaves {
            refusals.push(format!(
                "it has {leaves} leaves, and the limit is {}; compile it as BSP2",
                self.small_map_leaves
            ));
        }
        let faces = || shape.models.iter().flat_map(|model| &model.faces);
        let place = |face: &geometry::Face| {
            let [x, y, z] = face.vertices.first().unwrap_or(&Vec3::ZERO).to_array();
            format!("a face of `{}` at {x} {y} {z}", text::name(&face.texture))
        };
        if let Some(face) = faces().find(|face| face.lit_extent > Some(self.surface_extent)) {
            refusals.push(format!(
                "{} spans {} texels, and the limit is {} (bad surface extents); scale the texture \
                 up, or let qbsp subdivide the face",
                place(face),
                face.lit_extent.unwrap_or_default(),
                self.surface_extent
            ));
        }
        let is_too_round = |face: &&geometry::Face| {
            matches!(*face.texture, [b'*' | b'!', ..])
                && face.lit_extent.is_none()
                && face.vertices.len() > MAX_LIQUID_VERTICES
        };
        if let Some(face) = faces().find(is_too_round) {
            refusals.push(format!(
                "{} has {} corners, and the limit for a liquid is {MAX_LIQUID_VERTICES}; split it",
                place(face),
                face.vertices.len()
            ));
        }
        Ok(refusals)
    }
}

/// An animation has frames `+0` to `+9`, and other frames `+a` to `+j`. Neither run may have a gap.
#[doc(alias = "Mod_LoadTextures")]
fn broken_animations(lump: &[u8]) -> Vec<String> {
    let count = Reader::new(lump).unsigned("count").unwrap_or(0);
    let names = (0..count.min(lump.len() / 4) as i32)
        .filter_map(|number| geometry::texture_name(lump, number));
    let (mut refusals, mut runs) = (Vec::new(), BTreeMap::<(&[u8], u8), u16>::new());
    for name in names.filter_map(|name| name.strip_prefix(b"+")) {
        let (frame, rest) = name.split_first().unwrap_or((&0, &[]));
        let (first, frame) = match frame.to_ascii_lowercase() {
            digit @ b'0'..=b'9' => (b'0', digit),
            letter @ b'a'..=b'j' => (b'a', letter),
            _ => {
                refusals.push(format!(
                    "the texture `+{}` has no frame from 0 to 9 or a to j after its +; rename it",
                    text::name(name)
                ));
                continue;
            }
        };
        *runs.entry((rest, first)).or_default() |= 1 << (frame - first);
    }
    for ((rest, first), frames) in runs {
        let gap = frames.trailing_ones();
        if frames >> gap != 0 {
            refusals.push(format!(
                "an animated texture lacks its frame `+{}{}`; add that to the WAD, and compile the \
                 map again",
                char::from(first + gap as u8),
                text::name(rest)
            ));
        }
    }
    refusals
}

#[doc(alias = "Mod_LoadSpriteModel")]
fn check_sprite(file: &[u8]) -> Result<(), Problem> {
    model::sprite_bounds(file)?;
    let mut reader = Reader::new(file);
    // The parts of the header that give the bounds.
    reader.bytes(24)?;
    let frames = reader.unsigned("number of frames")?;
    if frames == 0 {
        return Err("it has no frames".into());
    }
    // The beam's length, and whether animations keep in step.
    reader.bytes(8)?;
    for _ in 0..frames {
        let (kind, mut pictures) = (reader.i32()?, 1);
        if kind != 0 {
            pictures = reader.unsigned("size of a group")?;
            if kind == ANGLED_GROUP && pictures != 8 {
                return Err(format!("an angled frame has {pictures} pictures, not 8"));
            }
            for _ in 0..pictures {
                if reader.f32()? <= 0.0 {
                    return Err("a picture of a frame group is shown for no time".into());
                }
            }
        }
        for _ in 0..pictures {
            // The picture's origin.
            reader.bytes(8)?;
            let (width, height) = (reader.unsigned("width")?, reader.unsigned("height")?);
            reader.items(width, height)?;
        }
    }
    Ok(())
}

/// The sample at which a marked loop ends, and how many there are. The engine goes on without any
/// sound that it cannot read this far.
fn sound_lengths(file: &[u8]) -> Option<(i64, i64)> {
    let mut reader = Reader::new(
        file.strip_prefix(b"RIFF")?
            .get(4..)?
            .strip_prefix(b"WAVE")?,
    );
    let mut chunks = Vec::new();
    while let (Ok(name), Ok(length)) = (reader.bytes(4), reader.unsigned("length"))
        && let Ok(body) = reader.bytes(length)
    {
        chunks.push((name, body));
        _ = reader.bytes(length % 2);
    }
    let find = |name: &[u8], first: usize| {
        let mut later = chunks.iter().enumerate().skip(first);
        later.find_map(|(place, &(own, body))| (own == name).then_some((place, body)))
    };
    let at = |body, offset| <[u8]>::get(body, offset..).map(Reader::new);
    let ((_, format), (cue_place, cue)) = (find(b"fmt ", 0)?, find(b"cue ", 0)?);
    let (_, list) = find(b"LIST", cue_place)?;
    let (encoding, bits) = (at(format, 0)?.u16().ok()?, at(format, 14)?.u16().ok()?);
    if encoding != 1 || ![8, 16].contains(&bits) || list.len() < 32 || &list[20..24] != b"mark" {
        return None;
    }
    let (start, length) = (at(cue, 24)?.i32().ok()?, at(list, 16)?.i32().ok()?);
    let samples = find(b"data", 0)?.1.len() as i64 / i64::from(bits / 8);
    Some((i64::from(start) + i64::from(length), samples))
}
