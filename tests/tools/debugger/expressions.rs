//! The syntax and the meaning of what users type.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use qcvm_harness::ReplCommand;

use super::{ask, assert_has, attempt, refusal, session};

#[test]
fn values_follow_quakec_and_print_as_in_traces() {
    let mut session = session();
    for (expression, value) in [
        ("1 + 2 * 3 - -4 / 2", "9"),
        ("6 & 3 + 1", "3"),
        ("!4 & 3", "1"),
        ("1 || 0 && 0", "0"),
        ("0x10 | 1", "17"),
        ("1e-8", "1e-08"),
        ("0 / 0 == 0 / 0", "0"),
        ("'1 2 3' * '4 5 6'", "32"),
        ("2 * '1 2 3' - '0 0 1'", "2 4 5"),
        ("('1 2 3' / 2).z", "1.5"),
        (r#""a\n\x1b//" // a comment"#, r#""a\n\x1b//""#),
        (r#"player.netname == "player""#, "1"),
        ("#1.view_ofs_z == player.view_ofs.z", "1"),
        (r#"find(classname, "monster_guard").die"#, "guard_die()"),
        (r#"find(world, classname, "player")"#, "#1"),
        (r#"find(classname, "nothing")"#, "#0"),
        ("count(health, 100)", "1"),
        ("ftos(vlen('3 4 0'))", "\"5\""),
        ("is_living_player(player)", "1"),
        ("health", ".health"),
        ("tick", "0"),
    ] {
        assert_eq!(
            ask(&mut session, &format!("print {expression}")),
            value,
            "{expression}"
        );
    }
}

#[test]
fn mistakes_get_a_pointer_and_a_near_name() {
    let mut session = session();
    assert_eq!(
        refusal(&mut session, "print 1 + player.helth"),
        "there is no field `helth` here; did you mean `health`?\n  |\n\
         1 | print 1 + player.helth\n  |                  ^^^^^"
    );
    for (line, problem) in [
        ("contniue", "did you mean `continue`?"),
        ("break hrut", "did you mean `hurt`?"),
        ("break hurt if amuont > 1", "did you mean `amount`?"),
        ("break comba.qc:3", "did you mean `combat.qc`?"),
        ("break combat.qc:999", "no statements after line 44"),
        ("print #9999.health", "out of range"),
        ("print player + 1", "does not take entity and float"),
        ("print '1 2'", "three numbers"),
        ("print \"open", "no closing"),
        ("call hurt(player)", "expected `hurt(entity, float)`"),
        ("call hurt(1, 1)", "expected type entity"),
        ("player.health = \"full\"", "has type float"),
        ("tick = 3", "can be assigned to"),
        ("wait 3", "such as `1.5s`"),
        ("player 2 god", "there is no player 2"),
        ("map smaple", "cannot find map"),
        ("finish", "no function is running"),
    ] {
        assert_has(&refusal(&mut session, line), problem);
    }
}

#[test]
fn nesting_is_bounded() {
    for piece in ["(", "-", "!", "1+", "f(", "a."] {
        let line = format!("print {}a", piece.repeat(1000));
        assert_has(
            &ReplCommand::parse(&line).unwrap_err().to_string(),
            "nests more than",
        );
    }
}

#[test]
fn printing_never_changes_the_game() {
    let mut session = session();
    let random = ask(&mut session, "print hurt(player, 30)\nprint random()");
    assert_eq!(ask(&mut session, "print random()"), random);
    assert_eq!(ask(&mut session, "PRINT player.health"), "100");
}

#[test]
fn a_cvar_set_after_map_is_there_for_the_spawn() {
    let answer = ask(
        &mut session(),
        "map sample\nplayer god\nset deathmatch 2\nprint deathmatch",
    );
    assert_eq!(answer, "2");
}

#[test]
fn entities_are_filtered_by_their_own_fields() {
    let answer = ask(
        &mut session(),
        "entities where health > 0 && self != player",
    );
    assert_eq!(answer.lines().count(), 1);
    assert_has(&answer, "(monster_guard) at ");
}

#[test]
fn completion_knows_what_each_place_takes() {
    let session = session();
    for (line, completed) in [
        ("reverse-c", "reverse-continue"),
        ("break guard_wi", "break guard_wind_up"),
        ("list comb", "list combat.qc"),
        ("print 1+killed_m", "print 1+killed_monsters"),
        ("player.max_h", "player.max_health"),
        (
            "p find(classname, \"func_pl",
            "p find(classname, \"func_plat",
        ),
        ("player tel", "player teleport"),
        ("set skil", "set skill"),
    ] {
        let (start, candidates) = session.complete(line);
        assert_eq!(
            format!("{}{}", &line[..start], candidates.join("|")),
            completed
        );
    }
}

#[test]
fn every_example_in_the_help_parses() {
    let mut session = session();
    let overview = ask(&mut session, "help");
    let names = overview.lines().filter_map(|line| line.split(' ').next());
    for name in names.filter(|name| name.starts_with(char::is_lowercase)) {
        let page = ask(&mut session, &format!("help {name}"));
        let example = page.split_once("Example: ").unwrap().1;
        assert!(
            example.starts_with(name) && ReplCommand::parse(example).is_ok(),
            "{page}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1000, ..Default::default() })]

    #[test]
    fn no_line_panics_or_reaches_the_terminal_raw(
        line in r#"(print |break |list |watch |entity |let |help |)(player|hurt|#|[-+.,()"'\\x:=!& 019]|origin|_z|é|\x1b|\u{2003}|//){0,10}"#,
    ) {
        let mut session = session();
        prop_assert!(line.is_char_boundary(session.complete(&line).0));
        let shown = attempt(&mut session, &line).unwrap_or_else(|error| error.to_string());
        prop_assert!(!shown.contains('\x1b'));
    }
}
