//! A plain table of fix commits, each with its CVE, CWE and description where they are known.

use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::files::Contents;
use super::records::Records;
use super::{Advisory, CommitLink, Named, cves_in, cwes_in};
use crate::row::known_text;
use crate::table::{self, Cells, Header};
use crate::{Error, InvalidRow, Reading};

/// The names that each column goes by, best first. The first is ours.
#[rustfmt::skip]
const COMMIT: &[&str] = &[
    "commit_id", "commit_hash", "commit_sha", "commit", "fix_commit", "commit_url", "commit_link",
    "hash", "sha", "url",
];
const CVE: &[&str] = &["cve", "cve_id", "cves"];
const CWE: &[&str] = &["cwe", "cwe_id", "cwe_ids"];
const DESCRIPTION: &[&str] = &["cve_desc", "description", "summary"];

const REQUIREMENT: &str = "a column of commits, such as `commit_id` or `commit_url` (name yours with --column commit_id=NAME)";

pub(super) fn read(path: &Path, reading: &Reading) -> Result<Contents, Error> {
    let (columns, mut contents) = (Columns(&reading.columns), Contents::default());
    let sha256 = table::read(path, &reading.shelf, &columns, &mut |entries| {
        for entry in entries {
            match entry.cells().and_then(|cells| columns.advisories_in(cells)) {
                Ok(found) => contents.found.extend(found),
                Err(cause) => contents.invalid.push(InvalidRow {
                    file: path.display().to_string(),
                    line: entry.line,
                    cause,
                    text: entry.text(),
                }),
            }
        }
        Ok(())
    })?;
    Ok(Contents { sha256, ..contents })
}

/// Finds columns by their usual names, and by the user's renamings.
struct Columns<'a>(&'a [(String, String)]);

impl Columns<'_> {
    /// Every name of a column, as [`plain`] spells it.
    fn names_of(&self, column: &[&str]) -> Vec<String> {
        let renamed = self.0.iter().filter(|(ours, _)| column.contains(&ours.as_str()));
        renamed
            .map(|(_, theirs)| theirs.as_str())
            .chain(column.iter().copied())
            .map(plain)
            .collect()
    }

    /// The texts in the first column of this kind that is filled in; `None` if there is no such column.
    fn texts(&self, row: &Value, column: &[&str]) -> Option<Vec<String>> {
        let cell = |wanted: String| row.as_object()?.iter().find(|(name, _)| plain(name) == wanted);
        let cells = self.names_of(column).into_iter().filter_map(cell);
        cells.map(|(_, value)| texts_in(value)).find_or_first(|texts| !texts.is_empty())
    }

    fn advisories_in(&self, cells: Cells) -> Result<Vec<Named>, String> {
        let row = Value::from(cells);
        let Some(commits) = self.texts(&row, COMMIT) else {
            // JSON Lines may hold whole records instead.
            let records = Records::deserialize(&row).ok().filter(|records| !records.0.is_empty());
            return records.map(|records| records.0).ok_or_else(|| {
                format!("not an NVD 2.0, CVE JSON 5 or OSV record, nor a row with {REQUIREMENT}")
            });
        };
        let texts = |column| self.texts(&row, column).unwrap_or_default();
        let links: Vec<_> =
            commits.iter().flat_map(|cell| words(cell)).map(commit).try_collect()?;
        let mut names = texts(CVE).iter().flat_map(|cell| cves_in(cell)).collect_vec();
        if names.is_empty() {
            names.extend(
                texts(CVE).into_iter().chain(links.iter().map(|link| link.hash.clone())).next(),
            );
        }
        let advisory = Advisory {
            description: texts(DESCRIPTION).join("\n"),
            cwes: texts(CWE).iter().flat_map(|cell| cwes_in(cell)).collect(),
            links,
            ..Advisory::default()
        };
        Ok(names.into_iter().map(|name| (name, advisory.clone())).collect())
    }
}

impl Header for Columns<'_> {
    fn names(&self, cells: &[String]) -> Option<Vec<String>> {
        let position = |name: &String| cells.iter().position(|cell| plain(cell) == *name);
        self.names_of(COMMIT).iter().find_map(position)?;
        let name = |(at, cell): (usize, &String)| match cell.as_str() {
            "" => format!("Unnamed: {at}"),
            name => name.to_owned(),
        };
        Some(cells.iter().enumerate().map(name).collect())
    }

    fn requirement(&self) -> &'static str {
        REQUIREMENT
    }

    /// A bare list of commits needs no header.
    fn implied_names(&self, cells: &[String]) -> Option<Vec<String>> {
        matches!(cells, [only] if commit(only).is_ok() && !only.contains(char::is_whitespace))
            .then(|| vec![COMMIT[0].to_owned()])
    }
}

/// A column's name, without what a spreadsheet's author may change about it.
fn plain(name: &str) -> String {
    name.to_lowercase().replace([' ', '-', '_'], "")
}

fn texts_in(cell: &Value) -> Vec<String> {
    match cell {
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Number(number) => vec![number.to_string()],
        other => known_text(other).map(str::to_owned).into_iter().collect(),
    }
}

/// The items of a list that was saved as `a, b` or as Python's `['a', 'b']`.
fn words(cell: &str) -> impl Iterator<Item = &str> {
    let words = cell.split(|c: char| c.is_whitespace() || ",[]'\"".contains(c));
    words.map(|word| word.trim_end_matches(';')).filter(|word| !word.is_empty())
}

fn commit(word: &str) -> Result<CommitLink, String> {
    CommitLink::from_hash(word).or_else(|| CommitLink::from_url(word)).ok_or_else(|| {
        format!("{word:.100} is neither a link to a commit nor a hash of 7 to 40 digits")
    })
}
