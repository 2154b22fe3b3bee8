//! Streams any container of records: JSON Lines, a JSON array, CSV, TSV, Parquet, SQLite or a
//! table in memory.

mod arrow;
pub(crate) mod cells;
mod cvefixes;
mod delimited;
mod json;
mod shelf;
mod stream;

use std::io::{self, BufRead};
use std::path::Path;

use serde_json::{Map, Value};

pub(crate) use self::arrow::{HOLDS_JSON, records};
pub use self::shelf::{Shelf, Table};
pub(crate) use self::stream::Stream;
pub use self::stream::sha256;
use crate::Error;

/// The longest record, and the largest source file, that is read.
pub const MAX_ROW_BYTES: usize = 64 << 20;

/// Records are handed over in batches of about this many bytes.
const BATCH_BYTES: usize = 4 << 20;

/// One record's cells, by column name.
pub type Cells = Map<String, Value>;

/// A record as found. JSON is left as text, so that it can be parsed in parallel.
pub struct Entry {
    /// Its 1-based line; in Parquet, SQLite and memory, its position.
    pub line: usize,
    content: Content,
}

enum Content {
    Json(Vec<u8>),
    Cells(Cells),
    Malformed { cause: String, text: String },
}

impl Entry {
    /// Its cells, or why it has none.
    pub fn cells(&self) -> Result<Cells, String> {
        match &self.content {
            Content::Json(bytes) => json::parse(bytes),
            Content::Cells(cells) => Ok(cells.clone()),
            Content::Malformed { cause, .. } => Err(cause.clone()),
        }
    }

    /// The record as text, for saving one that is rejected.
    pub fn text(&self) -> String {
        match &self.content {
            Content::Json(bytes) => String::from_utf8_lossy(bytes.trim_ascii_end()).into_owned(),
            Content::Cells(cells) => Value::from(cells.clone()).to_string(),
            Content::Malformed { text, .. } => text.clone(),
        }
    }
}

/// How a delimited file's header is told from the lines above it.
pub trait Header: Sync {
    /// The names to give the columns, if these cells are the header.
    fn names(&self, cells: &[String]) -> Option<Vec<String>>;

    /// What a header must have, for the message when none is found.
    fn requirement(&self) -> &'static str;

    /// The names of the columns, if these cells are already data.
    fn implied_names(&self, _cells: &[String]) -> Option<Vec<String>> {
        None
    }
}

/// Gathers entries into batches for a receiver.
struct Batcher<'a> {
    path: &'a Path,
    receive: &'a mut dyn FnMut(Vec<Entry>) -> Result<(), Error>,
    batch: Vec<Entry>,
    size: usize,
}

impl Batcher<'_> {
    fn push(&mut self, line: usize, content: Content) -> Result<(), Error> {
        self.size += match &content {
            Content::Json(bytes) => bytes.len(),
            Content::Cells(cells) => {
                cells.values().map(|value| 64 + value.as_str().map_or(0, str::len)).sum()
            }
            Content::Malformed { text, .. } => text.len(),
        };
        self.batch.push(Entry { line, content });
        if self.size >= BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.size = 0;
        (self.receive)(std::mem::take(&mut self.batch))
    }

    fn unusable(&self, cause: impl ToString) -> Error {
        Error::Unusable { path: self.path.to_owned(), cause: cause.to_string() }
    }

    fn unreadable_at(&self, line: usize, error: impl std::fmt::Display) -> Error {
        unreadable(self.path)(io::Error::other(format!("line {line}: {error}")))
    }
}

/// Hands every record of the file at `path`, or of the table that `shelf` has under that name, to
/// `receive`. Returns its SHA-256.
pub fn read(
    path: &Path,
    shelf: &Shelf,
    header: &dyn Header,
    receive: &mut dyn FnMut(Vec<Entry>) -> Result<(), Error>,
) -> Result<String, Error> {
    let mut batcher = Batcher { path, receive, batch: Vec::new(), size: 0 };
    if let Some(table) = shelf.input(path) {
        let sha256 = table.read(&mut batcher)?;
        return batcher.flush().map(|()| sha256);
    }
    let mut stream = Stream::open(path).map_err(unreadable(path))?;
    let start = stream.fill_buf().map_err(unreadable(path))?.trim_ascii_start();
    let is_sql = [&b"PRAGMA"[..], b"BEGIN TRANSACTION", b"CREATE TABLE"]
        .iter()
        .any(|word| start.starts_with(word));
    match (start, format_extension(path).as_str()) {
        ([b'P', b'A', b'R', b'1', ..], _) => arrow::read_parquet(&mut batcher)?,
        (start, _) if start.starts_with(b"SQLite format 3") => cvefixes::read(&mut batcher)?,
        _ if is_sql => return Err(batcher.unusable(
            "this is an SQL dump, not a database; load it with `sqlite3 CVEfixes.db < DUMP.sql`",
        )),
        ([0xFF, 0xFE, ..] | [0xFE, 0xFF, ..], _) => {
            return Err(batcher.unusable("this is UTF-16; save it as UTF-8"));
        }
        (_, "csv" | "tsv") => delimited::read(&mut stream, header, &mut batcher)?,
        ([b'[', ..] | [b'{', b'\r' | b'\n', ..], _) => {
            json::read_values(&mut stream, &mut batcher)?
        }
        ([b'{', ..] | [], _) | (_, "jsonl" | "ndjson" | "json") => {
            json::read_lines(&mut stream, &mut batcher)?
        }
        _ => delimited::read(&mut stream, header, &mut batcher)?,
    }
    batcher.flush()?;
    stream.finish().map_err(unreadable(path))
}

/// The last extension of `path`, in lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The extension that names the format: the one before any `.gz` or `.zst`.
pub(crate) fn format_extension(path: &Path) -> String {
    match extension(path).as_str() {
        "gz" | "zst" => extension(&path.with_extension("")),
        other => other.to_owned(),
    }
}

pub(crate) fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |source| Error::Read { path: path.to_owned(), source }
}
