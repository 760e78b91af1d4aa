//! `qcvm repl` with piped input, and `qcvm disasm`.

use std::fs;
use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::assert_has;
use crate::manual::pages::Page;

/// The exit code, standard output and standard error.
fn qcvm(arguments: &[&str], input: &[u8]) -> (i32, String, String) {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).and_then(|()| file.rewind()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_qcvm"));
    let output = command
        .args(arguments)
        .stdin(Stdio::from(file))
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code().unwrap(),
        text(output.stdout),
        text(output.stderr),
    )
}

/// A game folder with some of the sample's compiled files.
fn folder_with(names: &[&str]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in qcvm_sample::FILES
        .iter()
        .filter(|(name, _)| names.contains(name))
    {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
}

#[test]
fn piped_input_goes_on_after_a_mistake_and_exits_with_1() {
    let (code, output, errors) = qcvm(
        &["repl"],
        b"print nonsense\r\n\r\nprint 6 * 7\r\nquit\r\nprint 1",
    );
    assert_eq!(code, 1);
    assert!(
        output.ends_with("\n42\n") && !output.contains(['\x1b', '(']),
        "{output}"
    );
    assert_has(&errors, "error: line 1: there is no name `nonsense`");
}

#[test]
fn piped_input_may_be_utf_16() {
    let input: Vec<u8> = "\u{feff}tick 2\r\nprint tick\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let (code, output, _) = qcvm(&["repl"], &input);
    assert_eq!((code, output.lines().last()), (0, Some("2")));
}

#[test]
fn a_bare_program_with_no_lines_is_debugged_by_statement() {
    let folder = folder_with(&["progs.dat"]);
    let input =
        b"step is_living_player(world)\nnext\nreverse-step\nfinish\ntick\nbreak combat.qc:12";
    let (code, output, errors) = qcvm(&["repl", folder.path().to_str().unwrap()], input);
    assert_eq!(code, 1);
    assert_eq!(
        output.matches("LOAD_F     candidate, .flags -> ").count(),
        2,
        "{output}"
    );
    assert!(output.ends_with("\n0\n"), "{output}");
    assert_has(&errors, "line 5: no level is loaded");
    assert_has(&errors, "line 6: no lines of combat.qc are known");
}

#[test]
fn disassembly_has_names_constants_labels_and_source() {
    let (folder, sources) = (
        folder_with(&["progs.dat", "progs.lno"]),
        TempDir::new().unwrap(),
    );
    let game = folder.path().to_str().unwrap();
    fs::write(
        sources.path().join("COMBAT.QC"),
        "\r\n".repeat(11) + "\tline\x1b twelve\r\n",
    )
    .unwrap();
    let (code, output, _) = qcvm(
        &[
            "disasm",
            game,
            "hurt",
            "--source",
            sources.path().to_str().unwrap(),
        ],
        b"",
    );
    assert_eq!(code, 0);
    for part in [
        "hurt(entity victim, float amount)  // combat.qc\n",
        "// line 12: line9 twelve\n",
        "LOAD_F     victim, .takedamage -> ",
        "\"sample/pain.wav\" -> ARG1\n",
        "CALL2      play_sound\n",
        "\nL1:\n",
    ] {
        assert_has(&output, part);
    }
    assert_has(
        &qcvm(&["disasm", game], b"").1,
        "\nvlen = #12  // float(vector v)\n",
    );
    let (code, _, errors) = qcvm(&["disasm", game, "hrut"], b"");
    assert_eq!(code, 2);
    assert_has(&errors, "did you mean `hurt`?");
}

#[test]
fn the_walk_through_in_the_manual_is_what_happens() {
    let page = Page::read("docs/debugger.md");
    let blocks = page.block_with("(qcvm) let button") + &page.block_with("(qcvm) duration");
    let lines = blocks.lines();
    let (typed, shown): (Vec<&str>, Vec<&str>) =
        lines.partition(|line| line.starts_with("(qcvm) "));
    let (code, output, _) = qcvm(
        &["repl"],
        typed.join("\n").replace("(qcvm) ", "").as_bytes(),
    );
    assert!(code == 0 && typed.len() > 5);
    assert_eq!(output.lines().collect::<Vec<_>>(), shown);
}
