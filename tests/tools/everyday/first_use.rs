//! What someone who has just installed qcvm sees.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

#[cfg(target_os = "linux")]
use crate::support::Outcome;
use crate::support::{Sandbox, assert_in_order, patch_constant};

fn command_names(sandbox: &Sandbox) -> Vec<String> {
    let help = sandbox.qcvm("--help").succeeds().output;
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = lines.map_while(|line| line.split_whitespace().next());
    let names: Vec<String> = names
        .filter(|name| *name != "help")
        .map(String::from)
        .collect();
    assert!(names.iter().any(|name| name == "run"), "{help}");
    names
}

#[test]
fn the_sample_runs_from_any_folder_without_a_warning() {
    let sandbox = Sandbox::empty();
    let ran = sandbox.qcvm("run").succeeds();
    assert_in_order(&ran.output, &["player reaches the exit.", "warnings   0"]);
    assert_eq!(ran.errors, "");
    assert_eq!(sandbox.qcvm("check").succeeds().errors, "");
}

#[test]
fn a_copy_of_the_old_program_is_played_with_the_files_of_the_new() {
    let sandbox = Sandbox::with_sample("mod");
    let program = fs::read(sandbox.path("mod/progs.dat")).unwrap();
    let other = patch_constant(&program, "PLAYER_HEALTH", 90.0);
    // With a base directory the copy would have a map, but no models.
    let level = fs::read(sandbox.path("mod/maps/sample.bsp")).unwrap();
    sandbox.write("quake/id1/maps/sample.bsp", level);
    for (old, options) in [
        ("old", ""),
        ("mod/old", ""),
        ("mod/old", "--basedir quake --map sample"),
    ] {
        let command = format!("diff {old}/progs.dat mod {options}");
        sandbox.write(&format!("{old}/progs.dat"), &program);
        sandbox.qcvm(&command).shows(0, &["equal"]);
        sandbox.write(&format!("{old}/progs.dat"), &other);
        (sandbox.qcvm(&command)).shows(1, &["health", "A: 90", "B: 100"]);
    }
}

#[test]
fn a_change_that_was_not_compiled_gives_a_warning() {
    let sandbox = Sandbox::with_sample(".");
    sandbox.write("src/player.qc", "");
    sandbox.write("tests/a.qct", "map sample\ntest a\ntick\n");
    assert_eq!(sandbox.qcvm("test").succeeds().errors, "");

    let program = File::options().write(true).open(sandbox.path("progs.dat"));
    let earlier = SystemTime::now() - Duration::from_secs(60);
    program.unwrap().set_modified(earlier).unwrap();
    let warning = "warning: src/player.qc is newer than ./progs.dat";
    sandbox.qcvm("test").fails(0, &[warning]);
    let search = sandbox.qcvm("diff . --bot --runs 1 --ticks 10");
    search.fails(0, &[warning, "A and B are the same program"]);
}

#[test]
fn every_help_ends_with_an_example_of_its_command() {
    let sandbox = Sandbox::empty();
    for name in command_names(&sandbox).into_iter().chain([String::new()]) {
        for flag in ["--help", "-h"] {
            let help = sandbox.qcvm(&format!("{name} {flag}")).succeeds().output;
            let mut last = help.trim_end().rsplit("\n\n").next().unwrap().lines();
            assert!(
                matches!(last.next(), Some("Example:" | "Examples:")),
                "{help}"
            );
            let starts: Vec<bool> = last
                .map(|line| line.starts_with(&format!("  qcvm {name}")))
                .collect();
            assert!(!starts.is_empty() && !starts.contains(&false), "{help}");
        }
    }
}

#[test]
fn each_shell_learns_every_command() {
    let sandbox = Sandbox::empty();
    // A shell asks for them as it starts, in whatever folder that is.
    let names = command_names(&sandbox);
    sandbox.write("qcvm.toml", "not TOML");
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = sandbox
            .qcvm(&format!("completions {shell}"))
            .succeeds()
            .output;
        for word in names
            .iter()
            .map(String::as_str)
            .chain(["basedir", "no-config"])
        {
            assert!(script.contains(word), "{shell} lacks {word}");
        }
    }
    sandbox
        .qcvm("completions cmd")
        .fails(2, &["cmd", "powershell"]);
}

#[test]
fn no_color_wins_over_a_request_for_colour() {
    let sandbox = Sandbox::empty();
    for arguments in ["test --sample --filter gate", "--help", "run --nonsense"] {
        let is_coloured = |no_color: &str| {
            let mut command = sandbox.command(arguments);
            let done = command
                .env("CLICOLOR_FORCE", "1")
                .env("NO_COLOR", no_color)
                .output()
                .unwrap();
            [done.stdout, done.stderr].concat().contains(&0x1b)
        };
        assert_eq!(
            [is_coloured(""), is_coloured("1")],
            [true, false],
            "{arguments}"
        );
    }
}

/// Windows has its installs in the registry, which `.ci/windows` tries.
#[cfg(target_os = "linux")]
#[test]
fn a_missing_base_directory_is_found_in_steam_but_never_used() {
    let (sandbox, home) = (
        Sandbox::with_sample("."),
        Sandbox::with_sample("my games/steamapps/common/Quake/Id1"),
    );
    let library = home.path("my games");
    let libraries = format!(r#""libraryfolders" {{ "0" {{ "path" {library:?} }} }}"#);
    home.write(".steam/steam/steamapps/libraryfolders.vdf", libraries);
    let manifest = r#""AppState" { "appid" "2310" "installdir" "Quake" }"#;
    home.write("my games/steamapps/appmanifest_2310.acf", manifest);
    sandbox.write("tests/a.qct", "map e1m1\ntest a\ntick\n");
    let errors =
        |arguments| Outcome::of(sandbox.command(arguments).env("HOME", home.path(""))).errors;

    let advice = format!(
        "pass --basedir '{}/steamapps/common/Quake'\n",
        library.display()
    );
    for arguments in ["run --map e1m1", "test", "check --map e1m1", "map e1m1"] {
        assert_eq!(errors(arguments).matches(&advice).count(), 1, "{arguments}");
    }
    assert!(!errors("run --quiet").contains("Steam"));
    sandbox.write("quake/id1/readme.txt", "");
    assert!(!errors("run --basedir quake --map e1m1").contains("Steam"));
}
