//! `qcvm init`. `.ci/checks/workflows` lints its jobs, and runs them with the real compiler.

use std::fs;

use super::Sandbox;
use crate::support::sample_file;

const INIT: &str = "init --install-from https://example.com/qcvm";
const JOB: &str = ".github/workflows/qcvm.yml";

/// Runs the job's test command where there is nothing but these files of the project.
fn run_job(project: &Sandbox, files: &[&str]) {
    let (job, checkout) = (project.read(JOB), Sandbox::empty());
    for name in [&["qcvm.toml", "tests/first.qct"], files].concat() {
        checkout.write(name, fs::read(project.path(name)).unwrap());
    }
    let command = job.lines().find_map(|line| line.split_once("run: qcvm "));
    (checkout.qcvm(command.unwrap().1)).shows(0, &["progs.dat", "1 passed"]);
}

#[test]
fn it_leads_to_a_passing_test_and_keeps_what_is_there() {
    for sandbox in [Sandbox::with_sample("."), Sandbox::empty()] {
        (sandbox.qcvm(INIT)).shows(0, &["wrote qcvm.toml", "first.qct", "wrote .github"]);
        sandbox.qcvm("test").shows(0, &["1 passed"]);
        let mine = sandbox.read("qcvm.toml") + "# mine";
        sandbox.write("qcvm.toml", &mine);
        (sandbox.qcvm(INIT)).shows(0, &["kept  qcvm.toml", "kept  .github"]);
        assert_eq!(sandbox.read("qcvm.toml"), mine);
    }
}

#[test]
fn the_job_does_without_a_base_directory_that_it_will_not_have() {
    let (project, quake) = (Sandbox::empty(), Sandbox::empty());
    quake.write("id1/maps/e1m1.bsp", sample_file("maps/sample.bsp"));
    project.write("progs.dat", sample_file("progs.dat"));
    let mut init = project.command("init --basedir");
    crate::support::Outcome::of(init.arg(quake.path(""))).fails(0, &["--install-from"]);
    assert!(project.read("qcvm.toml").contains("\nmap = \"e1m1\""));
    assert!(!project.path(JOB).exists());

    project.qcvm(INIT).succeeds();
    drop(quake);
    run_job(&project, &["progs.dat", "tests/sample.bsp"]);
}

#[test]
fn sources_that_do_not_compile_give_way_to_the_program() {
    let project = Sandbox::with_sample(".");
    project.write("src/progs.src", "../progs.dat\nmissing.qc\n");
    project.qcvm(INIT).fails(0, &["tests will play progs.dat"]);
    assert!(!project.read(JOB).contains("apt-get"));
    run_job(&project, &["progs.dat", "maps/sample.bsp"]);
}

#[test]
fn what_does_not_pass_is_reported() {
    let project = Sandbox::with_sample(".");
    (project.qcvm(&format!("{INIT} --map nowhere"))).fails(2, &["cannot find map `nowhere`"]);

    let project = Sandbox::with_sample(".");
    project.write("tests/mine.qct", "map e1m1\ntest a\ntick\n");
    (project.qcvm(INIT)).fails(0, &["no CI job", "mine.qct:1", "`e1m1`"]);
    assert!(!project.path(JOB).exists());
}

#[test]
fn an_address_cannot_add_to_the_job() {
    for address in [
        "https://a;b",
        "https://${{secrets.A}}",
        "https://me:secret@a",
        "qcvm",
    ] {
        let init = Sandbox::empty().qcvm_with(&["init", "--install-from", address]);
        init.fails(2, &["expected an https://"]);
    }
}
