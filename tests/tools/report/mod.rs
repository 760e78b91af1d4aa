//! What `--report` and `--demos` write. `browser.js` checks what a browser makes of it.

use std::fs;

use crate::support::Sandbox;
use qcvm_harness::Description;
use qcvm_harness::report::{Pin, Recording, Report, Severity};
use qcvm_world::{Settings, World};
use serde_json::{Value, json};

/// As a browser finds it: up to the first thing that looks like the end of a script.
fn data(page: &str) -> Value {
    let (_, rest) = page.split_once("id=\"data\">").unwrap();
    serde_json::from_str(rest.split_once('<').unwrap().0).unwrap()
}

fn first_pin<'a>(scene: &'a Value, severity: &str) -> &'a Value {
    let mut pins = scene["pins"].as_array().unwrap().iter();
    pins.find(|pin| pin["severity"] == severity).unwrap()
}

fn from_base64(text: &Value) -> Vec<u8> {
    const DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let digits = text.as_str().unwrap().trim_end_matches('=').chars();
    let bits: String = digits
        .map(|digit| format!("{:06b}", DIGITS.find(digit).unwrap()))
        .collect();
    let byte = |index: usize| u8::from_str_radix(&bits[index * 8..][..8], 2).unwrap();
    (0..bits.len() / 8).map(byte).collect()
}

#[test]
fn a_page_holds_the_whole_trace_across_level_changes() {
    let sandbox = Sandbox::empty();
    let run = "run --ticks 2000 -q";
    sandbox.qcvm(&format!("{run} --trace a.trace")).succeeds();
    sandbox.qcvm(&format!("{run} --report a.html")).succeeds();
    let data = data(&sandbox.read("a.html"));
    let run = &data["scenes"][0]["runs"][0];
    assert_eq!(run["plans"], json!([0, 0]));
    assert_eq!(data["plans"].as_array().unwrap().len(), 1);
    sandbox.write("b.gz", from_base64(&run["trace"]));
    let compared = sandbox.qcvm("diff a.trace b.gz").succeeds();
    assert_eq!(compared.output, "equal up to tick 2000\n");
}

#[test]
fn a_run_that_fails_pins_its_error() {
    let sandbox = Sandbox::empty();
    let outcome = sandbox.qcvm("run --max-statements 5 --report a.html");
    let outcome = outcome.fails(1, &["error"]);
    let pin = &data(&sandbox.read("a.html"))["scenes"][0]["pins"][0];
    assert_eq!(pin["severity"], "error");
    assert!(outcome.errors.contains(pin["text"].as_str().unwrap()));
}

#[test]
fn bad_requests_are_refused_and_keep_the_old_page() {
    let sandbox = Sandbox::empty();
    sandbox.write("a.html", "old");
    sandbox.write("a.trace", "tick 0\n");
    for (command, complaint) in [
        ("run --report none/a.html", "folder does not exist"),
        ("test --sample --report none/a.html", "does not exist"),
        ("test --sample --demos a.html", "cannot write a.html"),
        ("run --map nowhere --report a.html", "nowhere"),
        ("diff a.trace a.trace --report a.html", "two builds"),
    ] {
        sandbox.qcvm(command).fails(2, &[complaint]);
    }
    assert_eq!(sandbox.read("a.html"), "old");
}

#[test]
fn a_diff_opens_at_the_divergence() {
    let sandbox = Sandbox::with_sample("old");
    for (name, bytes) in qcvm_sample::FILES {
        sandbox.write(&format!("new/{name}"), bytes);
    }
    let mut progs = fs::read(sandbox.path("new/progs.dat")).unwrap();
    let jump = |word: &[u8]| word == 270f32.to_le_bytes();
    while let Some(at) = progs.windows(4).position(jump) {
        progs[at..][..4].copy_from_slice(&300f32.to_le_bytes());
    }
    sandbox.write("new/progs.dat", progs);
    sandbox.write("walk", qcvm_sample::WALK);
    let command = "diff old new --map sample --input walk --ticks 300 --json --report a.html";
    let tick = sandbox.qcvm(command).fails(1, &["differ"]).json()["tick"].clone();
    let scene = &data(&sandbox.read("a.html"))["scenes"][0];
    assert!(tick.as_u64() > Some(0));
    assert_eq!(scene["start"], tick);
    let pin = first_pin(scene, "warning");
    assert_eq!((&pin["tick"], &pin["entity"]), (&tick, &json!(1)));
    assert_ne!(scene["runs"][0]["trace"], scene["runs"][1]["trace"]);
}

