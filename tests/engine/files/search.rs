//! Which copy of a file wins, and which entity text a map gets.

use std::fs;
use std::io::{Cursor, Write};

use qcvm_builtins::Engine;
use qcvm_vm::Entity;
use qcvm_world::{Files, Obstacle, Result, field};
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

fn pk3(names: &[&str], contents: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in names {
        zip.start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(contents.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn text_of(files: &Files, name: &str) -> Option<String> {
    let (bytes, _) = files.read(name).unwrap()?;
    Some(qcvm_world::text::decode(&bytes))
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

#[test]
fn what_the_engine_cannot_find_comes_last_and_is_explained() {
    let wide = b"\xff\xfew\0";
    let (_root, files) = search_path(&[
        (
            "id1/pak0.pak",
            &pak(
                &["a", "b", "c.ent", "progs.dat", "Packed", "twin", r"x\y"],
                "id1",
            ),
        ),
        ("mod/art.pk3", &pk3(&["a", "zipped", "progs.dat"], "pk3")),
        ("mod/B", b"case"),
        ("mod/Maps/Own", b"case"),
        ("mod/c.ent", wide),
        ("mod/wide.cfg", wide),
        ("mod/pak0.pak", &pak(&["TWIN"], "case")),
        ("mod/pak2.pak", &pak(&["late"], "gap")),
        ("mod/old.pak", b"damaged, but never opened"),
    ]);
    let files = files.unwrap();
    let spelled = |name: &str| Some(Obstacle::Spelling(name.into()));
    for (name, text, obstacle) in [
        ("a", Some("id1"), None),
        ("b", Some("id1"), None),
        ("c.ent", Some("id1"), None),
        ("twin", Some("id1"), None),
        ("Maps/Own", Some("case"), None),
        ("maps/Own", Some("case"), spelled("Maps/Own")),
        (r"Maps\Own", Some("case"), spelled("Maps/Own")),
        ("packed", Some("id1"), spelled("Packed")),
        ("x/y", Some("id1"), spelled(r"x\y")),
        ("zipped", Some("pk3"), Some(Obstacle::Pk3)),
        ("progs.dat", Some("pk3"), Some(Obstacle::Pk3)),
        ("wide.cfg", Some("w"), Some(Obstacle::Utf16)),
        ("late", None, Some(Obstacle::AfterGap(1))),
        ("nowhere", None, None),
    ] {
        assert_eq!(text_of(&files, name).as_deref(), text, "{name}");
        let found = files.unfindable(name.as_bytes());
        assert_eq!(found.map(|file| file.obstacle), obstacle, "{name}");
    }
    let unopened = files.unopened_archives().into_iter().map(|it| it.obstacle);
    assert_eq!(
        Vec::from_iter(unopened),
        [Obstacle::Pk3, Obstacle::AfterGap(1), Obstacle::Unnumbered]
    );
}

#[test]
fn the_extended_engine_searches_as_fte_does() {
    let numbered = Vec::from_iter((0..=10).map(|number| format!("pak{number}.pk3")));
    let mut order = vec!["pak0.pak", "pak1.pak"];
    order.extend(numbered.iter().map(String::as_str));
    order.extend([
        "pak3.pak",
        "z.pak",
        "a.pk3",
        "B.pk3",
        "a.pk3dir/file",
        "FILE",
    ]);
    // Each wins until the next is added.
    for count in 1..=order.len() {
        let contents = Vec::from_iter(order[..count].iter().map(|name| {
            let bytes = match name.rsplit('.').next() {
                Some("pak") => pak(&["file"], name),
                Some("pk3") => pk3(&["file"], name),
                _ => name.as_bytes().to_vec(),
            };
            (format!("mod/{name}"), bytes)
        }));
        let contents = Vec::from_iter(contents.iter().map(|(name, bytes)| (&**name, &**bytes)));
        let (_root, files) = search_path(&contents);
        let mut files = files.unwrap();
        files.follow(Engine::Extended.profile().search);
        assert_eq!(text_of(&files, "file").unwrap(), order[count - 1]);
        assert_eq!(
            (files.unfindable(b"file"), files.unopened_archives()),
            (None, vec![])
        );
    }
}

#[test]
fn the_base_directory_has_the_engines_own_archive_and_texts() {
    let texts = [
        "localization/a",
        "localization/b",
        "localization/c",
        "other",
    ];
    let (_root, files) = search_path(&[
        ("id1/pak0.pak", &pak(&["a"], "pak0")),
        ("quakespasm.pak", &pak(&["a", "b"], "own")),
        ("ironwail.pak", &pak(&["a", "b"], "iron")),
        ("id1/pak1.pak", &pak(&["b", texts[2]], "pak1")),
        ("QuakeEX.kpf", &pk3(&texts, "kpf")),
        (texts[1], b"loose"),
        ("other", b"private"),
    ]);
    let mut files = files.unwrap();
    let read = |files: &Files| {
        let names = ["a", "b"].into_iter().chain(texts);
        Vec::from_iter(names.map(|name| text_of(files, name).unwrap_or_default()))
    };
    assert_eq!(read(&files), ["own", "pak1", "kpf", "loose", "pak1", ""]);
    files.follow(Engine::Ironwail.profile().search);
    assert_eq!(read(&files), ["iron", "pak1", "kpf", "loose", "pak1", ""]);
    files.follow(Engine::Id.profile().search);
    assert_eq!(read(&files), ["pak0", "pak1", "", "", "pak1", ""]);
}

#[test]
fn maps_are_listed_with_their_subfolders_and_their_owner() {
    let (_root, files) = search_path(&[
        (
            "id1/pak0.pak",
            &pak(&["maps/a.bsp", "maps/b.bsp", "maps/dm/c.bsp"], ""),
        ),
        ("mod/maps/Episode/One/D.BSP", b""),
        ("mod/maps/b@12ab.ent", b""),
        ("mod/maps/gone.ent", b""),
        ("mod/maps/.backup/d.bsp", b""),
    ]);
    let files = files.unwrap();
    assert_eq!(files.map_names(), ["a", "b", "dm/c", "episode/one/d"]);
    assert_eq!(files.mod_map_names(), ["b", "episode/one/d"]);
}

#[test]
fn a_vis_file_counts_unless_it_is_below_the_map_or_switched_off() {
    let counted = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes()[..], bytes].concat();
    let entry =
        |map: &str, body: &[u8]| [format!("{map:\0<32}").into_bytes(), counted(body)].concat();
    // Its leaves are cut short, which shows whether they were read.
    let lumps = [counted(b"rows"), counted(b"leaves")].concat();
    let patch = [entry("other.bsp", b"x"), entry("FIRST.bsp", &lumps)].concat();
    let map = level(Format::Bsp29, r#"{ "classname" "worldspawn" }"#);
    for (name, wanted, is_read) in [
        ("mod/maps/first.vis", b"1", true),
        ("mod/mod.vis", b"1", true),
        ("id1/maps/first.vis", b"1", false),
        ("mod/maps/first.vis", b"0", false),
    ] {
        let (_root, files) = search_path(&[("mod/maps/first.bsp", &map), (name, &patch)]);
        let mut stage = Plan::default().prepare_with(files.unwrap());
        stage.set_cvar(b"external_vis", wanted);
        match is_read {
            true => assert_fails(stage.start("first"), ".vis"),
            false => stage.start("first").unwrap(),
        }
    }
}
