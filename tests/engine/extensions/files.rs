//! Files that games read and write.

use qcvm_builtins::{Configuration, Engine, written_files};
use qcvm_vm::StringId;

use super::Bench;

fn bench(files: &[(&str, &[u8])]) -> Bench {
    Bench::with(
        &Configuration::new(Engine::Extended),
        "fopen=110 fclose=111 fgets=112 fputs=113",
        files,
    )
}

fn written(bench: &Bench) -> Vec<(&str, &[u8])> {
    written_files(&bench.0).collect()
}

#[test]
fn lines_come_from_the_search_path() {
    let mut bench = bench(&[
        ("notes.txt", b"hidden"),
        ("data/notes.txt", b"one\r\n\ntwo\rlast"),
    ]);
    assert_eq!(bench.float("fopen", &["absent.txt", "0"]), -1.0);
    assert_eq!(bench.float("fopen", &["Notes.txt", "0"]), 0.0);
    assert_eq!(
        [(); 4].map(|()| bench.text("fgets", &["0"])),
        ["one", "", "two", "last"]
    );
    assert_eq!(bench.value::<StringId>("fgets", &["0"]), StringId::NULL);
    bench.call("fputs", &["0", "text"]).unwrap();
    bench.warned("fputs: file 0 is not open for writing");
}

#[test]
fn writes_belong_to_a_snapshot_and_outlast_the_level() {
    let mut bench = bench(&[("logs/a.txt", b"old ")]);
    bench.call("fopen", &["Logs\\A.txt", "1"]).unwrap();
    let snapshot = bench.clone();
    bench.call("fputs", &["0", "and ", "new"]).unwrap();
    assert_eq!(written(&snapshot), [("logs/a.txt", &b"old "[..])]);
    bench.0.queue_console_text(b"restart\n");
    bench.0.tick().unwrap();
    assert_eq!(bench.float("fopen", &["logs/a.txt", "0"]), 0.0);
    assert_eq!(bench.text("fgets", &["0"]), "old and new");
    bench.call("fopen", &["logs/a.txt", "2"]).unwrap();
    assert_eq!(written(&bench), [("logs/a.txt", &b""[..])]);
}

#[test]
fn names_stay_inside_the_folder() {
    let mut bench = bench(&[]);
    bench.call("fopen", &["a/b", "2"]).unwrap();
    let long = "x".repeat(200);
    for name in [
        "",
        "../x",
        "a/../../x",
        "..\\x",
        "/x",
        "c:x",
        ".git/x",
        "nul.txt",
        "x.",
        "x\n",
        "a",
        "a/b/c",
        &long,
    ] {
        assert_eq!(bench.float("fopen", &[name, "2"]), -1.0, "{name}");
        bench.warned("cannot open");
    }
    assert_eq!(written(&bench).len(), 1);
}

#[test]
fn handles_files_and_bytes_are_bounded() {
    let mut bench = bench(&[]);
    let opened = (0..100)
        .filter(|_| bench.float("fopen", &["a", "2"]) >= 0.0)
        .count();
    assert_eq!(opened, 64);
    let made = (0..300).filter(|number| {
        bench.call("fclose", &["63"]).unwrap();
        bench.float("fopen", &[&format!("file{number}"), "2"]) >= 0.0
    });
    assert_eq!(made.count(), 255);
    let line = "x".repeat(16_000);
    assert!((0..2000).any(|_| bench.call("fputs", &["0", &line]).is_err()));
    bench.fails("fputs", &["0", &line], "16 MiB");
}
