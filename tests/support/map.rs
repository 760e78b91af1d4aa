//! A tiny map compiler: convex brushes in, the three hulls of a BSP file out.

use qcvm_vm::Vec3;

const EMPTY: i32 = -1;
const SOLID: i32 = -2;
const WATER: i32 = -3;
/// The contents of each leaf. All the air shares one leaf, and all the water another.
const LEAVES: [i32; 3] = [SOLID, EMPTY, WATER];
const HULL_BOXES: [(Vec3, Vec3); 3] = [
    (Vec3::ZERO, Vec3::ZERO),
    (Vec3::new(-16.0, -16.0, -24.0), Vec3::new(16.0, 16.0, 32.0)),
    (Vec3::new(-32.0, -32.0, -24.0), Vec3::new(32.0, 32.0, 64.0)),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Bsp29,
    Psb2,
    Bsp2,
}

/// The inside is where `normal . point < distance`.
#[derive(Clone, Copy)]
struct Face {
    normal: Vec3,
    distance: f32,
}

#[derive(Clone)]
struct Brush {
    min: Vec3,
    max: Vec3,
    faces: Vec<Face>,
    contents: i32,
}

/// The level that the tests play in. Its floor is at height 0, and spans -1024 to 1024.
///
/// | Thing | x | y | Top |
/// |---|---|---|---|
/// | Wall | 512 to 544 | all | 256 |
/// | Step | 100 to 300 | 200 to 300 | 16 |
/// | Ledge | 100 to 300 | 400 to 500 | 20 |
/// | Table | 100 to 300 | 600 to 800 | 64 |
/// | Ramp | 100 to 300 | -300 to -200 | rises 3 in 4 to the east |
/// | Water | -600 to -300 | -200 to 200 | 128 |
///
/// Model `*1` is a slab, 64 wide and 8 thick, with its top at its origin. Nothing in the water can
/// be seen from the air.
pub fn level(format: Format, entity_text: &str) -> Vec<u8> {
    let mut ramp = Brush::new([100, -300, 0], [300, -200, 150], SOLID);
    ramp.faces.push(Face {
        normal: Vec3::new(-0.6, 0.0, 0.8),
        distance: -60.0,
    });
    let level = [
        Brush::new([-1024, -1024, -64], [1024, 1024, 0], SOLID),
        Brush::new([512, -1024, 0], [544, 1024, 256], SOLID),
        Brush::new([100, 200, 0], [300, 300, 16], SOLID),
        Brush::new([100, 400, 0], [300, 500, 20], SOLID),
        Brush::new([100, 600, 0], [300, 800, 64], SOLID),
        ramp,
        Brush::new([-600, -200, 0], [-300, 200, 128], WATER),
    ];
    let slab = [Brush::new([-32, -32, -8], [32, 32, 0], SOLID)];
    compile(format, &[&level, &slab], entity_text)
}

impl Brush {
    fn new(min: [i16; 3], max: [i16; 3], contents: i32) -> Self {
        let [min, max] = [min, max].map(|corner| Vec3::from_array(corner.map(f32::from)));
        let faces = Vec3::AXES.into_iter().flat_map(|axis| {
            [(axis, max), (-axis, min)].map(|(normal, corner)| Face {
                normal,
                distance: normal.dot(corner),
            })
        });
        Self {
            min,
            max,
            faces: faces.collect(),
            contents,
        }
    }

    /// Everywhere that the origin of this box would put the box in the brush.
    fn grown(&self, (low, high): (Vec3, Vec3)) -> Self {
        let mut brush = self.clone();
        for face in &mut brush.faces {
            face.distance -=
                face.normal
                    .dot(Vec3::select(face.normal.cmpgt(Vec3::ZERO), low, high));
        }
        brush
    }

    /// The faces still to test once a point is known to be inside `known`, if it can be in the brush.
    fn within(&self, known: Face) -> Option<Self> {
        let excludes =
            |face: &Face| face.normal == -known.normal && -face.distance >= known.distance;
        let mut brush = self.clone();
        brush
            .faces
            .retain(|face| face.normal != known.normal || face.distance < known.distance);
        (!self.faces.iter().any(excludes)).then_some(brush)
    }
}

impl Face {
    fn flipped(self) -> Self {
        Self {
            normal: -self.normal,
            distance: -self.distance,
        }
    }
}

