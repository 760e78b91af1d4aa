//! Entity text as map editors write it. Each value is the one that QuakeSpasm's parser gives.

use crate::support::Sandbox;

/// What expressions are, in a level whose worldspawn has these keys.
fn values(keys: &[u8], expressions: &[&str]) -> Vec<String> {
    let sandbox = Sandbox::empty();
    let rest = b"\n}\n{ \"classname\" \"info_player_start\" \"origin\" \"0 -128 25\" }";
    sandbox.write(
        "a.ent",
        [b"{\n\"classname\" \"worldspawn\"\n", keys, rest].concat(),
    );
    let prints = expressions
        .iter()
        .map(|field| format!("-eprint world.{field}"));
    let words: Vec<String> = ["repl", "--ent=a.ent", "-etick 1"]
        .map(String::from)
        .into_iter()
        .chain(prints)
        .collect();
    let ran = sandbox
        .qcvm_with(&words.iter().map(String::as_str).collect::<Vec<_>>())
        .succeeds();
    assert_eq!(ran.errors, "");
    let lines: Vec<String> = ran.output.lines().map(String::from).collect();
    lines[lines.len() - expressions.len()..].to_vec()
}

#[test]
fn texts_keep_what_the_engine_keeps() {
    let keys = br#""message" "C:\quake\new\" "netname" "{ a // b /* c" "target" "" "map" "first" "map" "second""#;
    assert_eq!(
        values(keys, &["message", "netname", "target", "map"]),
        [
            r#""C:\\uake\new\\""#,
            r#""{ a // b /* c""#,
            r#""""#,
            r#""second""#
        ]
    );
    assert_eq!(
        values(b"\"message\" \"caf\xe9 \x90\x12\x91\"", &["message"]),
        [r#""caf\xe9 \x90\x12\x91""#]
    );
}

#[test]
fn long_wad_lists_and_odd_keys_disturb_nothing() {
    let wads = r"C:\Program Files (x86)\Quake\wads\base.wad;".repeat(2000);
    let keys = format!(
        r#""wad" "{wads}" "speed  " "3" "sun light" "4" " height" "5" "" "6" "Distance" "7""#
    );
    assert_eq!(
        values(keys.as_bytes(), &["speed", "height", "distance"]),
        ["3", "0", "0"]
    );
}

#[test]
fn numbers_are_read_as_far_as_they_go() {
    for (written, value) in [
        (".5", "0.5"),
        ("1.9e-06", "1.9e-06"),
        ("-.25e1", "-2.5"),
        ("fast", "0"),
        ("12abc", "12"),
        ("1,5", "1"),
        (" +7 ", "7"),
        ("", "0"),
    ] {
        let keys = format!(r#""speed" "9" "speed" "{written}""#);
        assert_eq!(values(keys.as_bytes(), &["speed"]), [value], "{written}");
    }
}

#[test]
fn vectors_are_parted_by_single_spaces_and_filled_with_zeros() {
    for (written, value) in [
        ("1 2", "1 2 0"),
        ("1", "1 0 0"),
        ("", "0 0 0"),
        ("1  2 3", "1 0 2"),
        ("1\t2\t3", "1 0 0"),
        ("up .5 1.9e-06 4", "0 0.5 1.9e-06"),
    ] {
        let keys = format!(r#""destination" "9 9 9" "destination" "{written}""#);
        assert_eq!(
            values(keys.as_bytes(), &["destination"]),
            [value],
            "{written}"
        );
    }
}

#[test]
fn an_empty_function_is_no_function() {
    assert_eq!(values(br#""arrive" """#, &["arrive == world.die"]), ["1"]);
}

#[test]
fn a_lost_quote_is_told_with_its_line() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "a.ent",
        "{\r\n\"classname\" \"worldspawn\"\r\n}\r\n{\r\n\"classname\" \"light\r\n}",
    );
    sandbox
        .qcvm("run --ent a.ent")
        .fails(2, &["a.ent", "line 4", "a quote may be missing"]);
}
