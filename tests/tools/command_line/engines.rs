//! `--engine` and the options that go with it.

use crate::support::{Sandbox, assert_in_order};
use qcvm_test_support::assembler::Assembler;

const SOURCE: &str = "
    builtin spawn=14 ftos=26 sqrt=62 cvar=45
    .float health; float count below; string first
    function root; call sqrt 9; RETURN result
    function aim; call cvar 'sv_aim'; RETURN result
    function probe; call cvar 'pr_checkextension'; RETURN result
    function crowd; call spawn; ADD_F count 1 count; LT count 700 below; IF below -3; RETURN count
    function deep; ADD_F count 1 count; LT count 40 below; IFNOT below 2; CALL0 deep; RETURN count
    function long; ADD_F count 1 count; LT count 40000 below; IF below -2; RETURN count
    function stale; call ftos 1; STORE_S result first; call ftos 2; RETURN first";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("tool.dat", Assembler::new(SOURCE).bytes());
    sandbox
}

#[track_caller]
fn result(sandbox: &Sandbox, arguments: &str) -> String {
    let called = sandbox.qcvm(&format!("call tool.dat {arguments}"));
    called.succeeds().output.trim().to_owned()
}

#[test]
fn the_1996_engine_has_its_limits() {
    let sandbox = sandbox();
    for (function, usual, limit) in [
        ("crowd", "700", "600"),
        ("deep", "40", "stack"),
        ("long", "40000", "100000"),
    ] {
        assert_eq!(result(&sandbox, function), usual);
        sandbox
            .qcvm(&format!("call tool.dat {function} --engine id"))
            .fails(1, &[limit]);
    }
    assert_eq!(
        result(&sandbox, "long --engine id --max-statements 0"),
        "40000"
    );
}

#[test]
fn each_engine_has_its_habits() {
    let sandbox = sandbox();
    for (function, expected) in [
        ("aim", ["1", "0.93", "1"]),
        ("probe", ["0", "0", "1"]),
        ("stale", ["\"1\"", "\"2\"", "\"1\""]),
    ] {
        let results = ["quakespasm", "id", "extended"]
            .map(|engine| result(&sandbox, &format!("{function} --engine {engine}")));
        assert_eq!(results, expected, "{function}");
    }
}

#[test]
fn an_extension_needs_its_engine_or_a_binding() {
    let sandbox = sandbox();
    sandbox
        .qcvm("call tool.dat root")
        .fails(1, &["sqrt", "--engine extended"]);
    assert_eq!(result(&sandbox, "root --engine extended"), "3");
    assert_eq!(result(&sandbox, "root --builtin 62=noop"), "0");
    sandbox
        .qcvm("call tool.dat root --engine extended --without DP_QC_SINCOSSQRTPOW")
        .fails(1, &["sqrt"]);
    sandbox.write("qcvm.toml", "engine = \"extended\"\n");
    assert_eq!(result(&sandbox, "root"), "3");
}

#[test]
fn a_quakeworld_program_is_called_but_not_run() {
    let sandbox = Sandbox::with_sample("game");
    let mut program = Assembler::new(SOURCE);
    program.crc = 54730;
    sandbox.write("tool.dat", program.bytes());
    assert_eq!(result(&sandbox, "deep"), "40");
    sandbox.write("game/progs.dat", program.bytes());
    sandbox
        .qcvm("run game --map sample")
        .fails(2, &["QuakeWorld", "not implemented"]);
}

/// The sample's map, with a game that runs these statements as it spawns.
fn game(statements: &str) -> Sandbox {
    let sandbox = Sandbox::with_sample("game");
    let mut program = Assembler::new(qcvm_test_support::GAME);
    program.add(&format!(
        "builtin fopen=110 fclose=111 fputs=113; float file
        function greeter; {statements}"
    ));
    program.crc = 5927;
    sandbox.write("game/progs.dat", program.bytes());
    std::fs::remove_file(sandbox.path("game/progs.lno")).unwrap();
    sandbox.write(
        "bare.ent",
        r#"{ "classname" "worldspawn" } { "classname" "greeter" }"#,
    );
    sandbox
}

const SPAWN: &str = "run game --map sample --ent bare.ent --players 0 --ticks 0";

#[test]
fn written_files_reach_the_disk_only_when_asked() {
    let sandbox = game(
        "call fopen 'logs/a.txt' 2; STORE_F result file; call fputs file 'noted'; call fclose file",
    );
    sandbox
        .qcvm(&format!("{SPAWN} --engine extended"))
        .succeeds();
    assert!(!sandbox.path("out").exists() && !sandbox.path("game/logs").exists());
    sandbox
        .qcvm(&format!("{SPAWN} --engine extended --write-dir out"))
        .succeeds();
    assert_eq!(sandbox.read("out/logs/a.txt"), "noted");
}

#[test]
fn keys_are_shown_translated_and_traced_raw() {
    let sandbox = game("call bprint '$qc_entered' 'Ranger'");
    sandbox.write(
        "game/localization/loc_english.txt",
        "qc_entered = \"{0} entered the game\\n\"\n",
    );
    let run = sandbox
        .qcvm(&format!("{SPAWN} --trace run.trace"))
        .succeeds();
    assert_in_order(&run.output, &["Ranger entered the game"]);
    assert_in_order(&sandbox.read("run.trace"), &["$qc_enteredRanger"]);
}
