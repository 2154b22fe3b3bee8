//! What `augment` reports.

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;
use similar::TextDiff;
use vulsmith_data::{Row, Tally};

use super::{Count, Options, StrategyKind};

/// What a run did. Without `--new-only`, `rows_out` is `rows_in`, less `dropped`, plus the three
/// kinds of added row.
#[derive(Debug, Default, Serialize)]
pub struct Summary {
    /// The rows read from the inputs.
    pub rows_in: usize,
    /// The rows written.
    pub rows_out: usize,
    /// How many new vulnerable rows were wanted, unless all were.
    pub wanted: Option<usize>,
    /// How many were made.
    pub generated: usize,
    /// The fixes written as benign rows.
    #[serde(skip_serializing_if = "is_zero")]
    pub fixes_added: usize,
    /// What `--balance` added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub balance: Option<Balance>,
    /// The malformed rows that were skipped, in any file.
    #[serde(skip_serializing_if = "is_zero")]
    pub invalid_rows: usize,
    /// The functions from source files that had bytes which are not UTF-8.
    #[serde(skip_serializing_if = "is_zero")]
    pub functions_not_utf8: usize,
    /// The input's rows that were left out, by reason.
    pub dropped: Tally,
    /// How many functions were tried as hosts.
    pub hosts_tried: usize,
    /// The functions that gave no row, by reason. They are still written.
    pub hosts_skipped: Tally,
    /// The drafts that were not kept, by reason.
    pub rejected: Tally,
    /// The diffs that `--show` asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<String>,
}

/// The benign rows added to keep the class ratio.
#[derive(Debug, Default, Serialize)]
pub struct Balance {
    /// How many the ratio called for.
    pub wanted: usize,
    /// How many were added.
    pub added: usize,
    /// Those passed over, by reason.
    pub skipped: Tally,
}

impl Summary {
    /// What was asked for and not reached, and what to try.
    pub fn shortfall(&self, options: &Options) -> Option<String> {
        let advice = match options.strategy {
            StrategyKind::Pattern => "raise --per-function, lower --min-confidence, or add input",
            StrategyKind::Oversample => "the input has no vulnerable rows to repeat",
        };
        match (options.count, &self.balance) {
            (Some(Count::Exactly(wanted)), _) if self.generated < wanted => Some(format!(
                "made and wrote {} of the {wanted} rows asked for; {advice}",
                self.generated
            )),
            (_, Some(Balance { wanted, added, .. })) if added < wanted => Some(format!(
                "added {added} of the {wanted} benign rows that keep the class ratio; give --balance more"
            )),
            _ => None,
        }
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// A generated row as a diff from its fix, under a line that says how it was made.
pub(super) fn as_diff(row: &Row) -> String {
    let origin = &row.columns["origin"];
    let flaw_lines = row.columns.get("flaw_lines").and_then(Value::as_array);
    let facts = [
        origin["pattern"].as_str().map(str::to_owned),
        origin["weakness"].as_str().map(str::to_owned),
        row.cwes().next().map(|cwe| format!("CWE-{cwe}")),
        flaw_lines.map(|lines| format!("flaw on line {}", lines.iter().join(", "))),
    ];
    let old = format!("row {} (benign)", origin["host"]);
    let new = format!("row {} (vulnerable): {}", row.idx, facts.iter().flatten().join("; "));
    let diff = TextDiff::from_lines(row.fix().unwrap_or_default(), &row.func);
    let text = diff
        .unified_diff()
        .missing_newline_hint(false)
        .context_radius(4)
        .header(&old, &new)
        .to_string();
    // The code is a stranger's, and must not steer the terminal.
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}
