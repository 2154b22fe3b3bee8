//! Outputs that appear whole or not at all, and never replace an input.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use atomic_write_file::AtomicWriteFile;
use same_file::is_same_file;

use super::Format;
use crate::read::is_source;
use crate::{Error, Shelf};

/// A path that is safe to write.
#[derive(Debug, Clone)]
pub struct Destination {
    path: PathBuf,
    /// Where its rows go, if not to disk.
    shelf: Option<Shelf>,
}

/// A finished file that is not yet in its place. If it is dropped, or the process dies, the
/// destination stays as it was.
#[must_use]
pub struct Staged {
    content: Content,
    destination: Destination,
}

enum Content {
    File(AtomicWriteFile),
    Table(Vec<RecordBatch>),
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
            return Ok(Self { path, shelf: None });
        };
        Err(Error::Refused { path, reason })
    }

    /// As [`Self::new`], for rows: the extension must name a format.
    pub fn for_rows(path: PathBuf, inputs: &[&PathBuf]) -> Result<Self, Error> {
        let destination = Self::new(path, inputs)?;
        Format::of(&destination.path)?;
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

    /// Sends its rows to `shelf`, if that has reserved its name.
    pub fn or_on(self, shelf: &Shelf) -> Self {
        Self { shelf: shelf.has_reserved(&self.path).then(|| shelf.clone()), ..self }
    }

    /// The file beside this one whose name has `suffix` added.
    pub fn beside(&self, suffix: &str, inputs: &[&PathBuf]) -> Result<Self, Error> {
        Ok(Self {
            shelf: self.shelf.clone(),
            ..Self::new(self.path.with_added_extension(suffix), inputs)?
        })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether its rows go to a [`Shelf`].
    pub fn is_in_memory(&self) -> bool {
        self.shelf.is_some()
    }

    /// A folder with room for as much as will be written.
    pub(crate) fn scratch_folder(&self) -> PathBuf {
        if self.is_in_memory() {
            std::env::temp_dir()
        } else {
            Path::new(".").join(&self.path).with_file_name("")
        }
    }

    /// Prepares a file of `bytes`.
    pub fn stage_bytes(&self, bytes: &[u8]) -> Result<Staged, Error> {
        self.stage(|file| file.write_all(bytes))
    }

    pub(super) fn stage(
        &self,
        write: impl FnOnce(&mut AtomicWriteFile) -> io::Result<()>,
    ) -> Result<Staged, Error> {
        let file =
            AtomicWriteFile::open(&self.path).and_then(|mut file| write(&mut file).map(|()| file));
        self.staged(file.map(Content::File))
    }

    pub(super) fn stage_batches(
        &self,
        batches: io::Result<Vec<RecordBatch>>,
    ) -> Result<Staged, Error> {
        self.staged(batches.map(Content::Table))
    }

    fn staged(&self, content: io::Result<Content>) -> Result<Staged, Error> {
        Ok(Staged {
            content: content.map_err(|source| self.failed(source))?,
            destination: self.clone(),
        })
    }

    fn failed(&self, source: io::Error) -> Error {
        Error::Write { path: self.path.clone(), source }
    }
}

impl Staged {
    /// Puts the file in its place.
    pub fn commit(self) -> Result<(), Error> {
        match self.content {
            Content::File(file) => file.commit().map_err(|source| self.destination.failed(source)),
            Content::Table(batches) => {
                let Destination { path, shelf } = self.destination;
                shelf.expect("only a shelf is given batches").keep_output(path, batches);
                Ok(())
            }
        }
    }
}
