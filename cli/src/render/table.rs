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

/// The first row's keys are the headings. Numbers go to the right. The rows are made twice, to be
/// measured and to be written, so that they need not be held.
pub fn write<Rows: Iterator<Item = Value>>(
    output: &mut impl Write,
    rows: impl Fn() -> Rows,
) -> io::Result<()> {
    let Some(Value::Object(first)) = rows().next() else {
        return writeln!(output, "(none)");
    };
    let mut columns: Vec<_> = first
        .keys()
        .map(|key| (key, key.len(), key.ends_with('%')))
        .collect();
    for row in rows() {
        for (key, width, is_numeric) in &mut columns {
            *width = cell(&row[*key]).len().max(*width).min(WIDEST_COLUMN);
            *is_numeric |= row[*key].is_number();
        }
    }
    for row in [None].into_iter().chain(rows().map(Some)) {
        let mut line = String::new();
        for &(key, width, is_numeric) in &columns {
            let text = row
                .as_ref()
                .map_or_else(|| key.replace('_', " "), |row| cell(&row[key]));
            line += &match is_numeric {
                true => format!("{text:>width$}  "),
                false => format!("{text:width$}  "),
            };
        }
        writeln!(output, "{}", line.trim_end())?;
    }
    Ok(())
}
