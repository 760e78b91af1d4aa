//! Files and options that would quietly give another result than the one that was meant.

use crate::support::Sandbox;

#[test]
fn a_word_for_a_number_and_a_class_that_nothing_has_are_named() {
    let sandbox = Sandbox::empty();
    sandbox
        .qcvm("run --set skill=hard")
        .fails(2, &["`skill`", "`hard`"]);
    sandbox.write("table", "monster_gaurd item_health");
    let ran = sandbox.qcvm("run --ticks 0 --replace table");
    ran.fails(0, &["table:1", "`monster_gaurd`", "`monster_guard`"]);
}

#[test]
fn a_demo_of_a_far_place_has_the_protocol_for_it() {
    let sandbox = Sandbox::empty();
    sandbox
        .qcvm("run --ticks 1 --save a.sav --demo a.dem")
        .succeeds();
    sandbox
        .qcvm("demo a.dem --json")
        .shows(0, &[r#""protocol":666"#]);
    let (save, player) = (sandbox.read("a.sav"), r#""classname" "player""#);
    let end = save.find(player).unwrap();
    let end = end + save[end..].find('}').unwrap();
    sandbox.write(
        "a.sav",
        [
            &save[..end],
            r#""origin" "5000 0 0" "movetype" "0""#,
            &save[end..],
        ]
        .concat(),
    );
    let run = "run --load a.sav --ticks 5 --demo a.dem";
    sandbox.qcvm(run).succeeds();
    sandbox
        .qcvm("demo a.dem --json")
        .shows(0, &[r#""protocol":999"#, r#""x":5000"#]);
    sandbox
        .qcvm(&format!("{run} --protocol 666"))
        .fails(0, &["wrong places"]);
}

#[test]
fn all_maps_means_a_mods_own_levels_if_it_has_any() {
    let sandbox = Sandbox::with_sample("id1");
    sandbox.write("mod/readme.txt", "");
    let maps = || {
        let description = qcvm_harness::Description {
            basedir: Some(sandbox.path("")),
            game: vec!["mod".into()],
            all_maps: true,
            ..Default::default()
        };
        let setup = description.load().unwrap();
        (setup.maps(), setup.notes().len())
    };
    assert_eq!(maps(), (vec!["sample".into()], 0));
    let map = std::fs::read(sandbox.path("id1/maps/sample.bsp")).unwrap();
    sandbox.write("mod/maps/one/keep.bsp", map);
    sandbox.write(
        "mod/maps/one/keep.ent",
        r#"{ "classname" "worldspawn" } { "classname" "info_player_start" }"#,
    );
    assert_eq!(maps(), (vec!["one/keep".into()], 1));
}
