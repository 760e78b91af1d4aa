//! Programs that must print what DarkPlaces printed. `.ci/checks/extensions --record` records that.

use qcvm_builtins::{Configuration, Engine};
use qcvm_world::Event;

fn check(program: &[u8], recorded: &str) {
    let mut world = super::prepare(&Configuration::new(Engine::Extended), program, &[]);
    world.start(qcvm_sample::MAP).unwrap();
    let mut printed = String::new();
    for event in world.take_events() {
        if let Event::Console(text) = event {
            printed += &String::from_utf8_lossy(&text);
        }
    }
    let unequal: Vec<_> = (printed.lines().zip(recorded.lines()))
        .filter(|(ours, theirs)| ours != theirs)
        .collect();
    assert!(unequal.is_empty(), "ours, then DarkPlaces': {unequal:#?}");
    assert_eq!(printed, recorded);
}

#[test]
fn strings() {
    check(
        include_bytes!("programs/strings.dat"),
        include_str!("programs/strings.txt"),
    );
}

#[test]
fn maths() {
    check(
        include_bytes!("programs/maths.dat"),
        include_str!("programs/maths.txt"),
    );
}

#[test]
fn entities() {
    check(
        include_bytes!("programs/entities.dat"),
        include_str!("programs/entities.txt"),
    );
}
