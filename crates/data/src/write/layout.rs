//! Which names a table's columns get.

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use super::schema::{Schema, Type};
use crate::Row;
use crate::read::LINEVUL_SEPARATOR;
use crate::table::Cells;

const LINEVUL_NAMES: [(&str, &str); 5] = [
    ("idx", "index"),
    ("func", "processed_func"),
    ("cve", "CVE ID"),
    ("cwe", "CWE ID"),
    ("cve_desc", "Summary"),
];

/// Whose columns to write.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// Ours, which are also PrimeVul's and CodeXGLUE's.
    #[default]
    Vulsmith,
    /// Those that LineVul's scripts read.
    LineVul,
}

impl Layout {
    pub(super) fn schema(self, ours: Schema) -> Schema {
        if self == Self::Vulsmith {
            return ours;
        }
        let kept = ours.columns.iter().filter(|(name, _)| name != "flaw_lines");
        let renamed = kept.map(|(name, kind)| {
            (linevul_name(name), if name == "cwe" { Type::Text } else { kind.clone() })
        });
        renamed.chain([("flaw_line", Type::Text), ("flaw_line_index", Type::Text)]).collect()
    }

    pub(super) fn cells(self, mut row: Row) -> Cells {
        if self == Self::LineVul {
            let (indices, lines) = (row.flaw_lines(), row.func.split('\n').collect_vec());
            let quoted =
                indices.iter().filter_map(|line| lines.get(line - 1)).join(LINEVUL_SEPARATOR);
            let cwes = row
                .columns
                .get("cwe")
                .and_then(Value::as_array)
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .join(", ");
            for (name, text) in [
                ("flaw_line", quoted),
                ("flaw_line_index", indices.iter().map(|line| line - 1).join(",")),
                ("cwe", cwes),
            ] {
                row.set(name, Some(text).filter(|text| !text.is_empty()));
            }
        }
        let own = [
            ("idx", row.idx.into()),
            ("func", row.func.into()),
            ("target", (row.target as u8).into()),
            ("func_after", row.func_after.into()),
        ];
        let all = row
            .columns
            .into_iter()
            .chain(own.map(|(name, value): (&str, Value)| (name.to_owned(), value)));
        all.map(|(name, value)| {
            (if self == Self::LineVul { linevul_name(&name).to_owned() } else { name }, value)
        })
        .collect()
    }
}

fn linevul_name(ours: &str) -> &str {
    LINEVUL_NAMES.iter().find(|(name, _)| *name == ours).map_or(ours, |(_, theirs)| theirs)
}
