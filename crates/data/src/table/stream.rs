//! A file's bytes: decompressed, hashed on the way, and limited in how much one record may take.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::{Arc, Mutex};

use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};

use super::{MAX_ROW_BYTES, extension};

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

pub(crate) struct Stream {
    reader: BufReader<Box<dyn Read + Send>>,
    hasher: Arc<Mutex<Sha256>>,
    /// How many bytes the current record has taken.
    taken: usize,
}

impl Stream {
    pub fn open(path: &Path) -> io::Result<Self> {
        let hasher = Arc::default();
        let file = Hashing { file: File::open(path)?, hasher: Arc::clone(&hasher) };
        let decoder: Box<dyn Read + Send> = match extension(path).as_str() {
            "gz" => Box::new(MultiGzDecoder::new(file)),
            "zst" => Box::new(zstd::Decoder::new(file)?),
            _ => Box::new(file),
        };
        let mut reader = BufReader::with_capacity(1 << 17, decoder);
        if reader.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
            reader.consume(BYTE_ORDER_MARK.len());
        }
        Ok(Self { reader, hasher, taken: 0 })
    }

    /// Renews the allowance of [`MAX_ROW_BYTES`].
    pub fn start_record(&mut self) {
        self.taken = 0;
    }

    /// Reads what is left, and gives the SHA-256 of the file.
    pub fn finish(mut self) -> io::Result<String> {
        io::copy(&mut self.reader, &mut io::sink())?;
        Ok(hexadecimal(self.hasher.lock().expect("hashing does not panic").clone()))
    }
}

impl BufRead for Stream {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.taken > MAX_ROW_BYTES {
            return Err(io::Error::other(format!(
                "a row is longer than {} MiB",
                MAX_ROW_BYTES >> 20
            )));
        }
        self.reader.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.taken += count;
        self.reader.consume(count);
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

/// Hashes what passes through it, so that a pipe need be read only once.
struct Hashing {
    file: File,
    hasher: Arc<Mutex<Sha256>>,
}

impl Read for Hashing {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.hasher.lock().expect("hashing does not panic").update(&buffer[..count]);
        Ok(count)
    }
}

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    hexadecimal(Sha256::new_with_prefix(bytes))
}

pub(super) fn hexadecimal(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
