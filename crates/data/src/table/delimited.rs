//! CSV and its relatives, with any separator and any lines above the header.

use std::io::BufRead;

use csv::{ByteRecord, ReaderBuilder};
use itertools::Itertools;

use super::{Batcher, Content, Header, Stream, cells};
use crate::Error;

const SEPARATORS: [u8; 5] = *b",;\t| ";

/// How many lines are searched for the header.
const MOST_TITLE_LINES: usize = 20;

/// Where the data starts, and how it is laid out.
struct Dialect {
    separator: u8,
    names: Vec<String>,
    lines_above: usize,
    bytes_above: usize,
}

pub(super) fn read(
    stream: &mut Stream,
    header: &dyn Header,
    batcher: &mut Batcher,
) -> Result<(), Error> {
    let start = stream.fill_buf().map_err(|error| batcher.unreadable_at(1, error))?;
    let Some(Dialect { separator, names, lines_above, bytes_above }) = dialect(start, header)
    else {
        let first = String::from_utf8_lossy(start.trim_ascii_start())
            .lines()
            .next()
            .map(|line| line.chars().take(120).collect::<String>());
        return first.map_or(Ok(()), |first| {
            Err(batcher
                .unusable(format!("no header has {}; line 1 is {first:?}", header.requirement())))
        });
    };
    if let Some(name) = names.iter().duplicates().next() {
        return Err(batcher.unusable(format!("two columns are named `{name}`")));
    }
    stream.consume(bytes_above);
    let holds_text = names.iter().map(|name| cells::holds_text(name)).collect_vec();
    let mut reader = builder(separator).from_reader(stream);
    let mut record = ByteRecord::new();
    loop {
        reader.get_mut().start_record();
        let line = lines_above + reader.position().line() as usize;
        if !reader
            .read_byte_record(&mut record)
            .map_err(|error| batcher.unreadable_at(line, error))?
        {
            return Ok(());
        }
        let Some(last_filled) = record.iter().rposition(|cell| !cell.trim_ascii().is_empty())
        else {
            continue;
        };
        let texts: Result<Vec<&str>, _> = record.iter().map(str::from_utf8).collect();
        let malformed = |cause| Content::Malformed {
            cause,
            text: record
                .iter()
                .map(String::from_utf8_lossy)
                .join(&char::from(separator).to_string()),
        };
        let content = match texts {
            Err(_) => malformed("not UTF-8; save the file as UTF-8".to_owned()),
            Ok(_) if record.len() < names.len() || last_filled >= names.len() => {
                malformed(format!("{} cells where there should be {}", record.len(), names.len()))
            }
            Ok(texts) => {
                let values = texts
                    .into_iter()
                    .zip(&holds_text)
                    .map(|(cell, &holds_text)| cells::decode(cell, holds_text));
                Content::Cells(names.iter().cloned().zip(values).collect())
            }
        };
        batcher.push(line, content)?;
    }
}

fn builder(separator: u8) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    builder
}

/// The first line that some separator makes a header, or a row of data that needs none.
fn dialect(start: &[u8], header: &dyn Header) -> Option<Dialect> {
    let mut bytes_above = 0;
    for (lines_above, line) in start
        .chunk_by(|&byte, &next| byte != b'\n' && (byte != b'\r' || next == b'\n'))
        .take(MOST_TITLE_LINES)
        .enumerate()
    {
        for separator in SEPARATORS {
            let Some(Ok(record)) = builder(separator).from_reader(line).into_records().next()
            else {
                continue;
            };
            let cells = record.iter().map(|cell| cell.trim().to_owned()).collect_vec();
            // A title's words are not columns.
            if let Some(names) = header.names(&cells).filter(|_| separator != b' ') {
                return Some(Dialect {
                    separator,
                    names,
                    lines_above: lines_above + 1,
                    bytes_above: bytes_above + line.len(),
                });
            }
            if let Some(names) = header.implied_names(&cells) {
                return Some(Dialect { separator, names, lines_above, bytes_above });
            }
        }
        bytes_above += line.len();
    }
    None
}
