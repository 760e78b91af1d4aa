//! Which copy of a file wins, and which entity text a map gets.

use std::fs;

use qcvm_vm::Entity;
use qcvm_world::{Files, Result, field};
use tempfile::TempDir;

use crate::support::assert_fails;
use crate::support::stage::Plan;
use qcvm_test_support::map::{Format, level};

/// An archive in which every file has the same contents.
fn pak(names: &[&str], contents: &str) -> Vec<u8> {
    let words = |first: usize, second: usize| {
        [first, second]
            .map(|word| (word as u32).to_le_bytes())
            .concat()
    };
    let mut bytes = [
        b"PACK",
        &*words(12 + contents.len(), 64 * names.len()),
        contents.as_bytes(),
    ]
    .concat();
    for name in names {
        bytes.extend(
            format!("{name:\0<56}")
                .bytes()
                .chain(words(12, contents.len())),
        );
    }
    bytes
}

/// The folders `id1` and `mod`, in that order, with these files.
fn search_path(contents: &[(&str, &[u8])]) -> (TempDir, Result<Files>) {
    let root = TempDir::new().unwrap();
    for (name, bytes) in contents {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let mut files = Files::default();
    let added = ["id1", "mod"]
        .iter()
        .try_for_each(|name| files.add_folder(&root.path().join(name)));
    (root, added.map(|()| files))
}

#[test]
fn later_folders_win_and_archives_hide_loose_files() {
    let (_root, files) = search_path(&[
        ("id1/a", b"loose"),
        ("id1/b", b"loose"),
        ("id1/pak0.pak", &pak(&["b", "c", "d"], "pak0")),
        ("id1/PAK1.PAK", &pak(&["c", "d"], "pak1")),
        ("id1/pak3.pak", &pak(&["a", "b", "c"], "after a gap")),
        ("mod/d", b"mod"),
        ("mod/Sound/E.WAV", b"any case"),
        ("outside", b"outside"),
    ]);
    let files = files.unwrap();
    for (name, expected) in [
        ("a", "loose"),
        ("b", "pak0"),
        ("c", "pak1"),
        ("d", "mod"),
        ("sound\\e.wav", "any case"),
    ] {
        assert_eq!(
            files.read(name).unwrap().unwrap().0,
            expected.as_bytes(),
            "{name}"
        );
    }
    assert_eq!(files.read("../outside").unwrap(), None);
}

#[test]
fn damaged_archives_are_named() {
    let sound = pak(&["a"], "text");
    assert_fails(
        search_path(&[("id1/pak0.pak", &sound[1..])]).1,
        "not a PAK archive",
    );
    assert_fails(
        search_path(&[("id1/pak0.pak", &sound[..20])]).1,
        "past the end",
    );
    let mut long = sound;
    *long.last_mut().unwrap() = 1;
    let (_root, files) = search_path(&[("id1/pak0.pak", &long)]);
    assert_fails(files.unwrap().read("a"), "past the end");
}

#[test]
fn an_entity_file_counts_unless_it_is_below_the_map_or_for_another_version() {
    let text = |health: u8| format!(r#"{{ "classname" "worldspawn" "health" "{health}" }}"#);
    // CRC-16/CCITT-FALSE of the map's own text, as Python's `binascii.crc_hqx(text, 0xffff)` gives.
    let versioned = "id1/maps/first@fd1c.ent";
    let (map, plain, exact) = (level(Format::Bsp29, &text(1)), text(2), text(3));
    for (map_folder, plain_name, exact_name, health) in [
        ("id1", "id1/maps/first.ent", "id1/maps/first@0000.ent", 2.0),
        ("id1", "mod/maps/first.ent", "id1/unused", 2.0),
        ("mod", "id1/maps/first.ent", "id1/unused", 1.0),
        ("id1", "mod/maps/first.ent", versioned, 3.0),
    ] {
        let (_root, files) = search_path(&[
            (&format!("{map_folder}/maps/first.bsp"), &map),
            (plain_name, plain.as_bytes()),
            (exact_name, exact.as_bytes()),
        ]);
        let mut stage = Plan::default().prepare_with(files.unwrap());
        stage.start("first").unwrap();
        assert_eq!(
            stage.get(Entity::WORLD, field::HEALTH),
            health,
            "{plain_name}, {exact_name}"
        );
    }
}
