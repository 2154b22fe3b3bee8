//! Writes a table as Parquet.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, ConvertedType, Repetition, Type as Physical, ZstdLevel};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type as Field;
use serde_json::Value;

use super::schema::{Schema, Type};

/// A row group is held in memory until it has about this many bytes.
const GROUP_BYTES: usize = 32 << 20;

pub(super) fn write(
    file: impl Write + Send,
    schema: &Schema,
    batches: impl Iterator<Item = io::Result<Vec<Vec<Value>>>>,
) -> io::Result<()> {
    let fields = schema
        .columns
        .iter()
        .map(|(name, kind)| field(name, *kind).map(Arc::new))
        .collect::<Result<_>>()?;
    let root = Field::group_type_builder("schema").with_fields(fields).build()?;
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_statistics_enabled(EnabledStatistics::None);
    let mut writer = SerializedFileWriter::new(file, Arc::new(root), Arc::new(properties.build()))?;
    let (mut group, mut size, mut batches) = (Vec::new(), 0, batches.peekable());
    while let Some(batch) = batches.next() {
        let batch = batch?;
        size += batch
            .iter()
            .flatten()
            .map(|value| 80 + value.as_str().map_or(0, str::len))
            .sum::<usize>();
        group.extend(batch);
        if size >= GROUP_BYTES || batches.peek().is_none() {
            let mut columns = writer.next_row_group()?;
            for (position, (_, kind)) in schema.columns.iter().enumerate() {
                let mut column = columns.next_column()?.expect("the file has the schema's columns");
                write_column(&mut column, *kind, group.iter().map(|row| &row[position]))?;
                column.close()?;
            }
            columns.close()?;
            (group, size) = (Vec::new(), 0);
        }
    }
    Ok(writer.close().map(drop)?)
}

fn field(name: &str, kind: Type) -> Result<Field> {
    let (physical, converted) = match kind {
        Type::Boolean => (Physical::BOOLEAN, ConvertedType::NONE),
        Type::Integer | Type::Integers => (Physical::INT64, ConvertedType::NONE),
        Type::Float => (Physical::DOUBLE, ConvertedType::NONE),
        Type::Json => (Physical::BYTE_ARRAY, ConvertedType::JSON),
        Type::Unknown | Type::Text | Type::List | Type::Texts => {
            (Physical::BYTE_ARRAY, ConvertedType::UTF8)
        }
    };
    let leaf = |name, repetition| {
        Field::primitive_type_builder(name, physical)
            .with_converted_type(converted)
            .with_repetition(repetition)
            .build()
    };
    if !is_list(kind) {
        return leaf(name, Repetition::OPTIONAL);
    }
    let group = |name, repetition, child| {
        Field::group_type_builder(name)
            .with_repetition(repetition)
            .with_fields(vec![Arc::new(child)])
    };
    let items =
        group("list", Repetition::REPEATED, leaf("element", Repetition::REQUIRED)?).build()?;
    group(name, Repetition::OPTIONAL, items).with_converted_type(ConvertedType::LIST).build()
}

fn is_list(kind: Type) -> bool {
    matches!(kind, Type::List | Type::Integers | Type::Texts)
}

fn write_column<'v>(
    column: &mut SerializedColumnWriter,
    kind: Type,
    cells: impl Iterator<Item = &'v Value>,
) -> Result<()> {
    // Parquet's levels: how much of each value's path is there, and whether it continues a list.
    let (mut values, mut definitions, mut repetitions) = (Vec::new(), Vec::new(), Vec::new());
    for cell in cells {
        let items = cell.as_array().filter(|_| is_list(kind));
        match items {
            Some(items) if !items.is_empty() => {
                values.extend(items);
                definitions.extend(items.iter().map(|_| 2));
                repetitions.extend((0..items.len()).map(|position| i16::from(position > 0)));
            }
            _ => {
                values.extend((items.is_none() && !cell.is_null()).then_some(cell));
                definitions.push(i16::from(!cell.is_null()));
                repetitions.push(0);
            }
        }
    }
    let levels = (&definitions[..], is_list(kind).then_some(&repetitions[..]));
    let values = values.into_iter();
    match kind {
        Type::Boolean => {
            write_values::<BoolType>(column, values.filter_map(Value::as_bool), levels)
        }
        Type::Integer | Type::Integers => {
            write_values::<Int64Type>(column, values.filter_map(Value::as_i64), levels)
        }
        Type::Float => write_values::<DoubleType>(column, values.filter_map(Value::as_f64), levels),
        Type::Json => write_values::<ByteArrayType>(
            column,
            values.map(|value| value.to_string().into_bytes().into()),
            levels,
        ),
        _ => write_values::<ByteArrayType>(
            column,
            values.filter_map(Value::as_str).map(ByteArray::from),
            levels,
        ),
    }
}

fn write_values<T: DataType>(
    column: &mut SerializedColumnWriter,
    values: impl Iterator<Item = T::T>,
    (definitions, repetitions): (&[i16], Option<&[i16]>),
) -> Result<()> {
    column
        .typed::<T>()
        .write_batch(&values.collect::<Vec<_>>(), Some(definitions), repetitions)
        .map(drop)
}
