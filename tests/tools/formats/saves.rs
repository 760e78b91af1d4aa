use qcvm_world::{Save, field};

use super::sample_world;
use crate::support::Sandbox;

/// With `walk.sav`, from part of the way through the sample's walk.
fn saved() -> (Sandbox, String) {
    let sandbox = Sandbox::empty();
    sandbox
        .qcvm("run --ticks 200 --skill 2 --save walk.sav")
        .succeeds();
    let text = sandbox.read("walk.sav");
    (sandbox, text)
}

/// What loading a save and saving at once gives, and what was said meanwhile.
fn resaved(sandbox: &Sandbox, contents: impl AsRef<[u8]>) -> (String, String) {
    sandbox.write("in.sav", contents);
    let run = sandbox.qcvm("run --load in.sav --ticks 0 --save out.sav");
    (sandbox.read("out.sav"), run.succeeds().errors)
}

#[test]
fn a_save_comes_back_as_it_was() {
    let (sandbox, text) = saved();
    let lines: Vec<&str> = text.lines().collect();
    assert_eq!([lines[0], lines[18], lines[19]], ["5", "2", "sample"]);
    // Linking works boxes out again, from rounded origins.
    let steady = |text: &str| -> Vec<String> {
        let kept = text.lines().filter(|line| !line.starts_with("\"absm"));
        kept.map(str::to_owned).collect()
    };
    assert_eq!(steady(&resaved(&sandbox, &text).0), steady(&text));
    let played = sandbox.qcvm("run --load walk.sav --ticks 72 --json").json();
    assert!((played["time"].as_f64().unwrap() - (1.2 + 272.0 / 72.0)).abs() < 1e-4);
}

#[test]
fn the_habits_of_other_engines_change_nothing() {
    let (sandbox, text) = saved();
    let text = text.replace("\"netname\" \"player\"", "\"netname\" \"two\nlines\"");
    let mut lines: Vec<&[u8]> = text.lines().map(str::as_bytes).collect();
    (lines[1], lines[18], lines[19]) = (b"\x90\xd3\x00{\"\x91_kills", b"2.000000", b"SAMPLE");
    lines.push(b"/*\nsv.lightstyles 70 \"az\" }\n*/");
    let expected = resaved(&sandbox, &text).0;
    assert!(expected.contains("two\nlines"));
    assert_eq!(resaved(&sandbox, lines.join(&b"\r\n"[..])).0, expected);
}

#[test]
fn what_the_progs_lacks_is_named_and_left_out() {
    let (sandbox, text) = saved();
    let text = text.replacen("{\n", "{\n\"cheese\" \"1\"\n", 1)
        + "{\n\"wad\" \"c:\\q\\\"\n\"hat\" \"1\"\n\"think\" \"Dance\"\n\"alpha\" \"0.5\"\n}\n";
    let (again, errors) = resaved(&sandbox, text);
    for part in ["globals", "cheese", "fields", "hat", "functions", "Dance"] {
        assert!(errors.contains(part), "{errors}");
    }
    assert!(again.ends_with("\"alpha\" \"0.500000\"\n}\n"));
}

#[test]
fn slots_beyond_the_save_are_dropped() {
    let mut world = sample_world();
    world.start("sample").unwrap();
    let text = String::from_utf8(world.save().unwrap()).unwrap();
    let header = &text[..text.find('{').unwrap()];
    let short = format!("{header}{{\n}}\n{{\n\"modelindex\" \"1\"\n}}\n{{\n\"health\" \"9\"\n}}\n");
    let save = Save::parse(short.as_bytes(), "short").unwrap();
    world.start_from_save(&save).unwrap();
    assert_eq!(world.entity_count(), 2);
    world.tick().unwrap();
    let entity = world.spawn().unwrap();
    assert_eq!((entity.0, world.classname(entity)), (2, &b""[..]));
}

#[test]
fn a_damaged_save_is_an_error_and_spoils_no_file() {
    let (sandbox, text) = saved();
    for (contents, problem) in [
        ("", "not a saved game"),
        ("6\nid1\n", "version 6"),
        ("5\ntitle\n1\nx\n", "line 4"),
        (&text[..text.len() - 3], "no closing"),
        (
            &text.replace("\"other\" \"", "\"other\" \"900"),
            "is entity 900",
        ),
    ] {
        sandbox.write("bad.sav", contents);
        let run = sandbox.qcvm("run --load bad.sav --save walk.sav");
        run.fails(2, &["bad.sav", problem]);
    }
    let crowd = sandbox.qcvm("run --players 2 --save walk.sav");
    crowd.fails(2, &["one player"]);
    assert_eq!(sandbox.read("walk.sav"), text);
}

#[test]
fn a_late_spawn_function_may_precache() {
    let mut world = sample_world();
    world.start("sample").unwrap();
    let monster = world.entities().map(|entity| world.classname(entity));
    let classname = monster.filter(|name| name.starts_with(b"monster_")).last();
    let (classname, entity) = (classname.unwrap().to_vec(), world.spawn().unwrap());
    world.set_key(entity, b"classname", &classname).unwrap();
    let early = world.clone();
    assert!(world.run_late_spawn_function(entity).unwrap());
    assert!(world.get(entity, field::HEALTH) > 0.0);
    for mut world in [early, world] {
        let refusal = world.run_spawn_function(entity).unwrap_err();
        assert!(refusal.to_string().contains("too late"));
    }
}
