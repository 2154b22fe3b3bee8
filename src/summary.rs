//! Shows a command's summary to a person. The same fields are its JSON, so the two cannot differ.

use std::fmt::Write;

use serde::Serialize;
use serde_json::Value;

const LABEL_WIDTH: usize = 36;

/// `summary` as aligned lines, with each group of counts indented under its name.
pub(crate) fn to_text(summary: &impl Serialize) -> String {
    let mut text = String::new();
    write_fields(&serde_json::to_value(summary).expect("a summary is plain data"), 0, &mut text);
    text
}

fn write_fields(value: &Value, indent: usize, text: &mut String) {
    for (name, value) in value.as_object().into_iter().flatten() {
        let label = format!("{:indent$}{}", "", name.replace('_', " "));
        match value {
            Value::Null | Value::Array(_) => {}
            Value::Object(fields) if fields.is_empty() => {}
            Value::Object(_) => {
                _ = writeln!(text, "{label}");
                write_fields(value, indent + 2, text);
            }
            _ => _ = writeln!(text, "{label:<LABEL_WIDTH$}{:>8}", value.to_string()),
        }
    }
}