#[test]
fn only_failed_tests_get_a_scene_and_a_demo() {
    let sandbox = Sandbox::with_sample(".");
    let scenario = "map sample\nSEED 7\nrate 20\ntest fine\nwait 1s\n\
        test ../the: wrong one\nwait 2s\ncall hurt(player, 30)\nexpect player.health == 1\nwait 9s";
    sandbox.write("tests/a.qct", scenario);
    let outcome = sandbox.qcvm("test --report a.html --demos out");
    outcome.fails(1, &["1-the-wrong-one.dem", "1 of 2"]);
    let scenes = &data(&sandbox.read("a.html"))["scenes"];
    assert_eq!(scenes.as_array().unwrap().len(), 1);
    let run = &scenes[0]["runs"][0];
    assert_eq!(run["rate"], 20.0);
    assert_eq!(first_pin(&scenes[0], "error")["tick"], 40);
    assert!(
        first_pin(&scenes[0], "error")
            .to_string()
            .contains("a.qct:9")
    );

    assert_eq!(fs::read_dir(sandbox.path("out")).unwrap().count(), 1);
    let run = "run . --map sample --seed 7 --rate 20 --ticks 40 --demo same.dem";
    sandbox.qcvm(run).succeeds();
    let read = |name| fs::read(sandbox.path(name)).unwrap();
    assert!(read("out/1-the-wrong-one.dem") == read("same.dem"));

    sandbox
        .qcvm("test --filter fine --report a.html")
        .succeeds();
    assert_eq!(data(&sandbox.read("a.html"))["scenes"], json!([]));
}

#[test]
fn settled_worlds_take_pins_with_any_text() {
    let text = "</script><!--<script>\"\\\0\u{2028}&amp;";
    let setup = Description::default().load().unwrap();
    let mut world = World::new(setup.game().clone(), Settings::default()).unwrap();
    world.start(setup.map()).unwrap();
    world.tick().unwrap();
    let mut report = Report::new(text);
    for position in [[1.0, 2.0, 3.0], [f32::NAN; 3]] {
        let mut recording = Recording::of(&world);
        recording.pin(Pin::new(Some(position), Severity::Warning, text));
        report.add(text, recording);
    }
    let data = data(&report.html());
    let pin = |scene: usize| &data["scenes"][scene]["pins"][0];
    assert_eq!([&data["title"], &pin(0)["text"]], [text; 2]);
    assert_eq!(pin(0)["position"], json!([1.0, 2.0, 3.0]));
    assert_eq!(pin(0)["tick"], 1);
    assert_eq!(pin(1)["position"], Value::Null);
    assert_eq!(data["plans"].as_array().unwrap().len(), 1);
}

#[test]
fn a_pin_never_passes_to_another_entity_in_its_slot() {
    let setup = Description::default().load().unwrap();
    let mut world = setup.world();
    world.start(setup.map()).unwrap();
    let seen = world.spawn().unwrap();
    let mut recording = Recording::of(&world);
    world.remove(seen);
    recording.pin(Pin::on(&world, seen, Severity::Error, "removed"));
    assert_eq!(world.spawn().unwrap(), seen);
    recording.pin(Pin::on(&world, seen, Severity::Warning, "never recorded"));
    world.tick().unwrap();
    recording.record(&world, &[]);
    let mut report = Report::new("");
    report.add("", recording);
    let scene = &data(&report.html())["scenes"][0];
    assert_eq!(first_pin(scene, "error")["entity"], seen.0);
    assert_eq!(first_pin(scene, "error")["position"], Value::Null);
    assert_eq!(first_pin(scene, "warning")["entity"], Value::Null);
    assert_eq!(scene["runs"][0]["replacements"], json!([[1, seen.0]]));
}
