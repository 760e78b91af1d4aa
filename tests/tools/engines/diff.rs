//! `qcvm diff --engines`.

use serde_json::{Value, json};

use super::{ONTO_THE_LIFT, game, with_prop};
use crate::support::Sandbox;

const BOTH: &str = "--engines quakespasm,ironwail";
const LIFT_RULE: &str = "a rider that is stuck in its lift";
/// Frees two slots, the higher first, and takes one again.
const CHURN: &str = "entity low high
    function churn; call spawn; STORE_ENT result low; call spawn; STORE_ENT result high
    call remove high; call remove low; call spawn; RETURN result";

fn names(rules: &Value) -> Vec<&str> {
    let rules = rules.as_array().unwrap().iter();
    rules.map(|rule| rule["rule"].as_str().unwrap()).collect()
}

fn compared(sandbox: &Sandbox, code: i32) -> Value {
    let outcome = sandbox.qcvm(&format!("diff mod {BOTH} --ticks 20 --json"));
    outcome.fails(code, &[]).json()
}

#[test]
fn one_command_shows_the_lift_that_traps_its_rider_in_one_engine() {
    let sandbox = Sandbox::empty();
    sandbox.write("lift.input", format!("1 1 {ONTO_THE_LIFT}"));
    let ride = "diff --sample --input lift.input --ticks 216";
    let story = [
        LIFT_RULE,
        "quakespasm: blocks the lift",
        "the place of player 1",
        "quakespasm: 736 960 155",
        "ironwail: 736 960 216",
        "first difference in tick 85",
    ];
    let shown = sandbox.qcvm(&format!("{ride} {BOTH} --report a.html"));
    shown.shows(1, &story).fails(1, &["plays differently"]);
    assert!(sandbox.read("a.html").contains("ironwail"));

    let swapped = sandbox.qcvm(&format!("{ride} --engines ironwail,quakespasm --json"));
    let rules = &swapped.json()["rules"];
    assert_eq!(names(rules), [LIFT_RULE]);
    let place =
        json!({"subject": "the place of player 1", "values": ["736 960 216", "736 960 155"]});
    assert_eq!(rules[0]["consequences"][0], place);

    let unfixed = sandbox.qcvm(&format!("{ride} {BOTH} --set sv_gameplayfix_elevators=0"));
    unfixed.shows(0, &["equal for 216 ticks"]);
}

#[test]
fn numbering_and_rounding_are_set_aside_and_hide_no_later_difference() {
    let noise = format!("{CHURN}; function prop; call random; set self .frags result; call churn");
    let report = compared(&with_prop(&noise), 0);
    let incidental = [
        "the slot that a new entity gets",
        "the rounding of random()",
    ];
    assert_eq!(names(&report["set_aside"]), incidental);

    let late = "float is_late value
        function StartFrame; GT time 1.3 is_late; IFNOT is_late 6
        call cvar 'host_maxfps'; STORE_F result value; set #1 .health value";
    let report = compared(&with_prop(&format!("{noise}; {late}")), 1);
    assert_eq!(names(&report["rules"]), ["the cvar `host_maxfps`"]);
    let health = json!({"subject": "the health of player 1", "values": ["72", "250"]});
    assert_eq!(report["rules"][0]["consequences"], json!([health]));
    assert_eq!(names(&report["set_aside"]), incidental);
}

#[test]
fn numbering_counts_where_a_game_uses_an_entity_that_it_removed() {
    let source = format!(
        "{CHURN}; float left
        function prop; call churn; STORE_ENT result other; set other .frags 50
        function PlayerPreThink; LOAD_F low .frags left; set self .health left"
    );
    let report = compared(&with_prop(&source), 1);
    assert_eq!(names(&report["rules"]), ["the slot that a new entity gets"]);
    assert_eq!(
        report["rules"][0]["consequences"][0]["values"],
        json!(["50", "0"])
    );
}

#[test]
fn a_game_that_stops_in_one_engine_is_told_why() {
    let sandbox = game("builtin sqrt=62; function PlayerPreThink; call sqrt 4", "");
    let parts = [
        "quakespasm stops",
        "try `--engine ironwail`",
        "rule: the builtin `sqrt` (#62)",
        "quakespasm: missing",
    ];
    sandbox.qcvm(&format!("diff mod {BOTH}")).shows(1, &parts);
    let neither = sandbox.qcvm("diff mod --engines quakespasm,id");
    neither.fails(1, &["stops in both engines"]);
}

#[test]
fn it_takes_two_engines_that_exist() {
    for (engines, problem) in [
        ("id", "two different engines"),
        ("id,id", "two different engines"),
        ("id,ironwail,extended", "two different engines"),
        ("id,fte", "there is no engine `fte`"),
    ] {
        let outcome = Sandbox::empty().qcvm(&format!("diff --sample --engines {engines}"));
        outcome.fails(2, &[problem]);
    }
}
