//! `repl --json`

use std::fs::File;

use serde_json::{Value, json};

use crate::support::Sandbox;

fn answers(options: &str, typed: &str) -> (Option<i32>, Vec<Value>) {
    let sandbox = Sandbox::empty();
    sandbox.write("typed", typed);
    let mut command = sandbox.command(&format!("repl --json {options}"));
    let input = File::open(sandbox.path("typed")).unwrap();
    let done = command.stdin(input).output().unwrap();
    let text = String::from_utf8(done.stdout).unwrap();
    let answers = text.lines().map(|line| serde_json::from_str(line).unwrap());
    (done.status.code(), answers.collect())
}

#[test]
fn values_have_their_types() {
    let cases = [
        ("print 0.1", json!(0.1)),
        ("print 1 / 0", json!("inf")),
        ("print '1 2 -3.5'", json!([1, 2, -3.5])),
        ("print \"a\\n\\x9b\"", json!("a\n\u{9b}")),
        ("print player", json!(1)),
        ("print worldspawn", json!("worldspawn()")),
        ("call vlen('3 4 0')", json!(5)),
        ("tick", Value::Null),
    ];
    let typed = String::from_iter(cases.iter().map(|(line, _)| format!("{line}\n")));
    let (code, answers) = answers("", &typed);
    let values = Vec::from_iter(answers.iter().map(|answer| answer["value"].clone()));
    assert_eq!(values, cases.map(|(_, value)| value));
    assert_eq!(code, Some(0));
}

#[test]
fn every_line_has_one_answer_up_to_quit() {
    let typed = "\n// comment\nnonsense\nexpect tick == 5\nuse find(classname, \"func_door\")\nquit\ntick\n";
    let (code, answers) = answers("--execute tick", typed);
    let succeeded = Vec::from_iter(answers.iter().map(|answer| answer["ok"] == true));
    assert_eq!(succeeded, [true, true, true, false, false, true, true]);
    assert!(answers[3]["error"].as_str().unwrap().contains("nonsense"));
    assert_eq!(
        answers[5]["output"],
        json!(["tick 1      The gate slides open."])
    );
    assert_eq!((code, &answers[6]["tick"]), (Some(1), &json!(1)));
}
