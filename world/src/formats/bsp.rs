//! The parts of a BSP29, BSP2 or 2PSB map that a server needs.
//!
//! Whatever this returns can be walked blindly: every index is in range, and every tree is finite
//! and of bounded depth.

use std::ops::Range;

use super::Problem;
use super::reader::Reader;
use crate::collision::{Bounds, Node, Plane};
use crate::entity::kinds::Contents;
use crate::files::LFS_POINTER;

const LUMP_NAMES: [&str; 15] = [
    "entities",
    "planes",
    "textures",
    "vertices",
    "visibility",
    "nodes",
    "texture info",
    "faces",
    "lighting",
    "clip nodes",
    "leaves",
    "leaf faces",
    "edges",
    "face edges",
    "models",
];
/// Those that [`parse`] reads. The rest, which only drawing needs, are most of a file.
const SERVER_LUMPS: [&str; 7] = [
    "entities",
    "planes",
    "visibility",
    "nodes",
    "clip nodes",
    "leaves",
    "models",
];
/// Traces recurse once for each plane that they cross. Real trees are under 200 deep.
const MAX_TREE_DEPTH: u32 = 1024;
/// Counting a shared branch each time it is reached, since a trace may visit it each time.
const MAX_TREE_NODES: u32 = 1 << 24;
/// In bytes, once read. That is two million clip nodes.
const MAX_TABLE_BYTES: usize = 1 << 26;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Bsp29,
    /// 32-bit indices, with 16-bit boxes.
    Psb2,
    Bsp2,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Leaf {
    pub(crate) contents: Contents,
    /// Where its row of the visibility data starts.
    pub(crate) visibility: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Submodel {
    pub(crate) bounds: Bounds,
    /// Into [`Bsp::hull_nodes`], for a point, a player and a large monster.
    pub(crate) roots: [i32; 3],
    pub(crate) visible_leaves: usize,
    /// Of the deepest tree in the file.
    pub(crate) depth: usize,
}

#[derive(Debug)]
pub(crate) struct Bsp<'a> {
    pub(crate) entity_text: &'a [u8],
    pub(crate) visibility: &'a [u8],
    /// The drawn tree, whose negative children are the complements of leaf numbers.
    pub(crate) nodes: Vec<Node>,
    pub(crate) leaves: Vec<Leaf>,
    /// The drawn tree again and then the clip nodes, all with contents for negative children.
    pub(crate) hull_nodes: Vec<Node>,
    /// Never empty. The first is the level itself.
    pub(crate) submodels: Vec<Submodel>,
}

pub(super) struct Lumps<'a> {
    pub(super) format: Format,
    bytes: Vec<&'a [u8]>,
}

/// Where the lumps that [`parse`] reads are, if the file that starts so is a map.
pub(crate) fn server_parts(start: &[u8]) -> Option<Vec<Range<usize>>> {
    identify(start).ok()?;
    let (mut header, mut parts) = (Reader::new(&start[4..]), Vec::new());
    for name in LUMP_NAMES {
        let (offset, length) = (header.unsigned(name).ok()?, header.unsigned(name).ok()?);
        parts.extend((SERVER_LUMPS.contains(&name)).then_some(offset..offset + length));
    }
    Some(parts)
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Bsp<'_>, Problem> {
    parse_with_visibility(bytes, None)
}

