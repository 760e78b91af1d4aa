//! `qcvm files --needed-by` and `--unused`.

use qcvm_test_support::map;
use serde_json::json;

use super::{game, mesh};
use crate::support::Sandbox;

const CLASSES: &str = "
    function bell; call precache_sound 'bell.wav'; call precache_sound 'misc/talk.wav'
    function light; function change_music; function change_sky";

/// A mod with two maps, of which `fancy` has a sky, music, coloured light, and a bell on Hard.
fn pack() -> Sandbox {
    let sandbox = game(CLASSES, &[]);
    let text = r#"{ "classname" "worldspawn" "_sky" "dusk_" "sounds" "42" }
        { "classname" "info_player_start" "origin" "0 -800 25" }
        { "classname" "light" "_color" "1 0 0" }
        { "classname" "bell" "spawnflags" "768" }
        { "classname" "change_music" "sounds" "43" }
        { "classname" "change_sky" "netname" "dawn_" }"#;
    sandbox.write("mod/maps/fancy.bsp", map::level(map::Format::Bsp29, text));
    let files = "sound/ping.wav sound/spare.wav music/track43.mp3 music/track44.ogg \
                 gfx/env/dusk_up.png gfx/env/dawn_up.tga gfx/env/noon_up.tga \
                 textures/fancy/wall.tga readme.txt";
    sandbox.write("mod/absent.mdl", mesh(3, 1, 1));
    (files.split(' ')).for_each(|name| sandbox.write(&format!("mod/{name}"), ""));
    sandbox
}

#[test]
fn a_release_needs_what_any_mode_loads_beyond_quakes_own() {
    let sandbox = pack();
    let outcome = sandbox.qcvm("files --game mod --needed-by fancy");
    let outcome = outcome.fails(1, &["the release lacks 8 files"]);
    assert_eq!(
        Vec::from_iter(outcome.output.lines().skip(1)),
        [
            "found    absent.mdl",
            "found    gfx/env/dawn_up.tga",
            "missing  gfx/env/dusk_bk.tga  (skybox in fancy)",
            "missing  gfx/env/dusk_dn.tga  (skybox in fancy)",
            "missing  gfx/env/dusk_ft.tga  (skybox in fancy)",
            "missing  gfx/env/dusk_lf.tga  (skybox in fancy)",
            "missing  gfx/env/dusk_rt.tga  (skybox in fancy)",
            "found    gfx/env/dusk_up.png",
            "found    maps/fancy.bsp",
            "missing  maps/fancy.lit  (coloured light in fancy)",
            "missing  music/track42.ogg  (music in fancy)",
            "found    music/track43.mp3",
            "found    progs.dat",
            "missing  sound/bell.wav  (bell in fancy)",
            "found    sound/ping.wav",
            "found    textures/fancy/wall.tga",
        ]
    );
}

#[test]
fn a_file_of_quakes_is_needed_where_the_mod_replaces_it() {
    let sandbox = pack();
    sandbox.write("mod/progs/player.mdl", mesh(3, 1, 1));
    let outcome = sandbox.qcvm("files --game mod --needed-by start --json");
    let entry = json!({
        "file": "progs/player.mdl", "missing": false, "purpose": "info_player_start", "map": "start"
    });
    let needed = outcome.succeeds().json();
    assert!(needed.as_array().unwrap().contains(&entry), "{needed:#}");
}

#[test]
fn unused_files_are_those_of_known_kinds_that_no_map_needs() {
    let sandbox = pack();
    let outcome = sandbox.qcvm("files --game mod --unused").succeeds();
    assert_eq!(
        outcome.output,
        "gfx/env/noon_up.tga\nmusic/track44.ogg\nsound/spare.wav\n"
    );
    let outcome = sandbox.qcvm("files --game mod --unused --needed-by start --json");
    let unused = outcome.succeeds().json();
    assert!(
        unused
            .as_array()
            .unwrap()
            .contains(&json!("maps/fancy.bsp"))
    );
    let mistyped = sandbox.qcvm("files --game mod --needed-by fancey");
    mistyped.fails(2, &["cannot find map `fancey`"]);
}
