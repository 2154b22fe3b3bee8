//! The published datasets, each as a mapping of its columns onto ours.

use itertools::Itertools;
use serde_json::Value;

use super::columns::label;
use crate::Label;
use crate::table::Cells;

/// The columns in which some format keeps its code.
pub(super) const CODE_COLUMNS: [&str; 5] =
    ["func", "func_before", "processed_func", "func_src_before", "code"];

/// What separates LineVul's flaw lines.
pub(crate) const LINEVUL_SEPARATOR: &str = "/~/";

struct Format {
    /// The columns that give it away.
    marks: &'static [&'static str],
    /// Its names and ours. A renaming is skipped if we already have the column.
    renamings: &'static [(&'static str, &'static str)],
    /// What a renaming cannot do; it runs afterwards.
    finish: fn(&mut Cells),
}

/// The first whose marks are all present applies. PrimeVul, DiverseVul, Devign and CodeXGLUE already
/// use our names.
const FORMATS: [Format; 7] = [
    // MegaVul
    Format {
        marks: &["is_vul", "func"],
        renamings: &[
            ("is_vul", "target"),
            ("cve_id", "cve"),
            ("cwe_ids", "cwe"),
            ("repo_name", "project"),
            ("commit_hash", "commit_id"),
            ("file_path", "file_name"),
        ],
        finish: megavul,
    },
    // Our own, and Devign as Hugging Face exports it.
    Format { marks: &["func"], renamings: &[("id", "idx")], finish: |_| {} },
    // LineVul
    Format {
        marks: &["processed_func"],
        renamings: &[
            ("processed_func", "func"),
            ("index", "idx"),
            ("CVE ID", "cve"),
            ("CWE ID", "cwe"),
            ("Summary", "cve_desc"),
        ],
        finish: linevul,
    },
    // Big-Vul
    Format {
        marks: &["func_before", "vul"],
        renamings: &[
            ("func_before", "func"),
            ("vul", "target"),
            ("Unnamed: 0", "idx"),
            ("CVE ID", "cve"),
            ("CWE ID", "cwe"),
            ("Summary", "cve_desc"),
        ],
        finish: |_| {},
    },
    // A pair file
    Format { marks: &["func_before"], renamings: &[("func_before", "func")], finish: pair },
    // SVEN
    Format {
        marks: &["func_src_before"],
        renamings: &[
            ("func_src_before", "func"),
            ("func_src_after", "func_after"),
            ("vul_type", "cwe"),
        ],
        finish: sven,
    },
    // ReVeal
    Format { marks: &["code", "target"], renamings: &[("code", "func")], finish: |_| {} },
];

/// `cells` under our names.
pub(super) fn standardise(mut cells: Cells) -> Cells {
    if let Some(format) =
        FORMATS.iter().find(|format| format.marks.iter().all(|mark| cells.contains_key(*mark)))
    {
        for (theirs, ours) in format.renamings {
            let value = (!cells.contains_key(*ours)).then(|| cells.shift_remove(*theirs)).flatten();
            cells.extend(value.map(|value| ((*ours).to_owned(), value)));
        }
        (format.finish)(&mut cells);
    }
    cells
}

/// In a vulnerable row, `func` is the fix.
fn megavul(cells: &mut Cells) {
    let is_vulnerable = cells.get("target").and_then(label) == Some(Label::Vulnerable);
    let before = cells.shift_remove("func_before").unwrap_or_default();
    if is_vulnerable {
        let fix = cells.insert("func".to_owned(), before).unwrap_or_default();
        cells.insert("func_after".to_owned(), fix);
    }
}

fn pair(cells: &mut Cells) {
    if cells.get("func_after").is_some_and(Value::is_string) {
        cells.entry("target").or_insert(1.into());
    }
}

fn sven(cells: &mut Cells) {
    pair(cells);
    let link = cells.get("commit_link").and_then(Value::as_str).unwrap_or_default().to_owned();
    if let Some((repository, commit)) = link.split_once("/commit/") {
        cells.entry("project").or_insert(repository.rsplit('/').next().into());
        cells.entry("commit_id").or_insert(commit.into());
    }
}

/// Turns `flaw_line_index` into `flaw_lines`, or else finds the text of `flaw_line`.
fn linevul(cells: &mut Cells) {
    let text = |column: &str| {
        cells
            .get(column)
            .map(|value| {
                value.as_str().map_or_else(
                    || value.as_number().map(ToString::to_string).unwrap_or_default(),
                    str::to_owned,
                )
            })
            .unwrap_or_default()
    };
    let (func, indices, quoted) = (text("func"), text("flaw_line_index"), text("flaw_line"));
    let line_count = func.split('\n').count();
    let line = |index: &str| {
        index
            .trim()
            .trim_end_matches(".0")
            .parse::<usize>()
            .ok()
            .filter(|&index| index < line_count)
            .map(|index| index + 1)
    };
    let by_text = || {
        // An index that is there but is not numbers means the row has spilled, and its text is cut.
        let is_whole = indices.trim().is_empty() || text("func_after").is_empty();
        let pieces = quoted
            .split(LINEVUL_SEPARATOR)
            .map(str::trim)
            .filter(|piece| is_whole && !piece.is_empty());
        let lines = pieces.filter_map(|piece| {
            let first = 1 + func[..func.find(piece)?].matches('\n').count();
            Some(first..=first + piece.matches('\n').count())
        });
        lines.flatten().sorted().dedup().collect()
    };
    let lines: Vec<usize> =
        indices.split(',').map(line).collect::<Option<_>>().unwrap_or_else(by_text);
    if !lines.is_empty() {
        cells.insert("flaw_lines".to_owned(), lines.into());
    }
}
