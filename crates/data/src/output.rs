//! Outputs that appear whole or not at all, and never replace an input.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use same_file::is_same_file;
use serde::Serialize;

use crate::Error;
use crate::read::{extension, is_source};

/// This many rows are turned into text in parallel before they are written.
const BATCH_ROWS: usize = 4096;

/// A path that is safe to write.
#[derive(Debug, Clone)]
pub struct Destination(PathBuf);

/// A finished file that is not yet in its place. If it is dropped, or the process dies, the
/// destination stays as it was.
#[must_use]
pub struct Staged {
    file: AtomicWriteFile,
    destination: Destination,
}

impl Destination {
    /// Checks `path` before any work is spent on it.
    pub fn new(path: PathBuf, inputs: &[&PathBuf]) -> Result<Self, Error> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let reason = if path.exists() && !path.is_file() {
            "it is not a regular file"
        } else if path.exists()
            && inputs
                .iter()
                .any(|input| input.is_file() && is_same_file(input, &path).unwrap_or(false))
        {
            "it is one of the inputs; choose another name"
        } else if is_source(&path) {
            "it is named like a source file; choose another name"
        } else if folder.is_some_and(|folder| !folder.is_dir()) {
            "its folder does not exist"
        } else {
            return Ok(Self(path));
        };
        Err(Error::Refused { path, reason })
    }

    /// As [`Self::new`], for rows: the extension must name a format.
    pub fn for_rows(path: PathBuf, inputs: &[&PathBuf]) -> Result<Self, Error> {
        let is_compressed = matches!(extension(&path).as_str(), "gz" | "zst");
        let plain = if is_compressed { path.with_extension("") } else { path.clone() };
        let destination = Self::new(path, inputs)?;
        if !matches!(extension(&plain).as_str(), "jsonl" | "ndjson") {
            let reason = "the name must end in .jsonl, .jsonl.gz or .jsonl.zst";
            return Err(Error::Refused { path: destination.0, reason });
        }
        Ok(destination)
    }

    /// The file beside this one whose name has `suffix` added.
    pub fn beside(&self, suffix: &str, inputs: &[&PathBuf]) -> Result<Self, Error> {
        Self::new(self.0.with_added_extension(suffix), inputs)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Prepares a file of `bytes`.
    pub fn stage_bytes(&self, bytes: &[u8]) -> Result<Staged, Error> {
        self.stage(|file| file.write_all(bytes))
    }

    /// Prepares a JSON Lines file of `rows`, compressed as its name says.
    pub fn stage_rows<T: Serialize + Sync>(&self, rows: &[T]) -> Result<Staged, Error> {
        self.stage(|file| match extension(&self.0).as_str() {
            "gz" => {
                write_lines(rows, GzEncoder::new(file, Compression::default()))?.finish().map(drop)
            }
            "zst" => write_lines(rows, zstd::Encoder::new(file, 0)?)?.finish().map(drop),
            _ => write_lines(rows, BufWriter::with_capacity(1 << 20, file))?.flush(),
        })
    }

    fn stage(
        &self,
        write: impl FnOnce(&mut AtomicWriteFile) -> io::Result<()>,
    ) -> Result<Staged, Error> {
        let staged =
            AtomicWriteFile::open(&self.0).and_then(|mut file| write(&mut file).map(|()| file));
        Ok(Staged {
            file: staged.map_err(|source| self.failed(source))?,
            destination: self.clone(),
        })
    }

    fn failed(&self, source: io::Error) -> Error {
        Error::Write { path: self.0.clone(), source }
    }
}

impl Staged {
    /// Puts the file in its place.
    pub fn commit(self) -> Result<(), Error> {
        self.file.commit().map_err(|source| self.destination.failed(source))
    }
}

fn write_lines<T: Serialize + Sync, W: Write>(rows: &[T], mut writer: W) -> io::Result<W> {
    for batch in rows.chunks(BATCH_ROWS) {
        let lines: Vec<Vec<u8>> =
            batch.par_iter().map(serde_json::to_vec).collect::<Result<_, _>>()?;
        for line in lines {
            writer.write_all(&line)?;
            writer.write_all(b"\n")?;
        }
    }
    Ok(writer)
}
