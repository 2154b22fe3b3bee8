//! The columns of a table, and the one type that each can be given.

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::Row;
use crate::table::{Cells, cells};

/// What a column holds, besides nulls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    Unknown,
    Boolean,
    Integer,
    Float,
    Text,
    /// Only empty lists have been seen.
    List,
    Integers,
    Texts,
    /// Objects, or lists of anything else.
    Json,
}

impl Type {
    fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Unknown,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) if number.is_i64() => Self::Integer,
            Value::Number(number) if number.is_f64() => Self::Float,
            Value::Number(_) | Value::String(_) => Self::Text,
            Value::Array(items) if items.is_empty() => Self::List,
            Value::Array(items) if items.iter().all(Value::is_i64) => Self::Integers,
            Value::Array(items) if items.iter().all(Value::is_string) => Self::Texts,
            Value::Array(_) | Value::Object(_) => Self::Json,
        }
    }

    /// The type that holds both. Text holds anything.
    fn with(self, other: Self) -> Self {
        let is_nested =
            |kind| matches!(kind, Self::List | Self::Integers | Self::Texts | Self::Json);
        match (self, other) {
            _ if self == other => self,
            (Self::Unknown, kind) | (kind, Self::Unknown) => kind,
            (Self::Integer, Self::Float) | (Self::Float, Self::Integer) => Self::Float,
            (Self::List, kind) | (kind, Self::List) if is_nested(kind) => kind,
            _ if is_nested(self) && is_nested(other) => Self::Json,
            _ => Self::Text,
        }
    }
}

/// Columns, in the order first seen.
#[derive(Debug, Clone)]
pub(crate) struct Schema {
    pub columns: Vec<(String, Type)>,
    positions: FxHashMap<String, usize>,
}

impl Default for Schema {
    fn default() -> Self {
        Self::from_iter([("idx", Type::Integer), ("func", Type::Text), ("target", Type::Integer)])
    }
}

impl<'a> FromIterator<(&'a str, Type)> for Schema {
    fn from_iter<I: IntoIterator<Item = (&'a str, Type)>>(columns: I) -> Self {
        let mut schema = Self { columns: Vec::new(), positions: FxHashMap::default() };
        columns.into_iter().for_each(|(name, kind)| schema.include(name, kind));
        schema
    }
}

impl Schema {
    pub fn include_row(&mut self, row: &Row) {
        if row.func_after.is_some() {
            self.include("func_after", Type::Text);
        }
        for (name, value) in &row.columns {
            self.include(name, if cells::holds_text(name) { Type::Text } else { Type::of(value) });
        }
    }

    /// Adds the columns that rows are given after they are read.
    pub fn include_derived(&mut self, has_recovered_fixes: bool, is_renumbered: bool) {
        if has_recovered_fixes || self.positions.contains_key("func_after") {
            self.include("func_after", Type::Text);
            self.include("flaw_lines", Type::Integers);
        }
        if is_renumbered {
            self.include("source_idx", Type::Integer);
        }
    }

    fn include(&mut self, name: &str, kind: Type) {
        if let Some(&position) = self.positions.get(name) {
            self.columns[position].1 = self.columns[position].1.with(kind);
        } else {
            self.positions.insert(name.to_owned(), self.columns.len());
            self.columns.push((name.to_owned(), kind));
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|(name, _)| name.as_str())
    }

    /// One value for each column, of its type or null.
    pub fn values(&self, mut cells: Cells) -> Vec<Value> {
        let value = |(name, kind): &(String, Type)| match (
            cells.swap_remove(name).unwrap_or_default(),
            kind,
        ) {
            (value @ (Value::Null | Value::String(_)), _) => value,
            (value, Type::Text) => value.to_string().into(),
            (value, Type::Float) => value.as_f64().into(),
            (value, _) => value,
        };
        self.columns.iter().map(value).collect()
    }
}
