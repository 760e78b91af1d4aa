//! The files and the output that pages show apart from any command.

use super::pages::Page;
use super::{assert_has_lines, write_buggy_sample, write_edited_entities, write_sample};
use crate::support::{Outcome, Sandbox, assert_in_order, patch_constant, sample_file};

#[test]
fn the_readme_leads_to_a_test_that_can_fail() {
    let sandbox = Sandbox::empty();
    write_sample(&sandbox, "id1");
    sandbox.write("mymod/progs.dat", sample_file("progs.dat"));
    let in_mod = |words| Outcome::of(sandbox.command(words).current_dir(sandbox.path("mymod")));
    in_mod("init").succeeds();
    let scenario = Page::read("README.md").block_with("test a jump clears");
    sandbox.write("mymod/tests/jump.qct", scenario);
    in_mod("test").shows(0, &["2 passed"]);
    let weaker = patch_constant(sample_file("progs.dat"), "JUMP_SPEED", 200.0);
    sandbox.write("mymod/progs.dat", weaker);
    in_mod("test").shows(1, &["32 units ... FAILED", "qcvm repl"]);
}

#[test]
fn the_key_is_walked_to() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "a.qct",
        Page::read("docs/solving.md").block_with("can be had on foot"),
    );
    sandbox.qcvm("test a.qct --sample").shows(0, &["1 passed"]);
}

#[test]
fn the_finding_is_shown_in_both_forms() {
    let sandbox = Sandbox::empty();
    write_sample(&sandbox, "mymod");
    write_edited_entities(&sandbox);
    let check = |form| sandbox.qcvm(&format!("check mymod --map e1m1 --ent edited.ent {form}"));
    let whole = Page::read("docs/checking.md").block_with("error[stuck-in-solid]");
    assert_has_lines(&check("").output, &whole);
    let line = Page::read("docs/watching.md").block_with("clear [stuck-in-solid]");
    assert_has_lines(&check("--one-line").output, &line);
}

#[test]
fn the_tick_that_is_shown_is_in_the_samples_trace() {
    let (sandbox, page) = (Sandbox::empty(), Page::read("docs/formats.md"));
    sandbox
        .qcvm(
            page.block_with("--trace run.trace")
                .trim_start_matches("qcvm"),
        )
        .succeeds();
    let trace = sandbox.read("run.trace");
    assert_has_lines(
        &trace[..trace.find("tick 93\n").unwrap()],
        &page.block_with("tick 92"),
    );
}

#[test]
fn the_input_file_runs_north_to_the_button() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "a.input",
        Page::read("docs/running.md").block_with("Face north"),
    );
    let summary = sandbox
        .qcvm("run --input a.input --trace a.trace --json")
        .succeeds()
        .json();
    assert_eq!(summary["ticks"], 118);
    assert_in_order(
        &sandbox.read("a.trace"),
        &["tick 10\n", "1.velocity ", "The button clicks"],
    );
}

#[test]
fn the_table_of_replacements_drops_health() {
    let sandbox = Sandbox::empty();
    sandbox.write("table", Page::read("docs/maps.md").block_with("OLD NEW"));
    let classes = |options| {
        sandbox
            .qcvm(&format!("map sample --json {options}"))
            .succeeds()
            .json()["classes"]
            .clone()
    };
    assert!(classes("")["item_health"].is_number());
    assert!(classes("--replace table")["item_health"].is_null());
}

#[test]
fn the_scenario_from_a_play_test_fails_until_the_bug_is_fixed() {
    let sandbox = Sandbox::with_sample("fixed");
    write_buggy_sample(&sandbox, "buggy");
    let scenario = Page::read("docs/playtesting.md").block_with("expect no findings");
    sandbox.write("a.qct", scenario.replace("...\n", ""));
    let outcome = sandbox.qcvm("test a.qct --progs buggy").fails(1, &[]);
    assert_in_order(&outcome.output, &["use-after-remove", "secret_touch"]);
    sandbox.qcvm("test a.qct --progs fixed").succeeds();
}

#[test]
fn the_scenario_and_the_project_file_are_accepted() {
    let (sandbox, page) = (Sandbox::with_sample("id1"), Page::read("docs/testing.md"));
    sandbox.write("a.qct", page.block_with("test the first door"));
    let listed = sandbox.qcvm("test a.qct --list").succeeds().output;
    assert_eq!(
        listed,
        "a.qct: the first door opens for a player who walks up\n"
    );
    sandbox.write(
        "qcvm.toml",
        Page::read("docs/projects.md").block_with("[test]"),
    );
    let listed = sandbox
        .qcvm("test a.qct --list --progs id1 --basedir . --source .")
        .succeeds()
        .output;
    assert_eq!(listed.matches("[seed ").count(), 10);
}

#[test]
fn each_crate_uses_only_those_before_it_in_the_diagram() {
    let diagram = Page::read("docs/architecture.md").block_with("vm  <-  world");
    let crates = Vec::from_iter(diagram.split("<-").map(str::trim));
    for (place, name) in crates[..crates.len() - 1].iter().enumerate() {
        let manifest = Page::read(format!("{name}/Cargo.toml")).text;
        let for_users = manifest.split("[dev-dependencies]").next().unwrap();
        let uses = |other: &&str| for_users.contains(&format!("\nqcvm-{other}"));
        assert!(place == 0 || uses(&crates[place - 1]), "{name}");
        assert!(!crates[place..].iter().any(uses), "{name}");
    }
}

/// `.ci/checks/python` runs that file.
#[test]
fn the_python_is_the_example() {
    let example = Page::read("examples/drive.py").text;
    assert_eq!(
        Page::read("docs/embedding.md").block_with("import json"),
        example
    );
}
