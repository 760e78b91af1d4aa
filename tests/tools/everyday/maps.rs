//! Maps as compilers and downloads leave them, and the ways in which people name them.

use super::sample_file;
use crate::support::{Sandbox, assert_in_order};

const ENTITIES: usize = 0;
const TEXTURES: usize = 2;
const VISIBILITY: usize = 4;
const LIGHTING: usize = 8;
const CLIP_NODES: usize = 9;
const MODELS: usize = 14;
const LFS_POINTER: &[u8] =
    b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";

fn word(bytes: &[u8], at: usize) -> i32 {
    i32::from_le_bytes(bytes[at..][..4].try_into().unwrap())
}

/// The sample's map, with its lumps changed.
fn rebuilt(change: impl FnOnce(&mut [Vec<u8>])) -> Vec<u8> {
    let map = sample_file("maps/sample.bsp");
    let lump = |index: usize| {
        map[word(map, 4 + 8 * index) as usize..][..word(map, 8 + 8 * index) as usize].to_vec()
    };
    let mut lumps: Vec<Vec<u8>> = (0..15).map(lump).collect();
    change(&mut lumps);
    let (mut file, mut offset) = (map[..4].to_vec(), 4 + 8 * lumps.len());
    for lump in &lumps {
        file.extend(
            [offset, lump.len()]
                .map(|number| (number as i32).to_le_bytes())
                .concat(),
        );
        offset += lump.len();
    }
    [file, lumps.concat()].concat()
}

/// The sample's walk reaches the exit on time, and the map can be exported.
#[track_caller]
fn plays_through(map: &[u8]) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("sample.bsp", map);
    let output = sandbox
        .qcvm("run --map sample.bsp --report a.html")
        .succeeds()
        .output;
    assert_in_order(&output, &["tick 1914   player reaches the exit."]);
    sandbox.qcvm("map sample.bsp --obj a.obj").succeeds();
    sandbox
}

#[test]
fn bspx_data_is_passed_over() {
    let mut map = rebuilt(|_| {});
    map.resize(map.len().next_multiple_of(4), 0);
    let offset = (map.len() as i32 + 40).to_le_bytes();
    map.extend(
        [
            b"BSPX\x01\0\0\0RGBLIGHTING\0\0\0\0\0\0\0\0\0\0\0\0\0",
            &offset[..],
            b"\x03\0\0\0rgb",
        ]
        .concat(),
    );
    plays_through(&map);
}

#[test]
fn a_map_needs_no_textures_visibility_or_light() {
    for lump in [TEXTURES, VISIBILITY, LIGHTING] {
        plays_through(&rebuilt(|lumps| lumps[lump].clear()));
    }
    // This is how qbsp marks a texture that was in no wad.
    let sandbox = plays_through(&rebuilt(|lumps| {
        lumps[TEXTURES] = [1, -1].map(i32::to_le_bytes).concat()
    }));
    assert_in_order(&sandbox.read("a.obj"), &["usemtl unnamed"]);
}

#[test]
fn entity_text_needs_no_final_zero() {
    plays_through(&rebuilt(|lumps| {
        let end = lumps[ENTITIES]
            .iter()
            .rposition(|&byte| byte == b'}')
            .unwrap();
        lumps[ENTITIES].truncate(end + 1);
    }));
}

#[test]
fn bsp29_clip_nodes_go_past_32767() {
    const SHIFT: u16 = 40_000;
    plays_through(&rebuilt(|lumps| {
        for node in lumps[CLIP_NODES].chunks_mut(8) {
            for child in node[4..].as_chunks_mut().0 {
                if let Ok(index) = u16::try_from(i16::from_le_bytes(*child)) {
                    *child = (index + SHIFT).to_le_bytes();
                }
            }
        }
        let unused = [0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff].repeat(SHIFT.into());
        lumps[CLIP_NODES].splice(..0, unused);
        for model in lumps[MODELS].chunks_mut(64) {
            for root in model[40..48].as_chunks_mut().0 {
                *root = (i32::from_le_bytes(*root) + i32::from(SHIFT)).to_le_bytes();
            }
        }
    }));
}

