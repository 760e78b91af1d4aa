//! How a run stood at its end, for people and for programs.

use std::io::{self, Write};
use std::time::Duration;

use qcvm_harness::Error;
use qcvm_harness::run::Summary;
use qcvm_harness::world::{World, text};
use serde_json::json;

use crate::render::safe_json;

pub fn print_json(world: &World, failure: Option<&Error>) -> io::Result<()> {
    let mut object = json!(Summary::of(world));
    object["error"] = failure.map(Error::to_string).into();
    writeln!(io::stdout(), "{}", safe_json(&object, false))
}

pub fn print(world: &World, elapsed: Duration) -> io::Result<()> {
    let summary = Summary::of(world);
    let played = summary.ticks as f64 / world.settings().rate;
    let mut output = io::stdout().lock();
    writeln!(output)?;
    if world.has_ended() {
        writeln!(output, "The game ended the run.")?;
    }
    writeln!(output, "map        {}", text::name(summary.map.as_bytes()))?;
    writeln!(
        output,
        "game time  {played:.2} s in {} ticks",
        summary.ticks
    )?;
    writeln!(output, "entities   {}", summary.entities)?;
    writeln!(
        output,
        "kills      {} of {}",
        summary.killed_monsters, summary.total_monsters
    )?;
    writeln!(
        output,
        "secrets    {} of {}",
        summary.found_secrets, summary.total_secrets
    )?;
    writeln!(output, "warnings   {}", summary.warnings)?;
    if summary.ticks > 0 {
        let seconds = elapsed.as_secs_f64().max(1e-9);
        let microseconds = seconds * 1e6 / summary.ticks as f64;
        writeln!(
            output,
            "speed      {microseconds:.1} us a tick, {:.0} times real time",
            played / seconds
        )?;
    }
    Ok(())
}
