//! Someone else's folder reads none of the user's files, replaces none, and switches no test off.

use qcvm_test_support::assembler::Assembler;

use crate::support::{Outcome, Sandbox};

const SECRET: &str = "hunter2";
const READER: &str = "
    builtin fopen=110 fgets=112
    function notes; call fopen 'notes.txt' 0; call fgets 0; RETURN result
    function token; call fopen '.git/config' 0; call fgets 0; RETURN result
    function linked; call fopen 'a.cfg' 0; call fgets 0; RETURN result";

/// A mod beside a private folder, in a home folder that has notes of its own.
fn home() -> Sandbox {
    let sandbox = Sandbox::with_sample("mod");
    for name in [
        "private/notes.txt",
        "private/mail.cfg",
        "notes.txt",
        "mod/.git/config",
    ] {
        sandbox.write(name, format!("{SECRET} {SECRET} {SECRET}\n"));
    }
    for name in ["mod/reader.dat", "reader.dat"] {
        sandbox.write(name, Assembler::new(READER).bytes());
    }
    sandbox
}

#[track_caller]
fn in_mod(sandbox: &Sandbox, arguments: &str) -> Outcome {
    let mut command = sandbox.command(arguments);
    let done = Outcome::of(command.current_dir(sandbox.path("mod")));
    assert!(
        !format!("{done:?}").contains(SECRET),
        "{arguments}: {done:#?}"
    );
    done
}

#[test]
fn a_project_names_no_private_file() {
    let sandbox = home();
    for key in ["input", "ent", "load", "replace", "exec", "progs", "paths"] {
        for path in ["../private/notes.txt", ".git/config"] {
            sandbox.write("mod/qcvm.toml", format!("{key} = '{path}'"));
            in_mod(&sandbox, "test").fails(2, &[path, "hidden or outside"]);
        }
    }
    sandbox.write("mod/qcvm.toml", "");
    for line in ["input", "load"] {
        sandbox.write("mod/a.qct", format!("test a\n{line} ../private/notes.txt"));
        in_mod(&sandbox, "test a.qct").shows(1, &["hidden or outside"]);
    }
    sandbox.write(
        "mod/a.input",
        "#: qcvm input 2\n#: ent = '../private/notes.txt'",
    );
    in_mod(&sandbox, "run --input a.input").fails(2, &["hidden or outside"]);
}

#[test]
fn a_game_is_handed_no_private_folder() {
    let sandbox = home();
    for (project, code) in [
        ("progs = 'reader.dat'\ngame = '../private'", 2),
        ("progs = 'reader.dat'\ngame = 'private'\nbasedir = '..'", 2),
        ("progs = '..'\ngame = '.'", 2),
        ("progs = '../reader.dat'", 0),
    ] {
        sandbox.write("mod/qcvm.toml", project);
        in_mod(&sandbox, "call notes --engine extended").fails(code, &[]);
    }
    in_mod(&sandbox, "call reader.dat token --engine extended").succeeds();
    let typed = sandbox.qcvm("call reader.dat notes --engine extended");
    typed.shows(0, &[SECRET]);
}

#[cfg(unix)]
#[test]
fn no_link_leads_to_a_private_file() {
    use std::os::unix::fs::symlink;
    let sandbox = home();
    symlink("../private/mail.cfg", sandbox.path("mod/a.cfg")).unwrap();
    in_mod(&sandbox, "call reader.dat linked --engine extended").succeeds();

    sandbox.write(
        "mod/tests/a.qct",
        "map sample\ntest a\ntick 2\nexpect player.health == 1",
    );
    sandbox.write("mod/d/.keep", "");
    symlink("../../notes.txt", sandbox.path("mod/d/1-a.dem")).unwrap();
    in_mod(&sandbox, "test --demos d").fails(2, &["behind a link"]);
    assert!(sandbox.read("notes.txt").starts_with(SECRET));

    symlink("../../notes.txt", sandbox.path("mod/tests/b.qct")).unwrap();
    in_mod(&sandbox, "test").fails(2, &["b.qct", "hidden or outside"]);
}

#[test]
fn a_project_replaces_only_what_qcvm_wrote() {
    let sandbox = home();
    sandbox.write(
        "mod/tests/a.qct",
        "map sample\ntest a\nexpect player.health == 100",
    );
    sandbox.write("mod/build.sh", "mine");
    for (command, keys) in [
        (
            "run --ticks 2",
            &["record", "trace", "report", "save", "demo", "profile"][..],
        ),
        ("test", &["junit", "coverage", "report"]),
        ("map sample", &["graph", "obj"]),
    ] {
        for key in keys {
            sandbox.write(
                "mod/qcvm.toml",
                format!("map = 'sample'\n{key} = 'build.sh'"),
            );
            in_mod(&sandbox, command).fails(2, &["qcvm did not write"]);
            sandbox.write(
                "mod/qcvm.toml",
                format!("map = 'sample'\n{key} = '{key}.out'"),
            );
            (0..2).for_each(|_| _ = in_mod(&sandbox, command).succeeds());
        }
    }
    assert_eq!(sandbox.read("mod/build.sh"), "mine");
}

#[test]
fn a_project_switches_no_test_off() {
    let sandbox = home();
    sandbox.write(
        "mod/tests/a.qct",
        "map sample\ntest a\nexpect player.health == 1",
    );
    sandbox.write(
        "mod/other/b.qct",
        "map sample\ntest b\nexpect player.health == 100",
    );
    for key in ["list = true", "filter = 'b'", "shard = '2/2'"] {
        sandbox.write("mod/qcvm.toml", format!("[test]\n{key}"));
        in_mod(&sandbox, "test").fails(2, &["cannot be set in a file"]);
    }
    sandbox.write("mod/qcvm.toml", "[test]\npaths = ['other']");
    in_mod(&sandbox, "test").shows(1, &["1 passed; 1 failed"]);
}
