//! Turns an input into rows.

mod columns;
mod formats;
mod language;
mod names;
mod sources;

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

pub use self::columns::{integer, label};
pub(crate) use self::formats::LINEVUL_SEPARATOR;
use self::names::Names;
pub use self::sources::is_source;
use crate::table::{self, Entry};
use crate::{Error, Intake, InvalidRow, Reading, Row, Source};

/// Hands the rows of one input to `receive`, a batch at a time, and notes in `intake` what else
/// it held.
pub(crate) fn read(
    path: &Path,
    reading: &Reading,
    intake: &mut Intake,
    receive: &mut dyn FnMut(Vec<Row>) -> Result<(), Error>,
) -> Result<(), Error> {
    let file: Arc<str> = path.display().to_string().into();
    let (first_invalid, mut rows, mut not_c) = (intake.invalid.len(), 0, 0);
    let sha256 = if path.is_dir() || is_source(path) {
        let (functions, sha256) = sources::read(path, reading, intake)?;
        rows = functions.len();
        receive(functions)?;
        sha256
    } else {
        let names = Names::new(reading, path);
        let to_row = |entry: &Entry| {
            let mut cells = formats::standardise(names.apply(entry.cells()?)?);
            if reading.allow_unlabelled && cells.get("target").is_none_or(Value::is_null) {
                cells.insert("target".to_owned(), 0.into());
            }
            columns::row(cells, &file)
        };
        table::read(path, &reading.shelf, &names, &mut |entries| {
            let mut batch = Vec::with_capacity(entries.len());
            for (entry, row) in
                entries.iter().zip(entries.par_iter().map(to_row).collect::<Vec<_>>())
            {
                match row {
                    Ok(row) if language::says_it_is_not_c(&row) => not_c += 1,
                    Ok(row) => batch.push(row),
                    Err(cause) => intake.reject(
                        InvalidRow {
                            file: file.to_string(),
                            line: entry.line,
                            cause,
                            text: entry.text(),
                        },
                        reading,
                    )?,
                }
            }
            rows += batch.len();
            receive(batch)
        })?
    };
    if rows + not_c == 0 {
        let first = intake.invalid.get(first_invalid).cloned();
        return Err(first.map_or(Error::Empty(path.to_owned()), Error::Invalid));
    }
    intake.not_c += not_c;
    intake.sources.push(Source { file: file.to_string(), sha256, rows });
    Ok(())
}
