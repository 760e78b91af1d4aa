//! Files whose counts are honest, and would take gigabytes once read.

use std::fs::{self, File};

use qcvm_vm::{Entity, Program};
use qcvm_world::{Event, Files, Save, field};

use crate::support::assert_fails;
use crate::support::stage::{Plan, Stage, WORLDSPAWN};
use qcvm_test_support::assembler::Assembler;
use qcvm_test_support::map::{Format, level};

/// Points a header's offset and count, at `place`, to that many zeros at the end of the file.
fn with_zeros(mut file: Vec<u8>, place: usize, count: usize, bytes: usize) -> Vec<u8> {
    let words = [file.len() as u32, count as u32].map(u32::to_le_bytes);
    file[place..][..8].copy_from_slice(&words.concat());
    file.resize(file.len() + bytes, 0);
    file
}

#[test]
fn a_program_has_bounded_tables() {
    for (place, size, limit, what) in [
        (8, 8, 1 << 22, "statements"),
        (16, 8, 1 << 19, "global definitions"),
        (24, 8, 1 << 15, "field definitions"),
        (32, 36, 1 << 18, "functions"),
        (40, 1, 1 << 26, "bytes of strings"),
        (48, 4, 1 << 22, "globals"),
    ] {
        let count = limit + 1;
        let bytes = with_zeros(
            Assembler::new("function main").bytes(),
            place,
            count,
            count * size,
        );
        assert_fails(
            Program::load(&bytes),
            &format!("{count} {what}, and the limit is {limit}"),
        );
    }
}

#[test]
fn a_map_has_bounded_tables() {
    let bytes = 8 * ((1 << 21) + 1);
    let map = with_zeros(level(Format::Bsp29, WORLDSPAWN), 4 + 8 * 9, bytes, bytes);
    let plan = Plan {
        files: &[("maps/first.bsp", &map)],
        ..Plan::default()
    };
    assert_fails(
        plan.prepare().start("first"),
        "clip nodes lump has 2097153 entries, and the limit is 2097152",
    );
}

#[test]
fn entity_text_and_saves_are_bounded() {
    let plan = Plan {
        entities: &"{}".repeat(1 << 22),
        ..Plan::default()
    };
    assert_fails(
        plan.prepare().start("first"),
        "limit of 4194304 keys and entities",
    );
    assert_fails(
        Save::parse(&vec![0; (1 << 27) + 1], "huge"),
        "limit of 128 MiB",
    );

    let mut stage = Stage::new("");
    let long = stage
        .edit(|vm| vm.strings_mut().add(&vec![b'a'; 1 << 20]))
        .unwrap();
    for _ in 0..128 {
        let entity: Entity = stage.spawn().unwrap();
        stage.set(entity, field::NET_NAME, long);
    }
    assert_fails(stage.save(), "larger than the limit of 128 MiB");
}

#[test]
fn a_pak_has_bounded_files() {
    let folder = tempfile::tempdir().unwrap();
    let open = |start: &[u8]| {
        let (path, mut files) = (folder.path().join("pak0.pak"), Files::default());
        fs::write(&path, start).unwrap();
        File::options()
            .write(true)
            .open(&path)
            .unwrap()
            .set_len(1 << 30)
            .unwrap();
        files
            .add_folder(folder.path())
            .and_then(|()| files.read("huge"))
    };
    let words = |first: u32, second: u32| [first, second].map(u32::to_le_bytes).concat();
    assert_fails(
        open(&[b"PACK", &*words(12, 1 << 29)].concat()),
        "8388608 files, and the limit is 262144",
    );
    let name = format!("{:\0<56}", "huge");
    let start = [
        b"PACK",
        &*words(12, 64),
        name.as_bytes(),
        &words(76, (1 << 29) + 1),
    ];
    assert_fails(open(&start.concat()), "limit of 512 MiB");
}

#[test]
fn names_and_commands_are_bounded() {
    let source = format!("function prop; call precache_sound '{}'", "a".repeat(1025));
    let plan = Plan {
        source: &source,
        entities: r#"{ "classname" "prop" }"#,
        ..Plan::default()
    };
    assert_fails(
        plan.prepare().start("first"),
        "1025 bytes: the limit is 1024",
    );

    let mut stage = Stage::new("");
    stage
        .console(&format!("temp1 {}\nskill 2\n", "1".repeat(1 << 14)))
        .unwrap();
    assert_eq!(
        [b"temp1", b"skill"].map(|name| stage.cvars().value(name)),
        [Some(0.0), Some(2.0)]
    );
    let events = stage.take_events();
    assert!(
        matches!(&events[..], [Event::Warning(warning)] if warning.to_string().contains("limit of 16384 bytes"))
    );
}
