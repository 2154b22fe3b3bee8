//! Outputs that appear whole or not at all, and never replace an input.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use same_file::is_same_file;

use super::Format;
use crate::Error;
use crate::read::is_source;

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
        let destination = Self::new(path, inputs)?;
        Format::of(&destination.0)?;
        Ok(destination)
    }

    /// As [`Self::new`], for records that only JSON Lines can hold.
    pub fn for_lines(path: PathBuf, inputs: &[&PathBuf]) -> Result<Self, Error> {
        if !matches!(Format::of(&path), Ok(Format::JsonLines)) {
            let reason = "the name must end in .jsonl (then .gz or .zst if you like)";
            return Err(Error::Refused { path, reason });
        }
        Self::new(path, inputs)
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

    pub(super) fn stage(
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
