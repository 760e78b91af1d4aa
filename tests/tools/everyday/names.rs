//! A name from a stranger's file reaches nothing outside the search path.

use qcvm_world::Files;

use super::{patched, sample_file};
use crate::support::Sandbox;

fn search_path(sandbox: &Sandbox) -> Files {
    let mut files = Files::default();
    files.add_folder(&sandbox.path("mod")).unwrap();
    files
}

fn contents(files: &Files, name: &str) -> Option<String> {
    let (bytes, _) = files.read(name).unwrap()?;
    Some(String::from_utf8(bytes).unwrap())
}

#[test]
fn no_spelling_leads_out_of_a_folder() {
    let sandbox = Sandbox::empty();
    sandbox.write("secret.txt", "secret");
    sandbox.write("mod/data/own.txt", "own");
    let (files, whole) = (search_path(&sandbox), sandbox.path("secret.txt"));
    assert_eq!(contents(&files, r"\DATA\.\Own.txt").unwrap(), "own");
    let names = [
        "../secret.txt",
        r"..\secret.txt",
        r"data\..\../secret.txt",
        ".. /secret.txt",
        ".../secret.txt",
        "C:secret.txt",
        r"\\?\C:\secret.txt",
        "data/own.txt::$DATA",
        whole.to_str().unwrap(),
    ];
    for name in names {
        assert_eq!(contents(&files, name), None, "{name}");
    }
}

#[test]
fn archives_lose_the_names_that_lead_out_and_keep_the_rest_apart() {
    let names: [&[u8]; 5] = [
        b"../up.txt",
        br"c:\drive.txt",
        b"caf\xe9.txt",
        b"caf\xe8.txt",
        b"aux.wav",
    ];
    let mut pak = [*b"PACK", 17_i32.to_le_bytes(), (64 * 5_i32).to_le_bytes()].concat();
    pak.extend(b"01234");
    for (offset, name) in (12_i32..).zip(names) {
        pak.extend(
            [
                name,
                &vec![0; 56 - name.len()],
                &offset.to_le_bytes(),
                &[1, 0, 0, 0],
            ]
            .concat(),
        );
    }
    let sandbox = Sandbox::empty();
    sandbox.write("mod/pak0.pak", pak);
    let files = search_path(&sandbox);
    let found = [
        "../up.txt",
        r"c:\drive.txt",
        "café.txt",
        "cafè.txt",
        "aux.wav",
    ]
    .map(|name| contents(&files, name));
    assert_eq!(
        found.each_ref().map(Option::as_deref),
        [None, None, Some("2"), Some("3"), Some("4")]
    );
}

/// Only here can such files be made, to show that they are not opened.
#[cfg(unix)]
#[test]
fn the_names_of_windows_devices_are_never_opened() {
    let sandbox = Sandbox::empty();
    let devices = [
        "CON",
        "nul.txt",
        "maps/com1.bsp",
        "lpt².cfg",
        "aux /a.txt",
        "conin$",
    ];
    let ordinary = ["console.txt", "com10.txt"];
    for name in devices.iter().chain(&ordinary) {
        sandbox.write(&format!("mod/{name}"), "text");
    }
    let files = search_path(&sandbox);
    assert_eq!(
        devices.map(|name| files.contains(name.as_bytes())),
        [false; 6]
    );
    assert_eq!(
        ordinary.map(|name| files.contains(name.as_bytes())),
        [true; 2]
    );
}

#[cfg(unix)]
#[test]
fn a_link_out_of_a_game_folder_leads_only_to_quake_files() {
    let sandbox = Sandbox::empty();
    sandbox.write("home/secret", "secret");
    sandbox.write("home/mine.bsp", "map");
    sandbox.write("mod/own.txt", "own");
    for (link, target) in [
        ("a.ent", "../home/secret"),
        ("maps", "../home"),
        ("alias.txt", "own.txt"),
    ] {
        std::os::unix::fs::symlink(target, sandbox.path("mod").join(link)).unwrap();
    }
    let files = search_path(&sandbox);
    let found =
        ["a.ent", "maps/secret", "maps/mine.bsp", "alias.txt"].map(|name| contents(&files, name));
    assert_eq!(
        found.each_ref().map(Option::as_deref),
        [None, None, Some("map"), Some("own")]
    );
}

#[test]
fn a_program_cannot_have_an_outside_file_listed_as_its_source() {
    for name in [b"../secre.qc", br"..\secre.qc"] {
        let sandbox = Sandbox::with_sample("mod");
        sandbox.write(
            "mod/progs.dat",
            patched(sample_file("progs.dat"), b"triggers.qc", name),
        );
        sandbox.write("secre.qc", "private words\n".repeat(200));
        let lists = |options: &str| {
            let listing = sandbox
                .qcvm(&format!("disasm mod teleporter_touch {options}"))
                .succeeds();
            listing.output.contains("private words")
        };
        assert!(!lists(""));
        assert!(lists("--source ."));
    }
}

#[test]
fn saves_and_configs_name_only_files_in_the_search_path() {
    let sandbox = Sandbox::with_sample("mod");
    sandbox.write("map.bsp", sample_file("maps/sample.bsp"));
    sandbox
        .qcvm("run mod --map sample --ticks 1 --save a.sav")
        .succeeds();
    sandbox.write(
        "a.sav",
        sandbox
            .read("a.sav")
            .replacen("\nsample\n", "\n../../map\n", 1),
    );
    sandbox
        .qcvm("run mod --load a.sav")
        .fails(2, &["../../map"]);

    sandbox.write("outside.cfg", "echo private words\n");
    sandbox.write("mod/a.cfg", "exec ..\\outside.cfg\n");
    let ran = sandbox
        .qcvm("run mod --map sample --ticks 0 --exec a.cfg")
        .fails(0, &["there is no such file"]);
    assert!(!ran.errors.contains("private words"));
}
