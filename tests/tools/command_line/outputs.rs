//! No output replaces an input, a source or another output.

use qcvm_test_support::assembler::Assembler;

use crate::support::Sandbox;

#[test]
fn an_output_replaces_nothing_that_matters() {
    let sandbox = Sandbox::with_sample(".");
    let entities = sandbox.qcvm("map sample --entities").succeeds().output;
    let files = [
        ("walk.txt", "1 1 jump 1"),
        ("game.qc", "void() main;"),
        ("maps/sample.ent", &entities),
        (
            "tests/a.qct",
            "map sample\ninput ../walk.txt\ntest a\ntick 1",
        ),
        ("qcvm.toml", "map = 'sample'"),
    ];
    files
        .iter()
        .for_each(|(name, text)| sandbox.write(name, text));
    for (command, problem) in [
        ("run --input walk.txt --trace ./walk.txt", "also reads it"),
        ("run --demo maps/sample.ent", "also reads it"),
        ("map sample --entities maps/sample.ent", "also reads it"),
        ("test --junit walk.txt", "also reads it"),
        ("run --trace x --demo X", "another output"),
        ("test --junit x --coverage maps/../x", "another output"),
        ("run --profile progs.dat", "would replace a program"),
        ("check --report game.qc", "would replace a program"),
        ("diff . . --report tests/a.qct", "would replace a program"),
    ] {
        sandbox.qcvm(command).fails(2, &[problem]);
    }
    for (name, text) in files {
        assert_eq!(sandbox.read(name), text);
    }
    assert!(!sandbox.path("x").exists());
}

#[cfg(unix)]
#[test]
fn standard_output_is_a_stream_even_when_it_goes_to_a_file() {
    let sandbox = Sandbox::empty();
    sandbox.write("log", "earlier\n");
    let log = std::fs::File::options()
        .append(true)
        .open(sandbox.path("log"));
    let mut run = sandbox.command("run -q --ticks 1 --trace /dev/stdout");
    assert!(run.stdout(log.unwrap()).status().unwrap().success());
    assert!(sandbox.read("log").starts_with("earlier\ntick 0\n"));
}

#[test]
fn what_a_game_wrote_is_kept_when_it_fails() {
    let sandbox = Sandbox::with_sample(".");
    let mut program = Assembler::new(qcvm_test_support::GAME);
    program.add(
        "builtin fopen=110 fputs=113 error=10
        function item_key; call fopen 'log.txt' 2; call fputs 0 'so far'; call error 'no'",
    );
    program.crc = 5927;
    sandbox.write("progs.dat", program.bytes());
    let run = "run --map sample --engine extended";
    sandbox
        .qcvm(&format!("{run} --write-dir out"))
        .fails(1, &["error(): no"]);
    assert_eq!(sandbox.read("out/log.txt"), "so far");

    sandbox.write("log.txt", "mine");
    sandbox.write("qcvm.toml", "write-dir = '.'");
    sandbox.qcvm(run).fails(2, &["replaces no file"]);
    assert_eq!(sandbox.read("log.txt"), "mine");
}
