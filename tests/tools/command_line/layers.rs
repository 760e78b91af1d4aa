//! Which game a command gets, and how flags, an input's header and `qcvm.toml` merge.

use crate::support::Sandbox;

fn mod_folder() -> Sandbox {
    let sandbox = Sandbox::with_sample(".");
    let level = std::fs::read(sandbox.path("maps/sample.bsp")).unwrap();
    sandbox.write("maps/other.bsp", level);
    sandbox
}

/// The cvars that a level spawns with.
fn cvars(sandbox: &Sandbox, flags: &str, names: &[&str]) -> Vec<String> {
    sandbox
        .qcvm(&format!("run --ticks 0 --record a.input {flags}"))
        .succeeds();
    let header: toml::Table = sandbox
        .read("a.input")
        .replace("#: qcvm", "#")
        .replace("#:", "")
        .parse()
        .unwrap();
    let value = |name: &&str| header["set"][*name].as_str().unwrap().to_owned();
    names.iter().map(value).collect()
}

#[test]
fn a_bare_command_uses_the_game_in_the_folder_and_says_so() {
    let sandbox = mod_folder();
    sandbox.write(
        "tests/a.qct",
        "map other\ntest a\nexpect player.health == 100",
    );
    for command in [
        "run --map other --ticks 1",
        "check --all-maps",
        "test",
        "playtest --map other --runs 1 --ticks 1 --out found",
    ] {
        sandbox.qcvm(command).shows(0, &["Using ./progs.dat.\n"]);
    }
    for command in ["call floor 1.5", "disasm hurt", "inspect", "repl"] {
        sandbox.qcvm(command).fails(0, &["using ./progs.dat"]);
    }
    sandbox
        .qcvm("diff progs.dat --map other --ticks 1")
        .shows(0, &["B: ./progs.dat", "equal"]);
    sandbox.qcvm("map other").shows(0, &["other"]);
    sandbox.qcvm("files maps/other.bsp").shows(0, &["wins"]);
    sandbox
        .qcvm("check --sample")
        .shows(0, &["Using the sample game.", "1 map"]);
    sandbox
        .qcvm("run . --sample")
        .fails(2, &["both name a game"]);
    sandbox.write("qcvm.toml", "map = 'other'");
    sandbox
        .qcvm("check")
        .shows(0, &["./progs.dat, with the options in qcvm.toml"]);
}

#[test]
fn sources_with_no_program_are_not_taken_for_no_game() {
    let sandbox = Sandbox::empty();
    sandbox.write("src/progs.src", "../progs.dat");
    sandbox
        .qcvm("check --compiler absent")
        .fails(2, &["cannot find `absent`"]);
}

#[test]
fn cvars_merge_key_by_key_and_a_lower_layer_cancels_nothing() {
    let sandbox = mod_folder();
    sandbox.write("easy.cfg", "skill 0");
    sandbox.write(
        "qcvm.toml",
        "map = 'sample'\ncoop = true\nset = { skill = 2, temp1 = '7' }",
    );
    let names = ["skill", "temp1", "coop", "deathmatch"];
    for (flags, expected) in [
        ("", ["2", "7", "1", "0"]),
        ("--skill 0", ["0", "7", "1", "0"]),
        ("--set temp1=1", ["2", "1", "1", "0"]),
        ("--exec easy.cfg", ["0", "7", "1", "0"]),
        ("--deathmatch 2", ["2", "7", "0", "2"]),
    ] {
        assert_eq!(cvars(&sandbox, flags, &names), expected, "{flags}");
    }
}

