//! A table as Arrow arrays, for Parquet and for callers in the same process.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, LargeStringArray, ListArray, RecordBatch,
    StructArray,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::Field;
use itertools::Itertools;
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::schema::{Schema, Type};
use crate::table::{Cells, HOLDS_JSON, records};

/// A row group is held in memory until it has about this many bytes, compressed.
const GROUP_BYTES: usize = 16 << 20;

const PART_ROWS: usize = 512;

/// `rows`, each of which has a value for every column of `schema`.
pub(super) fn batch(schema: &Schema, rows: &[Vec<Value>]) -> RecordBatch {
    let column = |(position, (name, kind)): (usize, &(String, Type))| {
        column(name, kind, &rows.iter().map(|row| &row[position]).collect_vec())
    };
    let (fields, arrays): (Vec<_>, _) = schema.columns.iter().enumerate().map(column).unzip();
    StructArray::try_new_with_length(fields.into(), arrays, None, rows.len())
        .expect("each column has a value for each row")
        .into()
}

/// `items`, which serialise as objects, in at least one batch. Few are ever held as JSON values.
pub(super) fn batches_of<T: Serialize + Sync>(items: &[T]) -> io::Result<Vec<RecordBatch>> {
    let build = |schema: &Schema, records: Vec<Cells>| {
        batch(schema, &records.into_iter().map(|cells| schema.values(cells)).collect_vec())
    };
    let part = |items: &[T]| {
        let cells = |item| match serde_json::to_value(item) {
            Ok(Value::Object(cells)) => cells,
            _ => unreachable!("a line is an object of plain data"),
        };
        let (records, mut own) = (items.iter().map(cells).collect_vec(), Schema::default());
        records.iter().for_each(|cells| _ = own.include_cells(cells));
        (build(&own, records), own)
    };
    let parts: Vec<_> = items.par_chunks(PART_ROWS).map(part).collect();
    let columns = parts.iter().flat_map(|(_, own)| &own.columns);
    let schema: Schema = columns.map(|(name, kind)| (name.as_str(), kind.clone())).collect();
    let widened = |(part, own): (RecordBatch, Schema)| {
        if own.columns == schema.columns {
            Ok(part)
        } else {
            Ok(build(&schema, records(&part).map_err(io::Error::other)?))
        }
    };
    parts.into_iter().map(widened).pad_using(1, |_| Ok(batch(&schema, &[]))).collect()
}

pub(super) fn write_parquet(
    file: impl Write + Send,
    schema: &Schema,
    batches: impl Iterator<Item = io::Result<Vec<Vec<Value>>>>,
) -> io::Result<()> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_statistics_enabled(EnabledStatistics::None);
    let mut writer =
        ArrowWriter::try_new(file, batch(schema, &[]).schema(), Some(properties.build()))?;
    for rows in batches {
        writer.write(&batch(schema, &rows?))?;
        if writer.in_progress_size() >= GROUP_BYTES {
            writer.flush()?;
        }
    }
    Ok(writer.close().map(drop)?)
}

fn column(name: &str, kind: &Type, cells: &[&Value]) -> (Field, ArrayRef) {
    let cells = || cells.iter().copied();
    let nulls = || Some(cells().map(|cell| !cell.is_null()).collect::<NullBuffer>());
    let array: ArrayRef = match kind {
        Type::Boolean => Arc::new(cells().map(Value::as_bool).collect::<BooleanArray>()),
        Type::Integer => Arc::new(cells().map(Value::as_i64).collect::<Int64Array>()),
        Type::Float => Arc::new(cells().map(Value::as_f64).collect::<Float64Array>()),
        Type::Unknown | Type::Text => {
            Arc::new(cells().map(Value::as_str).collect::<LargeStringArray>())
        }
        Type::Json => {
            let texts = cells().map(|cell| (!cell.is_null()).then(|| cell.to_string()));
            Arc::new(texts.collect::<LargeStringArray>())
        }
        Type::List(item) => {
            let lists = || cells().map(|cell| cell.as_array().map_or(&[][..], Vec::as_slice));
            let (field, items) = column("item", item, &lists().flatten().collect_vec());
            let offsets = OffsetBuffer::from_lengths(lists().map(<[_]>::len));
            Arc::new(ListArray::new(field.into(), offsets, items, nulls()))
        }
        Type::Record(fields) => {
            let field = |(name, kind): &(String, Type)| {
                column(name, kind, &cells().map(|cell| &cell[name]).collect_vec())
            };
            let (fields, arrays): (Vec<_>, _) = fields.iter().map(field).unzip();
            Arc::new(StructArray::new(fields.into(), arrays, nulls()))
        }
    };
    let mark = (*kind == Type::Json).then(|| (HOLDS_JSON.to_owned(), "true".to_owned()));
    let metadata = std::collections::HashMap::from_iter(mark);
    (Field::new(name, array.data_type().clone(), true).with_metadata(metadata), array)
}
