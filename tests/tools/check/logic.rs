//! The rules of logic and the summary. The game has none of id's classes, so only trials can
//! tell what its entities do.

use serde_json::{Value, json};

use super::{finds, game};
use crate::support::Sandbox;

const CLASSES: &str = "
    .float count; .string killtarget map
    entity found firer; float number; string name; func action action_of_death
    function fire
        LOAD_S self .killtarget name; IFNOT name 8
        call find world .targetname name; call remove result; RETURN
        STORE_ENT world found; STORE_ENT self firer; LOAD_S self .target name; IF name 2; RETURN
        call find found .targetname name; STORE_ENT result found; IFNOT found 7
        LOAD_FNC found .use action; IFNOT action -7
        STORE_ENT found self; CALL0 action; STORE_ENT firer self; GOTO -11
    function touchable; set self .solid 1; call setsize self -8,-8,0 8,8,8
    function vanish; set self .solid 0

    function press; call vanish; call fire
    function button; call touchable; set self .touch press
    function pedal; call touchable; set self .touch fire
    function relay; set self .use fire
    function count_down
        LOAD_F self .count number; SUB_F number 1 number; set self .count number
        IF number 2; CALL0 fire
    function counter; set self .use count_down

    function slide; set self .velocity 0,0,100
    function brush; set self .movetype 7; set self .solid 4; call setmodel self '*1'
    function gate; call brush; set self .use slide
    function unlock
        LOAD_F other .items number; BITAND number 131072 result; IF result 2; RETURN
        SUB_F number 131072 number; set other .items number; set self .touch #0; call slide
    function lock; call brush; set self .touch unlock
    function take_key
        LOAD_F other .items number; BITOR number 131072 number; set other .items number; call vanish
    function key; call touchable; set self .touch take_key
    function returning_key; call key; set self .use touchable

    function reveal; ADD_F found_secrets 1 found_secrets; call remove self
    function cache; ADD_F total_secrets 1 total_secrets; set self .use reveal
    function send; call setorigin other 0,-600,25
    function open_portal; call touchable; set self .touch send
    function portal; set self .use open_portal

    entity hit; float amount
    function wound hit 2 1 1
        LOAD_F hit .health number; SUB_F number amount number; set hit .health number
        LOAD_FNC hit .blocked action; IFNOT action 4; STORE_ENT hit self; CALL0 action; RETURN
        set hit .takedamage 0; ADD_F killed_monsters 1 killed_monsters
    function give_way; LOAD_F self .health number; IF number 2; CALL0 action_of_death; call slide
    function hidden_door; call brush; set self .takedamage 1; set self .health 10000
        set self .blocked give_way
    function wake; set self .flags 32; set self .solid 3; set self .takedamage 2
        set self .health 70; set self .use #0
    function beast; ADD_F total_monsters 1 total_monsters; call wake
    function lurker; ADD_F total_monsters 1 total_monsters; set self .use wake
    function twin; ADD_F total_monsters 1 total_monsters; call beast
    function ghost; call beast; call remove self

    function take_nails
        LOAD_F other .ammo_nails number; ADD_F number 25 number; set other .ammo_nails number
        call vanish; set self .think touchable; ADD_F time 30 number; set self .nextthink number
    function nails; call touchable; set self .touch take_nails
    function stumble; call error 'not yet'
    function riddle; call touchable; set self .touch stumble
    function info_player_coop
    function nothing";

const EXITS: &str = "
    function leave; LOAD_S self .map name; call changelevel name
    function way_out; call touchable; set self .touch leave
    function remote_exit; set self .use leave";

/// `entities` start on line 3.
fn level(entities: &[&str]) -> Sandbox {
    game(CLASSES, entities)
}

/// As [`level`], with a game that is able to change levels.
fn level_of_a_series(entities: &[&str]) -> Sandbox {
    game(&format!("{CLASSES}\n{EXITS}"), entities)
}

/// The only finding, which must have this rule, line and part of a message.
#[track_caller]
fn only(sandbox: &Sandbox, rule: &str, line: impl Into<Option<u32>>, part: &str) -> Value {
    finds(sandbox, &[(rule, line.into(), part)]).remove(0)
}

#[test]
fn a_lock_needs_its_key_on_every_skill() {
    finds(&level(&["lock", "key"]), &[]);
    let lacking = "it needs the silver key, which nothing in the level gives";
    let finding = only(
        &level(&["lock", "key|spawnflags=1024"]),
        "missing-key",
        3,
        lacking,
    );
    assert_eq!(finding["severity"], "error");
    assert_eq!(finding["modes"], json!(["skill 2", "skill 3"]));
}

#[test]
fn a_key_is_only_a_warning_in_deathmatch() {
    let start = "info_player_deathmatch|origin=0 -700 25";
    let sandbox = level(&["lock", "key|spawnflags=2048", start]);
    let finding = only(&sandbox, "missing-key", 3, "silver key");
    assert_eq!(finding["severity"], "warning");
}

#[test]
fn a_key_opens_one_lock_unless_it_comes_back() {
    let sandbox = level(&["lock", "lock", "key"]);
    let finding = only(
        &sandbox,
        "missing-key",
        3,
        "2 locks each use up the silver key",
    );
    assert_eq!(finding["severity"], "warning");
    finds(&level(&["lock", "lock", "key", "key"]), &[]);
    let returning = ["returning_key|targetname=again", "pedal|target=again"];
    finds(&level(&[["lock"; 2], returning].concat()), &[]);
}

