//! A game whose every name and message tries to take over a terminal, or to break out of a report.

use serde_json::Value;

use super::{patched, sample_file};
use crate::support::{Sandbox, assert_in_order};

/// An escape sequence, its one-character form in UTF-8, and a character that XML cannot hold.
const ATTACK: &str = "\x1b[2J\u{9b}2J\x07\u{ffff}</script><!--&]]>\\";

fn hostile_game() -> Sandbox {
    let sandbox = Sandbox::with_sample("mod");
    let mut program = sample_file("progs.dat").to_vec();
    for name in [
        "Press the",
        "enters the",
        "world.qc",
        "player.qc",
        "jump_held",
        "sample/jump",
        "progs/player",
    ] {
        let mut new = name.as_bytes().to_vec();
        new[1..8].copy_from_slice("\x1b[H\u{9b}<\"".as_bytes());
        program = patched(&program, name.as_bytes(), &new);
    }
    sandbox.write("mod/progs.dat", program);
    sandbox.write("mod/combat.qc", format!("{ATTACK}\n").repeat(50));
    let entities = format!(
        r#"{{ "classname" "worldspawn" "message" "{ATTACK}" "{ATTACK}" "1" }}
           {{ "classname" "info_player_start" "origin" "0 -128 25" "target" "lost{ATTACK}" }}
           {{ "classname" "{ATTACK}" "targetname" "{ATTACK}" "model" "*1" }}
           {{ "classname" "item_health" "origin" "9999 0 0" "target" "{ATTACK}" }}"#
    );
    sandbox.write("mod/maps/sample.ent", entities);
    sandbox.write(
        "mod/a.cfg",
        format!("echo \"{ATTACK}\"\n\"{ATTACK}\"\nexec \"{ATTACK}\"\nset \"{ATTACK}\" 1"),
    );
    sandbox.write(
        "a.qct",
        format!("map sample\ntest {ATTACK}\ntick 2\nexpect world.message == \"\"\n"),
    );
    sandbox
}

#[track_caller]
fn assert_harmless(text: &str, what: &str) {
    let found = text.find(|letter: char| letter.is_control() && letter != '\n');
    assert_eq!(found, None, "{what}: {text:?}");
}

#[test]
fn no_command_prints_a_control_character() {
    const FAILING: [&str; 5] = [
        "--max-statements",
        "check ",
        "playtest ",
        "test a.qct",
        "diff ",
    ];
    let sandbox = hostile_game();
    let with_json = [
        "run mod --map sample --ticks 5 --exec a.cfg --demo a.dem --save a.sav --trace a.trace --profile a.folded",
        "run mod --load a.sav --ticks 1",
        "run mod --map sample --max-statements 5",
        "demo a.dem",
        "map sample --game mod",
        "files --game mod",
        "inspect mod --functions --globals --fields --strings --builtins",
        "check mod --map sample",
        "test a.qct --progs mod --coverage a.lcov",
        "diff mod clean --map sample --ticks 5",
        "playtest mod --map sample --out found --runs 2 --ticks 50",
    ];
    for (name, bytes) in qcvm_sample::FILES {
        sandbox.write(&format!("clean/{name}"), bytes);
    }
    let plain = [
        "disasm mod",
        "call mod ClientConnect",
        "map sample --game mod --entities --json",
        "map sample --game mod --graph --obj",
    ];
    let commands = with_json
        .into_iter()
        .flat_map(|command| [command.to_owned(), format!("{command} --json")]);
    for command in commands.chain(plain.map(String::from)) {
        let ran = sandbox.qcvm(&command);
        let fails = FAILING.iter().any(|part| command.contains(part));
        assert_eq!(ran.code, Some(fails.into()), "{command}: {ran:?}");
        assert_harmless(&(ran.output + &ran.errors), &command);
    }
    for file in ["a.trace", "a.folded", "a.lcov"] {
        assert_harmless(&sandbox.read(file), file);
    }
    let looks = [
        "break PutClientInServer",
        "continue",
        "backtrace",
        "locals",
        "entity world",
        "entities",
        "globals",
        "list combat.qc:5",
        "disasm worldspawn",
        "print world.message",
    ]
    .map(|look| format!("-e{look}"));
    let words = ["repl", "mod", "--map=sample"]
        .into_iter()
        .chain(looks.iter().map(String::as_str));
    let ran = sandbox.qcvm_with(&words.collect::<Vec<_>>()).succeeds();
    assert_in_order(&ran.output, &[r#""\x1b[2J\xc2\x9b2J"#]);
    assert_harmless(&(ran.output + &ran.errors), "repl");
}

#[test]
fn json_escapes_control_characters_and_loses_none() {
    let ran = hostile_game()
        .qcvm("map sample --game mod --entities --json")
        .succeeds();
    let exact: String = ATTACK.bytes().map(char::from).collect();
    assert_eq!(ran.json()[0]["message"], exact);
    assert_in_order(&ran.output, &[r"\u001b[2J", r"\u009b2J"]);
}

#[test]
fn junit_has_only_what_xml_can_hold() {
    let sandbox = hostile_game();
    sandbox
        .qcvm("test a.qct --progs mod --junit a.xml")
        .fails(1, &[]);
    let xml = sandbox.read("a.xml");
    assert_harmless(&xml, "JUnit");
    assert_in_order(
        &xml,
        &["<testcase name=\"", "&lt;/script&gt;&lt;!--&amp;]]&gt;"],
    );
    assert!(
        !xml.contains("</script>") && !xml.contains('\u{ffff}'),
        "{xml}"
    );
}

#[test]
fn dot_labels_stay_within_their_quotes() {
    let dot = hostile_game()
        .qcvm("map sample --game mod --graph")
        .succeeds()
        .output;
    assert_in_order(&dot, &[r#"<!--&amp;]]>\\", shape=oval"#]);
    for line in dot.lines() {
        let quotes = line
            .replace(r"\\", "")
            .replace(r#"\""#, "")
            .matches('"')
            .count();
        assert!(matches!(quotes, 0 | 2), "{line}");
    }
}

#[test]
fn pages_hold_a_games_text_only_as_data() {
    let sandbox = hostile_game();
    sandbox.qcvm("check mod --map sample --report check.html");
    sandbox.qcvm("test a.qct --progs mod --report test.html");
    for file in ["check.html", "test.html"] {
        let page = sandbox.read(file);
        let data = page.split_once("id=\"data\">").unwrap().1;
        let data = data.split_once('<').unwrap().0;
        let data: Value = serde_json::from_str(data).unwrap();
        assert_in_order(&data.to_string(), &["</script><!--"]);
        assert_eq!(page.matches("</script>").count(), 2);
    }
}

#[test]
fn the_name_of_a_map_is_as_harmless_as_its_text() {
    const NAME: &str = "a\u{9b}2j";
    let sandbox = Sandbox::with_sample("mod");
    sandbox.write(
        &format!("mod/maps/{NAME}.bsp"),
        sample_file("maps/sample.bsp"),
    );
    sandbox.write("mod/a.cfg", format!("wait\nchangelevel \"{NAME}\"\n"));
    let run = "run mod --map sample --ticks 2 --exec a.cfg";
    assert_eq!(
        sandbox.qcvm(&format!("{run} --json")).succeeds().json()["map"],
        NAME
    );
    for command in [
        run,
        "check mod --all-maps",
        "playtest mod --all-maps --out found --runs 2 --ticks 2",
    ] {
        for command in [command, &format!("{command} --json")] {
            let ran = sandbox.qcvm(command);
            assert_harmless(&(ran.output + &ran.errors), command);
        }
    }
}