/// `other` is the visibility data and the leaves from a `.vis` file, which count only for BSP29.
pub(crate) fn parse_with_visibility<'a>(
    bytes: &'a [u8],
    other: Option<[&'a [u8]; 2]>,
) -> Result<Bsp<'a>, Problem> {
    let mut lumps = Lumps::new(bytes)?;
    if let Some([visibility, leaves]) = other.filter(|_| lumps.format == Format::Bsp29) {
        for (name, lump) in LUMP_NAMES.into_iter().zip(&mut lumps.bytes) {
            match name {
                "visibility" => *lump = visibility,
                "leaves" => *lump = leaves,
                _ => {}
            }
        }
    }
    let planes = lumps.table("planes", [20; 3], |reader, _| {
        Ok(Plane::new(reader.vector()?, reader.f32()?, reader.i32()?))
    })?;
    let leaves = lumps.table("leaves", [28, 32, 44], |reader, _| {
        let contents = reader.i32()?;
        if contents >= 0 {
            return Err(format!(
                "its contents are {contents}, but contents are negative"
            ));
        }
        Ok(Leaf {
            contents: Contents(contents),
            visibility: usize::try_from(reader.i32()?).ok(),
        })
    })?;
    let node = |reader: &mut Reader<'_>, count| read_node(reader, count, lumps.format, &planes);
    let mut nodes = lumps.table("nodes", [24, 32, 44], node)?;
    let clip_nodes = lumps.table("clip nodes", [8, 12, 12], node)?;
    if nodes.is_empty() || leaves.is_empty() {
        return Err("the map has no nodes or no leaves".into());
    }
    // The engine takes a leaf that does not exist for the solid one.
    for child in nodes.iter_mut().flat_map(|node| &mut node.children) {
        if *child < 0 && !*child as usize >= leaves.len() {
            *child = !0;
        }
    }
    let first_clip_node = nodes.len() as i32;
    let drawn = |child: i32| {
        if child < 0 {
            leaves[!child as usize].contents.0
        } else {
            child
        }
    };
    let clipped = |child: i32| {
        if child < 0 {
            child
        } else {
            child + first_clip_node
        }
    };
    let hull_nodes: Vec<Node> = (nodes
        .iter()
        .map(|node| node.with_children(node.children.map(drawn))))
    .chain(
        clip_nodes
            .iter()
            .map(|node| node.with_children(node.children.map(clipped))),
    )
    .collect();
    let depth = check_trees(&hull_nodes)?;

    let submodels = lumps.table("models", [64; 3], |reader, _| {
        // The engine widens every brush model's box by a unit.
        let bounds = Bounds::new(reader.vector()? - 1.0, reader.vector()? + 1.0);
        reader.vector()?;
        let [point, player, large, _] =
            [reader.i32()?, reader.i32()?, reader.i32()?, reader.i32()?];
        let clip_root = |root: i32| match clip_nodes.len() {
            // A map compiled for looks alone has no clip nodes, and stops nothing large.
            0 => Ok(Contents::EMPTY.0),
            count => check_child(root, count).map(clipped),
        };
        Ok(Submodel {
            bounds,
            roots: [
                check_child(point, nodes.len())?,
                clip_root(player)?,
                clip_root(large)?,
            ],
            visible_leaves: usize::try_from(reader.i32()?)
                .unwrap_or(0)
                .min(leaves.len()),
            depth,
        })
    })?;
    if submodels.is_empty() {
        return Err("the map has no models".into());
    }
    Ok(Bsp {
        entity_text: lumps.get("entities"),
        visibility: lumps.get("visibility"),
        nodes,
        leaves,
        hull_nodes,
        submodels,
    })
}

impl<'a> Lumps<'a> {
    pub(super) fn new(file: &'a [u8]) -> Result<Self, Problem> {
        let format = identify(file)?;
        let mut header = Reader::new(&file[4..]);
        let lump = |name| {
            let offset = header.unsigned(&format!("offset of the {name} lump"))?;
            let length = header.unsigned(&format!("length of the {name} lump"))?;
            // An empty lump's offset means nothing.
            let start = if length == 0 { 0 } else { offset };
            file.get(start..)
                .and_then(|rest| rest.get(..length))
                .ok_or_else(|| {
                    format!(
                        "the {name} lump runs past the end of the file, which has {} bytes",
                        file.len()
                    )
                })
        };
        let bytes = LUMP_NAMES.into_iter().map(lump).collect::<Result<_, _>>()?;
        Ok(Self { format, bytes })
    }

    pub(super) fn get(&self, name: &str) -> &'a [u8] {
        let place = LUMP_NAMES.iter().position(|&known| known == name);
        place.map_or(&[], |place| self.bytes[place])
    }

    /// Reads the number of an entry, whose size depends on the format.
    pub(super) fn index(&self, reader: &mut Reader<'_>) -> Result<usize, Problem> {
        match self.format {
            Format::Bsp29 => reader.u16().map(usize::from),
            _ => reader.unsigned("index"),
        }
    }

    /// Decodes a lump whose entries have one of these sizes, by format. `entry` is also told how
    /// many entries there are.
    pub(super) fn table<T>(
        &self,
        name: &str,
        sizes: [usize; 3],
        entry: impl Fn(&mut Reader<'_>, usize) -> Result<T, Problem>,
    ) -> Result<Vec<T>, Problem> {
        let (bytes, size) = (self.get(name), sizes[self.format as usize]);
        if !bytes.len().is_multiple_of(size) {
            return Err(format!(
                "the {name} lump has {} bytes, which is no multiple of {size}",
                bytes.len()
            ));
        }
        let count = bytes.len() / size;
        let limit = MAX_TABLE_BYTES / size_of::<T>().max(1);
        if count > limit {
            return Err(format!(
                "the {name} lump has {count} entries, and the limit is {limit}"
            ));
        }
        let mut table = Vec::with_capacity(count);
        for (index, bytes) in bytes.chunks_exact(size).enumerate() {
            let decoded = entry(&mut Reader::new(bytes), count);
            table.push(decoded.map_err(|why| format!("entry {index} of the {name}: {why}"))?);
        }
        Ok(table)
    }
}

