//! The columns of a table, and the one type that each can be given.

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::Row;
use crate::table::{Cells, cells};

/// Objects with more keys than this between them are dictionaries, not records.
const MOST_FIELDS: usize = 32;

/// What a column holds, besides nulls.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Type {
    Unknown,
    Boolean,
    Integer,
    Float,
    Text,
    List(Box<Type>),
    /// A key that an object lacks is null.
    Record(Vec<(String, Type)>),
    /// Lists and objects that have no one shape.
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
            _ => Self::exactly(value).unwrap_or(Self::Json),
        }
    }

    /// The type from which `value` is read back as it is.
    fn exactly(value: &Value) -> Option<Self> {
        match value {
            Value::Array(items) => {
                let add = |kind: Self, item| kind.exactly_with(Self::exactly(item)?);
                Some(Self::List(items.iter().try_fold(Self::Unknown, add)?.into()))
            }
            Value::Object(fields) if (1..=MOST_FIELDS).contains(&fields.len()) => {
                let field =
                    |(name, value): (&String, _)| Some((name.clone(), Self::exactly(value)?));
                fields.iter().map(field).collect::<Option<_>>().map(Self::Record)
            }
            Value::Object(_) | Value::Null => None,
            _ => Some(Self::of(value)).filter(|kind| *kind != Self::Text || value.is_string()),
        }
    }

    /// The type that holds both. Text holds anything.
    fn with(self, other: Self) -> Self {
        let is_nested = |kind: &Self| matches!(kind, Self::List(_) | Self::Record(_) | Self::Json);
        let otherwise = match (&self, &other) {
            (Self::Integer, Self::Float) | (Self::Float, Self::Integer) => Self::Float,
            _ if is_nested(&self) && is_nested(&other) => Self::Json,
            _ => Self::Text,
        };
        self.exactly_with(other).unwrap_or(otherwise)
    }

    fn exactly_with(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Unknown, kind) | (kind, Self::Unknown) => Some(kind),
            (Self::List(a), Self::List(b)) => Some(Self::List(a.exactly_with(*b)?.into())),
            (Self::Record(mut fields), Self::Record(others)) => {
                for (name, kind) in others {
                    match fields.iter_mut().find(|(known, _)| *known == name) {
                        Some((_, known)) => *known = known.clone().exactly_with(kind)?,
                        None => fields.push((name, kind)),
                    }
                }
                (fields.len() <= MOST_FIELDS).then_some(Self::Record(fields))
            }
            (a, b) => (a == b).then_some(a),
        }
    }
}

/// Columns, in the order first seen.
#[derive(Debug, Clone, Default)]
pub(crate) struct Schema {
    pub columns: Vec<(String, Type)>,
    positions: FxHashMap<String, usize>,
}

impl<'a> FromIterator<(&'a str, Type)> for Schema {
    fn from_iter<I: IntoIterator<Item = (&'a str, Type)>>(columns: I) -> Self {
        let mut schema = Self::default();
        columns.into_iter().for_each(|(name, kind)| _ = schema.include(name, kind));
        schema
    }
}

impl Schema {
    /// The columns that every row has.
    pub fn of_any_row() -> Self {
        Self::from_iter([("idx", Type::Integer), ("func", Type::Text), ("target", Type::Integer)])
    }

    /// Makes room for `row`, and says whether that changed anything.
    pub fn include_row(&mut self, row: &Row) -> bool {
        (row.func_after.is_some() && self.include("func_after", Type::Text))
            | self.include_cells(&row.columns)
    }

    /// As [`Self::include_row`].
    pub fn include_cells(&mut self, cells: &Cells) -> bool {
        cells.iter().fold(false, |is_changed, (name, value)| {
            let is_text = cells::holds_text(name) && !value.is_null() && !value.is_array();
            is_changed | self.include(name, if is_text { Type::Text } else { Type::of(value) })
        })
    }

    /// Adds the columns that rows are given after they are read.
    pub fn include_derived(&mut self, has_recovered_fixes: bool, is_renumbered: bool) {
        if has_recovered_fixes || self.positions.contains_key("func_after") {
            self.include("func_after", Type::Text);
            self.include("flaw_lines", Type::List(Type::Integer.into()));
        }
        if is_renumbered {
            self.include("source_idx", Type::Integer);
        }
    }

    fn include(&mut self, name: &str, kind: Type) -> bool {
        let Some(&position) = self.positions.get(name) else {
            self.positions.insert(name.to_owned(), self.columns.len());
            self.columns.push((name.to_owned(), kind));
            return true;
        };
        let known = &mut self.columns[position].1;
        let joint = known.clone().with(kind);
        std::mem::replace(known, joint) != *known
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