#[test]
fn other_games_maps_are_refused_as_what_they_are() {
    let sandbox = Sandbox::empty();
    let kinds: [(&[u8], &str); 4] = [
        (b"\x1e\0\0\0", "a Half-Life map"),
        (b"IBSP\x26\0\0\0", "a Quake 2 map"),
        (b"IBSP\x2e\0\0\0", "a Quake 3 map"),
        (LFS_POINTER, "a Git LFS pointer"),
    ];
    for (start, kind) in kinds {
        sandbox.write("other.bsp", [start, &[0; 200]].concat());
        for command in ["run --map", "check --map", "map"] {
            sandbox
                .qcvm(&format!("{command} other.bsp"))
                .fails(2, &["other.bsp", kind]);
        }
    }
}

#[test]
fn a_pointer_in_place_of_any_file_is_refused_as_one() {
    for file in [
        "progs.dat",
        "pak0.pak",
        "art.pk3",
        "maps/sample.bsp",
        "maps/sample.ent",
        "progs/player.mdl",
    ] {
        let sandbox = Sandbox::with_sample("mod");
        sandbox.write(&format!("mod/{file}"), LFS_POINTER);
        let name = file.rsplit('/').next().unwrap();
        sandbox
            .qcvm("run mod --map sample")
            .fails(2, &[name, "Git LFS pointer", "git lfs pull"]);
    }
    let sandbox = Sandbox::with_sample("mod");
    sandbox.write("mod/progs.lno", LFS_POINTER);
    for command in ["demo", "inspect", "run --load"] {
        sandbox
            .qcvm(&format!("{command} mod/progs.lno"))
            .fails(2, &["Git LFS pointer"]);
    }
    sandbox
        .qcvm("run mod --map sample --ticks 1")
        .fails(0, &["Git LFS pointer", "no line numbers"]);
}

#[test]
fn every_command_takes_every_spelling_of_a_map() {
    let sandbox = Sandbox::with_sample("id1");
    sandbox.write("id1/maps/e1m1.bsp", sample_file("maps/sample.bsp"));
    for name in [
        "E1M1",
        "e1m1.bsp",
        "maps/e1m1.bsp",
        r"MAPS\E1M1.BSP",
        "./maps/e1m1",
    ] {
        let json = |command: String| sandbox.qcvm(&(command + " --json")).succeeds().json();
        assert_eq!(
            json(format!("run id1 --ticks 1 --map {name}"))["map"],
            "e1m1"
        );
        assert_eq!(json(format!("map {name}"))["map"], "e1m1");
        let played = json(format!(
            "playtest id1 --out found --runs 2 --ticks 2 --map sample {name}"
        ));
        assert_eq!(played["maps"][1], "e1m1");
        let checked = sandbox
            .qcvm(&format!("check id1 --map sample {name}"))
            .succeeds();
        assert_in_order(&checked.output, &["checked 2 maps"]);
        sandbox.write(
            "a.qct",
            format!("map {name}\ntest a\nexpect mapname == \"e1m1\""),
        );
        assert_eq!(json("test a.qct --progs id1".into())["passed"], 1);
    }
}

#[test]
fn paths_may_have_spaces_and_accents() {
    let sandbox = Sandbox::with_sample("Mes Jeux/Quake été/id1");
    sandbox.write("Mes Cartes/le château.bsp", sample_file("maps/sample.bsp"));
    sandbox.write("Mes Cartes/l'entrée.input", "5 1 god\n");
    let game = [
        "run",
        "--basedir",
        "Mes Jeux/Quake été",
        "--map",
        "Mes Cartes/le château.bsp",
        "--json",
    ];
    let first = [
        "--input",
        "Mes Cartes/l'entrée.input",
        "--save",
        "Mes Jeux/sauvé 1.sav",
    ];
    let summary = sandbox
        .qcvm_with(&[&game[..], &first].concat())
        .succeeds()
        .json();
    assert_eq!(
        (&summary["map"], &summary["ticks"]),
        (&"le château".into(), &5.into())
    );
    let resumed = sandbox.qcvm_with(&[&game[..], &["--load", first[3], "--ticks", "1"]].concat());
    assert_eq!(resumed.succeeds().json()["map"], "le château");
}

#[test]
fn a_filter_matches_with_either_slash() {
    let sandbox = Sandbox::empty();
    let listed = sandbox
        .qcvm(r"test --sample --list --filter tests\walk")
        .succeeds()
        .output;
    assert_eq!(listed.lines().count(), 1);
    assert!(listed.starts_with("tests/walk.qct"), "{listed}");
}