/// Whether a map is BSP2 or 2PSB.
pub(crate) fn is_large(file: &[u8]) -> bool {
    identify(file).is_ok_and(|format| format != Format::Bsp29)
}

fn identify(file: &[u8]) -> Result<Format, Problem> {
    let other = |what: &str| {
        Err(format!(
            "this is {what}, not a Quake map (BSP29, BSP2 or 2PSB)"
        ))
    };
    match file {
        // Quake 64 maps differ only in their textures and light.
        [29, 0, 0, 0, ..] | [b' ', b'4', b'6', b'Q', ..] => Ok(Format::Bsp29),
        [b'2', b'P', b'S', b'B', ..] => Ok(Format::Psb2),
        [b'B', b'S', b'P', b'2', ..] => Ok(Format::Bsp2),
        [30, 0, 0, 0, ..] => other("a Half-Life map"),
        [b'I', b'B', b'S', b'P', 38, ..] | [b'Q', b'B', b'S', b'P', ..] => other("a Quake 2 map"),
        [b'I' | b'R' | b'F', b'B', b'S', b'P', ..] => other("a Quake 3 map"),
        [b'V', b'B', b'S', b'P', ..] => other("a Source engine map"),
        [] => other("an empty file"),
        [b'{' | b'/', ..] => other("map source that has yet to be compiled with qbsp"),
        _ if file.starts_with(LFS_POINTER) => other("a Git LFS pointer (run `git lfs pull`)"),
        _ => other("a file of an unknown kind"),
    }
}

fn read_node(
    reader: &mut Reader<'_>,
    count: usize,
    format: Format,
    planes: &[Plane],
) -> Result<Node, Problem> {
    let plane = reader.unsigned("plane number")?;
    let plane = *planes.get(plane).ok_or_else(|| {
        format!(
            "plane {plane} is out of range of the {} planes",
            planes.len()
        )
    })?;
    let mut child = || match format {
        // Large maps use the values above 32,767 for nodes too, as far as there are nodes.
        Format::Bsp29 => reader.u16().map(|child| {
            i32::from(child)
                - if usize::from(child) < count {
                    0
                } else {
                    0x1_0000
                }
        }),
        _ => check_child(reader.i32()?, count),
    };
    Ok(Node {
        plane,
        children: [child()?, child()?],
    })
}

fn check_child(child: i32, count: usize) -> Result<i32, Problem> {
    if usize::try_from(child).is_ok_and(|index| index >= count) {
        return Err(format!("node {child} is out of range of the {count} nodes"));
    }
    Ok(child)
}

/// Refuses cycles, and trees that would take too much stack or time to walk. Gives the depth of
/// the deepest.
fn check_trees(nodes: &[Node]) -> Result<usize, Problem> {
    /// The depth and size of a node's tree. Zero depth means not yet known.
    type Measure = (u32, u32);

    fn measure(nodes: &[Node], known: &mut [Measure], child: i32, depth: u32) -> Option<Measure> {
        let Ok(index) = usize::try_from(child) else {
            return Some((0, 0));
        };
        if known[index].0 == 0 && depth < MAX_TREE_DEPTH {
            let front = measure(nodes, known, nodes[index].children[0], depth + 1)?;
            let back = measure(nodes, known, nodes[index].children[1], depth + 1)?;
            known[index] = (front.0.max(back.0) + 1, front.1 + back.1 + 1);
        }
        let (height, size) = known[index];
        (height != 0 && depth + height <= MAX_TREE_DEPTH && size <= MAX_TREE_NODES)
            .then_some((height, size))
    }

    let mut known = vec![(0, 0); nodes.len()];
    for index in 0..nodes.len() {
        measure(nodes, &mut known, index as i32, 0).ok_or_else(|| {
            format!(
                "the tree under node {index} has a cycle, or is past the limit of {MAX_TREE_DEPTH} \
                 levels or {MAX_TREE_NODES} nodes"
            )
        })?;
    }
    Ok(known
        .iter()
        .map(|&(depth, _)| depth as usize)
        .max()
        .unwrap_or(0))
}
