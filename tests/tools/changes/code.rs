//! `qcvm diff --code`, and `qcvm test --since`.

use qcvm_harness::Description;
use qcvm_harness::symbols::{CodeChanges, Symbols};

use super::{mutants, reworked, write_changed, write_reworked};

#[test]
fn only_what_was_edited_is_listed_whatever_the_numbering() {
    let sandbox = reworked();
    sandbox
        .qcvm("diff --code old old")
        .shows(0, &["functions are the same"]);
    let json = sandbox
        .qcvm("diff --code sample old --json")
        .fails(1, &[])
        .json();
    let functions = json["functions"].as_array().unwrap().iter();
    let changed = functions.filter(|function| function["status"] == "changed");
    let changed = Vec::from_iter(changed.map(|function| function["name"].as_str().unwrap()));
    assert_eq!(changed, ["hurt", "StartFrame"]);
    assert_eq!(json["breaks"].as_array().unwrap().len(), 0);
    let rows = [
        "changed",
        "hurt",
        "combat.qc:16",
        "new",
        "lose_health",
        "combat.qc:5",
        "score",
        "global",
        "mana",
        "field",
    ];
    sandbox.qcvm("diff --code sample old").shows(1, &rows);
}

#[test]
fn a_constant_is_told_with_both_values_where_it_is_used() {
    let sandbox = reworked();
    write_changed(&sandbox, "JUMP_SPEED", -60.0);
    let rows = [
        "changed",
        "player.qc:",
        "270 became -60",
        "JUMP_SPEED",
        "constant",
        "270 became -60",
    ];
    sandbox.qcvm("diff --code old new").shows(1, &rows);
    std::fs::remove_file(sandbox.path("new/progs.lno")).unwrap();
    let output = sandbox
        .qcvm("diff --code old new")
        .shows(1, &["270 became -60"])
        .output;
    assert!(!output.contains("player.qc:"), "{output}");
}

#[test]
fn what_maps_and_saves_lose_is_told() {
    let breaks = [
        "classname is `info_spare`",
        "the global `score`",
        "the key `mana`",
    ];
    let output = reworked()
        .qcvm("diff --code old sample")
        .shows(1, &breaks)
        .output;
    assert!(!output.contains("`lose_health`"), "{output}");
}

#[test]
fn every_swapped_operator_is_one_edit() {
    let sandbox = reworked();
    let symbols = |folder: &str| {
        let description = Description {
            progs: Some(sandbox.path(folder)),
            ..Description::default()
        };
        Symbols::new(&description.load().unwrap())
    };
    let old = symbols("old");
    for mutant in mutants() {
        write_reworked(&sandbox, "new", &mutant);
        let changes = CodeChanges::between(&old, &symbols("new"));
        let edits = Vec::from_iter(
            changes
                .functions
                .iter()
                .flat_map(|function| &function.edits),
        );
        assert!(
            matches!(edits[..], [edit] if edit.text.contains("` became `")),
            "{changes:?}"
        );
    }
}

#[test]
fn a_builtin_with_no_name_is_known_by_its_number() {
    const FUNCTIONS_LUMP: usize = 32;
    const NAME: usize = 16;
    let (sandbox, mut program) = (reworked(), include_bytes!("reworked/progs.dat").to_vec());
    let number = qcvm_vm::Program::load(&program)
        .unwrap()
        .find_function("vlen")
        .unwrap();
    let start = u32::from_le_bytes(program[FUNCTIONS_LUMP..][..4].try_into().unwrap());
    program[start as usize + 36 * number.index() + NAME..][..4].fill(0);
    write_reworked(&sandbox, "new", &program);
    sandbox
        .qcvm("diff --code old new")
        .shows(1, &["new", "#12", "removed", "vlen"]);
}

#[test]
fn changed_lines_that_no_test_ran_are_listed() {
    let sandbox = reworked();
    sandbox.write(
        "a.qct",
        "test a\ncall hurt(player, 30)\nexpect player.health == 70",
    );
    let command = "test a.qct --progs old --coverage out.lcov --since sample";
    let output = sandbox
        .qcvm(command)
        .shows(
            0,
            &["changed lines ran", "never ran", "scatter", "world.qc:"],
        )
        .output;
    assert!(!output.contains("lose_health"), "{output}");
    let json = sandbox.qcvm(&format!("{command} --json")).json();
    assert_eq!(json["changed_lines"][0]["function"], "hurt");
    assert_eq!(json["changed_lines"][0]["has_run"], true);
}
