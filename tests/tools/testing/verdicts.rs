//! A green test means that the mod works: what cannot fail, or does nothing, is red.

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use qcvm_harness::Description;
use qcvm_harness::testing::{Scenario, Suite, SuiteOptions};
use qcvm_test_support::assembler::Assembler;

use super::{Sandbox, assert_each_fails, assert_each_passes, project};

#[test]
fn a_name_that_the_game_lacks_fails_with_the_near_one() {
    assert_each_fails(&[
        (
            "expect count(classname, \"monster_gaurd\") == 0",
            "`monster_guard`",
        ),
        ("expect !find(targetname, \"gat\")", "`gate`"),
        ("expect !find(world, targetname, \"gat\")", "`gate`"),
        ("expect player.classname != \"palyer\"", "`player`"),
        (
            "wait until !count(where classname == \"func_dor\")",
            "`func_door`",
        ),
        ("expect always player.health || player.helth", "`health`"),
        ("expect player.health || player.time", "no field `time`"),
        ("let n = 1 || helth\ntick", "`health`"),
        ("set skil 3\ntick", "`skill`"),
        ("set skill hard\ntick", "as 0"),
        (
            "expect no sound \"sound/sample/shot.wav\"",
            "`sample/shot.wav`",
        ),
        (
            "expect sound \"sample/shoot.wav\" at most 2 times",
            "`sample/shot.wav`",
        ),
        ("expect no level \"sampel\"", "`sample`"),
        (
            "expect no print \"The buton clicks.\"",
            "`The button clicks.`",
        ),
        ("expect no findings nan in bprint", "is a builtin"),
        ("expect no findings stuck-in-solid in hurt", "about a level"),
        ("spawn item_health target player.netnam", "`netname`"),
    ]);
}

