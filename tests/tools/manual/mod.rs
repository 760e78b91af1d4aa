//! The manual is true: its examples are taken from the Markdown and run.

mod commands;
mod coverage;
mod files;
mod layout;
mod links;
mod options;
pub mod pages;
mod rust;

use crate::support::Sandbox;

/// Writes the sample game, with its map under the names that examples use too.
fn write_sample(sandbox: &Sandbox, folder: &str) {
    for (name, bytes) in qcvm_sample::FILES {
        sandbox.write(&format!("{folder}/{name}"), bytes);
        for map in ["e1m1", "e1m2", "start"]
            .iter()
            .filter(|_| name.ends_with(".bsp"))
        {
            sandbox.write(&format!("{folder}/maps/{map}.bsp"), bytes);
        }
    }
}

/// Writes the sample's entities as `edited.ent`, with its monster sunk into the floor.
fn write_edited_entities(sandbox: &Sandbox) {
    let entities = sandbox.qcvm("map sample --sample --entities").succeeds();
    let edited = entities.output.replace("-288 800 25", "-288 800 -10");
    sandbox.write("edited.ent", edited);
}

/// The sample game, with the bugs that `playtest` is tested on.
fn write_buggy_sample(sandbox: &Sandbox, folder: &str) {
    write_sample(sandbox, folder);
    sandbox.write(
        &format!("{folder}/progs.dat"),
        include_bytes!("../playtest/planted/progs.dat"),
    );
    sandbox.write(
        &format!("{folder}/progs.lno"),
        include_bytes!("../playtest/planted/progs.lno"),
    );
}

/// Checks that these whole lines are in the text, in this order.
#[track_caller]
fn assert_has_lines(text: &str, shown: &str) {
    let mut lines = text.lines();
    for wanted in shown.lines() {
        assert!(
            lines.any(|line| line == wanted),
            "no `{wanted}` in its place in:\n{text}"
        );
    }
}
