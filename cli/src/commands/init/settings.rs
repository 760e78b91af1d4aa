//! What goes into a new `qcvm.toml`: a program that loads, and a level that it can play.

use std::path::{Path, PathBuf};

use qcvm_harness::disk::{is_source_list, shown};
use qcvm_harness::run::{Compiler, PROGRAM, PROJECT_FILE, find_program};
use qcvm_harness::testing::Scenario;
use qcvm_harness::world::{Assets, Files};
use qcvm_harness::{Description, Result};

use super::{Arguments, FIRST_SCENARIO, Log, SPARE_LEVEL, try_tests};
use crate::failure::complain;
use crate::flags::ProjectFlags;

/// Writes the file, unless there is one. Says whether the first scenario is to play a level.
pub fn write(arguments: &Arguments, flags: &ProjectFlags, log: &mut Log) -> Result<bool> {
    if log.keeps(PROJECT_FILE) {
        return Ok(!flags.context("test")?.defaults()?.map.is_empty());
    }
    let above = Files::find_on_disk("..".as_ref(), "id1").map(|_| "..".into());
    let mut chosen = Description {
        progs: arguments.program.clone().or(find_program(".".as_ref())),
        basedir: arguments.base_directory.clone().or(above),
        game: vec![".".into()],
        compiler: Compiler {
            writes_nothing: true,
            ..flags.compiler()
        },
        ..Description::default()
    };
    if arguments.program.is_none() {
        prefer_what_loads(&mut chosen);
    }
    let map = match &arguments.map {
        None => find_map(chosen.basedir.as_deref())?,
        typed => typed.clone(),
    };
    chosen.map = Vec::from_iter(map);
    if chosen.map.is_empty() {
        log.write_spare_level()?;
        use_spare_level(&mut chosen)?;
    }
    let lines = [
        line("progs", chosen.progs.as_deref(), "src/progs.src"),
        line("basedir", chosen.basedir.as_deref(), "../quake"),
        line("game", chosen.game.first().map(PathBuf::as_path), "."),
        line("map", chosen.map.first().map(Path::new), "start"),
    ];
    let text = include_str!("templates/qcvm.toml").replace("{settings}", &lines.join("\n"));
    log.write(PROJECT_FILE, text.as_bytes())?;
    Ok(!chosen.map.is_empty())
}

fn line(key: &str, path: Option<&Path>, example: &str) -> String {
    let Some(path) = path.map(shown) else {
        return format!("# {key} = \"{example}\"");
    };
    let path = path
        .strip_prefix("./")
        .filter(|rest| !rest.is_empty())
        .unwrap_or(&path);
    format!("{key} = {}", toml::Value::from(path))
}

/// Many modders compile in a window, and have no compiler on their path or only an old one.
fn prefer_what_loads(chosen: &mut Description) {
    if chosen.progs.as_deref().is_some_and(is_source_list)
        && let Some(compiled) = Files::find_on_disk(".".as_ref(), PROGRAM)
        && let Err(error) = chosen.clone().load()
    {
        let error = error.to_string();
        let reason = error.lines().next().unwrap_or_default();
        complain(
            "note",
            format!("tests will play progs.dat, so compile before you run them: {reason}"),
        );
        chosen.progs = Some(compiled);
    }
}

/// The mod's own levels come first, since a CI job has those too.
fn find_map(base: Option<&Path>) -> Result<Option<String>> {
    let base_game = base.and_then(|base| Files::find_on_disk(base, "id1"));
    for folder in [".".into()].into_iter().chain(base_game) {
        let mut files = Files::default();
        files.add_folder(&folder)?;
        let (mut names, assets) = (files.map_names(), Assets::from(files));
        names.sort_by_key(|name| name != "start");
        // The others are models, such as those of ammunition boxes.
        let is_level = |name: &String| {
            assets.map(name).is_ok_and(|map| {
                (map.entities().iter()).any(|block| block.classname() == b"info_player_start")
            })
        };
        if let Some(name) = names.into_iter().find(is_level) {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// A program that is not a game plays no level, and can still have tests.
fn use_spare_level(chosen: &mut Description) -> Result {
    chosen.map = vec![SPARE_LEVEL.into()];
    // If it does not load, the trial of the finished project says why.
    let Ok(setup) = chosen.clone().load() else {
        return Ok(());
    };
    let first = Scenario::parse(
        include_bytes!("templates/first.qct"),
        FIRST_SCENARIO.as_ref(),
    )?;
    let note = match try_tests(&setup, vec![first]) {
        Ok(()) => format!(
            "there is no map here, so tests play {SPARE_LEVEL}; for Quake's own, {}",
            Files::BASE_ADVICE
        ),
        Err(error) => {
            chosen.map.clear();
            format!("the first test has no level, since on {SPARE_LEVEL}, {error}")
        }
    };
    complain("note", note);
    Ok(())
}
