//! CVEfixes, the one dataset that is a database: its tables, joined into one.

use itertools::Itertools;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{Batcher, Cells, Content};
use crate::Error;

/// A row of a table. Nearly every column of CVEfixes is text, so all are read as text.
type Record = FxHashMap<&'static str, String>;

/// A table's records by their first column.
type Index = FxHashMap<String, Vec<Record>>;

struct Tables {
    files: Index,
    commits: Index,
    fixes: Index,
    cves: Index,
    cwes: Index,
}

pub(super) fn read(batcher: &mut Batcher) -> Result<(), Error> {
    let path = batcher.path.to_owned();
    let failed = |error| Error::Unusable {
        path: path.clone(),
        cause: format!("not a readable CVEfixes database: {error}"),
    };
    let database =
        Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(failed)?;
    let index = |table, columns: &[&'static str]| -> rusqlite::Result<Index> {
        let mut statement = database.prepare(&format!("SELECT * FROM {table}"))?;
        let records: Vec<Record> =
            statement.query_map([], |row| Ok(record(row, columns)))?.try_collect()?;
        Ok(records
            .into_iter()
            .into_group_map_by(|record| get(record, columns[0]).to_owned())
            .into_iter()
            .collect())
    };
    let tables = Tables {
        files: index(
            "file_change",
            &["file_change_id", "hash", "filename", "old_path", "programming_language"],
        )
        .map_err(failed)?,
        commits: index("commits", &["hash", "repo_url", "committer_date", "author_date"])
            .map_err(failed)?,
        fixes: index("fixes", &["hash", "cve_id", "repo_url"]).map_err(failed)?,
        cves: index("cve", &["cve_id", "description"]).map_err(failed)?,
        cwes: index("cwe_classification", &["cve_id", "cwe_id"]).unwrap_or_default(),
    };
    let mut statement = database
        .prepare("SELECT * FROM method_change ORDER BY file_change_id, rowid")
        .map_err(failed)?;
    let columns = ["file_change_id", "name", "signature", "code", "before_change"];
    let methods = statement.query_map([], |row| Ok(record(row, &columns))).map_err(failed)?;
    let mut position = 0;
    let written = methods.process_results(|methods| {
        for (file, methods) in &methods.chunk_by(|method| get(method, "file_change_id").to_owned())
        {
            let context = tables.context(&file);
            for mut cells in versions(methods.collect()) {
                cells.extend(context.clone());
                position += 1;
                batcher.push(position, Content::Cells(cells))?;
            }
        }
        Ok(())
    });
    written.map_err(failed)?
}

/// One file's methods: each old version with its fix, then those that the commit added.
fn versions(methods: Vec<Record>) -> Vec<Cells> {
    let is_old = |method: &Record| {
        matches!(get(method, "before_change").to_ascii_lowercase().as_str(), "true" | "1")
    };
    let (old, mut new): (Vec<_>, Vec<_>) = methods.into_iter().partition(is_old);
    let mut fixes = vec![None; old.len()];
    // A fix may change the signature, so the name decides where that does not.
    for columns in [&["name", "signature"][..], &["name"]] {
        for (method, fix) in old.iter().zip(&mut fixes).filter(|(_, fix)| fix.is_none()) {
            let same = new.iter().position(|other| {
                columns.iter().all(|column| get(other, column) == get(method, column))
            });
            *fix = same.map(|at| get(&new.remove(at), "code").to_owned());
        }
    }
    let cells = |method: &Record, target: u8, fix: Option<String>| {
        let values = [
            ("func", json!(get(method, "code"))),
            ("target", json!(target)),
            ("func_after", json!(fix)),
            ("func_name", json!(get(method, "name"))),
        ];
        values.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    };
    let vulnerable = old.iter().zip(fixes).map(|(method, fix)| cells(method, 1, fix));
    vulnerable.chain(new.iter().map(|method| cells(method, 0, None))).collect()
}

impl Tables {
    /// What the other tables say about a changed file.
    fn context(&self, file: &str) -> Cells {
        let first = |index: &Index, key: &str, columns: &[&str]| {
            let records = index.get(key).into_iter().flatten();
            records
                .cartesian_product(columns)
                .map(|(record, column)| get(record, column))
                .find(|text| !matches!(*text, "" | "None" | "nan"))
                .unwrap_or_default()
                .to_owned()
        };
        let all = |index: &Index, key: &str, column| {
            index
                .get(key)
                .into_iter()
                .flatten()
                .map(|record| get(record, column).to_owned())
                .collect_vec()
        };
        let commit = first(&self.files, file, &["hash"]);
        let cves = all(&self.fixes, &commit, "cve_id");
        let repository = first(&self.commits, &commit, &["repo_url"]);
        let texts = [
            (
                "project",
                repository
                    .trim_end_matches('/')
                    .trim_end_matches(".git")
                    .rsplit('/')
                    .next()
                    .unwrap_or_default()
                    .to_owned(),
            ),
            ("commit_date", first(&self.commits, &commit, &["committer_date", "author_date"])),
            ("file_name", first(&self.files, file, &["old_path", "filename"])),
            ("cve", cves.iter().unique().join(", ")),
            (
                "cve_desc",
                cves.iter()
                    .map(|cve| english(&first(&self.cves, cve, &["description"])))
                    .join("\n"),
            ),
            ("cwe", cves.iter().flat_map(|cve| all(&self.cwes, cve, "cwe_id")).unique().join(", ")),
            ("programming_language", first(&self.files, file, &["programming_language"])),
            ("commit_id", commit),
        ];
        texts
            .into_iter()
            .map(|(name, text)| {
                (name.to_owned(), if text.is_empty() { Value::Null } else { text.into() })
            })
            .collect()
    }
}

/// The text in a description that was saved as Python's `[{'lang': 'en', 'value': '...'}]`.
fn english(description: &str) -> String {
    let quoted =
        description.split_once("'value': ").and_then(|(_, rest)| rest.split("}, {'lang'").next());
    quoted
        .map_or(description, |text| text.trim_end_matches("}]").trim_matches(['\'', '"']))
        .to_owned()
}

fn record(row: &rusqlite::Row, columns: &[&'static str]) -> Record {
    let text = |column: &str| match row.get_ref(column).ok()? {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            Some(String::from_utf8_lossy(bytes).into_owned())
        }
        ValueRef::Integer(number) => Some(number.to_string()),
        ValueRef::Real(_) | ValueRef::Null => None,
    };
    columns.iter().filter_map(|&column| Some((column, text(column)?))).collect()
}

fn get<'r>(record: &'r Record, column: &str) -> &'r str {
    record.get(column).map_or("", String::as_str)
}
