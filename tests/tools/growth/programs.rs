//! Programs with very many functions, or with strange ones.

use super::{game, numbered};
use crate::support::assert_in_order;

#[test]
fn each_of_many_functions_is_listed_with_its_own_statements() {
    let sandbox = game(&numbered(20_000, "function f@; call random"), "");
    let inventory = sandbox
        .qcvm("inspect . --functions --fields --json")
        .succeeds()
        .json();
    let functions = inventory["functions"].as_array().unwrap();
    let has_two = |row: &&serde_json::Value| {
        row["name"].as_str().unwrap().starts_with('f') && row["statements"] == 2
    };
    assert_eq!(functions.iter().filter(has_two).count(), 20_000);
    assert_eq!(
        sandbox
            .qcvm("disasm .")
            .succeeds()
            .output
            .matches("CALL0      random\n")
            .count(),
        20_000
    );
}

#[test]
fn statements_that_functions_share_are_listed_once() {
    const FUNCTIONS_LUMP: usize = 32;
    const ENTRY_BYTES: usize = 36;
    let sandbox = game("function first; call random\nfunction second", "");
    let mut bytes = std::fs::read(sandbox.path("progs.dat")).unwrap();
    let word = |at: usize| u32::from_le_bytes(bytes[at..][..4].try_into().unwrap()) as usize;
    let last = word(FUNCTIONS_LUMP) + (word(FUNCTIONS_LUMP + 4) - 1) * ENTRY_BYTES;
    bytes.copy_within(last - ENTRY_BYTES..last - ENTRY_BYTES + 4, last);
    sandbox.write("progs.dat", bytes);
    let listing = sandbox.qcvm("disasm .").succeeds().output;
    assert_eq!(listing.matches("CALL0      random").count(), 1);
    assert!(listing.ends_with("second  // the same statements as first\n"));
}

#[test]
fn a_very_long_name_fits_the_table_of_coverage() {
    let sandbox = game(
        &format!("function test_a; RETURN 0\nfunction {}", "n".repeat(200)),
        "",
    );
    let output = sandbox.qcvm("test --coverage a.info").succeeds().output;
    assert_in_order(&output, &[&format!("\n{:80} ", "test_a"), "1/1 100.0%"]);
}
