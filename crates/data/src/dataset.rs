//! The rows of several inputs, as one set.

use std::path::PathBuf;

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::read::{Record, read};
use crate::{Error, InvalidRow, Row};

/// What to do about a malformed row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnInvalid {
    /// Stop with an error.
    Stop,
    /// Set it aside and go on.
    Skip,
}

/// One input, as a manifest records it.
#[derive(Debug, Clone, Serialize)]
pub struct Source {
    /// Its path, as given.
    pub file: String,
    /// The SHA-256 of its bytes. For a folder, of its source files' names and hashes.
    pub sha256: String,
    /// How many rows it gave.
    pub rows: usize,
}

/// Rows with unique `idx` values, and what was learnt while reading them.
#[derive(Debug, Default)]
pub struct Dataset {
    /// The rows, in the order read.
    pub rows: Vec<Row>,
    /// The inputs.
    pub sources: Vec<Source>,
    /// The lines that were skipped.
    pub invalid: Vec<InvalidRow>,
    /// How many functions from source files had bytes that are not UTF-8.
    pub lossy: usize,
}

impl Dataset {
    /// Reads dataset files, C/C++ files and folders.
    pub fn read(paths: &[PathBuf], on_invalid: OnInvalid) -> Result<Self, Error> {
        let mut dataset = Self::default();
        let mut records = Vec::new();
        for path in paths {
            let contents = read(path, on_invalid)?;
            if contents.records.is_empty() {
                return Err(contents
                    .invalid
                    .into_iter()
                    .next()
                    .map_or(Error::Empty(path.clone()), Error::Invalid));
            }
            let (file, rows) = (path.display().to_string(), contents.records.len());
            dataset.sources.push(Source { file, sha256: contents.sha256, rows });
            dataset.invalid.extend(contents.invalid);
            dataset.lossy += contents.lossy;
            records.extend(contents.records);
        }
        dataset.rows = numbered(records);
        Ok(dataset)
    }

    /// The `idx` values that no row has, from just past the greatest.
    pub fn unused_indices(&self) -> impl Iterator<Item = i64> + use<> {
        self.rows.iter().map(|row| row.idx + 1).max().unwrap_or(0)..
    }
}

/// Keeps each `idx` where it is first seen, and gives the other rows new ones.
fn numbered(records: Vec<Record>) -> Vec<Row> {
    let mut unused = records.iter().filter_map(|record| Some(record.idx? + 1)).max().unwrap_or(0)..;
    let mut next = || unused.next().expect("the range is open");
    let mut taken = FxHashSet::default();
    let number = |Record { idx, mut row }| {
        row.idx = idx.unwrap_or_else(&mut next);
        if !taken.insert(row.idx) {
            row.renumber(next());
        }
        row
    };
    records.into_iter().map(number).collect()
}
