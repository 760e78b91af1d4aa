//! Rows of JSON objects as aligned columns, so that a listing and its `--json` cannot disagree.

use std::io::{self, Write};

use serde_json::Value;

/// One long name should not push every other row off the screen.
const WIDEST_COLUMN: usize = 40;

pub fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::Bool(truth) => if *truth { "yes" } else { "no" }.into(),
        Value::String(text) => text.clone(),
        _ => value.to_string(),
    }
}

/// The first row's keys are the headings. Numbers go to the right.
pub fn write(output: &mut impl Write, rows: &[Value]) -> io::Result<()> {
    let Some(first) = rows.first().and_then(Value::as_object) else {
        return writeln!(output, "(none)");
    };
    let columns: Vec<_> = first
        .keys()
        .map(|key| {
            let widths = rows.iter().map(|row| cell(&row[key]).len());
            let width = widths.fold(key.len(), usize::max).min(WIDEST_COLUMN);
            let is_numeric = key.ends_with('%') || rows.iter().any(|row| row[key].is_number());
            (key, width, is_numeric)
        })
        .collect();
    for row in [None].into_iter().chain(rows.iter().map(Some)) {
        let mut line = String::new();
        for &(key, width, is_numeric) in &columns {
            let text = row.map_or_else(|| key.replace('_', " "), |row| cell(&row[key]));
            line += &match is_numeric {
                true => format!("{text:>width$}  "),
                false => format!("{text:width$}  "),
            };
        }
        writeln!(output, "{}", line.trim_end())?;
    }
    Ok(())
}
