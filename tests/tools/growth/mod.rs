//! The limits of commands: what is at one works, and what is past it is refused by name.

mod files;
mod games;
mod programs;
mod projects;

use crate::support::Sandbox;
use qcvm_test_support::{assembler, map};

/// A game in the working folder, with these functions, and these entities after the usual two.
fn game(source: &str, entities: &str) -> Sandbox {
    let mut program = assembler::Assembler::new(qcvm_test_support::GAME);
    program.crc = 5927;
    program.add(&format!("function info_player_start\n{source}"));
    let usual =
        r#"{ "classname" "worldspawn" } { "classname" "info_player_start" "origin" "0 -800 25" }"#;
    let sandbox = Sandbox::empty();
    sandbox.write("progs.dat", program.bytes());
    sandbox.write(
        "maps/start.bsp",
        map::level(map::Format::Bsp29, &format!("{usual}\n{entities}")),
    );
    sandbox
}

/// A line for each number below `count`, which takes the place of `@`.
fn numbered(count: usize, line: &str) -> String {
    (0..count)
        .map(|number| line.replace('@', &number.to_string()) + "\n")
        .collect()
}

/// Runs one scenario on the game in the working folder, and gives why it failed.
#[track_caller]
fn failure_of(sandbox: &Sandbox, lines: &str) -> String {
    sandbox.write("a.qct", format!("test a\n{lines}"));
    let results = sandbox.qcvm("test a.qct --json").fails(1, &[]).json();
    results["tests"][0]["failure"]["message"]
        .as_str()
        .unwrap()
        .to_owned()
}
