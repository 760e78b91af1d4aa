//! `qcvm dap` over its pipes, and above all with bad input. `client.test.js` has whole sessions.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::live::playing::{connect, wait_until};
use crate::manual::pages::Page;
use crate::support::{Sandbox, assert_in_order, sample_file};

struct Editor {
    adapter: Child,
    replies: BufReader<ChildStdout>,
}

impl Editor {
    fn start() -> Self {
        let mut adapter = Command::new(env!("CARGO_BIN_EXE_qcvm"))
            .arg("dap")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(adapter.stdout.take().unwrap());
        Self { adapter, replies }
    }

    fn write(&mut self, text: &str) {
        let input = self.adapter.stdin.as_mut().unwrap();
        input.write_all(text.as_bytes()).unwrap();
    }

    fn send(&mut self, body: &str) {
        self.write(&format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    }

    /// Skips to the next message that has this value under this key.
    fn next(&mut self, key: &str, value: &str) -> Value {
        loop {
            let mut header = String::new();
            for _ in 0..2 {
                self.replies.read_line(&mut header).unwrap();
            }
            let length = header.trim().strip_prefix("Content-Length: ").unwrap();
            let mut body = vec![0; length.parse().unwrap()];
            self.replies.read_exact(&mut body).unwrap();
            let message: Value = serde_json::from_slice(&body).unwrap();
            if message[key] == value {
                return message;
            }
        }
    }

    fn ask(&mut self, command: &str, arguments: Value) -> Value {
        let request =
            json!({"seq": 1, "type": "request", "command": command, "arguments": arguments});
        self.send(&request.to_string());
        self.next("command", command)
    }

    fn run(&mut self) -> Value {
        self.ask("configurationDone", json!({}));
        self.next("event", "stopped");
        self.ask("stackTrace", json!({}))["body"]["stackFrames"][0].take()
    }

    /// Closes the input, and gives the exit code and standard error.
    fn leave(self) -> (Option<i32>, String) {
        let done = self.adapter.wait_with_output().unwrap();
        (done.status.code(), String::from_utf8(done.stderr).unwrap())
    }
}

#[test]
fn lines_are_counted_as_the_editor_counts_them() {
    let mut editor = Editor::start();
    editor.ask("initialize", json!({"linesStartAt1": false}));
    editor.ask("launch", json!({}));
    let wanted = json!({"source": {"path": "mod\\COMBAT.QC"}, "breakpoints": [{"line": 11}]});
    editor.ask("setBreakpoints", wanted);
    assert_eq!(editor.run()["line"], 11);
    let listing = editor.ask(
        "evaluate",
        json!({"expression": "frame", "context": "repl"}),
    );
    assert!(listing.to_string().contains("combat.qc:12"), "{listing}");
    assert_eq!(editor.leave(), (Some(0), String::new()));
}

#[test]
fn each_editors_configuration_in_the_manual_starts_its_map() {
    let (sandbox, page) = (Sandbox::with_sample("."), Page::read("docs/editors.md"));
    sandbox.write("maps/e1m1.bsp", sample_file("maps/sample.bsp"));
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    let lua = page.block_with("dap.configurations");
    let table = lua.lines().find(|line| line.contains("request")).unwrap();
    let pairs = table.trim_matches([' ', '{', '}', ',']).split(", ");
    let pairs = pairs.map(|pair| pair.split_once(" = ").unwrap());
    for mut configuration in [
        parse(&page.block_with("0.2.0"))["configurations"][0].take(),
        pairs.map(|(key, value)| (key, parse(value))).collect(),
        parse(&page.block_with("label"))[0].take(),
    ] {
        (configuration["cwd"], configuration["ticks"]) = (json!(sandbox.path("")), json!(1));
        let mut editor = Editor::start();
        assert_eq!(editor.ask("launch", configuration)["success"], true);
        editor.run();
        let map = editor.ask("evaluate", json!({"expression": "mapname"}));
        assert_eq!(map["body"]["result"], "\"e1m1\"");
        assert_eq!(editor.leave().0, Some(0));
    }
}

#[test]
fn a_failed_launch_says_why_and_can_be_tried_again() {
    let mut editor = Editor::start();
    for (configuration, problem) in [
        (json!({"program": "absent.dat"}), "absent.dat"),
        (json!({"map": "sampel"}), "did you mean `sample`"),
        (json!({"skill": 9}), "`skill` is 0 to 3"),
        (json!({"args": ["--help"]}), "unexpected argument"),
        (json!({"ticks": -1}), "`ticks` cannot be `-1`"),
    ] {
        let response = editor.ask("launch", configuration);
        assert!(
            response["message"].to_string().contains(problem),
            "{response}"
        );
    }
    editor.ask("launch", json!({"ticks": 3, "cvars": {"deathmatch": 2}}));
    assert_eq!(editor.run()["name"], "[end of tick 3]");
    let value = editor.ask("evaluate", json!({"expression": "deathmatch"}));
    assert_eq!(value["body"]["result"], "2");
}

#[test]
fn malformed_requests_leave_the_session_as_it_was() {
    let mut editor = Editor::start();
    editor.ask("launch", json!({"stopOnEntry": true}));
    let frame = editor.run();
    for body in [
        "",
        "{",
        "[]",
        "{\"type\":\"request\"}",
        &"[".repeat(9999),
        &" ".repeat(2 << 20),
    ] {
        editor.send(body);
        assert!(
            editor
                .next("event", "output")
                .to_string()
                .contains("ignored")
        );
    }
    let commands = "setBreakpoints setFunctionBreakpoints dataBreakpointInfo setDataBreakpoints \
        source scopes variables setVariable evaluate completions exceptionInfo attach launch dance";
    for odd in [json!(u64::MAX), json!(u32::MAX), json!(-1), json!({})] {
        for command in commands.split(' ') {
            let keys = "source sourceReference breakpoints frameId variablesReference name column";
            let arguments = keys.split(' ').map(|key| (key, odd.clone())).collect();
            assert_eq!(
                editor.ask(command, arguments)["success"],
                false,
                "{command} {odd}"
            );
        }
    }
    let refusal = editor.ask("stackTrace", json!({"levels": "all"}));
    assert!(
        refusal["message"].as_str().unwrap().starts_with("levels: "),
        "{refusal}"
    );
    assert_eq!(
        editor.ask("stackTrace", Value::Null)["body"]["stackFrames"][0],
        frame
    );
}

#[test]
fn broken_framing_ends_with_advice() {
    for (input, problem) in [
        ("help\n", "`qcvm repl`"),
        (&"x".repeat(5000), "Content-Length"),
        ("Content-Length: many\r\n\r\n", "Content-Length"),
        (
            "Content-Length: 99999999999999\r\n\r\n{}",
            "middle of a message",
        ),
    ] {
        let mut editor = Editor::start();
        editor.write(input);
        let (code, errors) = editor.leave();
        assert!(code == Some(2) && errors.contains(problem), "{errors}");
    }
}

#[test]
fn a_running_game_ends_when_the_editor_goes() {
    let mut editor = Editor::start();
    editor.ask("launch", json!({}));
    editor.ask("configurationDone", json!({}));
    editor.next("event", "output");
    assert_eq!(editor.leave().0, Some(0));
}

#[test]
fn a_launch_takes_its_defaults_from_the_project() {
    let folder = tempfile::tempdir().unwrap();
    let project = "coop = 1\ndeathmatch = 3\n[repl]\ncoop = 0\n";
    std::fs::write(folder.path().join("qcvm.toml"), project).unwrap();
    for (deathmatch, expected) in [(Value::Null, "3"), (json!(2), "2")] {
        let mut editor = Editor::start();
        let launch = json!({"cwd": folder.path(), "ticks": 1, "deathmatch": deathmatch});
        editor.ask("launch", launch);
        editor.run();
        let value = editor.ask("evaluate", json!({"expression": "deathmatch"}));
        assert_eq!(value["body"]["result"], expected);
        editor.leave();
    }
}

#[test]
fn a_client_plays_a_served_launch_and_its_game_is_kept_as_a_test() {
    let (folder, mut editor) = (tempfile::tempdir().unwrap(), Editor::start());
    let launch = json!({"cwd": folder.path(), "serve": true, "port": 0});
    let request = json!({"seq": 1, "type": "request", "command": "launch", "arguments": launch});
    editor.send(&request.to_string());
    let address = std::iter::repeat_with(|| editor.next("event", "output")).find_map(|event| {
        let rest = event["body"]["output"]
            .as_str()?
            .strip_prefix("Listening on ")?;
        rest.split(',').next()?.parse().ok()
    });
    let breakpoints = json!({"breakpoints": [{"name": "ClientKill"}]});
    editor.ask("setFunctionBreakpoints", breakpoints);
    editor.ask("configurationDone", json!({}));
    let remote = connect(address.unwrap(), "Ranger");
    wait_until(|| remote.client().is_in_game());
    remote.client().command("kill");
    editor.next("event", "stopped");
    wait_until(|| remote.client().is_paused);

    let mut answer = |line| {
        let mut response = editor.ask("evaluate", json!({"expression": line, "context": "repl"}));
        response["body"]["result"].take().to_string()
    };
    answer("tick");
    answer("expect print \"Ranger dies.\"");
    assert!(answer("save-test kept").contains("It passes now."));
    answer("rewind 1 ticks");
    wait_until(|| remote.client().levels == 2);
    assert_eq!(editor.leave().0, Some(0));
    let scenario = std::fs::read_to_string(folder.path().join("kept.qct")).unwrap();
    assert_in_order(&scenario, &["cmd kill", "expect print"]);
}
