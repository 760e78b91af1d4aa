//! `qcvm init`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use qcvm_harness::disk::{OutputFile, folder_of, is_inside};
use qcvm_harness::run::{PROJECT_FILE, find_program};
use qcvm_harness::world::{Files, text};
use qcvm_harness::{Description, Error};

use crate::failure::{Outcome, complain};
use qcvm_harness::disk::shown;

/// Writes a qcvm.toml, a first scenario, a header of assertions and a CI job; overwrites nothing
#[derive(Args)]
#[command(after_help = "Example:\n  qcvm init --basedir ../quake --map e1m1")]
pub struct Arguments {
    /// A progs.src, a progs.dat or a game folder [default: look in this folder]
    #[arg(long = "progs", value_name = "GAME")]
    program: Option<PathBuf>,
    /// The folder that holds id1
    #[arg(long = "basedir", value_name = "DIR")]
    base_directory: Option<PathBuf>,
    /// The map for the first scenario [default: start, or the first that there is]
    #[arg(long, value_name = "MAP")]
    map: Option<String>,
}

fn setting(key: &str, path: Option<&Path>, example: &str) -> String {
    match path {
        Some(path) => format!(
            "{key} = {}",
            toml::Value::from(path.to_string_lossy().replace('\\', "/"))
        ),
        None => format!("# {key} = \"{example}\""),
    }
}

/// Nothing is compiled, so the maps are found through the folders alone.
fn choose_map(arguments: &Arguments, program: Option<&Path>) -> Outcome<Option<String>> {
    if arguments.map.is_some() {
        return Ok(arguments.map.clone());
    } else if program.is_none() && arguments.base_directory.is_none() {
        return Ok(Some(Description::default().load()?.map().to_owned()));
    }
    let base = arguments
        .base_directory
        .as_deref()
        .unwrap_or(Path::new(".."));
    let (mut files, mut own) = (Files::default(), Files::default());
    Files::find_on_disk(base, "id1").map_or(Ok(()), |folder| files.add_folder(&folder))?;
    own.add_folder(Path::new("."))?;
    let mut maps = [own.map_names(), files.map_names()].concat();
    // These are the models of ammunition and health boxes.
    maps.retain(|name| !name.starts_with("b_"));
    Ok(maps
        .iter()
        .find(|name| *name == "start")
        .or(maps.first())
        .cloned())
}

pub fn execute(arguments: &Arguments) -> Outcome {
    if let Some(missing) = [&arguments.program, &arguments.base_directory]
        .into_iter()
        .flatten()
        .find(|path| !path.exists())
    {
        return Err(Error::Usage(format!("cannot find {}", shown(missing))).into());
    }
    let found = find_program(Path::new("."));
    let program = arguments.program.clone().or(found);
    let program = program.as_deref().map(|path| {
        path.strip_prefix(".")
            .ok()
            .filter(|rest| rest.is_file())
            .unwrap_or(path)
    });
    let map = choose_map(arguments, program)?;
    let base = arguments.base_directory.as_deref();
    let lines = [
        setting("progs", program, "src/progs.src"),
        setting("basedir", base, "../quake"),
        // Beside a base directory, the program's own folder is not searched for maps.
        setting("game", base.map(|_| Path::new(".")), "."),
        setting("map", map.as_deref().map(Path::new), "start"),
    ];
    let configuration =
        include_str!("templates/qcvm.toml").replace("{settings}", &lines.join("\n"));
    let scenario = match &map {
        Some(map) => {
            include_str!("templates/first.qct").replace("{map}", &text::quoted(map.as_bytes()))
        }
        None => include_str!("templates/no_level.qct").to_owned(),
    };
    let files = [
        (PROJECT_FILE, configuration.as_str()),
        ("tests/first.qct", &scenario),
        ("tests/assert.qc", include_str!("templates/assert.qc")),
        (
            ".github/workflows/qcvm.yml",
            include_str!("templates/workflow.yml"),
        ),
    ];
    let mut report = String::new();
    for (name, contents) in files {
        let path = Path::new(name);
        if path.symlink_metadata().is_ok() {
            report += &format!("kept  {name}\n");
            continue;
        }
        if let Some(link) = path
            .ancestors()
            .find(|part| part.is_symlink() && !is_inside(part, Path::new(".")))
        {
            let problem = format!(
                "cannot write {name}: {} is a link out of the project",
                shown(link)
            );
            return Err(Error::Usage(problem).into());
        }
        std::fs::create_dir_all(folder_of(path)).map_err(|cause| Error::Write {
            file: name.into(),
            cause,
        })?;
        OutputFile::write_whole(path, contents.as_bytes())?;
        report += &format!("wrote {name}\n");
    }
    if program.is_none() {
        complain(
            "note",
            format!("there is no progs.src or progs.dat here; set `progs` in {PROJECT_FILE}"),
        );
    } else if map.is_none() {
        complain(
            "note",
            format!(
                "there is no map here, so the first test has no level; set `basedir` in {PROJECT_FILE}"
            ),
        );
    }
    Ok(writeln!(io::stdout(), "{report}Now run `qcvm test`.")?)
}
