//! The header of a recorded input, which says how to play it again.
//!
//! It is TOML in comments that start with `#:`, so whatever reads the lines of input still can.

use std::path::{Path, PathBuf};

use qcvm_world::text;

use super::description::Description;
use super::layer::Layer;
use super::opening::changed_cvars;
use super::project::parse_toml;
use super::setup::Setup;
use crate::disk::{has_extension, path_from, shown};
use crate::error::{Error, Result};

const MARK: &str = "#:";
const SIGNATURE: &str = "#: qcvm input ";
/// Version 1 has no header.
const VERSION: &str = "2";

/// The game and its folders are left out, since an input is for trying on other builds.
const KEYS: [&str; 17] = [
    "map",
    "load",
    "ent",
    "replace",
    "ticks",
    "rate",
    "seed",
    "players",
    "slots",
    "set",
    "skill",
    "coop",
    "deathmatch",
    "engine",
    "without",
    "builtin",
    "max-statements",
];

/// The header for a run on one of a set-up's maps. Its paths start at `folder`.
pub(crate) fn write(setup: &Setup, map: &str, ticks: u64, folder: &Path) -> Result<String> {
    let (given, world) = (setup.description(), setup.world());
    let relative = |path: &Option<PathBuf>| Some(path_from(folder, path.as_ref()?).into());
    let is_its_file = |typed: &&String| {
        let path = Path::new(typed);
        let is_named = path
            .file_stem()
            .is_some_and(|stem| stem.eq_ignore_ascii_case(map));
        is_named && has_extension(path, &["bsp"]) && path.is_file()
    };
    let file = given.map.iter().find(is_its_file);
    let cvars = changed_cvars(&world)?.into_iter();
    let description = Description {
        map: vec![file.map_or(map.to_owned(), |file| path_from(folder, file.as_ref()))],
        load: relative(&given.load),
        ent: relative(&given.ent),
        replace: relative(&given.replace),
        ticks: Some(ticks),
        rate: Some(world.settings().rate),
        seed: Some(world.settings().seed),
        players: Some(world.settings().players),
        slots: Some(world.settings().slot_count()),
        set: (cvars.map(|(name, value)| (name.to_owned(), text::decode(value)))).collect(),
        engine: Some(setup.engine()),
        without: given.without.clone(),
        builtin: given.builtin.clone(),
        max_statements: given.max_statements,
        ..Description::default()
    };
    let table = toml::Table::try_from(description)
        .map_err(|cause| Error::Usage(format!("cannot write the input's header: {cause}")))?;
    let mut header = format!("{SIGNATURE}{VERSION}\n");
    for (key, value) in table.iter().filter(|(key, _)| KEYS.contains(&key.as_str())) {
        let entry = match value.as_array().map(Vec::as_slice) {
            Some([]) => continue,
            Some([only]) => format!("{key} = {only}"),
            _ => format!("{key} = {value}"),
        };
        header.extend(entry.lines().map(|line| format!("{MARK} {line}\n")));
    }
    Ok(header)
}

/// What the header of an input file asks for, which is nothing if it has none.
pub(crate) fn read(contents: &str, path: &Path) -> Result<Description> {
    let mut lines = contents.lines().map(str::trim);
    let is_comment = |line: &&str| line.is_empty() || line.starts_with(['#', '/']);
    let comments: Vec<&str> = lines.by_ref().take_while(is_comment).collect();
    let Some(version) = (comments.iter()).find_map(|line| line.strip_prefix(SIGNATURE)) else {
        return Ok(Description::default());
    };
    let fault = |problem: String| {
        let problem = text::name(problem.as_bytes());
        Error::Usage(format!("{}: in the header, {problem}", shown(path)))
    };
    if version != VERSION {
        return Err(fault(format!(
            "the version is {version}, and this qcvm reads {VERSION}; use a newer qcvm"
        )));
    }
    // Other lines become blank ones, so that messages have the file's own line numbers.
    let entries = comments.iter().map(|line| match line.strip_prefix(MARK) {
        Some(entry) if !line.starts_with(SIGNATURE) => entry.strip_prefix(' ').unwrap_or(entry),
        _ => "",
    });
    let mut layer = Layer::default();
    for (key, value) in &parse_toml(&entries.collect::<Vec<_>>().join("\n"), path)? {
        if !KEYS.contains(&key.as_str()) {
            let suggestion = text::suggestion(key, KEYS);
            return Err(fault(format!("`{key}` is not a key{suggestion}")));
        }
        layer.insert(key, value).map_err(fault)?;
    }
    Ok(layer.read::<Description>().map_err(fault)?.found_in(path))
}
