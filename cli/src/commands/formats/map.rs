//! `qcvm map`

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use qcvm_harness::OutputFile;
use qcvm_harness::formats::{self, Overview};
use qcvm_world::{Map, text};
use serde_json::{Value, json};

use super::SearchOptions;
use crate::display::safe_json;
use crate::failure::{Outcome, complain};

/// Summarises a level, or exports its entities, its logic or its geometry
#[derive(Args)]
#[command(after_help = "Examples:\n  qcvm map e1m1 --basedir quake\n  \
                        qcvm map mymap.bsp --graph logic.dot --obj mymap.obj")]
pub struct Arguments {
    /// A name such as e1m1, or the path of a .bsp
    name: String,
    /// Writes the entities as .ent text, or as JSON with --json or to a FILE.json
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    entities: Option<PathBuf>,
    /// Writes what triggers what, as Graphviz DOT
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    graph: Option<PathBuf>,
    /// Writes the geometry as Wavefront OBJ, with an object for each brush model
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    obj: Option<PathBuf>,
    /// Gives the summary or the entities as JSON
    #[arg(long)]
    json: bool,
    /// Entity text to use in place of the map's own
    #[arg(long = "ent", value_name = "FILE")]
    entity_file: Option<PathBuf>,
    /// Classnames to substitute: lines of OLD NEW
    #[arg(long = "replace", value_name = "FILE")]
    replacement_file: Option<PathBuf>,
    #[command(flatten)]
    search: SearchOptions,
}

pub fn execute(arguments: &Arguments) -> Outcome {
    let mut sources = arguments.search.sources();
    sources.map = Some(arguments.name.clone());
    sources.entity_file.clone_from(&arguments.entity_file);
    sources
        .replacement_file
        .clone_from(&arguments.replacement_file);
    let setup = sources.load()?;
    // The sample's program only stands in for a missing one, so what it lacks is no news.
    for note in setup.notes.iter().filter(|_| !setup.is_sample) {
        complain("note", note);
    }
    let map = setup.game.map(&setup.map)?;

    let mut exports = Vec::new();
    if let Some(path) = &arguments.entities {
        let named_json = path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("json"));
        exports.push(match arguments.json || named_json {
            true => (
                path,
                (safe_json(&formats::entity_json(&map), true) + "\n").into_bytes(),
            ),
            false => (path, formats::entity_text(&map)),
        });
    }
    if let Some(path) = &arguments.graph {
        exports.push((path, formats::trigger_graph(&map).into_bytes()));
    }
    if let Some(path) = &arguments.obj {
        exports.push((path, formats::wavefront(&map)?.into_bytes()));
    }
    if exports.is_empty() {
        return summarise(&map, arguments.json);
    }
    // Files go first, so that a closed pipe costs none of them.
    exports.sort_by_key(|(path, _)| *path == Path::new("-"));
    exports
        .iter()
        .try_for_each(|(path, contents)| write(path, contents))
}

fn write(path: &Path, contents: &[u8]) -> Outcome {
    let mut output = io::stdout().lock();
    match path == "-" {
        true if output.is_terminal() => output.write_all(text::readable(contents).as_bytes())?,
        true => output.write_all(contents)?,
        false => OutputFile::write_whole(path, contents)?,
    }
    Ok(())
}

fn summarise(map: &Map<'_>, as_json: bool) -> Outcome {
    let (overview, geometry) = (Overview::of(map), map.geometry()?);
    let (mins, maxs) = (geometry.models[0].mins, geometry.models[0].maxs);
    let faces: usize = geometry.models.iter().map(|model| model.faces.len()).sum();
    let mut output = io::stdout().lock();
    if as_json {
        let skills = overview.skills.iter().map(|counts| {
            let object = json!({ "monsters": counts.monsters, "secrets": counts.secrets });
            (counts.skill.to_owned(), object)
        });
        let object = json!({
            "map": map.name(),
            "format": geometry.format,
            "title": overview.title,
            "mins": mins.to_array(),
            "maxs": maxs.to_array(),
            "models": geometry.models.len(),
            "faces": faces,
            "entities": map.entities().len(),
            "skills": Value::Object(skills.collect()),
            "classes": overview.classes,
        });
        return Ok(writeln!(output, "{object}")?);
    }
    writeln!(output, "map       {}", text::name(map.name().as_bytes()))?;
    writeln!(output, "format    {}", geometry.format)?;
    writeln!(output, "title     {}", overview.title)?;
    writeln!(output, "bounds    {mins} to {maxs}")?;
    writeln!(
        output,
        "geometry  {faces} faces in {} models",
        geometry.models.len()
    )?;
    writeln!(output, "\nskill       monsters  secrets")?;
    for counts in &overview.skills {
        writeln!(
            output,
            "{:12}{:8}{:9}",
            counts.skill, counts.monsters, counts.secrets
        )?;
    }
    writeln!(output, "\n{} entities", map.entities().len())?;
    for (class, count) in &overview.classes {
        writeln!(output, "{count:6}  {class}")?;
    }
    Ok(())
}