#[test]
fn a_level_needs_an_exit_that_works() {
    finds(&level_of_a_series(&["beast", "way_out|map=start"]), &[]);
    let severity = |entities: &[&str], part| {
        only(&level_of_a_series(entities), "no-exit", None, part)["severity"].clone()
    };
    assert_eq!(severity(&["beast"], "add an exit"), "error");
    assert_eq!(severity(&[], "add an exit"), "warning");
    let left_out = ["way_out|map=start|spawnflags=256"];
    assert_eq!(severity(&left_out, "way_out (line 3)"), "error");
    let unfired = level_of_a_series(&["remote_exit|map=start|targetname=out"]);
    only(&unfired, "never-triggered", 3, "never ends the level");
    let astray = level_of_a_series(&["way_out|map=nowhere"]);
    only(&astray, "missing-map", 3, "`nowhere`");
}

#[test]
fn what_a_failed_trial_may_hide_is_no_error() {
    let findings = finds(
        &level_of_a_series(&["lock", "beast", "riddle"]),
        &[("no-exit", None, ""), ("missing-key", Some(3), "")],
    );
    assert!(findings.iter().all(|it| it["severity"] == "warning"));
}

#[test]
fn a_door_that_cannot_die_is_shot_gently() {
    let sandbox = level(&["lock", "hidden_door"]);
    assert_eq!(only(&sandbox, "missing-key", 3, "")["severity"], "error");
}

#[test]
fn whatever_waits_for_a_name_must_be_fired() {
    for (class, loss, severity) in [
        ("gate", "never moves", "warning"),
        ("portal", "never teleports", "warning"),
        ("cache", "a secret that cannot be found", "error"),
        ("lurker", "cannot be killed", "error"),
    ] {
        let waiting = format!("{class}|targetname=cue");
        let finding = only(&level(&[&waiting]), "never-triggered", 3, loss);
        assert_eq!(finding["severity"], severity, "{class}");
        finds(&level(&[&waiting, "button|target=cue"]), &[]);
    }
}

#[test]
fn the_first_link_of_a_broken_chain_is_blamed() {
    let chain = ["cache|targetname=b", "relay|targetname=a|target=b"];
    only(&level(&chain), "never-triggered", 4, "it waits for \"a\"");
    let circle = [chain[0], chain[1], "relay|targetname=b|target=a"];
    only(&level(&circle), "never-triggered", 3, "wait for each other");
    let misspelled = [chain[0], "buton|target=b"];
    only(&level(&misspelled), "no-spawn-function", 4, "`button`?");
}

#[test]
fn a_counter_needs_enough_uses() {
    let with = |sources: &[&str]| {
        let counter = [
            "counter|targetname=sum|count=3|target=b",
            "gate|targetname=b",
        ];
        level(&[&counter, sources].concat())
    };
    let button = "button|target=sum";
    finds(&with(&[button; 3]), &[]);
    finds(&with(&["pedal|target=sum"]), &[]);
    let short = "it waits for 3 uses of \"sum\", and can get only 2";
    let finding = only(&with(&[button; 2]), "never-triggered", 3, short);
    assert_eq!(finding["severity"], "error");
    // An entity that holds the button's name for some unknown purpose may reset it.
    let reset = ["button|target=sum|targetname=one", "thing|netname=one"];
    finds(&with(&reset), &[]);
}

#[test]
fn a_target_that_the_game_drops_for_a_killtarget_is_not_fired() {
    let sandbox = level(&[
        "gate|targetname=b",
        "button|target=b|killtarget=junk",
        "thing|targetname=junk",
    ]);
    only(&sandbox, "never-triggered", 3, "has a `killtarget`");
}

#[test]
fn the_total_of_monsters_must_be_what_can_be_killed() {
    finds(&level(&["beast"]), &[]);
    let twice = "a twin adds 2 to total_monsters, but killing it scores 1";
    only(
        &level(&["beast", "twin|origin=0 99 0"]),
        "miscount",
        4,
        twice,
    );
    only(&level(&["ghost"]), "miscount", 3, "then removes it");
}

#[test]
fn a_mode_that_is_asked_for_needs_its_starts() {
    for mode in ["coop", "deathmatch"] {
        let command = format!("check mod --{mode} --deny missing-start");
        let class = format!("info_player_{mode}");
        level(&[])
            .qcvm(&command)
            .shows(1, &["missing-start", &class]);
        let start = format!("{class}|origin=0 -700 25");
        level(&[&start]).qcvm(&command).succeeds();
    }
}

#[test]
fn the_summary_counts_what_spawns_in_each_mode() {
    let sandbox = level(&[
        "beast",
        "lurker|targetname=cue|spawnflags=256|origin=0 99 0",
        "cache|targetname=cue",
        "button|target=cue",
        "nails",
        "nails|spawnflags=1024",
    ]);
    let report = sandbox.qcvm("check mod --json").succeeds().json();
    let columns = ["monsters", "monster_health", "nails", "secrets", "starts"];
    let rows = report["summary"].as_array().unwrap().iter();
    let figures = Value::from_iter(rows.map(|row| json!(columns.map(|name| &row[name]))));
    let hard = [2, 140, 25, 1, 1];
    assert_eq!(
        figures,
        json!([[1, 70, 50, 1, 1], [2, 140, 50, 1, 1], hard, hard])
    );
}

#[test]
fn the_summary_of_the_sample_is_a_table() {
    let outcome = Sandbox::empty().qcvm("check --summary --skill 2 --quiet");
    let table = outcome.succeeds().output;
    let words = Vec::from_iter(table.split_whitespace()).join(" ");
    assert_eq!(
        words,
        "map mode monsters monster health shells nails rockets cells health armour secrets starts \
         sample skill 2 1 60 0 0 0 0 25 0 1 1"
    );
}
