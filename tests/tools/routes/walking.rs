use super::without;
use crate::support::{Outcome, Sandbox};

fn scenario(sandbox: &Sandbox, lines: &str, options: &str) -> Outcome {
    sandbox.write("a.qct", format!("map sample\ntest a walk\n{lines}\n"));
    sandbox.qcvm(&format!("test a.qct --progs mod {options}"))
}

#[test]
fn a_walk_opens_the_way_and_touches_its_entity() {
    let lines = "walk to find(classname, \"item_key\") within 15s
        expect player.items & 131072
        expect sound \"sample/click.wav\"
        expect (player.flags & 64) == 0";
    scenario(&Sandbox::with_sample("mod"), lines, "").succeeds();
}

#[test]
fn a_walk_ends_at_its_place_with_the_keys_released() {
    let lines = "player move 400 0 0
        wait 200ms
        walk to -100 100 24
        wait 2s
        expect player.origin ~= '-100 100 24' within 32
        walk to player.origin + '0 -200 0'
        expect player.origin_y < -60";
    scenario(&Sandbox::with_sample("mod"), lines, "").succeeds();
}

#[test]
fn a_walk_fails_if_it_takes_too_long_or_has_no_way() {
    let walk = "walk to find(classname, \"item_key\")";
    let outcome = scenario(
        &Sandbox::with_sample("mod"),
        &format!("{walk} within 1s"),
        "",
    );
    outcome.shows(
        1,
        &["the shortest way that was found", "only 72 are allowed"],
    );
    let outcome = scenario(&without("func_button"), walk, "--ent edited.ent");
    outcome.shows(1, &["no way to", "was found; the player got nearest at "]);
}

#[test]
fn the_debugger_can_go_back_over_a_walk_and_keep_it_as_a_test() {
    let sandbox = Sandbox::empty();
    let lines = "tick 20\nwalk to -100 100 24\nlet there = player.origin
        goto 30\ngoto 200\nexpect player.origin ~= there within 16\nsave-test kept.qct\n";
    sandbox.write("lines.txt", lines);
    let mut command = sandbox.command("repl --sample");
    let lines = std::fs::File::open(sandbox.path("lines.txt")).unwrap();
    assert!(command.stdin(lines).output().unwrap().status.success());
    assert!(sandbox.read("kept.qct").contains("walk to -100 100 24"));
    sandbox.qcvm("test kept.qct --sample").succeeds();
}

#[test]
fn a_player_who_joins_late_can_walk() {
    let sandbox = Sandbox::with_sample("mod");
    let lines = "players 0\nslots 2\nmap sample\ntest a late walk\nwait 1s\nplayer join\nwait 1s
        walk to find(classname, \"item_key\") within 15s\nexpect player.items & 131072\n";
    sandbox.write("a.qct", lines);
    sandbox.qcvm("test a.qct --progs mod").succeeds();
}
