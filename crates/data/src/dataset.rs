//! The rows of several inputs, as one set.

use std::ops::RangeFrom;
use std::path::PathBuf;

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::read::read;
use crate::{Error, InvalidRow, Row};

/// How inputs are read.
#[derive(Debug, Clone, Default)]
pub struct Reading {
    /// Set malformed rows aside and go on, instead of stopping.
    pub skip_invalid: bool,
    /// Our name for a column, and the input's.
    pub columns: Vec<(String, String)>,
    /// Take a row with no label as benign, for a caller that ignores labels.
    pub allow_unlabelled: bool,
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

/// What was learnt while reading, besides the rows.
#[derive(Debug, Default)]
pub struct Intake {
    /// The inputs.
    pub sources: Vec<Source>,
    /// The rows that were skipped as malformed.
    pub invalid: Vec<InvalidRow>,
    /// How many rows were left out because they say that they are not C or C++.
    pub not_c: usize,
    /// How many functions from source files had bytes that are not UTF-8.
    pub lossy: usize,
}

impl Intake {
    pub(crate) fn reject(&mut self, row: InvalidRow, reading: &Reading) -> Result<(), Error> {
        if !reading.skip_invalid {
            return Err(Error::Invalid(row));
        }
        self.invalid.push(row);
        Ok(())
    }
}

/// Rows with unique `idx` values.
#[derive(Debug, Default)]
pub struct Dataset {
    /// The rows, in the order read.
    pub rows: Vec<Row>,
}

impl Dataset {
    /// Reads dataset files, C/C++ files and folders.
    pub fn read(paths: &[PathBuf], reading: &Reading, intake: &mut Intake) -> Result<Self, Error> {
        let mut rows = Vec::new();
        for path in paths {
            read(path, reading, intake, &mut |batch| {
                rows.extend(batch);
                Ok(())
            })?;
        }
        let mut numbering = Numbering::after(rows.iter().filter_map(|row| row.given_idx));
        rows.iter_mut().for_each(|row| numbering.number(row));
        Ok(Self { rows })
    }

    /// The `idx` values that no row has, from just past the greatest.
    pub fn unused_indices(&self) -> RangeFrom<i64> {
        self.rows.iter().map(|row| row.idx + 1).max().unwrap_or(0)..
    }
}

/// Keeps each `idx` where it is first seen, and gives the other rows new ones.
pub(crate) struct Numbering {
    next: i64,
    taken: FxHashSet<i64>,
}

impl Numbering {
    /// New values start after all the `given` ones.
    pub fn after(given: impl Iterator<Item = i64>) -> Self {
        Self { next: given.max().map_or(0, |greatest| greatest + 1), taken: FxHashSet::default() }
    }

    pub fn number(&mut self, row: &mut Row) {
        row.idx = row.given_idx.unwrap_or(self.next);
        match row.given_idx {
            Some(idx) if self.taken.insert(idx) => return,
            Some(_) => row.renumber(self.next),
            None => {}
        }
        self.next += 1;
    }
}
