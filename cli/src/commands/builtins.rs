//! `qcvm builtins`

use std::io::{self, Write};

use clap::Args;
use qcvm_harness::builtins::{ASSERTIONS, EXTENSIONS, Engine};
use qcvm_harness::world::Builtin;
use serde_json::json;

use crate::failure::Outcome;
use crate::render::table;

/// Lists an engine's builtins, with their numbers, extensions and types
#[derive(Args)]
#[command(
    after_help = "One with no number is declared by its name, as `= #0`.\n\nExample:\n  qcvm builtins --engine extended"
)]
pub struct Arguments {
    /// Whose builtins [default: quakespasm]
    #[arg(long, value_name = "ENGINE")]
    engine: Option<Engine>,
}

pub fn execute(arguments: &Arguments) -> Outcome {
    let mut builtins = arguments.engine.unwrap_or_default().builtins();
    builtins.extend_from_slice(ASSERTIONS);
    builtins.sort_by_key(|builtin| (builtin.number == 0, builtin.number));
    let row = |builtin: &Builtin| {
        let has_it = |members: &[Builtin]| members.iter().any(|it| it.name == builtin.name);
        let extension = EXTENSIONS.iter().find(|it| has_it(it.builtins));
        json!({
            "number": (builtin.number != 0).then_some(builtin.number),
            "name": builtin.name,
            "extension": extension.map(|it| it.name),
            "type": builtin.signature,
        })
    };
    let mut output = io::stdout().lock();
    table::write(&mut output, || builtins.iter().map(row))?;
    Ok(output.flush()?)
}
