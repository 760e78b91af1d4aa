//! Entity memory as a host sees it, and C's conversion of floats.

use proptest::prelude::*;
use qcvm_vm::{Entity, Fault, Field, Limits, Vec3, truncate};

use crate::support::check_property;
use crate::support::machine::{machine, run_both_ways};
use qcvm_test_support::assembler::Assembler;

#[test]
fn what_does_not_exist_reads_as_zero_and_takes_no_writes() {
    let mut vm = machine(&Assembler::new(".float first second"), Limits::default());
    let entities = vm.entities_mut();
    entities.set_unwatched(Entity(2), Field::at(2), 1.0);
    entities.set_unwatched(Entity(2), Field::at(1), Vec3::ONE);
    for absent in [Entity(3), Entity(u32::MAX)] {
        entities.set_unwatched(absent, Field::at(0), 1.0);
        entities.row_mut(absent)[0] = 1;
        assert_eq!(entities.get(absent, Field::<u32>::at(0)), 0);
        assert_eq!(entities.row(absent)[0], 0);
        assert!(entities.words(absent).is_empty());
    }
    let added = entities.push().unwrap();
    assert_eq!(
        [Entity(2), added].map(|entity| entities.words(entity)),
        [[0, 0]; 2]
    );
}

#[test]
fn each_entity_with_a_watched_write_is_reported_once() {
    let source = ".float nextthink frame other; .func think; entity self=#1; float time
        function main; STATE 1 main; STATE 2 main; set #2 .other 1";
    for (watched, expected) in [(1, vec![Entity(1)]), (2, vec![Entity(2)]), (4, vec![])] {
        let mut vm = machine(&Assembler::new(source), Limits::default());
        vm.entities_mut().watch(Field::<f32>::at(watched));
        let (mut vm, outcome) = run_both_ways(&vm);
        assert_eq!(outcome, Ok(()));
        let reports: Vec<_> = std::iter::from_fn(|| vm.entities_mut().take_report()).collect();
        assert_eq!(reports, expected);
    }
}

#[test]
fn a_frame_field_that_takes_no_room_is_not_written() {
    let mut assembler = Assembler::new(
        ".float nextthink frame; .func think; entity self=#1; float time; function main; STATE 1 main",
    );
    // It becomes a void marker, just past the last word.
    assembler.field_definitions.last_mut().unwrap()[0] &= !0xffff;
    assembler.entity_words -= 1;
    let (_, outcome) = run_both_ways(&machine(&assembler, Limits::default()));
    assert_eq!(outcome, Err(Fault::NoFrameFields));
}

#[test]
fn floats_become_integers_as_in_c() {
    let edge = 2_147_483_648.0;
    let near_edges = (-3.0..3.0, any::<bool>())
        .prop_map(move |(off, low): (f64, bool)| off + if low { -edge } else { edge });
    let values = prop_oneof![
        any::<u64>().prop_map(f64::from_bits),
        -1e3..1e3,
        near_edges,
        Just(f64::NAN)
    ];
    check_property(2000, values, |value: f64| {
        let expected = if value.abs() < edge {
            value as i32
        } else {
            i32::MIN
        };
        assert_eq!(truncate(value), expected, "{value}");
    });
}
