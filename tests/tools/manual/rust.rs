//! Each block of Rust in the manual is part of a test here, or of a program in `examples/`.
//!
//! The pages cannot be doctests, since rustdoc would take their indented commands for Rust too.

use std::error::Error;

use qcvm_harness::Description;
use qcvm_harness::report::{Pin, Recording, Report, Severity};
use qcvm_world::{Settings, World};

use super::pages::Page;
use crate::support::{Sandbox, assert_in_order};

#[test]
fn every_block_of_rust_is_compiled() {
    let without_spaces = |text: &str| String::from_iter(text.split_whitespace());
    let examples = ["examples", "vm/examples/standalone"]
        .into_iter()
        .flat_map(|folder| Page::all_in(folder, "rs"));
    let mut compiled = without_spaces(include_str!("rust.rs"));
    compiled.extend(examples.map(|example| without_spaces(&example.text)));
    let mut blocks = 0;
    for page in Page::all() {
        for (_, block) in page.fenced().filter(|(language, _)| *language == "rust") {
            assert!(
                compiled.contains(&without_spaces(block)),
                "{}: copy this into a test in {}:\n{block}",
                page.path.display(),
                file!()
            );
            blocks += 1;
        }
    }
    assert!(blocks > 0, "no block was found");
}

/// Takes the place of `std` in an example, so that its files are written in a sandbox.
mod sandboxed {
    pub mod fs {
        use crate::support::Sandbox;

        thread_local!(pub static FOLDER: Sandbox = Sandbox::empty());

        pub fn write(name: &str, contents: impl AsRef<[u8]>) -> std::io::Result<()> {
            FOLDER.with(|folder| std::fs::write(folder.path(name), contents))
        }
    }
}

#[test]
fn a_report_is_made_of_worlds_and_pins() -> Result<(), Box<dyn Error>> {
    use sandboxed as std;
    let mut world = World::new(
        Description::default().load()?.game().clone(),
        Settings::default(),
    )?;
    world.start("sample")?;
    let levels = [(world, [([0.0; 3], "a loose tile")])];

    let mut report = Report::new("My levels");
    for (world, findings) in levels {
        let mut recording = Recording::of(&world);
        for (position, text) in findings {
            recording.pin(Pin::new(Some(position), Severity::Warning, text));
        }
        report.add(world.map_name(), recording);
    }
    std::fs::write("levels.html", report.html())?;

    let page = std::fs::FOLDER.with(|folder: &Sandbox| folder.read("levels.html"));
    assert_in_order(&page, &["My levels", "a loose tile"]);
    Ok(())
}

#[test]
fn a_host_needs_one_crate() -> Result<(), Box<dyn Error>> {
    use qcvm_harness::{Description, Runner, vm::Entity, world::field};

    // With `progs` and `map` set, this is any game. Without them it is the sample.
    let setup = Description::default().load()?;
    let mut world = setup.world();
    let mut walk = setup.script().input();
    Runner::new(setup.map(), 200)
        .input(&mut walk)
        .run(&mut world)?;
    assert_eq!(world.get(Entity(1), field::HEALTH), 100.0);
    Ok(())
}
