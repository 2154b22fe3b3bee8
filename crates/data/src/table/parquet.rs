//! Parquet.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::basic::ConvertedType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use serde_json::Value;

use super::{Batcher, Content, unreadable};
use crate::Error;

pub(super) fn read(batcher: &mut Batcher) -> Result<(), Error> {
    let file = File::open(batcher.path).map_err(unreadable(batcher.path))?;
    // The library panics on some damaged files and exotic types.
    catch_unwind(AssertUnwindSafe(|| read_rows(file, batcher))).unwrap_or_else(|_| {
        Err(batcher.unusable("this Parquet file is damaged, or has a type that cannot be read"))
    })
}

fn read_rows(file: File, batcher: &mut Batcher) -> Result<(), Error> {
    let reader = SerializedFileReader::new(file).map_err(|error| batcher.unusable(error))?;
    let fields = reader.metadata().file_metadata().schema().get_fields().iter();
    let json_columns: Vec<&str> = fields
        .filter(|field| field.get_basic_info().converted_type() == ConvertedType::JSON)
        .map(|field| field.name())
        .collect();
    let rows = reader.get_row_iter(None).map_err(|error| batcher.unusable(error))?;
    for (position, row) in rows.with_batch_size(64).enumerate() {
        let row =
            row.map_err(|error| batcher.unusable(format!("row {}: {error}", position + 1)))?;
        let cells = row.get_column_iter().map(|(name, field)| {
            let value = field.to_json_value();
            let nested = value
                .as_str()
                .filter(|_| json_columns.contains(&name.as_str()))
                .and_then(|text| serde_json::from_str::<Value>(text).ok());
            (name.clone(), nested.unwrap_or(value))
        });
        batcher.push(position + 1, Content::Cells(cells.collect()))?;
    }
    Ok(())
}
