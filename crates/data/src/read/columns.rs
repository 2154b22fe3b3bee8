//! Maps a table's columns onto the row.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Map, Value};

use super::Record;
use crate::row::known_text;
use crate::{Label, Row};

/// The columns that have a meaning, and so are recognised in any letter case.
#[rustfmt::skip]
const KNOWN: [&str; 15] = [
    "idx", "func", "target", "func_before", "func_after", "vul", "flaw_lines", "project", "commit_id",
    "commit_date", "file_name", "cve", "cve_desc", "cwe", "origin",
];

/// The greatest `idx` that is kept. It leaves room to number new rows, and survives a float.
const MAX_IDX: i64 = 1 << 53;

pub(super) fn record(object: Map<String, Value>, file: &Arc<str>) -> Result<Record, String> {
    let mut columns = Map::with_capacity(object.len());
    for (name, mut value) in object {
        quote_huge_integers(&mut value);
        let known = KNOWN.iter().find(|known| name.trim().eq_ignore_ascii_case(known));
        if columns.insert(known.map_or(name, |&known| known.to_owned()), value).is_some() {
            return Err(format!("two columns are named `{}`", known.unwrap_or(&"")));
        }
    }
    let is_pair = !columns.contains_key("func") && columns.contains_key("func_before");
    let code_column = if is_pair { "func_before" } else { "func" };
    let Some(func) = take_text(&mut columns, code_column)? else {
        let names = columns.keys().take(12).map(|name| format!("`{name}`")).join(", ");
        return Err(format!(
            "no function in `func` or `func_before`; the other columns are [{names}]"
        ));
    };
    let func_after = take_text(&mut columns, "func_after")?;
    // Big-Vul pairs every function with a "fix", and says in `vul` whether it needed one.
    let target = match columns.shift_remove("target").or_else(|| columns.get("vul").cloned()) {
        Some(value) => {
            label(&value).ok_or_else(|| format!("`target` is {}, not 0 or 1", excerpt(&value)))?
        }
        None if is_pair && func_after.is_some() => Label::Vulnerable,
        None if is_pair => {
            return Err("`func_before` has no `func_after` or `target` beside it".to_owned());
        }
        None => return Err("no `target`; give 1 for vulnerable or 0 for benign".to_owned()),
    };
    let given_idx = columns.shift_remove("idx").filter(|idx| !idx.is_null());
    let idx = given_idx.as_ref().and_then(integer).filter(|idx| (-MAX_IDX..=MAX_IDX).contains(idx));
    if let (Some(other), None) = (given_idx, idx) {
        columns.insert("source_idx".to_owned(), other);
    }
    if let Some(cwe) = columns.get_mut("cwe").filter(|cwe| cwe.is_string()) {
        *cwe =
            known_text(cwe).into_iter().flat_map(|text| text.split(',')).map(str::trim).collect();
    }
    Ok(Record { idx, row: Row { func_after, columns, ..Row::new(func, target, file.clone()) } })
}

fn take_text(columns: &mut Map<String, Value>, name: &str) -> Result<Option<String>, String> {
    match columns.shift_remove(name) {
        Some(Value::String(text)) => Ok(Some(text)),
        None | Some(Value::Null) => Ok(None),
        Some(other) => Err(format!("`{name}` is {}, not text", excerpt(&other))),
    }
}

fn label(value: &Value) -> Option<Label> {
    let is_vulnerable = match value {
        Value::Bool(flag) => *flag,
        Value::String(text) if let Ok(flag) = text.trim().to_ascii_lowercase().parse() => flag,
        _ => integer(value).filter(|number| matches!(number, 0 | 1))? == 1,
    };
    Some(if is_vulnerable { Label::Vulnerable } else { Label::Benign })
}

/// A whole number, also as pandas and spreadsheets write one: `7.0` or `"7"`.
fn integer(value: &Value) -> Option<i64> {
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
