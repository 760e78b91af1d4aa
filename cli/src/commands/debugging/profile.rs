//! What `qcvm run` does to profile a game.

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use qcvm_harness::OutputFile;
use qcvm_harness::inspection::{FunctionCost, Profile};
use qcvm_world::World;
use serde_json::json;

use super::table;
use crate::failure::Outcome;

#[derive(Args)]
pub struct ProfileOptions {
    /// Counts statements by function: prints a table, and writes folded stacks for flame graphs
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// How many functions that table has, or 0 for all
    #[arg(long, value_name = "N", default_value_t = 20, requires = "profile")]
    profile_rows: usize,
    /// Opened before the run, so that a bad path does not waste one.
    #[arg(skip)]
    file: RefCell<Option<OutputFile>>,
}

impl ProfileOptions {
    pub fn is_wanted(&self) -> bool {
        self.profile.is_some()
    }

    /// Called before the level spawns.
    pub fn begin(&self, world: &mut World) -> Outcome {
        if let Some(path) = &self.profile {
            self.file.replace(Some(OutputFile::create(path)?));
            world.attach(Profile::new(world.game().program()));
        }
        Ok(())
    }

    /// Called after the last tick. `show` says whether standard output is free for a table, and
    /// the inner result is that of printing it.
    pub fn finish(&self, world: &mut World, show: bool) -> Outcome<io::Result<()>> {
        let (Some(mut file), Some(profile)) = (self.file.take(), world.detach::<Profile>()) else {
            return Ok(Ok(()));
        };
        for line in profile.folded_stacks() {
            file.append((line + "\n").as_bytes())?;
        }
        file.finish()?;
        Ok(if show {
            self.print_table(&profile)
        } else {
            Ok(())
        })
    }

    fn print_table(&self, profile: &Profile) -> io::Result<()> {
        let (costs, total) = (profile.functions(), profile.total());
        let share = |count: u64| format!("{:.1}", 100.0 * count as f64 / total as f64);
        let row = |cost: &FunctionCost| {
            json!({
                "own": cost.own,
                "own %": share(cost.own),
                "inclusive": cost.inclusive,
                "inclusive %": share(cost.inclusive),
                "calls": cost.calls,
                "function": cost.name,
                "file": cost.file,
            })
        };
        let wanted = match self.profile_rows {
            0 => usize::MAX,
            rows => rows,
        };
        let rows: Vec<_> = costs.iter().take(wanted).map(row).collect();
        let mut output = io::stdout().lock();
        writeln!(output, "\n{total} statements in {} functions", costs.len())?;
        table::write(&mut output, || rows.iter().cloned())?;
        match costs.len() - rows.len() {
            0 => Ok(()),
            rest => writeln!(output, "and {rest} more; --profile-rows 0 shows all"),
        }
    }
}