#[test]
fn asking_for_none_of_a_real_thing_passes() {
    assert_each_passes(&[
        "let key = find(classname, \"item_key\")\ncall remove(key)\nexpect !find(classname, \"item_key\")
         let none = find(classname, \"item_key\")\nexpect none == world && !none",
        "expect no sound \"Sample/Shot.wav\"\nexpect no print \"The gate slides\"",
        "expect no print \"player finds a secret\"\nexpect no print \"completed: 2.\"",
        "spawn item_health targetname mine\ncall remove(spawned)\nexpect count(targetname, \"mine\") == 0",
        "set a_cvar_from_a_config 1\ntick",
        "expect always player.health == 100",
        "expect no findings stuck-in-solid\nexpect no findings fell-out-of-level",
    ]);
}

#[test]
fn a_check_that_cannot_be_false_fails() {
    assert_each_fails(&[
        ("expect shoot", "only names a function"),
        ("expect tick == 0 && health", "only names a field"),
        ("wait until player", "always there"),
        ("expect \"sample/shot.wav\"", "only a text"),
        ("expect player.health == 5 || 100", "is a constant"),
        ("expect player.items | ITEM_KEY", "sets bits"),
        ("expect 0 < player.health < 50", "do not chain"),
        ("expect player.health == player.health", "are the same"),
        ("expect always player.health == 5", "no tick followed"),
        ("player.health = 100", "checks nothing"),
        ("", "checks nothing"),
    ]);
}

#[test]
fn an_entity_that_is_not_there_has_no_fields() {
    let none = "let none = find(health, 12345)";
    let gone = "let key = find(classname, \"item_key\")";
    assert_each_fails(&[
        ("expect find(health, 12345).health == 0", "matches nothing"),
        (
            &format!("{none}\nwait until none.health <= 0 within 1s"),
            "matched nothing",
        ),
        (
            &format!("{none}\nexpect player.enemy == none"),
            "matched nothing",
        ),
        (&format!("{none}\ncall hurt(none, 5)"), "matched nothing"),
        (
            &format!("{gone}\ncall remove(key)\nspawn item_health\nexpect key.health == 0"),
            "(item_key) of sample",
        ),
        (
            &format!("{gone}\ncall changelevel(\"sample\")\ntick 2\nexpect key.health == 0"),
            "another's now",
        ),
    ]);
    assert_each_passes(&[
        "player attack 1\nwait until find(where attack_time > 0).health == 100 within 1s",
        "let own = player\ncall changelevel(\"sample\")\ntick 2\nexpect own.health == 100",
        &format!(
            "{gone}\ncall remove(key)\nexpect key.solid == 0\nspawn item_health\nexpect spawned != key"
        ),
    ]);
}

#[test]
fn a_line_that_does_not_do_all_that_it_says_fails() {
    let stray = "spawn trigger_teleport origin player.origin target nowhere\nplayer.items = ITEM_KEY\ntick 5";
    assert_each_fails(&[
        ("break PlayerPreThink\nwait 1s", "cut this short"),
        (
            "break PlayerPreThink\nwait until tick == 5",
            "cut this short",
        ),
        ("player attack 1\nexpect no sound", "none was played"),
        ("player god\nmap sample\ntick", "loses `player god`"),
        ("let n = 1\nset skill 2\ntick", "already spawned"),
        ("tick\nset coop 1\ntick", "already spawned"),
        (stray, "objerror removed"),
        (
            "spawn monster_guard origin '0 0 -2000'\nwait 1s\nexpect no findings stuck-in-solid",
            "inside a wall",
        ),
    ]);
    assert_each_passes(&[
        "player attack 1\ntick\nexpect sound \"sample/shot.wav\"\nplayer attack 0",
        "tick\nset deathmatch 1\ncall changelevel(\"sample\")\ntick 2\nexpect deathmatch",
        &format!("{stray}\ntick\nexpect error \"leads nowhere\""),
        &format!("{stray}\nexpect no findings nan"),
    ]);
}

#[test]
fn a_wait_fails_when_the_game_ends_in_it() {
    // The sample has no `localcmd`, so its `changelevel` stands in.
    let sandbox = project("call changelevel(\"quit\\n\")\ntest a\nwait 1s\ntest b\ncontinue");
    let outcome = sandbox.qcvm("test --builtin 70=localcmd");
    outcome.shows(1, &["the game ended before", "1 passed; 1 failed"]);
}

#[test]
fn entity_text_and_the_rules_about_it_reach_the_scenarios_map() {
    let sandbox = project("test a\nexpect no findings dangling-target");
    let entities = "{\"classname\" \"worldspawn\"} {\"classname\" \"info_player_start\" \"origin\" \"0 0 25\" \"target\" \"lost\"}";
    sandbox.write("b.ent", entities);
    // With a `start`, that is the map of a run that names none.
    std::fs::copy(
        sandbox.path("maps/sample.bsp"),
        sandbox.path("maps/start.bsp"),
    )
    .unwrap();
    sandbox.qcvm("test").succeeds();
    sandbox
        .qcvm("test --ent b.ent")
        .shows(1, &["\"lost\"", "--map sample"]);
    sandbox
        .qcvm("test --ent b.ent --map start")
        .fails(2, &["the tests play sample"]);
}

#[test]
fn an_inputs_header_is_applied_or_refused() {
    let sandbox = project(
        "test applied\ninput a.input\nwait 1s\nexpect tick == 20 && deathmatch == 2
         test late\ntick\ninput a.input\ntick
         test contradicted\nrate 10\ninput a.input\ntick
         test overridden\ninput a.input\nrate 10\nwait 1s\nexpect tick == 10",
    );
    let record =
        "run --map sample --rate 20 --seed 7 --deathmatch 2 --ticks 5 --record tests/a.input";
    sandbox.qcvm(record).succeeds();
    let reasons = [
        "seed 7, and the level has spawned",
        "rate 20, and an earlier line",
        "2 passed; 2 failed",
    ];
    sandbox.qcvm("test").shows(1, &reasons);
    let tests = &sandbox
        .qcvm("test --filter applied --seeds 3 --json")
        .json()["tests"];
    assert_eq!(tests.as_array().unwrap().len(), 1);
    assert_eq!(tests[0]["seed"], 7);
}

#[test]
fn seeds_and_rates_repeat_no_pinned_test_and_skip_no_snapshot() {
    let sandbox =
        project("test a\nseed 5\nrate 10\ntick\nsnapshot a\ntest b\nseed 6\ntick\nsnapshot b");
    let lines = [
        "a [seed 5, rate 10] ... FAILED",
        "b [seed 6, rate 20] ... ok",
        "b [seed 6, rate 72] ... FAILED",
        "1 passed; 2 failed",
    ];
    sandbox.qcvm("test --seeds 3 --rates 20").shows(1, &lines);
    sandbox
        .qcvm("test --filter qct --filter zzz")
        .fails(2, &["`zzz` matches none"]);
}

#[test]
fn a_quakec_function_that_cannot_fail_is_named_and_not_counted() {
    let sandbox = Sandbox::empty();
    let program = Assembler::new(
        "builtin error=10; float failed
        function note; STORE_F 1 failed; DONE
        function refuse; call error 'no'; DONE
        function test_idle; call note; DONE
        function test_real; IFNOT failed 2; CALL0 refuse; DONE",
    );
    sandbox.write("progs.dat", program.bytes());
    let outcome = sandbox.qcvm("test").shows(0, &["test_real", "1 passed"]);
    outcome.fails(0, &["not run as tests", "test_idle"]);
}

#[test]
fn a_failure_names_the_entity_that_it_is_about() {
    let sandbox = project(
        "let guard = find(classname, \"monster_guard\")
         test a\nexpect player.health == 100 && guard.enemy == player
         test b\nexpect always guard.health == 1\ntick
         test c\nwait until player.enemy == guard within 1 tick
         test d\nexpect guard.health == 60 && player.health == 1
         test e\nexpect tick == 1",
    );
    let report = sandbox.qcvm("test --json").json();
    let entity = |test: usize| report["tests"][test]["failure"]["entity"].as_u64();
    let guard = entity(0).filter(|&slot| slot > 1);
    assert!(guard.is_some());
    assert_eq!([1, 2, 3, 4].map(entity), [guard, guard, Some(1), None]);
}

/// Where each word of a line is that names something.
fn names_in(line: &str) -> Vec<std::ops::Range<usize>> {
    let is_letter = |letter: char| letter.is_ascii_alphabetic() || letter == '_';
    let words = line.split(|letter| !is_letter(letter));
    let starts = words.scan(0, |at, word| {
        Some((std::mem::replace(at, *at + word.len() + 1), word))
    });
    // The sample uses this word for a target that does not exist.
    let names =
        starts.filter(|(_, word)| word.len() > 2 && (*word != "nowhere" || line.contains("error")));
    names
        .map(|(start, word)| start..start + word.len())
        .collect()
}

#[test]
fn any_single_misspelling_in_the_samples_scenarios_fails_its_test() {
    let setup = Description::default().load().unwrap();
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let folder = std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/sample/game/tests"));
    let mut tried = 0;
    for (name, bytes) in qcvm_sample::TESTS
        .iter()
        .filter(|(name, _)| name.ends_with(".qct"))
    {
        let path = folder.join(std::path::Path::new(name).file_name().unwrap());
        let lines: Vec<&str> = str::from_utf8(bytes).unwrap().lines().collect();
        let passes = |lines: &[&str], filters: &[String]| {
            let options = SuiteOptions {
                filters: filters.to_vec(),
                ..SuiteOptions::default()
            };
            Scenario::parse(lines.join("\n").as_bytes(), &path).is_ok_and(|scenario| {
                let suite = Suite::new(&setup, vec![scenario], options).unwrap();
                suite.run(&|| ()).failures().count() == 0
            })
        };
        assert!(passes(&lines, &[]), "{name}");
        let mut filters = Vec::new();
        for (index, line) in lines
            .iter()
            .enumerate()
            .filter(|(_, line)| !line.starts_with("//"))
        {
            if let Some(title) = line.strip_prefix("test ") {
                filters = vec![title.to_owned()];
                continue;
            }
            for word in names_in(line) {
                // Dropping a text's first or last letter leaves a part of it, which is still printed.
                let at = word.start + 1 + random.next_u32() as usize % (word.len() - 2);
                let letter = b'a' + (random.next_u32() % 26) as u8;
                let mut wrong = line.as_bytes().to_vec();
                match random.next_u32() % 4 {
                    0 => _ = wrong.remove(at),
                    1 => wrong.insert(at, letter),
                    2 => wrong.swap(at, at + 1),
                    _ => wrong[at] = letter,
                }
                let (wrong, mut changed) = (String::from_utf8(wrong).unwrap(), lines.clone());
                if wrong != *line {
                    changed[index] = &wrong;
                    assert!(!passes(&changed, &filters), "{name}: {wrong}");
                    tried += 1;
                }
            }
        }
    }
    assert!(tried > 300, "{tried}");
}
