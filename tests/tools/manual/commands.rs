//! Every `qcvm` command in an indented block, run in the order of its page.
//!
//! Copies of the sample stand in for the games that they name. Each must give any output that is shown
//! after it, and exit with 0, or with 1 if that output has an error or it is among `FAILING`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Output, Stdio};

use super::pages::Page;
use super::{assert_has_lines, write_buggy_sample, write_edited_entities, write_sample};
use crate::support::{Sandbox, pak_of_program, patch_constant, sample_file};

/// How the commands start that meet the bugs planted in `mymod` or `edited.ent`, or the change since `old`.
const FAILING: [&str; 5] = [
    "qcvm playtest mymod",
    "qcvm test found --progs mymod",
    "qcvm check mymod --map e1m1 --ent",
    "qcvm diff old",
    "qcvm diff --code old",
];

fn folder_for_examples() -> Sandbox {
    let sandbox = Sandbox::empty();
    for folder in ["id1", "quake/id1", "mod", "sample/game"] {
        write_sample(&sandbox, folder);
    }
    write_buggy_sample(&sandbox, "mymod");
    for (name, bytes) in qcvm_sample::FILES {
        sandbox.write(name, bytes);
    }
    let program = sample_file("progs.dat");
    sandbox.write(
        "old/progs.dat",
        patch_constant(program, "TONIC_HEALTH", 10.0),
    );
    sandbox.write("old/progs.lno", sample_file("progs.lno"));
    sandbox.write("quake/mymod/pak0.pak", pak_of_program(program));
    sandbox.write("quake/mymod/progs.dat", program);
    sandbox.write("mymap.bsp", sample_file("maps/sample.bsp"));
    sandbox.write("walk.input", qcvm_sample::WALK);
    sandbox.write("sample/game/walk.input", qcvm_sample::WALK);
    write_edited_entities(&sandbox);
    sandbox.write("tests/a.qct", "test a\nexpect tick == 0\n");
    // Play-tests of the default length are too slow to be tests.
    sandbox.write("qcvm.toml", "[playtest]\nruns = 24\nticks = 600\n");
    sandbox
}

/// What TrenchBroom would replace, and with what.
const VARIABLES: [(&str, &str); 2] = [
    ("${GAME_DIR_PATH}/${MODS[-1]}", "mod"),
    ("${MAP_BASE_NAME}", "mod/maps/sample"),
];

/// The arguments, as a shell would part them.
fn arguments_of(line: &str) -> Option<Vec<String>> {
    let line = line.trim_start_matches("$ ");
    let rest = line.strip_prefix("qcvm ")?;
    let replace = |text: String, (name, value): &(&str, &str)| text.replace(name, value);
    shlex::split(&VARIABLES.iter().fold(rest.into(), replace))
}

/// Runs a command to its end, or one that has `--watch` until it waits for a save. A server is
/// given a free port, and a moment to play.
fn run(command: &mut Command) -> Output {
    if command.get_args().any(|word| word == "serve") {
        command.args(["--port", "0", "--ticks", "3"]);
    }
    if !command.get_args().any(|word| word == "--watch") {
        return command.output().unwrap();
    }
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(said.any(|line| line.unwrap().starts_with("note: waiting")));
    child.kill().unwrap();
    child.wait().unwrap();
    let mut once = Command::new(command.get_program());
    once.args(command.get_args().filter(|word| *word != "--watch"));
    run(once.current_dir(command.get_current_dir().unwrap()))
}

/// Says how many commands the page has, and how many of those show their output.
fn follow(page: &Page) -> [usize; 2] {
    let (sandbox, mut counts) = (folder_for_examples(), [0; 2]);
    for block in page.blocks() {
        let mut folder = "";
        for line in block.lines() {
            folder = line.strip_prefix("cd ").unwrap_or(folder);
            let (typed, output) = line.split_once(" > ").unwrap_or((line, ""));
            if let Some(text) = typed.strip_prefix("$ echo ") {
                sandbox.write(output, format!("{}\n", text.trim_matches('"')));
            }
            let Some(arguments) = arguments_of(typed) else {
                continue;
            };
            let mut command = Command::new(env!("CARGO_BIN_EXE_qcvm"));
            command
                .args(&arguments)
                .current_dir(sandbox.path(folder))
                .env_remove("GITHUB_ACTIONS")
                .stdin(Stdio::null());
            let done = run(&mut command);
            if !output.is_empty() {
                sandbox.write(output, &done.stdout);
            }
            let said = String::from_utf8([done.stdout, done.stderr].concat()).unwrap();
            let (code, place) = (done.status.code(), page.path.display());
            let later = block.lines().skip_while(|other| *other != line).skip(1);
            let shown = later.take_while(|other| line.starts_with('$') && !other.starts_with('$'));
            let shown = shown.collect::<Vec<_>>().join("\n");
            let is_failing = |start: &&str| line.trim_start_matches("$ ").starts_with(start);
            let fails = shown.lines().any(|line| line.starts_with("error"))
                || FAILING.iter().any(is_failing);
            assert_eq!(code, Some(fails.into()), "{place}: {line}\n{said}");
            assert_has_lines(&said, &shown);
            counts = [counts[0] + 1, counts[1] + usize::from(!shown.is_empty())];
        }
    }
    counts
}

#[test]
fn every_command_does_what_its_page_says() {
    let counts: Vec<_> = Page::all().iter().map(follow).collect();
    let total = |column: usize| counts.iter().map(|counts| counts[column]).sum::<usize>();
    assert!(
        total(0) >= 40 && total(1) >= 8,
        "examples were missed: {counts:?}"
    );
}
