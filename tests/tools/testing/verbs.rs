//! Staging a test: using, arming, aiming, placing, loading and counting.

use super::{Sandbox, assert_each_fails, assert_each_passes, project};

/// Each ends with a check that still holds after going back and forth in its history.
const STORIES: [&str; 7] = [
    "let gate = find(targetname, \"gate\")\nuse gate\nwait 2s\nexpect gate.origin_z == 120",
    "let guard = find(classname, \"monster_guard\")\nself = player\ncall guard.die()
     expect self == player\nwait 1s\nexpect guard.think == guard_fall && !player.think",
    "call door_use() as find(targetname, \"gate\")\ntick\nexpect find(where busy).targetname == \"gate\"",
    "let guard = find(classname, \"monster_guard\")\nwait 1s\nplayer teleport guard.origin + '0 70 30'
     player look at guard\nplayer attack 1\nwait 0.6s\nexpect sound \"sample/shot.wav\" 2 times
     expect print \"shot misses\" 0 times\nexpect sum(health where flags & FLAG_MONSTER) == 20",
    "player.weapon = 32\nplayer give 7\nplayer give r 9\nplayer give armor 101\nplayer give health 7\ntick
     expect player.items == 32 + 16384 && player.currentammo == 9 && player.armortype == 0.6 && player.health == 7",
    "spawn trigger_secret origin player.origin + '100 0 0' mins '-90 -9 -9' maxs '9 9 9' message player.netname noise a/b.wav angle 40 + 5
     expect spawned.message == \"player\" && spawned.noise == \"a/b.wav\" && spawned.angles_y == 45
     wait 0.5s\nexpect found_secrets == 1",
    "let key = find(classname, \"item_key\")\ntick 5\nplayer.frags = 1 / 3\nv_up = '1 2 3'\nfound_secrets = 4\nquickload
     expect tick == 5 && v_up != '1 2 3'\ntick 5
     expect player.frags == 0.333333 && found_secrets == 4 && key.classname == \"item_key\"",
];

#[test]
fn each_verb_does_what_it_says() {
    assert_each_passes(&STORIES);
}

#[test]
fn each_verb_is_repeated_in_history_and_kept_by_save_test() {
    for story in STORIES {
        let (sandbox, last) = (Sandbox::empty(), story.lines().last().unwrap());
        let forth = format!("goto {}", ask_ticks(&sandbox, story));
        let rest = ["goto 0", &forth, last, "save-test a"];
        sandbox
            .qcvm_with(&repl(story.lines().chain(rest)))
            .succeeds();
        sandbox.qcvm("test a.qct").shows(0, &["1 passed"]);
    }
}

fn repl<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    ["repl"]
        .into_iter()
        .chain(lines.flat_map(|line| ["-e", line]))
        .collect()
}

fn ask_ticks(sandbox: &Sandbox, story: &str) -> String {
    let outcome = sandbox.qcvm_with(&repl(story.lines().chain(["print tick"])));
    outcome.succeeds().output.lines().last().unwrap().to_owned()
}

#[test]
fn what_a_placed_entity_precached_outlasts_a_quickload() {
    let sandbox =
        project("test a\nspawn monster_guard\nquickload\ncall setmodel(spawned, spawned.model)");
    sandbox.write(
        "a.ent",
        r#"{"classname" "worldspawn"} {"classname" "info_player_start"}"#,
    );
    sandbox.qcvm("test --ent a.ent").shows(0, &["1 passed"]);
}

#[test]
fn each_verb_refuses_what_it_cannot_do() {
    assert_each_fails(&[
        ("use player", "has no `use` function"),
        (
            "spawn item_health\ncall remove(spawned)\ncall shoot() as spawned",
            "has been removed",
        ),
        ("player look at 5", "an entity, a vector"),
        (
            "spawn trigger_secret mins '0 0 0'",
            "both `mins` and `maxs`",
        ),
        ("spawn item_health origin player", "has type entity"),
        ("spawn item_health health \"lots\"", "is not one"),
        ("player.health = 0\nquickload", "dead player"),
        ("players 2\nquickload", "one player"),
        (
            "call shoot() as player\nexpect sound \"sample/shot.wav\" at least 2 times",
            "is 1: in tick 0",
        ),
        (
            "expect sum(origin where health) == 0",
            "expected type float",
        ),
        (
            "expect count(where count(where health)) == 0",
            "inside a `where`",
        ),
    ]);
}

#[test]
fn a_saved_session_keeps_a_failed_check_and_a_wait_that_a_breakpoint_ended() {
    let sandbox = Sandbox::empty();
    let typed = [
        "break PlayerPreThink",
        "wait 1s",
        "expect tick == 1",
        "save-test a",
        "expect player.health == 105",
        "save-test b",
    ];
    sandbox
        .qcvm_with(&repl(typed.into_iter()))
        .fails(1, &["1 of the commands failed"]);
    sandbox.qcvm("test a.qct").succeeds();
    sandbox.qcvm("test b.qct").shows(1, &["right: 105"]);
}
