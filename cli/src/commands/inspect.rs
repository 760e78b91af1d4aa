//! `qcvm inspect`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::Args;
use qcvm_harness::Description;
use qcvm_harness::symbols::{BuiltinUse, Inventory};
use qcvm_harness::vm::{Body, Definition, Function, FunctionInfo};
use qcvm_harness::world::text;
use serde_json::{Value, json};

use merge::Merge;
use qcvm_harness::run::keep_higher;
use serde::Deserialize;

use crate::failure::Outcome;
use crate::flags::{Context, GAME_HELP};
use crate::render::table;

/// Shows what a compiled program holds: its header, CRCs and counts, and any of its tables
///
/// The header CRC covers what the program shares with the engine, and is 5927 for a game. The file
/// CRC (CRC-16/CCITT-FALSE) covers every byte. An unknown builtin does not change the exit code,
/// since mods guard their calls with `checkextension`.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  qcvm inspect id1/progs.dat\n  qcvm inspect mod/progs.dat --builtins"
)]
pub struct Arguments {
    #[arg(value_name = "GAME", help = GAME_HELP)]
    progs: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

#[derive(Args, Default, Deserialize, Merge)]
#[merge(strategy = keep_higher)]
#[serde(default)]
pub struct Options {
    /// Lists the functions, with their sizes and source files
    #[arg(long)]
    functions: bool,
    /// Lists the globals, constants and locals, with their first values
    #[arg(long)]
    globals: bool,
    /// Lists the fields of an entity
    #[arg(long)]
    fields: bool,
    /// Lists the string table
    #[arg(long)]
    strings: bool,
    /// Lists the builtins: which are called, and which of those are unknown
    #[arg(long)]
    builtins: bool,
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
}

type Rows<'a> = Box<dyn Iterator<Item = Value> + 'a>;
type Listing = fn(&Inventory) -> Rows<'_>;

pub fn execute(arguments: Arguments, context: &Context) -> Outcome {
    let options = context.options(arguments.options)?;
    let inventory = Inventory::new(&context.load_and_note(Description {
        progs: arguments.progs,
        ..Description::default()
    })?)?;
    let listings: [(bool, &str, Listing); 5] = [
        (options.functions, "functions", functions),
        (options.globals, "globals", globals),
        (options.fields, "fields", fields),
        (options.strings, "strings", strings),
        (options.builtins, "builtins", builtins),
    ];
    let listings = (listings.into_iter())
        .filter(|(wanted, ..)| *wanted)
        .map(|(_, name, list)| (name, list));
    let mut output = BufWriter::new(io::stdout().lock());
    let summary = summary(&inventory);
    if options.json {
        // The tables join the object a row at a time, since they may be too large to hold.
        let head = summary.to_string();
        write!(output, "{}", head.strip_suffix('}').unwrap_or(&head))?;
        for (name, list) in listings {
            write!(output, ",\"{name}\":[")?;
            for (index, row) in list(&inventory).enumerate() {
                write!(output, "{}{row}", if index == 0 { "" } else { "," })?;
            }
            write!(output, "]")?;
        }
        writeln!(output, "}}")?;
    } else {
        write_summary(&mut output, &summary)?;
        for (name, list) in listings {
            writeln!(output, "\n{name}:")?;
            table::write(&mut output, || list(&inventory))?;
        }
    }
    Ok(output.flush()?)
}

fn summary(inventory: &Inventory) -> Value {
    let (program, builtins) = (inventory.program(), inventory.builtins());
    let called = || builtins.iter().filter(|builtin| builtin.calls > 0);
    let unknown = called().filter(|builtin| builtin.bound.is_none());
    let unknown = unknown.map(|builtin| json!({"number": builtin.number, "name": builtin.name}));
    json!({
        "version": program.version(),
        "header_crc": program.header_crc(),
        "file_crc": inventory.file_crc(),
        "file_bytes": inventory.file_bytes(),
        "counts": {
            "statements": program.statements().len(),
            "functions": program.functions().len(),
            "globals": program.globals().len(),
            "global_words": program.initial_globals().len(),
            "fields": program.fields().len(),
            "entity_words": program.entity_words(),
            "string_bytes": program.string_table().len(),
            "builtins": builtins.len(),
            "called_builtins": called().count(),
        },
        "unknown_called_builtins": unknown.collect::<Vec<_>>(),
    })
}

fn write_summary(output: &mut impl Write, summary: &Value) -> io::Result<()> {
    let mut line = |label: &str, value: String| writeln!(output, "{label:16} {value}");
    let crc = |key: &str| format!("{0} (0x{0:04x})", summary[key].as_u64().unwrap_or(0));
    line("version", summary["version"].to_string())?;
    line("header CRC", crc("header_crc"))?;
    line("file CRC", crc("file_crc"))?;
    line("file bytes", summary["file_bytes"].to_string())?;
    for (key, count) in summary["counts"].as_object().into_iter().flatten() {
        line(&key.replace('_', " "), count.to_string())?;
    }
    let unknown = summary["unknown_called_builtins"].as_array();
    let names: Vec<_> = (unknown.into_iter().flatten())
        .map(|builtin| format!("{} #{}", table::cell(&builtin["name"]), builtin["number"]))
        .collect();
    match names.len() {
        0 => line("of those unknown", "0".into()),
        count => line("of those unknown", format!("{count}: {}", names.join(", "))),
    }
}

fn functions(inventory: &Inventory) -> Rows<'_> {
    let row = |(index, info): (u32, &FunctionInfo)| {
        let (first, builtin) = match info.body {
            Body::Statements(first) => (Some(first), None),
            Body::Builtin(number) => (None, Some(number)),
        };
        json!({
            "index": index,
            "name": info.name,
            "builtin": builtin,
            "first_statement": first,
            "statements": inventory.length(Function(index)),
            "parameters": info.parameters.len(),
            "local_words": info.locals.len(),
            "file": info.file,
        })
    };
    let numbered = (0..).zip(inventory.program().functions());
    Box::new(numbered.skip(1).map(row))
}

fn definition(known: &Definition) -> Value {
    json!({"offset": known.offset, "type": known.kind.to_string(), "name": known.name})
}

fn globals(inventory: &Inventory) -> Rows<'_> {
    let row = |global: &Definition| {
        let mut row = definition(global);
        row["saved"] = global.saved.into();
        row["value"] = inventory.initial_value(global).into();
        row
    };
    Box::new(inventory.program().globals().iter().map(row))
}

fn fields(inventory: &Inventory) -> Rows<'_> {
    let fields = inventory.program().fields();
    Box::new(fields.iter().map(definition))
}

fn strings(inventory: &Inventory) -> Rows<'_> {
    let row = |(offset, bytes)| json!({"offset": offset, "text": text::quoted(bytes)});
    Box::new(inventory.strings().map(row))
}

fn builtins(inventory: &Inventory) -> Rows<'_> {
    let row = |builtin: BuiltinUse| {
        json!({
            "number": builtin.number,
            "name": builtin.name,
            "calls": builtin.calls,
            "references": builtin.references,
            "known": builtin.bound.is_some(),
            "runs": builtin.bound.map(|bound| bound.name),
        })
    };
    Box::new(inventory.builtins().into_iter().map(row))
}
