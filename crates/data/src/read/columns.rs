//! Checks the cells that have a meaning, and makes a row of them.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use crate::row::known_text;
use crate::table::Cells;
use crate::{Label, Row};

/// The greatest `idx` that is kept. It leaves room to number new rows, and survives a float.
const MAX_IDX: i64 = 1 << 53;

pub(super) fn row(mut columns: Cells, file: &Arc<str>) -> Result<Row, String> {
    columns.values_mut().for_each(quote_huge_integers);
    if !columns.contains_key("func") {
        let names = columns.keys().take(12).map(|name| format!("`{name}`")).join(", ");
        return Err(format!(
            "no function in `func` or `func_before`; name one of [{names}] with --column func=NAME"
        ));
    }
    let func = take_text(&mut columns, "func")?.unwrap_or_default();
    let target =
        match columns.shift_remove("target") {
            Some(value) => label(&value)
                .ok_or_else(|| format!("`target` is {}, not 0 or 1", excerpt(&value)))?,
            None => return Err(
                "no `target`; give 1 for vulnerable or 0 for benign, or use --column target=NAME"
                    .to_owned(),
            ),
        };
    // Big-Vul repeats a benign function as its own fix.
    let func_after = take_text(&mut columns, "func_after")?
        .filter(|fix| target == Label::Vulnerable || *fix != func);
    let idx = columns.shift_remove("idx").filter(|idx| !idx.is_null());
    let given_idx = idx.as_ref().and_then(integer).filter(|idx| (-MAX_IDX..=MAX_IDX).contains(idx));
    if let (Some(other), None) = (idx, given_idx) {
        columns.insert("source_idx".to_owned(), other);
    }
    if let Some(cwe) = columns.get_mut("cwe").filter(|cwe| !cwe.is_null()) {
        *cwe = items(cwe).iter().map(|item| standard_cwe(item)).collect();
    }
    if let Some(lines) = columns.get_mut("flaw_lines").filter(|lines| !lines.is_null()) {
        let count = func.split('\n').count() as i64;
        let line = |item: &String| {
            integer(&item.as_str().into()).filter(|line| (1..=count).contains(line))
        };
        let numbers: Option<Value> = items(lines).iter().map(line).collect();
        *lines = numbers.ok_or_else(|| {
            format!("`flaw_lines` is {}, not lines from 1 to {count}", excerpt(lines))
        })?;
    }
    Ok(Row { func_after, columns, given_idx, ..Row::new(func, target, file.clone()) })
}

/// The items of a list, also one that was saved as `a, b` or as Python's `['a', 'b']`.
fn items(list: &Value) -> Vec<String> {
    match list {
        Value::Array(values) => values.iter().flat_map(items).collect(),
        Value::Number(number) => vec![number.to_string()],
        other => {
            let pieces = known_text(other).into_iter().flat_map(|text| text.split([',', ';']));
            pieces
                .map(|piece| piece.trim_matches([' ', '[', ']', '\'', '"']).to_owned())
                .filter(|piece| !piece.is_empty())
                .collect()
        }
    }
}

/// `CWE-89` for `cwe-089` or `89`.
fn standard_cwe(text: &str) -> String {
    let number = text.to_ascii_uppercase().trim_start_matches("CWE-").parse::<u32>();
    number.map_or_else(|_| text.to_owned(), |number| format!("CWE-{number}"))
}

fn take_text(columns: &mut Cells, name: &str) -> Result<Option<String>, String> {
    match columns.shift_remove(name) {
        Some(Value::String(text)) => Ok(Some(text)),
        None | Some(Value::Null) => Ok(None),
        Some(other) => Err(format!("`{name}` is {}, not text", excerpt(&other))),
    }
}

/// A label, however it is spelt.
pub fn label(value: &Value) -> Option<Label> {
    let is_vulnerable = match value {
        Value::Bool(flag) => *flag,
        Value::String(text) if let Ok(flag) = text.trim().to_ascii_lowercase().parse() => flag,
        _ => integer(value).filter(|number| matches!(number, 0 | 1))? == 1,
    };
    Some(if is_vulnerable { Label::Vulnerable } else { Label::Benign })
}

/// A whole number, also as pandas and spreadsheets write one: `7.0` or `"7"`.
pub fn integer(value: &Value) -> Option<i64> {
    let text = value.as_number().map(|number| number.as_str()).or(value.as_str())?.trim();
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}

/// pandas and `datasets` refuse integers past 64 bits, so those become strings.
fn quote_huge_integers(value: &mut Value) {
    match value {
        Value::Number(number) if !number.is_i64() && !number.is_u64() && !number.is_f64() => {
            *value = number.as_str().into();
        }
        Value::Array(items) => items.iter_mut().for_each(quote_huge_integers),
        Value::Object(fields) => fields.values_mut().for_each(quote_huge_integers),
        _ => {}
    }
}

fn excerpt(value: &Value) -> String {
    value.to_string().chars().take(40).collect()
}
