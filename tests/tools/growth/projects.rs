//! A stranger's project, which must write nothing outside itself.

use crate::support::Sandbox;

const SNAPSHOT: &str = "map sample\ntest a\nsnapshot s";

#[test]
fn a_scenario_cannot_name_a_file_to_write() {
    for (line, problem) in [
        ("save ../out", "only for the REPL"),
        ("save-test ../out", "only for the REPL"),
        ("snapshot ../../../out", "letters, digits"),
    ] {
        let sandbox = Sandbox::with_sample(".");
        sandbox.write("tests/a.qct", format!("map sample\ntest a\n{line}"));
        sandbox.qcvm("test --bless").fails(2, &["a.qct:3", problem]);
    }
}

#[test]
fn only_a_typed_path_is_blessed_outside_the_project() {
    let (project, other) = (Sandbox::with_sample("."), Sandbox::empty());
    other.write("a.qct", SNAPSHOT);
    let outside = other.path("").to_str().unwrap().to_owned();
    project.write("qcvm.toml", format!("paths = [{outside:?}]"));
    project
        .qcvm("test --bless")
        .fails(2, &["outside the project"]);
    assert!(!other.path("snapshots").exists());
    project.qcvm_with(&["test", "--bless", &outside]).succeeds();
    assert!(other.path("snapshots/a/s.trace.gz").exists());
}

#[cfg(unix)]
#[test]
fn links_lead_neither_out_nor_round() {
    use std::os::unix::fs::symlink;
    let (project, other) = (Sandbox::with_sample("."), Sandbox::empty());
    other.write("a.qct", SNAPSHOT);
    symlink(other.path(""), other.path("again")).unwrap();
    symlink(other.path(""), project.path("tests")).unwrap();
    assert_eq!(
        project.qcvm("test --list").succeeds().output,
        "tests/a.qct: a\n"
    );
    project
        .qcvm("test --bless")
        .fails(2, &["outside the project"]);
    project
        .qcvm("init")
        .fails(2, &["tests is a link out of the project"]);
    assert_eq!(std::fs::read_dir(other.path("")).unwrap().count(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn many_threads_fit_a_small_address_space() {
    let mut shell = std::process::Command::new("sh");
    shell.args([
        "-c",
        "ulimit -v 2000000 && exec \"$0\" test --sample",
        env!("CARGO_BIN_EXE_qcvm"),
    ]);
    let done = shell.env("RAYON_NUM_THREADS", "2000").output().unwrap();
    assert_eq!(done.status.code(), Some(0), "{done:?}");
}
