//! `qcvm map`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::Args;
use qcvm_harness::Description;
use qcvm_harness::disk::{OutputPath, Outputs};
use qcvm_harness::formats::{self, Overview};
use qcvm_harness::world::{Map, text};
use serde_json::{Value, json};

use merge::Merge;
use qcvm_harness::run::keep_higher;
use serde::Deserialize;

use crate::failure::Outcome;
use crate::flags::{Context, SearchFlags};
use crate::render::safe_json;

/// Summarises a level, or exports its entities, its logic or its geometry
#[derive(Args)]
#[command(after_help = "Examples:\n  qcvm map e1m1 --basedir quake\n  \
                        qcvm map mymap.bsp --graph logic.dot --obj mymap.obj")]
pub struct Arguments {
    /// A name such as e1m1, or the path of a .bsp
    name: String,
    #[command(flatten)]
    options: Options,
    /// Entity text to use in place of the map's own
    #[arg(long, value_name = "FILE")]
    ent: Option<PathBuf>,
    /// Classnames to substitute: lines of OLD NEW
    #[arg(long, value_name = "FILE")]
    replace: Option<PathBuf>,
    #[command(flatten)]
    search: SearchFlags,
}

#[derive(Args, Default, Deserialize, Merge)]
#[merge(strategy = keep_higher)]
#[serde(default)]
pub struct Options {
    /// Writes the entities as .ent text, or as JSON with --json or to a FILE.json
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    entities: Option<OutputPath>,
    /// Writes what triggers what, as Graphviz DOT
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    graph: Option<OutputPath>,
    /// Writes the geometry as Wavefront OBJ, with an object for each brush model
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    obj: Option<OutputPath>,
    /// Gives the summary or the entities as JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(arguments: Arguments, context: &Context) -> Outcome {
    let options = context.options(arguments.options)?;
    let typed = Description {
        map: vec![arguments.name],
        ent: arguments.ent,
        replace: arguments.replace,
        ..arguments.search.describe()
    };
    let setup = context.describe_and_note(typed)?.load_maps()?;
    let map = setup.game().map(setup.map())?;

    let mut exports = Vec::new();
    if let Some(path) = &options.entities {
        let named_json = (path.as_given())
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("json"));
        exports.push(match options.json || named_json {
            true => (
                path,
                (safe_json(&formats::entity_json(&map), true) + "\n").into_bytes(),
            ),
            false => (path, formats::entity_text(&map)),
        });
    }
    if let Some(path) = &options.graph {
        exports.push((path, formats::trigger_graph(&map).into_bytes()));
    }
    if let Some(path) = &options.obj {
        exports.push((path, formats::wavefront(&map)?.into_bytes()));
    }
    if exports.is_empty() {
        return summarise(&map, options.json);
    }
    // Files go first, so that a closed pipe costs none of them.
    exports.sort_by_key(|(path, _)| path.as_given() == "-");
    let mut outputs = setup.outputs();
    (exports.into_iter()).try_for_each(|(path, contents)| write(path, &contents, &mut outputs))
}

fn write(path: &OutputPath, contents: &[u8], outputs: &mut Outputs) -> Outcome {
    let mut output = io::stdout().lock();
    match path.as_given() == "-" {
        true if output.is_terminal() => output.write_all(text::readable(contents).as_bytes())?,
        true => output.write_all(contents)?,
        false => outputs.create(path)?.finish_with(contents)?,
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
