//! Readers. Each turns one kind of input into records.

mod columns;
mod json_lines;
mod sources;

use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

pub(crate) use self::sources::is_source;
use crate::{Error, InvalidRow, OnInvalid, Row};

/// The longest line of a dataset, and the largest source file, that is read.
pub const MAX_ROW_BYTES: usize = 64 << 20;

/// A row, and the `idx` that its input gave it, if any.
pub(crate) struct Record {
    pub idx: Option<i64>,
    pub row: Row,
}

/// All that one input held.
#[derive(Default)]
pub(crate) struct Contents {
    pub records: Vec<Record>,
    pub invalid: Vec<InvalidRow>,
    pub lossy: usize,
    pub sha256: String,
}

impl Contents {
    fn reject(&mut self, row: InvalidRow, on_invalid: OnInvalid) -> Result<(), Error> {
        match on_invalid {
            OnInvalid::Stop => return Err(Error::Invalid(row)),
            OnInvalid::Skip => self.invalid.push(row),
        }
        Ok(())
    }
}

pub(crate) fn read(path: &Path, on_invalid: OnInvalid) -> Result<Contents, Error> {
    if path.is_dir() || is_source(path) {
        sources::read(path, on_invalid)
    } else {
        json_lines::read(path, on_invalid)
    }
}

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    hexadecimal(Sha256::new_with_prefix(bytes))
}

fn hexadecimal(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The last extension of `path`, in lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |source| Error::Read { path: path.to_owned(), source }
}

/// Hashes what passes through it, so that a pipe need be read only once.
struct Hashing<R> {
    inner: R,
    hasher: Sha256,
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        Ok(count)
    }
}