/// A plane's number, and children that are nodes or contents.
type Node = (i32, [i32; 2]);

fn grow_tree(brushes: &[Brush], planes: &mut Vec<Face>, nodes: &mut Vec<Node>) -> i32 {
    let Some(brush) = brushes.first() else {
        return EMPTY;
    };
    let Some(&face) = brush.faces.first() else {
        return brush.contents;
    };
    // The format has planes along an axis face its positive end.
    let plane = if face.normal.min_element() == -1.0 {
        face.flipped()
    } else {
        face
    };
    let index = nodes.len();
    nodes.push((planes.len() as i32, [0; 2]));
    planes.push(plane);
    nodes[index].1 = [plane.flipped(), plane].map(|side| {
        let rest: Vec<_> = brushes
            .iter()
            .filter_map(|brush| brush.within(side))
            .collect();
        grow_tree(&rest, planes, nodes)
    });
    index as i32
}

fn compile(format: Format, models: &[&[Brush]], entity_text: &str) -> Vec<u8> {
    let mut lumps: [Vec<u8>; 15] = Default::default();
    let (mut planes, mut drawn, mut clipping) = (Vec::new(), Vec::new(), Vec::new());
    for brushes in models {
        let min = brushes
            .iter()
            .map(|brush| brush.min)
            .fold(Vec3::MAX, Vec3::min);
        let max = brushes
            .iter()
            .map(|brush| brush.max)
            .fold(Vec3::MIN, Vec3::max);
        let point = grow_tree(brushes, &mut planes, &mut drawn);
        let [player, large] = [1, 2].map(|hull| {
            let solids = brushes.iter().filter(|brush| brush.contents == SOLID);
            let grown: Vec<_> = solids.map(|brush| brush.grown(HULL_BOXES[hull])).collect();
            grow_tree(&grown, &mut planes, &mut clipping)
        });
        let corners = [min, max, Vec3::ZERO].map(|corner| corner.to_array());
        lumps[14].extend(
            corners
                .as_flattened()
                .iter()
                .flat_map(|value| value.to_le_bytes()),
        );
        lumps[14].extend(
            [point, player, large, 0, 2, 0, 0]
                .map(i32::to_le_bytes)
                .concat(),
        );
    }
    lumps[0] = [entity_text.as_bytes(), &[0]].concat();
    for Face { normal, distance } in planes {
        let kind = Vec3::AXES
            .iter()
            .position(|&axis| axis == normal)
            .unwrap_or(5) as i32;
        lumps[1].extend(
            [normal.x, normal.y, normal.z, distance]
                .map(f32::to_le_bytes)
                .concat(),
        );
        lumps[1].extend(kind.to_le_bytes());
    }
    let (index_bytes, node_bytes, leaf_bytes) = match format {
        Format::Bsp29 => (2, 24, 28),
        Format::Psb2 => (4, 32, 32),
        Format::Bsp2 => (4, 44, 44),
    };
    let encode = |(plane, children): Node, length: usize| {
        let mut bytes = plane.to_le_bytes().to_vec();
        children
            .iter()
            .for_each(|child| bytes.extend(&child.to_le_bytes()[..index_bytes]));
        bytes.resize(length, 0);
        bytes
    };
    let to_leaf = |child| {
        LEAVES
            .iter()
            .position(|&kind| kind == child)
            .map_or(child, |leaf| !(leaf as i32))
    };
    for (plane, children) in drawn {
        lumps[5].extend(encode((plane, children.map(to_leaf)), node_bytes));
    }
    for node in clipping {
        lumps[9].extend(encode(node, 4 + 2 * index_bytes));
    }
    lumps[4] = vec![0b01, 0b10];
    for (contents, visibility) in LEAVES.into_iter().zip(-1..) {
        lumps[10].extend([contents, visibility].map(i32::to_le_bytes).concat());
        lumps[10].extend(vec![0; leaf_bytes - 8]);
    }
    let mut file = match format {
        Format::Bsp29 => vec![29, 0, 0, 0],
        Format::Psb2 => b"2PSB".to_vec(),
        Format::Bsp2 => b"BSP2".to_vec(),
    };
    let mut offset = 4 + 8 * lumps.len();
    for lump in &lumps {
        file.extend(
            [offset, lump.len()]
                .map(|word| (word as u32).to_le_bytes())
                .concat(),
        );
        offset += lump.len();
    }
    [file, lumps.concat()].concat()
}
