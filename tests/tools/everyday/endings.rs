//! A closed pipe, a full disk and Ctrl-C.

use std::fs;
use std::io;
use std::process::{Output, Stdio};

use crate::support::Sandbox;

/// Each with the exit code that it has when all goes well.
const PRINTERS: [(&str, i32); 16] = [
    ("run", 0),
    ("run --json --max-statements 5", 1),
    ("call mod floor 1.5", 0),
    ("repl -e help", 0),
    ("inspect mod --globals", 0),
    ("disasm mod", 0),
    ("test --sample", 0),
    ("test --sample failing.qct", 1),
    ("diff mod mod --map sample --ticks 1", 0),
    ("check", 0),
    (
        "playtest --out found --runs 1 --ticks 5 --max-statements 5",
        1,
    ),
    ("map sample --entities", 0),
    ("demo a.dem --json", 0),
    ("files", 0),
    ("completions bash", 0),
    ("init", 0),
];

fn prepared() -> Sandbox {
    let sandbox = Sandbox::with_sample("mod");
    sandbox.write("failing.qct", "test a\nexpect 0\n");
    sandbox.qcvm("run --ticks 5 --demo a.dem").succeeds();
    sandbox
}

fn printing_to(
    sandbox: &Sandbox,
    arguments: &str,
    output: impl Into<Stdio>,
) -> (Option<i32>, String) {
    let Output { status, stderr, .. } = sandbox.command(arguments).stdout(output).output().unwrap();
    (status.code(), String::from_utf8(stderr).unwrap())
}

fn closed_pipe() -> io::PipeWriter {
    io::pipe().unwrap().1
}

fn drafts(sandbox: &Sandbox, folder: &str) -> usize {
    let names = fs::read_dir(sandbox.path(folder))
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    names
        .filter(|name| name.to_string_lossy().starts_with(".qcvm-"))
        .count()
}

#[test]
fn a_closed_pipe_changes_no_verdict_into_success() {
    let sandbox = prepared();
    for (arguments, expected) in PRINTERS {
        let (code, errors) = printing_to(&sandbox, arguments, closed_pipe());
        if matches!(arguments, "run" | "repl -e help") {
            // These stop at once, so they cannot say that the game would have gone well.
            assert_eq!(code, Some(2), "{arguments}: {errors}");
            assert!(errors.contains("cut short"), "{arguments}: {errors}");
            continue;
        }
        assert_eq!(code, Some(expected), "{arguments}: {errors}");
        assert!(!errors.contains("standard output"), "{arguments}: {errors}");
    }
}

#[test]
fn a_closed_pipe_costs_no_file() {
    let sandbox = Sandbox::empty();
    let run =
        |name: &str| format!("run --trace {name}.trace --save {name}.sav --profile {name}.folded");
    sandbox.qcvm(&run("whole")).succeeds();
    assert_eq!(
        printing_to(&sandbox, &run("piped"), closed_pipe()),
        (Some(0), String::new())
    );
    for kind in ["trace", "sav", "folded"] {
        assert!(
            sandbox.read(&format!("piped.{kind}")) == sandbox.read(&format!("whole.{kind}")),
            "{kind}"
        );
    }
    printing_to(
        &sandbox,
        "map sample --entities --graph a.dot",
        closed_pipe(),
    );
    assert!(sandbox.read("a.dot").ends_with("}\n"));
    assert_eq!(drafts(&sandbox, ""), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_standard_output_is_an_error() {
    let sandbox = prepared();
    let full = || fs::File::options().write(true).open("/dev/full").unwrap();
    sandbox.write("old", "good");
    for (arguments, _) in PRINTERS
        .into_iter()
        .filter(|(_, code)| *code == 0)
        .chain([("run --trace old --no-config", 0)])
    {
        let (code, errors) = printing_to(&sandbox, arguments, full());
        assert_eq!(code, Some(2), "{arguments}: {errors}");
        assert!(
            errors.contains("cannot write to standard output"),
            "{arguments}: {errors}"
        );
    }
    assert_eq!(
        (sandbox.read("old"), drafts(&sandbox, "")),
        ("good".into(), 0)
    );
}

/// A limit on the size of files stands in for the disk.
#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_old_file() {
    let sandbox = prepared();
    sandbox.write("a.qct", "test a\ntick 500\nsnapshot old\n");
    let golden = "snapshots/a/old.trace.gz";
    for (arguments, expected) in [
        ("run --trace old", 2),
        ("run --save old", 2),
        ("run --demo old", 2),
        ("run --report old", 2),
        ("run --profile old", 2),
        ("run --bot --ticks 9000 --record old", 2),
        ("check --report old", 2),
        ("diff mod mod --map sample --ticks 5 --report old", 2),
        ("test --sample --junit old", 2),
        ("test --sample --coverage old", 2),
        ("test --sample a.qct --bless", 1),
        ("map sample --obj old", 2),
    ] {
        sandbox.write("old", "good");
        sandbox.write(golden, "good");
        let done = std::process::Command::new("sh")
            .args([
                "-c",
                &format!("ulimit -f 1; exec \"$0\" {arguments}"),
                env!("CARGO_BIN_EXE_qcvm"),
            ])
            .current_dir(sandbox.path(""))
            .output()
            .unwrap();
        let said = String::from_utf8([done.stdout, done.stderr].concat()).unwrap();
        assert_eq!(done.status.code(), Some(expected), "{arguments}: {said}");
        assert!(said.contains("cannot write"), "{arguments}: {said}");
        assert_eq!(
            [sandbox.read("old"), sandbox.read(golden)],
            ["good"; 2],
            "{arguments}"
        );
        assert_eq!(
            drafts(&sandbox, "") + drafts(&sandbox, "snapshots/a"),
            0,
            "{arguments}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_signal_leaves_the_old_file_and_no_draft() {
    use std::os::unix::process::ExitStatusExt;

    let sandbox = prepared();
    sandbox.write("old", "good");
    sandbox.write("endless.qct", "test a\ntick 10000000\n");
    for (arguments, signal) in [
        ("run --ticks 4000000000 --save old --report new", 2),
        ("run --ticks 4000000000 --save old", 15),
        ("run --ticks 4000000000 --save old", 14),
        ("test --sample endless.qct --junit old", 2),
        ("check --ticks 4000000000 --report old", 2),
        (
            "diff mod mod --map sample --ticks 4000000000 --report old",
            2,
        ),
    ] {
        let mut child = sandbox
            .command(arguments)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        while drafts(&sandbox, "") == 0 {
            assert_eq!(child.try_wait().unwrap(), None, "{arguments}");
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        let kill = format!("kill -{signal} {}", child.id());
        std::process::Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal), "{arguments}");
        assert_eq!(
            (sandbox.read("old"), drafts(&sandbox, "")),
            ("good".into(), 0),
            "{arguments}"
        );
    }
    assert!(!sandbox.path("new").exists());
}
