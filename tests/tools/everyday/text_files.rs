//! Each kind of text file, as editors save it.

use crate::support::{Sandbox, assert_in_order};

fn latin_1(text: &str) -> Vec<u8> {
    text.chars()
        .map(|letter| u8::try_from(letter).unwrap())
        .collect()
}

/// Writes each form of a text in turn, and checks it.
fn in_every_form(sandbox: &Sandbox, file: &str, clean: &str, comment: &str, check: impl Fn()) {
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let wide = |unit: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(unit).collect();
    // Only those spaces that are outside quotes.
    let pieces = clean.split('"').enumerate();
    let tabbed = pieces.map(|(index, piece)| piece.replace(' ', ["\t", " "][index % 2]));
    let commented = clean.replace(
        '\n',
        &format!(" {comment} café\n{comment} it's \"odd; so\n"),
    );
    let forms: [(&str, Vec<u8>); 13] = [
        ("clean", clean.into()),
        ("CRLF", clean.replace('\n', "\r\n").into()),
        ("CR", clean.replace('\n', "\r").into()),
        ("byte-order mark", format!("\u{feff}{clean}").into()),
        ("UTF-16", wide(u16::to_le_bytes)),
        ("big-endian UTF-16", wide(u16::to_be_bytes)),
        ("tabs", tabbed.collect::<Vec<_>>().join("\"").into()),
        (
            "blank lines",
            format!("\n{}", clean.replace('\n', "\n\n \t\n")).into(),
        ),
        ("indented", clean.replace('\n', "  \n\t").into()),
        ("no final newline", clean.trim_end().into()),
        ("comments", commented.clone().into()),
        ("Latin-1 comments", latin_1(&commented)),
        (
            "Quake comments",
            latin_1(&commented.replace("odd", "\u{e3}\u{e1}\u{90}\u{85}\u{91}")),
        ),
    ];
    for (form, bytes) in forms {
        println!("{file}: {form}");
        sandbox.write(file, bytes);
        check();
    }
}

#[test]
fn entity_files_spawn_the_same_level() {
    let sandbox = Sandbox::empty();
    let clean = "{\n\"classname\" \"worldspawn\"\n\"message\" \"The Keep\"\n}\n\
                 {\n\"classname\" \"info_player_start\"\n\"origin\" \"8 -128 25\"\n}\n";
    in_every_form(&sandbox, "a.ent", clean, "//", || {
        let ran = sandbox.qcvm_with(&[
            "repl",
            "--ent",
            "a.ent",
            "-e",
            "tick 1",
            "-e",
            "print world.message",
            "-e",
            "print player.origin_x",
        ]);
        assert!(ran.succeeds().output.ends_with("\"The Keep\"\n8\n"));
    });
}

#[test]
fn input_files_play_the_same_run() {
    let sandbox = Sandbox::empty();
    let clean = "10 1 look 0 90\n10 1 move 320 0 0\n110 1 move 0 0 0\n";
    for (text, comment) in [(clean, "#"), (&clean.to_uppercase(), "//")] {
        in_every_form(&sandbox, "a.input", text, comment, || {
            let output = sandbox.qcvm("run --input a.input").succeeds().output;
            assert_in_order(&output, &["tick 92     The button clicks.", "in 110 ticks"]);
        });
    }
    sandbox.write(
        "a.input",
        "\u{feff}1 1 god\n\u{feff}2 1 god\n3 1 move 1,5 0 0\n",
    );
    sandbox
        .qcvm("run --input a.input")
        .fails(2, &["a.input:3: `1,5` is not a number"]);
}

