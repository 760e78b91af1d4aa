//! Compiling a `progs.src`, with a shell script for the compiler.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::support::{Outcome, Sandbox};

const RUN: &str = "run game/qc/progs.src --map sample --ticks 1 --compiler ./mock";
/// The sample's program is among the sources, so that a script can pretend to have made it.
const BUILD: &str = r#"cp built.inc "$(tail -n 1 progs.src)""#;

fn sources(list: &str, script: &str) -> Sandbox {
    let sandbox = Sandbox::with_sample("game");
    sandbox.write("game/qc/progs.src", list);
    sandbox.write("game/qc/built.inc", qcvm_sample::FILES[0].1);
    fs::remove_file(sandbox.path("game/progs.dat")).unwrap();
    sandbox.write("notes.txt", "private words");
    sandbox.write("mock", format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(sandbox.path("mock"), PermissionsExt::from_mode(0o755)).unwrap();
    sandbox
}

fn compile(list: &str, script: &str) -> Outcome {
    sources(list, script).qcvm(RUN)
}

#[test]
fn the_program_is_the_games_among_those_that_were_written() {
    let client = r"printf '\6\0\0\0\0\0\0\0' > ../csprogs.dat";
    let sandbox = sources(
        "/* The\noutput: */\n..\\progs.dat",
        &format!("{client}; {BUILD}"),
    );
    sandbox.qcvm(RUN).shows(0, &["progs.dat", "1 ticks"]);
    assert!(sandbox.path("game/csprogs.dat").exists());
    assert_eq!(
        fs::read(sandbox.path("game/progs.dat")).unwrap(),
        qcvm_sample::FILES[0].1
    );
    sandbox.write("game/qc/other.src", "../progs.dat");
    sandbox
        .qcvm("diff game/qc/progs.src game/qc/other.src --map sample --compiler ./mock")
        .shows(0, &["equal"]);
    compile("../progs.dat", "cp built.inc ../other.dat").shows(0, &["other.dat"]);
}

#[test]
fn a_failure_is_named_and_its_errors_are_shown() {
    for (script, parts) in [
        ("echo all is well", ["did not write", "all is well"]),
        (
            "echo defs.qc:1: error; seq 500; exit 1",
            ["could not compile", "defs.qc:1"],
        ),
        ("echo compiling a.qc; kill -s KILL $$", ["crashed", "a.qc"]),
    ] {
        compile("../progs.dat", script).fails(2, &parts);
    }
    let sandbox = sources("../progs.dat", "echo \"$*\"");
    let given = sandbox.qcvm(&format!("{RUN} --compiler-arg -DA --compiler-arg=-O3"));
    given.fails(2, &["-DA -O3 -srcfile progs.src"]);
    sandbox
        .qcvm("run game/qc/progs.src --compiler absent-compiler")
        .fails(2, &["on PATH"]);
    for option in ["compiler-arg = ['-DA']", "trust-sources = true"] {
        sandbox.write("qcvm.toml", option);
        sandbox.qcvm(RUN).fails(2, &["cannot be set in a file"]);
    }
}

#[test]
fn an_editor_is_told_each_of_the_compilers_errors_once() {
    let script = "for pass in 1 2; do echo 'built.inc:3: error: no type'; done; exit 1";
    let outcome = sources("../progs.dat", script)
        .qcvm("check game/qc/progs.src --compiler ./mock --one-line");
    assert_eq!(
        outcome.fails(2, &[]).output,
        "game/qc/built.inc:3: error: no type [compiler]\n"
    );
}

#[test]
fn only_a_program_of_the_mods_is_replaced() {
    let old = "\x06\0\0\0 another program";
    for (output, file, contents) in [
        ("../../notes.txt", "notes.txt", "private words"),
        ("../scores.dat", "game/scores.dat", "high scores"),
        ("../../other/progs.dat", "other/progs.dat", old),
    ] {
        let sandbox = sources(output, BUILD);
        sandbox.write(file, contents);
        sandbox
            .qcvm(&format!("{RUN} --game game"))
            .fails(0, &["was not written"]);
        assert_eq!(sandbox.read(file), contents);
    }
}

#[test]
fn sources_read_only_the_mods_files() {
    let script = "cat ../shared/a.qh ../../notes.txt; exit 1";
    let sandbox = sources("#include \"../shared/a.qh\"", script);
    sandbox.write("game/shared/a.qh", "shared words");
    assert!(
        !sandbox
            .qcvm(RUN)
            .fails(2, &["shared words"])
            .errors
            .contains("private")
    );
    sandbox.write("game/shared/a.qh", "#include \"../../notes.txt\"");
    sandbox
        .qcvm(RUN)
        .fails(2, &["a.qh names `../../notes.txt`", "--source"]);
    sandbox
        .qcvm(&format!("{RUN} --trust-sources"))
        .fails(2, &["private words"]);
    sandbox.write(
        "game/qc/progs.src",
        format!("a.dat {}", sandbox.path("notes.txt").display()),
    );
    sandbox.qcvm(RUN).fails(2, &["outside the copy"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_path_that_no_directive_shows_is_confined_where_the_kernel_can() {
    let sandbox = sources("a.dat", "cat \"$NOTES\"; echo lost > \"$NOTES\"; exit 1");
    let ran = Outcome::of(sandbox.command(RUN).env("NOTES", sandbox.path("notes.txt")));
    let symbols = fs::read_to_string("/proc/kallsyms").unwrap_or_default();
    let modules = fs::read_to_string("/sys/kernel/security/lsm");
    if modules.unwrap_or(symbols).contains("landlock") {
        assert!(
            !ran.fails(2, &["--trust-sources"])
                .errors
                .contains("private")
        );
        assert_eq!(sandbox.read("notes.txt"), "private words");
    }
}

#[test]
fn the_compiler_ends_with_qcvm() {
    let sandbox = sources("a.dat", "exec sleep 1000 3> \"$PIPE\"");
    let pipe = sandbox.path("pipe");
    assert!(
        std::process::Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    let mut command = sandbox.command(&format!("{RUN} --trust-sources"));
    command.env("PIPE", &pipe).env("TMPDIR", sandbox.path(""));
    let mut qcvm = command.stdout(Stdio::null()).spawn().unwrap();
    // Opening waits for the compiler to start, and reading for it to end.
    let pipe = fs::File::open(pipe).unwrap();
    qcvm.kill().unwrap();
    qcvm.wait().unwrap();
    assert_eq!(std::io::read_to_string(pipe).unwrap(), "");
}
