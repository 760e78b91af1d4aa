//! Findings and failures as single lines, annotations and point files.

use crate::support::{Outcome, Sandbox};

const SOURCE: &str = include_str!("../../../sample/game/maps/sample.map");
const START: &str = "\"classname\" \"info_player_start\"";

/// Misspells the classname of each door and each item of health, in a `.bsp` or a `.map`.
fn spoiled(text: &[u8]) -> Vec<u8> {
    let mut bytes = text.to_vec();
    for class in [&b"\"func_door\""[..], b"\"item_health\""] {
        for at in 0..bytes.len() {
            if bytes[at..].starts_with(class) {
                bytes[at + 1] = b'x';
            }
        }
    }
    bytes
}

fn game() -> Sandbox {
    let sandbox = Sandbox::with_sample("mod");
    let level = std::fs::read(sandbox.path("mod/maps/sample.bsp")).unwrap();
    sandbox.write("mod/maps/sample.bsp", spoiled(&level));
    sandbox
}

/// The places of the entities that have no spawn function.
fn places(sandbox: &Sandbox, options: &str) -> Vec<String> {
    let checked = sandbox.qcvm(&format!("check mod --one-line {options}"));
    let output = checked.fails(1, &[]).output;
    let lines = output
        .lines()
        .filter(|it| it.ends_with("[no-spawn-function]"));
    let places = lines.map(|line| line.split_once(": error: sample: x").unwrap().0.into());
    places.collect()
}

/// Where the spoiled entities start in a text, in which each has its classname first.
fn expected(file: &str, text: &str) -> Vec<String> {
    let is_spoiled = |(_, line): &(usize, &str)| line.starts_with("\"classname\" \"x");
    let lines = text.lines().enumerate().filter(is_spoiled);
    let places = Vec::from_iter(lines.map(|(index, _)| format!("{file}:{index}")));
    assert!(places.len() >= 2);
    places
}

#[test]
fn a_finding_points_into_the_source_of_its_map() {
    let (sandbox, file) = (game(), "mod/mapsrc/Sample.map");
    assert_eq!(places(&sandbox, "")[0], "mod/maps/sample.bsp:1");
    let source = String::from_utf8(spoiled(SOURCE.as_bytes())).unwrap();
    sandbox.write(file, source.replace('\n', "\r\n"));
    sandbox.write("mod/maps/sample.map", format!("{{\n{START}\n}}\n"));
    assert_eq!(places(&sandbox, ""), expected(file, &source));

    // A source that has changed since it was compiled must not lead to the wrong entity.
    sandbox.write(file, source.replace("xunc_door", "func_wall"));
    assert!(places(&sandbox, "").contains(&format!("{file}:1")));
}

#[test]
fn entity_text_that_is_in_use_comes_before_the_source() {
    let sandbox = game();
    sandbox.write("mod/maps/sample.map", spoiled(SOURCE.as_bytes()));
    let exported = sandbox.qcvm("map sample --game mod --entities").succeeds();
    let text = exported.output;
    sandbox.write("mod/maps/sample.ent", &text);
    sandbox.write("other.ent", format!("\n{text}"));
    for options in ["", "--map mod/maps/sample.bsp"] {
        assert_eq!(
            places(&sandbox, options),
            expected("mod/maps/sample.ent", &text)
        );
    }
    let moved = expected("other.ent", &format!("\n{text}"));
    assert_eq!(places(&sandbox, "--ent other.ent"), moved);
}

#[test]
fn a_fault_in_quakec_points_at_its_source() {
    let sandbox = Sandbox::with_sample("mod");
    for (name, text) in qcvm_sample::SOURCES {
        sandbox.write(&format!("mod/qc/{name}"), text);
    }
    let checked = sandbox.qcvm("check mod --max-statements 5 --one-line");
    checked.shows(1, &["\nmod/qc/world.qc:9: error: sample: ", "runaway loop"]);
}

#[test]
fn a_failed_test_and_a_bad_scenario_take_one_line_each() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "a.qct",
        "test good\ntick\ntest bad\ntick\nexpect tick == 2\n",
    );
    let output = sandbox.qcvm("test a.qct --one-line").fails(1, &[]).output;
    let lines = Vec::from_iter(output.lines().filter(|line| line.contains("a.qct")));
    assert!(
        matches!(lines[..], [only] if only.starts_with("a.qct:5: error: in tick 1: ") && only.ends_with(" [bad]")),
        "{output}"
    );
    sandbox.write("a.qct", "test a\nexpct 1\n");
    (sandbox.qcvm("test a.qct --one-line")).shows(2, &["a.qct:2: error: ", "[syntax]\n"]);
}

#[test]
fn github_gets_escaped_annotations_beside_whole_json() {
    let sandbox = Sandbox::empty();
    sandbox.write("a,b.qct", "test 100%: a, b\nexpect \"%0A\" == \"\"\n");
    let mut command = sandbox.command("test a,b.qct --json");
    command.env("GITHUB_ACTIONS", "true");
    let outcome = Outcome::of(command.env("GITHUB_WORKSPACE", sandbox.path("")));
    assert_eq!(outcome.json()["failed"], 1);
    let annotation = outcome.errors.lines().next().unwrap();
    let start = "::error file=a%2Cb.qct,line=2,title=100%25%3A a%2C b::in tick 0: ";
    assert!(annotation.starts_with(start), "{annotation}");
    assert!(annotation.contains("%250A") && annotation.contains("%0A"));
}

#[test]
fn the_point_file_ends_at_the_first_error_and_is_emptied_once_that_is_mended() {
    let sandbox = game();
    let checked = sandbox
        .qcvm("check mod --json --points a.pts")
        .fails(1, &[]);
    let findings = checked.json()["findings"].as_array().unwrap().clone();
    let first = findings
        .iter()
        .find(|it| it["severity"] == "error")
        .unwrap();
    let origin = [0, 1, 2].map(|axis| first["origin"][axis].as_f64().unwrap().to_string());
    let points = sandbox.read("a.pts");
    assert_eq!(points.lines().count(), 2);
    assert!(points.ends_with(&format!("\n{}\n", origin.join(" "))));
    sandbox.qcvm("check --sample --points a.pts").succeeds();
    assert_eq!(sandbox.read("a.pts"), "");
}
