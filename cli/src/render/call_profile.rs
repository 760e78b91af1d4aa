//! The table of where a run's statements went.

use std::io::{self, Write};

use qcvm_harness::symbols::{CallProfile, FunctionCost};
use serde_json::json;

use super::table;

const USUAL_ROWS: u32 = 20;

pub fn print(profile: &CallProfile, rows: Option<u32>) -> io::Result<()> {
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
    let wanted = match rows.unwrap_or(USUAL_ROWS) {
        0 => usize::MAX,
        rows => rows as usize,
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
