//! JSON Lines: plain, gzip or zstd.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use rayon::prelude::*;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{
    Contents, Hashing, MAX_ROW_BYTES, Record, columns, extension, hexadecimal, unreadable,
};
use crate::{Error, InvalidRow, OnInvalid};

/// About this many bytes are parsed in parallel while the next are read.
const BATCH_BYTES: usize = 4 << 20;

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// A line's 1-based number and its bytes.
type Line = (usize, Vec<u8>);

pub(super) fn read(path: &Path, on_invalid: OnInvalid) -> Result<Contents, Error> {
    let name: Arc<str> = path.display().to_string().into();
    let mut file =
        Hashing { inner: File::open(path).map_err(unreadable(path))?, hasher: Sha256::new() };
    let decoder: Box<dyn Read + Send> = match extension(path).as_str() {
        "gz" => Box::new(MultiGzDecoder::new(&mut file)),
        "zst" | "zstd" => Box::new(zstd::Decoder::new(&mut file).map_err(unreadable(path))?),
        _ => Box::new(&mut file),
    };
    let mut lines = Lines { reader: BufReader::with_capacity(1 << 17, decoder), number: 0 };
    let mut contents = Contents::default();
    let mut batch = lines.batch().map_err(unreadable(path))?;
    while !batch.is_empty() {
        let parse_all =
            || batch.par_iter().map(|(_, bytes)| parse(bytes, &name)).collect::<Vec<_>>();
        let (next, parsed) = rayon::join(|| lines.batch(), parse_all);
        for ((line, bytes), result) in batch.into_iter().zip(parsed) {
            match result {
                Ok(record) => contents.records.push(record),
                Err(cause) => {
                    let text = String::from_utf8_lossy(bytes.trim_ascii_end()).into_owned();
                    contents.reject(
                        InvalidRow { file: name.to_string(), line, cause, text },
                        on_invalid,
                    )?;
                }
            }
        }
        batch = next.map_err(unreadable(path))?;
    }
    drop(lines);
    Ok(Contents { sha256: hexadecimal(file.hasher), ..contents })
}

struct Lines<R> {
    reader: R,
    number: usize,
}

impl<R: BufRead> Lines<R> {
    /// The next lines that are not blank; none at the end.
    fn batch(&mut self) -> io::Result<Vec<Line>> {
        let (mut batch, mut size) = (Vec::new(), 0);
        while size < BATCH_BYTES {
            let mut bytes = Vec::new();
            self.number += 1;
            let at_line = |error: io::Error| {
                io::Error::new(error.kind(), format!("line {}: {error}", self.number))
            };
            let mut limited = self.reader.by_ref().take(MAX_ROW_BYTES as u64 + 1);
            match limited.read_until(b'\n', &mut bytes).map_err(at_line)? {
                0 => break,
                length if length > MAX_ROW_BYTES => {
                    return Err(at_line(io::Error::other(format!(
                        "longer than {} MiB",
                        MAX_ROW_BYTES >> 20
                    ))));
                }
                _ if bytes.starts_with(BYTE_ORDER_MARK) => {
                    drop(bytes.drain(..BYTE_ORDER_MARK.len()))
                }
                _ => {}
            }
            if !bytes.trim_ascii().is_empty() {
                size += bytes.len();
                batch.push((self.number, bytes));
            }
        }
        Ok(batch)
    }
}

fn parse(line: &[u8], file: &Arc<str>) -> Result<Record, String> {
    let line = str::from_utf8(line)
        .map_err(|error| format!("not UTF-8 ({error}); save the file as UTF-8"))?;
    match serde_json::from_str(line.trim_end()) {
        Ok(Value::Object(object)) => columns::record(object, file),
        Ok(_) => Err("not a JSON object; JSON Lines has one object on each line".to_owned()),
        Err(error) => {
            let cause = error.to_string().replace(" at line 1 column ", " at column ");
            Err(format!("not JSON ({cause}); JSON Lines has one object on each line"))
        }
    }
}
