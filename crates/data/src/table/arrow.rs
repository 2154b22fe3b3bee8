//! Arrow's record batches, from a Parquet file or from memory.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_json::writer::{EncoderOptions, make_encoder};
use arrow_schema::{ArrowError, DataType, FieldRef};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::Value;

use super::{Batcher, Cells, Content, cells, unreadable};
use crate::Error;

/// Marks a column of text whose cells are JSON. Arrow's own mark is a type that Polars and
/// `datasets` have not always taken.
pub(crate) const HOLDS_JSON: &str = "vulsmith:json";

/// One row may hold a whole source file, so few are decoded at once.
pub(super) const BATCH_ROWS: usize = 128;

pub(super) fn read_parquet(batcher: &mut Batcher) -> Result<(), Error> {
    let file = File::open(batcher.path).map_err(unreadable(batcher.path))?;
    let read = || {
        let reader = ParquetRecordBatchReaderBuilder::try_new(file)
            .and_then(|builder| builder.with_batch_size(BATCH_ROWS).build());
        let mut positions = 1..;
        for batch in reader.map_err(|error| batcher.unusable(error))? {
            let records = batch.and_then(|batch| records(&batch));
            let records = records.map_err(|error| {
                batcher.unusable(format!("from row {}: {error}", positions.start))
            })?;
            for (cells, position) in records.into_iter().zip(&mut positions) {
                batcher.push(position, Content::Cells(cells))?;
            }
        }
        Ok(())
    };
    // The library panics on some damaged files.
    catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(batcher.unusable("this Parquet file is damaged")))
}

/// The cells of each row of `batch`.
pub(crate) fn records(batch: &RecordBatch) -> Result<Vec<Cells>, ArrowError> {
    let mut records = vec![Cells::with_capacity(batch.num_columns()); batch.num_rows()];
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let values = values(field, array).map_err(|error| {
            ArrowError::ParseError(format!("column `{}`: {error}", field.name()))
        })?;
        for (cells, value) in records.iter_mut().zip(values) {
            if cells.insert(field.name().clone(), value).is_some() {
                return Err(ArrowError::SchemaError(format!(
                    "two columns are named `{}`",
                    field.name()
                )));
            }
        }
    }
    Ok(records)
}

fn values(field: &FieldRef, array: &dyn Array) -> Result<Vec<Value>, ArrowError> {
    use DataType::{Binary, BinaryView, LargeBinary, LargeUtf8, Utf8, Utf8View};
    let is_text = match field.data_type() {
        Utf8 | LargeUtf8 | Utf8View => true,
        // Some writers do not say that their bytes are text.
        Binary | LargeBinary | BinaryView => cells::holds_text(field.name()),
        _ => false,
    };
    if is_text {
        let is_json = field.metadata().contains_key(HOLDS_JSON)
            || field.extension_type_name() == Some("arrow.json");
        let value = |text: &str| {
            is_json
                .then(|| serde_json::from_str(text).ok())
                .flatten()
                .unwrap_or_else(|| text.into())
        };
        let strictly = CastOptions { safe: false, ..CastOptions::default() };
        let texts = cast_with_options(array, &Utf8View, &strictly)?;
        return Ok(texts
            .as_string_view()
            .iter()
            .map(|text| text.map_or(Value::Null, value))
            .collect());
    }
    let options = EncoderOptions::default();
    let (mut encoder, mut json) = (make_encoder(field, array, &options)?, Vec::new());
    let value = |at| {
        if encoder.is_null(at) {
            return Ok(Value::Null);
        }
        json.clear();
        encoder.encode(at, &mut json);
        serde_json::from_slice(&json).map_err(|error| ArrowError::JsonError(error.to_string()))
    };
    (0..array.len()).map(value).collect()
}