#[test]
fn a_typed_level_or_input_replaces_what_belonged_to_the_files() {
    let sandbox = mod_folder();
    sandbox
        .qcvm("run --map sample --ticks 1 --save a.sav")
        .succeeds();
    sandbox.write("empty.ent", "{ \"classname\" \"nothing\" }");
    sandbox.write("late.input", "30 1 jump 1");
    sandbox.write(
        "qcvm.toml",
        "map = 'other'\nent = 'empty.ent'\nticks = 2\nbot = true\njson = true",
    );
    let resumed = sandbox
        .qcvm("run --load a.sav --input late.input")
        .succeeds()
        .json();
    assert_eq!(
        (&resumed["map"], &resumed["ticks"]),
        (&"sample".into(), &30.into())
    );
    assert_eq!(
        sandbox.qcvm("run --map sample").succeeds().json()["warnings"],
        0
    );
}

#[test]
fn the_files_folders_go_below_a_typed_game() {
    let sandbox = mod_folder();
    sandbox.write("old/progs.dat", "not a program");
    sandbox.write("qcvm.toml", "game = '.'\nmap = 'other'");
    sandbox
        .qcvm("run old")
        .fails(2, &["old/progs.dat", "damaged"]);
}

#[test]
fn a_mode_for_every_command_does_not_narrow_a_check() {
    let sandbox = mod_folder();
    for (project, modes) in [("skill = 1", 4..9), ("[check]\nskill = 1", 1..2)] {
        sandbox.write("qcvm.toml", project);
        let checked = sandbox.qcvm("check --map sample --json").succeeds().json();
        assert!(modes.contains(&checked["maps"][0]["modes"].as_array().unwrap().len()));
    }
}

#[test]
fn a_recording_says_how_to_play_it_again() {
    let sandbox = mod_folder();
    sandbox.write("a.cfg", "sv_gravity 300");
    sandbox.write("table.txt", "monster_guard -");
    sandbox.write("inputs/.keep", "");
    let options = "--map other --seed 9 --rate 50 --players 2 --coop --exec a.cfg --ticks 300";
    let record = "--bot --record inputs/a.input --trace a.trace";
    sandbox.qcvm(&format!("run {options} {record}")).succeeds();
    sandbox.write(
        "qcvm.toml",
        "map = 'sample'\nseed = 1\nticks = 5\nskill = 3",
    );
    sandbox
        .qcvm("run --input inputs/a.input --trace b.trace")
        .succeeds();
    assert!(sandbox.read("a.trace") == sandbox.read("b.trace"));
    let shorter = sandbox
        .qcvm("run --input inputs/a.input --ticks 7 --json")
        .json();
    assert_eq!(
        (&shorter["map"], &shorter["ticks"]),
        (&"other".into(), &7.into())
    );

    for (header, problem) in [
        ("#: qcvm input 3", "use a newer qcvm"),
        ("#: qcvm input 2\n#: sead = 1", "did you mean `seed`"),
        ("#: qcvm input 2\n#: progs = 'x'", "`progs` is not a key"),
        ("#: qcvm input 2\n#: seed = ", "b.input:2:"),
    ] {
        sandbox.write("b.input", header);
        sandbox.qcvm("run --input b.input").fails(2, &[problem]);
    }
}

#[test]
fn a_scenario_that_overrides_a_flag_says_so() {
    let sandbox = mod_folder();
    sandbox.write(
        "a.qct",
        "map sample\nseed 7\ntest a\nexpect player.health == 100",
    );
    let note = "`seed 7` at a.qct:2 overrides the command line";
    sandbox.qcvm("test a.qct --seed 3").fails(0, &[note]);
    assert_eq!(sandbox.qcvm("test a.qct --seed 7").succeeds().errors, "");
}

#[test]
fn an_archive_that_hides_a_newer_program_is_refused() {
    let sandbox = mod_folder();
    let program = std::fs::read(sandbox.path("progs.dat")).unwrap();
    sandbox.write("pak0.pak", crate::support::pak_of_program(&program));
    sandbox
        .qcvm("check --map sample")
        .shows(0, &["progs.dat in ./pak0.pak"]);
    sandbox.write("progs.dat", [&program[..], b"rebuilt"].concat());
    sandbox
        .qcvm("check --map sample")
        .fails(2, &["pak0.pak hides the newer ./progs.dat"]);
    sandbox.qcvm("check progs.dat --map sample").succeeds();
}
