//! Breakpoints, watches, steps, calls and failures.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{ask, assert_has, refusal, session};

#[test]
fn a_spawn_function_can_be_stopped_in() {
    let mut session = session();
    assert_has(
        &ask(&mut session, "break monster_guard\ncontinue"),
        "In tick 0, monster_guard",
    );
    assert_has(&ask(&mut session, "backtrace"), "[engine: spawning #");
    assert_eq!(ask(&mut session, "tick\nprint total_monsters"), "1");
}

#[test]
fn a_touch_under_walkmove_shows_every_step_and_outer_locals() {
    let mut session = session();
    let backtrace = ask(
        &mut session,
        "let guard = find(classname, \"monster_guard\")
         tick 30
         call setorigin(find(classname, \"item_key\"), guard.origin)
         break is_living_player if candidate == guard
         continue
         backtrace",
    );
    let wanted = [
        "is_living_player",
        "key_touch",
        "moved into trigger",
        "[builtin walkmove]",
        "guard_pace",
        "thinks]",
    ];
    assert_eq!(backtrace.lines().count(), wanted.len(), "{backtrace}");
    backtrace
        .lines()
        .zip(wanted)
        .for_each(|(line, part)| assert_has(line, part));
    assert_eq!(ask(&mut session, "frame 2\nlocals"), "  moved = 0");
    assert_has(
        &ask(&mut session, "delete\nnext"),
        "guard_pace at monster.qc:47",
    );
}

#[test]
fn steps_go_both_ways() {
    let mut session = session();
    for (command, place) in [
        ("break combat.qc:40\ncontinue", "shoot at combat.qc:40"),
        ("delete\nnext", "shoot at combat.qc:41"),
        ("step", "hurt at combat.qc:7"),
        ("next", "hurt at combat.qc:10"),
        ("reverse-next", "hurt at combat.qc:7"),
        ("reverse-next", "shoot at combat.qc:41"),
        ("next", "shoot at combat.qc:44"),
        ("reverse-step", "hurt at combat.qc:26"),
        ("finish", "shoot at combat.qc:41"),
        ("reverse-next", "shoot at combat.qc:41"),
    ] {
        assert_has(&ask(&mut session, command), place);
    }
}

#[test]
fn an_early_return_has_its_own_line() {
    let mut session = session();
    let answer = ask(&mut session, "break monster.qc:29\ncontinue");
    assert_has(&answer, "=>   29          return;");
    assert_eq!(
        ask(
            &mut session,
            "delete\nbreak monster.qc:30\ncontinue\nprint player"
        ),
        "#1"
    );
}

#[test]
fn a_builtin_stops_with_its_arguments() {
    let answer = ask(
        &mut session(),
        "break sound if name == \"sample/click.wav\"\ncontinue",
    );
    assert_has(&answer, "  volume = 1\n");
    assert_has(&answer, "In tick 92, play_sound");
}

#[test]
fn a_watch_names_the_writer_in_both_directions() {
    for (watch, writer) in [
        ("player.health", "by health_touch at items.qc:25"),
        ("player.origin_y", "by the engine, between"),
        (
            "find(classname, \"monster_guard\").origin",
            "by the engine's builtin ",
        ),
        ("found_secrets > 0", "by secret_touch at triggers.qc:19"),
    ] {
        let mut session = session();
        let forwards = ask(&mut session, &format!("watch {watch}\ncontinue"));
        assert_has(&forwards, writer);
        let backwards = ask(&mut session, "reverse-continue");
        assert!(
            forwards.lines().take(4).eq(backwards.lines().take(4)),
            "{backwards}"
        );
    }
}

#[test]
fn a_failure_keeps_its_frames_and_can_be_undone() {
    let mut session = session();
    let error = refusal(
        &mut session,
        "find(classname, \"monster_guard\").die = world.die\ntick 2000",
    );
    assert_has(&error, "call of a null function");
    assert_has(&ask(&mut session, "locals"), "attacker = #1 (player)");
    assert_has(&refusal(&mut session, "continue"), "cannot go on");
    assert_has(&ask(&mut session, "reverse-step"), "self.die();");
    let kills = ask(
        &mut session,
        "self.die = guard_die\ntick 5\nprint killed_monsters",
    );
    assert_eq!(kills, "1");
}

#[test]
fn the_game_goes_on_after_a_failed_call() {
    let mut session = session();
    assert_has(
        &refusal(
            &mut session,
            "player.die = world.die\ncall hurt(player, 500)",
        ),
        "null function",
    );
    assert_eq!(ask(&mut session, "tick 3\ngoto 1\nprint tick"), "1");
}

#[test]
fn a_call_stops_at_breakpoints_and_then_gives_its_result() {
    let mut session = session();
    assert_has(
        &ask(&mut session, "step is_living_player(player)"),
        "targets.qc:25",
    );
    assert_eq!(ask(&mut session, "finish"), "1");
    assert_has(
        &ask(&mut session, "break hurt\ncall hurt(player, 5)"),
        "Breakpoint 1",
    );
    assert_eq!(
        ask(
            &mut session,
            "amount = 7\ncontinue\nprint player.health + tick"
        ),
        "93"
    );
}

#[test]
fn a_call_between_any_two_statements_disturbs_nothing() {
    let mut session = session();
    ask(&mut session, "break shoot\ncontinue\ndelete");
    let end = "goto 1700\nentity find(classname, \"monster_guard\")";
    let undisturbed = ask(&mut session.clone(), end);
    for _ in 0..60 {
        assert_has(
            &ask(&mut session, "stepi\ncall is_living_player(player)"),
            "Returned 1",
        );
    }
    assert_eq!(ask(&mut session, end), undisturbed);
}

#[test]
fn waiting_stops_at_the_first_true_tick_or_fails() {
    let mut session = session();
    assert_eq!(ask(&mut session, "wait 1.5s"), "At the end of tick 108.");
    assert_has(
        &refusal(&mut session, "wait until found_secrets within 1s"),
        "in tick 180",
    );
    assert_eq!(
        ask(&mut session, "wait until found_secrets within 10s"),
        "At the end of tick 597."
    );
}

#[test]
fn an_interrupt_stops_at_the_next_statement() {
    let (mut session, flag) = (session(), Arc::new(AtomicBool::new(false)));
    session.set_interrupt(flag.clone());
    ask(&mut session, "tick 5");
    flag.store(true, Ordering::Relaxed);
    assert_has(
        &ask(&mut session, "continue"),
        "Interrupted.\nIn tick 6, StartFrame",
    );
    assert_eq!(ask(&mut session, "tick"), "At the end of tick 6.");
}
