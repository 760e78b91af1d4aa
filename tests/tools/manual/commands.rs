//! Every `qcvm` command in an indented block, run in the order of its page.
//!
//! One that uses the sample must give the output that is shown after it, and exit with 0, or with 1
//! if that output has an error. Where one names another game, a copy of the sample stands in, so its
//! output is not compared, and it must exit with 0 unless it is among `FINDING_BUGS`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Output, Stdio};

use super::pages::Page;
use super::{assert_has_lines, write_buggy_sample, write_sample};
use crate::support::Sandbox;

const OTHER_GAMES: [&str; 7] = [
    "id1",
    "quake/id1",
    "mod",
    "mymod",
    "old",
    "new",
    "progs.dat",
];

/// How the commands start that meet the bugs planted in `mymod`, and so must exit with 1.
const FINDING_BUGS: [&str; 2] = ["qcvm playtest mymod", "qcvm test found --progs mymod"];

fn folder_for_examples() -> Sandbox {
    let sandbox = Sandbox::empty();
    for folder in ["id1", "quake/id1", "mod", "old", "new", "sample/game"] {
        write_sample(&sandbox, folder);
    }
    write_buggy_sample(&sandbox, "mymod");
    write_sample(&sandbox, ".");
    sandbox.write("walk.input", qcvm_sample::WALK);
    sandbox.write("sample/game/walk.input", qcvm_sample::WALK);
    sandbox.qcvm("map sample --entities edited.ent").succeeds();
    sandbox.write("tests/a.qct", "test a\nexpect tick == 0\n");
    // Play-tests of the default length are too slow to be tests.
    sandbox.write("qcvm.toml", "[playtest]\nruns = 24\nticks = 600\n");
    sandbox
}

/// What TrenchBroom or a shell would replace, and with what.
const VARIABLES: [(&str, &str); 3] = [
    ("${GAME_DIR_PATH}/${MODS[-1]}", "mod"),
    ("${MAP_BASE_NAME}", "mod/maps/sample"),
    ("~/", ""),
];

/// The arguments, as a shell would part them.
fn arguments_of(line: &str) -> Option<Vec<String>> {
    let line = line.trim_start_matches("$ ");
    let rest = (line.strip_prefix("qcvm ")).or(line.strip_prefix("cargo run --release -- "))?;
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

/// Says how many of the page's commands use the sample, and how many of those show their output.
fn follow(page: &Page) -> [usize; 2] {
    let (sandbox, mut counts) = (folder_for_examples(), [0; 2]);
    for block in page.blocks() {
        let mut folder = "";
        for line in block.lines() {
            folder = line.strip_prefix("cd ").unwrap_or(folder);
            let (typed, output) = line.split_once(" > ").unwrap_or((line, ""));
            if let Some(text) = typed.strip_prefix("$ echo ") {
                sandbox.write(output, format!("{text}\n"));
            }
            let Some(arguments) = arguments_of(typed) else {
                continue;
            };
            let mut command = Command::new(env!("CARGO_BIN_EXE_qcvm"));
            command
                .args(&arguments)
                .current_dir(sandbox.path(folder))
                .stdin(Stdio::null());
            let done = run(&mut command);
            if !output.is_empty() {
                sandbox.write(output, &done.stdout);
            }
            let said = String::from_utf8([done.stdout, done.stderr].concat()).unwrap();
            let (code, place) = (done.status.code(), page.path.display());
            let is_other =
                |word: &String| OTHER_GAMES.contains(&word.trim_end_matches("/progs.dat"));
            if !folder.is_empty() || arguments.iter().any(is_other) {
                let finds_bugs = FINDING_BUGS.iter().any(|start| line.starts_with(start));
                assert_eq!(code, Some(finds_bugs.into()), "{place}: {line}\n{said}");
                continue;
            }
            let later = block.lines().skip_while(|other| *other != line).skip(1);
            let shown = later.take_while(|other| line.starts_with('$') && !other.starts_with('$'));
            let shown = shown.collect::<Vec<_>>().join("\n");
            assert_eq!(
                code,
                Some(shown.lines().any(|line| line.starts_with("error")).into()),
                "{place}: {line}\n{said}"
            );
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
        total(0) >= 12 && total(1) >= 2,
        "examples were missed: {counts:?}"
    );
}