#[test]
fn scenarios_pass_and_fail_on_the_same_lines() {
    let sandbox = Sandbox::empty();
    let clean = "MAP Sample\nSet SKILL 2\nTEST first\nPlayer LOOK 0 90\nplayer move 320 0 0\n\
                 Wait 100 TICKS\nEXPECT Print \"The button clicks.\"\ntest second\nexpect 1 == 2\n";
    in_every_form(&sandbox, "a.qct", clean, "//", || {
        let tests = &sandbox
            .qcvm("test --sample a.qct --json")
            .fails(1, &[])
            .json()["tests"];
        assert_eq!(
            (&tests[0]["name"], &tests[0]["passed"]),
            (&"first".into(), &true.into())
        );
        assert_in_order(
            tests[1]["failure"]["command"].as_str().unwrap(),
            &["expect 1 == 2"],
        );
    });
    sandbox.write(
        "a.qct",
        "# As in input files.\ntest a\n#1.health = 7\nexpect player.health == 7\n",
    );
    sandbox.qcvm("test --sample a.qct").succeeds();
}

#[test]
fn a_scenario_keeps_quake_characters_in_text_and_reads_names_as_latin_1() {
    let sandbox = Sandbox::empty();
    sandbox.write("été/café.input", "1 1 teleport 16 -128 25\n");
    let scenario = "test déjà vu\n\
                    spawn item_health origin '848 0 64' netname \"\u{e9}\u{90}\u{12}\\\"\u{91}\"\n\
                    expect spawned.netname == \"\\xe9\\x90\\x12\\\"\\x91\"\n\
                    expect spawned.netname != \"\\xe8\\x90\\x12\\\"\\x91\"\n\
                    input \"été/café.input\"\ninput été\\café.input\ntick 2\nexpect player.origin_x == 16\n";
    sandbox.write("a.qct", latin_1(scenario));
    let results = sandbox.qcvm("test --sample a.qct --json").succeeds().json();
    assert_eq!(results["tests"][0]["name"], "déjà vu");
}

/// The skill and the gravity that a save and a fall show.
fn played_with_config(sandbox: &Sandbox) -> (String, String) {
    let ran = sandbox
        .qcvm("run --exec a.cfg --ticks 3 --save a.sav --trace a.trace -q")
        .succeeds();
    assert_eq!(ran.errors, "");
    let skill = sandbox.read("a.sav").lines().nth(18).unwrap().to_owned();
    (skill, sandbox.read("a.trace"))
}

#[test]
fn configs_set_the_same_cvars() {
    let sandbox = Sandbox::empty();
    sandbox
        .qcvm("run --skill 2 --set sv_gravity=100 --ticks 3 --trace expected -q")
        .succeeds();
    let clean = "alias hard \"skill 2\"\nbind w \"+forward\"\nhard\nset sv_gravity 100\n";
    for text in [clean, &clean.to_uppercase()] {
        in_every_form(&sandbox, "a.cfg", text, "//", || {
            assert_eq!(
                played_with_config(&sandbox),
                ("2".into(), sandbox.read("expected"))
            );
        });
    }
}

#[test]
fn what_a_config_gets_wrong_is_told_with_its_line() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "a.cfg",
        "alias two \"skill 1; oops\"\r\n\r\nskill 1; skil 2\r\ntwo\r\nexec absent.cfg",
    );
    sandbox.qcvm("run --exec a.cfg --ticks 0").fails(
        0,
        &[
            "a.cfg",
            "`skil` on line 3",
            "`oops` on line 4",
            "`absent.cfg` on line 5",
        ],
    );
}

#[test]
fn project_files_give_the_same_defaults() {
    let sandbox = Sandbox::with_sample("mod/café");
    let clean = "progs = 'mod\\café'\nmap = \"sample\"\n[run]\nticks = 7\n";
    let check = || assert_eq!(sandbox.qcvm("run --json").succeeds().json()["ticks"], 7);
    in_every_form(&sandbox, "qcvm.toml", clean, "#", check);
    sandbox.write("qcvm.toml", "Map = 'sample'\n[RUN]\nTicks = 7");
    check();
}

#[test]
fn backslashes_that_toml_takes_for_escapes_are_explained() {
    let sandbox = Sandbox::empty();
    for path in [r"C:\Quake", r"..\new\test"] {
        sandbox.write(
            "qcvm.toml",
            format!("map = 'sample'\nbasedir = \"{path}\"\n"),
        );
        sandbox
            .qcvm("run")
            .fails(2, &["qcvm.toml:2: ", "in a Windows path, write /"]);
    }
}
