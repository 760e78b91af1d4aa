//! Small sound files of each kind.

use std::io::{Cursor, Write};

use qcvm_harness::{formats, run::Tracer};
use qcvm_world::Protocol;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::games::played;

type Seeds = Vec<Vec<u8>>;

pub const FORM_FEED: u8 = 12;
pub const PACKED: [&str; 2] = ["progs.dat", "maps/first.bsp"];
pub const FILE_COMMANDS: [&str; 4] = ["save", "load", "input", "snapshot"];

pub fn sample_file(name: &str) -> &'static [u8] {
    let mut files = qcvm_sample::FILES.iter();
    files.find(|(known, _)| *known == name).unwrap().1
}

fn integers(values: &[usize]) -> Vec<u8> {
    let bytes = |&value: &usize| (value as u32).to_le_bytes();
    values.iter().flat_map(bytes).collect()
}

fn texts(texts: &[&str]) -> Seeds {
    texts.iter().map(|text| text.as_bytes().to_vec()).collect()
}

pub fn programs() -> Seeds {
    vec![
        sample_file("progs.dat").to_vec(),
        include_bytes!("../../../engine/bytecode/programs/extended.dat").to_vec(),
        include_bytes!("../../../engine/extensions/programs/entities.dat").to_vec(),
        include_bytes!("../../../engine/extensions/programs/maths.dat").to_vec(),
        include_bytes!("../../../engine/extensions/programs/strings.dat").to_vec(),
    ]
}

pub fn line_numbers() -> Seeds {
    vec![sample_file("progs.lno").to_vec()]
}

pub fn maps() -> Seeds {
    vec![sample_file("maps/sample.bsp").to_vec()]
}

pub fn entity_texts() -> Seeds {
    let world = played(Protocol::NetQuake).unwrap();
    vec![formats::entity_text(&world.map().unwrap())]
}

/// One skin, vertex and triangle; a plain frame, and then a group of two. Then an MD3.
pub fn meshes() -> Seeds {
    let floats = [1.0; 10].map(f32::to_le_bytes).concat();
    let counts = integers(&[1, 4, 1, 1, 1, 2, 0, 0, 0]);
    let (frame, group) = ([7; 28], integers(&[1, 2, 0, 0, 0, 0]));
    vec![
        [
            &b"IDPO\x06\0\0\0"[..],
            &floats,
            &counts,
            &[0; 40],
            &frame,
            &group,
            &frame,
            &frame,
        ]
        .concat(),
        qcvm_test_support::models::md3(&[&[[1, 2, 3], [4, 5, 6]], &[[7, 8, 9]]]),
    ]
}

pub fn sprites() -> Seeds {
    vec![[b"IDSP".to_vec(), integers(&[1, 2, 0, 32, 16, 1, 0, 0])].concat()]
}

pub fn paks() -> Seeds {
    let entry = |name| [format!("{name:\0<56}").into_bytes(), integers(&[12, 4])].concat();
    let table = PACKED.map(entry).concat();
    vec![[b"PACK", &integers(&[16, table.len()])[..], b"data", &table].concat()]
}

pub fn pk3s() -> Seeds {
    let pack = |method| {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for name in PACKED {
            let options = SimpleFileOptions::default().compression_method(method);
            zip.start_file(name, options).unwrap();
            zip.write_all(&[b'q'; 60]).unwrap();
        }
        zip.finish().unwrap().into_inner()
    };
    [CompressionMethod::Stored, CompressionMethod::Deflated]
        .map(pack)
        .into()
}

pub fn demos() -> Seeds {
    let record = |protocol| played(protocol).unwrap().finish_demo().unwrap();
    [Protocol::NetQuake, Protocol::FitzQuake, Protocol::Rmq]
        .map(record)
        .into()
}

pub fn saves() -> Seeds {
    vec![played(Protocol::NetQuake).unwrap().save().unwrap()]
}

pub fn configs() -> Seeds {
    texts(&[
        "// comment\nskill 2; set mine \"a b\"\nalias go \"echo hello; wait; sv_gravity 100\"\ngo\n",
        "sv_maxvelocity 1e9; sv_friction -4; sv_accelerate 30; sv_idealpitchscale 2; max_edicts 300\nrestart\n",
        "bind x +attack\nexec autoexec.cfg\nunalias go\ndeathmatch 1\nwait\nchangelevel sample\n",
    ])
}

pub fn inputs() -> Seeds {
    texts(&[
        qcvm_sample::WALK,
        "0 1 god\n1 1 teleport 0 64 24.5 # up\n2 1 look -10 90\n2 1 move 400 0 0\n3 1 jump 1\n4 1 attack 1\n5 1 impulse 9\n",
    ])
}

pub fn traces() -> Seeds {
    let mut world = played(Protocol::NetQuake).unwrap();
    let (mut tracer, mut text) = (Tracer::new(world.game().program()), String::new());
    for _ in 0..3 {
        world.tick().unwrap();
        let events = world.take_events();
        tracer.record(&world, &events, &mut text).unwrap();
    }
    let (_, golden) = qcvm_sample::TESTS
        .iter()
        .find(|(name, _)| name.ends_with(".gz"))
        .unwrap();
    let pair = [text.as_bytes(), &[FORM_FEED], text.as_bytes()].concat();
    let mut seeds = vec![pair];
    // The form feed would cut it short.
    seeds.extend((!golden.contains(&FORM_FEED)).then(|| golden.to_vec()));
    seeds
}

pub fn scenarios() -> Seeds {
    let files = qcvm_sample::TESTS
        .iter()
        .filter(|(name, _)| name.ends_with(".qct"));
    let mut seeds = texts(&[
        "map sample\ntest debugging\nbreak hurt if self.health > 0\nwatch player.origin\ncall hurt(player, 30)\nstep\nnext\nlocals\nbacktrace\nfinish\nreverse-step\ndelete 1\ntick 3\nreverse-continue\n",
        "map sample\ntest staging\nlet e = player\ne.health = 3 * 2\nset skill 2\nprint e\nentities\nglobals\nlist hurt\ndisasm hurt\nplayer teleport 0 0 64\nwait 0.5s\n",
    ]);
    seeds.extend(files.map(|(_, bytes)| bytes.to_vec()));
    seeds
}

pub fn expressions() -> Seeds {
    texts(&[
        "player.health > 50 && !(time < 1 || world.message == \"a\\n\")",
        "vlen(find(targetname, \"gate\").origin - '0 0 1.5') * -2 / 3",
        "(player.flags & 512 | 1) + player.origin_x + count(classname, \"player\")",
    ])
}
