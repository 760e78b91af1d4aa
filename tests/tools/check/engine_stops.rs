//! What qcvm plays on through, and a real engine stops at.

use qcvm_test_support::map;
use serde_json::json;

use super::{finds, game, mesh};
use crate::support::Sandbox;

fn words(values: &[i32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

/// Gives the level other contents for some lumps, by their numbers.
fn replace_lumps(sandbox: &Sandbox, lumps: &[(usize, Vec<u8>)]) {
    let mut level = std::fs::read(sandbox.path("mod/maps/start.bsp")).unwrap();
    for (number, bytes) in lumps {
        let place = words(&[level.len() as i32, bytes.len() as i32]);
        level[4 + 8 * number..][..8].copy_from_slice(&place);
        level.extend(bytes);
    }
    sandbox.write("mod/maps/start.bsp", level);
}

fn lump(sandbox: &Sandbox, number: usize) -> Vec<u8> {
    let level = std::fs::read(sandbox.path("mod/maps/start.bsp")).unwrap();
    let word = |at: usize| u32::from_le_bytes(level[at..at + 4].try_into().unwrap()) as usize;
    level[word(4 + 8 * number)..][..word(8 + 8 * number)].to_vec()
}

fn textures(names: &[&str]) -> Vec<u8> {
    let count = names.len() as i32;
    let offsets = (0..count).map(|index| 4 + 4 * count + 16 * index);
    let mut lump = words(&Vec::from_iter([count].into_iter().chain(offsets)));
    for name in names {
        lump.extend(format!("{name:\0<16}").bytes());
    }
    lump
}

/// A level with one face, which is this wide and has this many corners.
fn level_with_face(texture: &str, flags: i32, width: f32, corners: i32) -> Sandbox {
    let sandbox = game("", &[]);
    let floats = |values: &[f32]| Vec::from_iter(values.iter().flat_map(|it| it.to_le_bytes()));
    let mut models = lump(&sandbox, 14);
    models[60] = 1;
    let axes = floats(&[1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
    let lumps = [
        (2, textures(&[texture])),
        (3, floats(&[0.0, 0.0, 0.0, width, 0.0, 0.0])),
        (6, [axes, words(&[0, flags])].concat()),
        (7, words(&[0, 0, corners, 0, -1])),
        (12, words(&[0, 1 << 16])),
        (
            13,
            words(&Vec::from_iter((0..corners).map(|index| 1 - index % 2 * 2))),
        ),
        (14, models),
    ];
    replace_lumps(&sandbox, &lumps);
    sandbox
}

/// A game that precaches one file, with these contents.
fn game_with_file(builtin: &str, name: &str, path: &str, contents: Vec<u8>) -> Sandbox {
    let sandbox = game(
        &format!("function user; call {builtin} '{name}'"),
        &["user"],
    );
    sandbox.write("mod/absent.mdl", mesh(1, 1, 1));
    sandbox.write("mod/sound/ping.wav", "");
    sandbox.write(&format!("mod/{path}"), contents);
    sandbox
}

#[test]
fn the_players_model_must_be_precached() {
    let sandbox = game("", &[]);
    let text = "{ \"classname\" \"worldspawn\" }";
    sandbox.write("mod/maps/start.bsp", map::level(map::Format::Bsp29, text));
    finds(&sandbox, &[("not-precached", None, "progs/player.mdl")]);
}

#[test]
fn models_that_are_sent_by_name_must_be_precached() {
    let source = "entity player
        function statue; call setmodel self 'absent.mdl'; set self .model 'statue.mdl'
        function label; set self .model 'unsent.mdl'
        function arm; call nextent world; STORE_ENT result player; set player .weaponmodel 'wand.mdl'
        function armoury; set self .think arm; set self .nextthink 1.5";
    let expected = [
        ("not-precached", None, "wand.mdl"),
        ("not-precached", Some(3), "statue.mdl"),
    ];
    let findings = finds(&game(source, &["statue", "label", "armoury"]), &expected);
    assert_eq!(
        (&findings[0]["entity"], &findings[0]["severity"]),
        (&json!(1), &json!("error"))
    );
}

#[test]
fn entities_that_stop_the_engine_are_found_before_anything_comes_near() {
    let source = "
        function crate; set self .solid 4; set self .movetype 7; call setmodel self 'absent.mdl'
        function slab; set self .solid 4; call setmodel self '*1'
        function door; set self .solid 4; set self .movetype 7; call setmodel self '*1'
        function unlinked; set self .solid 4
        function trap; set self .solid 2; call setsize self 0,0,0 1,1,1; set self .solid 1
        function flag; call setmodel self 'absent.mdl'";
    let entities = [
        "crate",
        "slab",
        "door",
        "unlinked",
        "trap|origin=900 900 9",
        "flag|colormap=2",
        "flag|colormap=1",
    ];
    let expected = [
        ("bad-entity", Some(3), "not a brush model"),
        ("bad-entity", Some(4), "without MOVETYPE_PUSH"),
        ("bad-entity", Some(7), "became a trigger"),
        ("bad-entity", Some(8), "`.colormap` is 2"),
    ];
    finds(&game(source, &entities), &expected);

    let underfoot = game(source, &["crate|origin=0 -800 0"]);
    finds(&underfoot, &expected[..1]);
    underfoot.qcvm("run mod").fails(1, &["SOLID_BSP"]);
}

#[test]
fn text_that_the_engine_cannot_parse_is_an_error() {
    let value = |key: &str, length| format!("thing|{key}={}", "x".repeat(length));
    let entities = [
        &value("message", 1023),
        &value("wad", 2000),
        &value("_note", 1024),
        "func_group|a=}x",
        "thing|enemy=40000",
    ];
    let expected = [
        ("bad-value", Some(5), "1024 bytes"),
        ("bad-value", Some(6), "starts with }"),
        ("bad-value", Some(7), "entity's number"),
    ];
    let findings = finds(&game("", &entities), &expected);
    assert!(
        findings
            .iter()
            .all(|finding| finding["severity"] == "error")
    );
}

#[test]
fn a_model_is_held_to_the_limits_of_the_chosen_engine() {
    let with = |model| game_with_file("precache_model", "a.mdl", "a.mdl", model);
    let largest = with(mesh(2000, 4096, 1024));
    finds(&largest, &[]);
    largest
        .qcvm("check mod --engine id")
        .shows(1, &["2000 vertices, and the limit is 1024"]);
    let dense = with(mesh(2001, 4097, 1025));
    let expected = ["2001 vertices", "4097 triangles", "1025 frames"];
    finds(&dense, &expected.map(|part| ("bad-file", None, part)));
    dense.qcvm("check mod --engine extended").succeeds();
    dense.qcvm("run mod").succeeds();
}

#[test]
fn a_sprite_needs_time_for_each_picture() {
    let with = |seconds: f32| {
        let parts = [
            1,
            0,
            0,
            1,
            1,
            1,
            0,
            0,
            1,
            1,
            seconds.to_bits() as i32,
            0,
            0,
            1,
            1,
            0,
        ];
        game_with_file(
            "precache_model",
            "a.spr",
            "a.spr",
            [b"IDSP", &words(&parts)[..]].concat(),
        )
    };
    finds(&with(0.1), &[]);
    finds(&with(0.0), &[("bad-file", None, "no time")]);
}

#[test]
fn a_sound_needs_a_short_name_and_a_loop_within_it() {
    let with = |name: &str, length| {
        let chunk =
            |name: &[u8], body: Vec<u8>| [name, &words(&[body.len() as i32]), &body].concat();
        let chunks = [
            b"WAVE".to_vec(),
            chunk(b"fmt ", words(&[1 << 16 | 1, 11025, 11025, 8 << 16 | 1])),
            chunk(b"data", vec![0; 100]),
            chunk(b"cue ", words(&[1, 1, 0, 0, 0, 0, 40])),
            chunk(
                b"LIST",
                words(&[0, 0, 0, 1, length, i32::from_le_bytes(*b"mark"), 0, 0]),
            ),
        ];
        game_with_file(
            "precache_sound",
            name,
            &format!("sound/{name}"),
            chunk(b"RIFF", chunks.concat()),
        )
    };
    finds(&with(&"a".repeat(63), 60), &[]);
    finds(
        &with("a.wav", 61),
        &[("bad-file", None, "ends at sample 101")],
    );
    finds(
        &with(&"a".repeat(64), 60),
        &[("bad-file", None, "64 bytes")],
    );
}

#[test]
fn a_pak_has_at_most_2048_files() {
    let with = |count: i32| {
        let (sandbox, mut pak) = (
            game("", &[]),
            [b"PACK", &words(&[12, 64 * count])[..]].concat(),
        );
        (0..count).for_each(|number| pak.extend(format!("{number:\0<64}").bytes()));
        sandbox.write("mod/pak0.pak", pak);
        sandbox
    };
    finds(&with(2048), &[]);
    finds(&with(2049), &[("bad-file", None, "2049 files")]);
}

#[test]
fn an_animated_texture_needs_every_frame() {
    let sandbox = game("", &[]);
    let names = [
        "+0ok", "+1ok", "+Aok", "+0gap", "+2gap", "+bswitch", "+zodd",
    ];
    replace_lumps(&sandbox, &[(2, textures(&names))]);
    let expected = ["`+zodd`", "`+1gap`", "`+aswitch`"];
    finds(&sandbox, &expected.map(|part| ("bad-file", None, part)));
}

#[test]
fn faces_and_leaves_are_held_to_the_loaders_limits() {
    finds(&level_with_face("wall", 0, 2000.0, 61), &[]);
    finds(&level_with_face("*water", 1, 9000.0, 60), &[]);
    finds(
        &level_with_face("wall", 0, 2001.0, 4),
        &[("bad-file", None, "2016 texels")],
    );
    finds(
        &level_with_face("*water", 1, 64.0, 61),
        &[("bad-file", None, "61 corners")],
    );

    let sandbox = game("", &[]);
    let leaves = lump(&sandbox, 10);
    let grown = |count: usize| [leaves.clone(), leaves[..28].repeat(count - 3)].concat();
    replace_lumps(&sandbox, &[(10, grown(32_767))]);
    finds(&sandbox, &[]);
    replace_lumps(&sandbox, &[(10, grown(32_768))]);
    finds(&sandbox, &[("bad-file", None, "32768 leaves")]);
    replace_lumps(&sandbox, &[(10, leaves), (11, vec![0; 2])]);
    finds(&sandbox, &[("bad-file", None, "face 0 is out of range")]);
}

#[test]
fn too_many_static_entities_are_an_error_only_in_the_chosen_engine() {
    let source = "function torch; call setmodel self 'absent.mdl'; call makestatic self";
    for (count, severity, part) in [
        (129, "warning", "allows 128"),
        (4097, "error", "allows 4096"),
    ] {
        let findings = finds(
            &game(source, &vec!["torch"; count]),
            &[("limit", None, part)],
        );
        assert_eq!(findings[0]["severity"], severity);
    }
    let sandbox = game(source, &["torch"; 129]);
    sandbox
        .qcvm("check mod --engine id")
        .shows(1, &["error[limit]"]);
}

#[test]
fn messages_are_read_as_a_client_would() {
    let with = |writes: &str| {
        let source = format!(
            "function send; {writes}; function sender; set self .think send; set self .nextthink 1.5"
        );
        game(&source, &["sender"])
    };
    finds(&with("call WriteByte 2 27"), &[]);
    let short = with("call WriteByte 0 23; call WriteByte 0 3; call WriteCoord 0 1");
    let findings = finds(
        &short,
        &[("bad-message", None, "`temp_entity` message is cut short")],
    );
    assert!(
        findings[0]["backtrace"][0]
            .as_str()
            .unwrap()
            .starts_with("send")
    );
    let stat = with("call WriteByte 2 3; call WriteByte 2 32; call WriteLong 2 0");
    finds(&stat, &[("bad-message", None, "stat 32")]);
    stat.qcvm("check mod --engine extended").succeeds();
}

#[test]
fn a_demo_says_when_a_packet_is_full() {
    let source = "entity made; float count more
        function crowd; call spawn; STORE_ENT result made; call setmodel made 'absent.mdl'
            set made .angles 10,20,30; call setorigin made 10,-100,50
            ADD_F count 1 count; LT count 6000 more; IF more -12
        function caller; set self .think crowd; set self .nextthink 1.3";
    let outcome = game(source, &["caller"])
        .qcvm("run mod --ticks 20 --demo a.dem")
        .succeeds();
    assert_eq!(
        outcome.errors.matches("packet overflow").count(),
        1,
        "{outcome:?}"
    );
}

#[test]
fn a_game_that_quits_has_not_been_checked() {
    let source = "function leaver; call localcmd 'quit\\n'";
    finds(
        &game(source, &["leaver"]),
        &[("runtime-error", None, "`quit`")],
    );
}

#[test]
fn an_exit_needs_its_map() {
    let source = ".string map; function trigger_changelevel";
    let exits = ["start", "e1m1", "nowhere"].map(|map| format!("trigger_changelevel|map={map}"));
    let sandbox = game(source, &exits.each_ref().map(String::as_str));
    let findings = finds(&sandbox, &[("missing-map", Some(5), "`nowhere`")]);
    assert_eq!(findings[0]["severity"], "warning");
    sandbox
        .qcvm("check mod --all-maps")
        .shows(1, &["error[missing-map]"]);
}
