//! Finished work, kept under a hash of all that went into it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use vulsmith_data::{Dataset, Destination, Intake, Reading, Row, sha256};
use walkdir::{DirEntry, WalkDir};

use crate::Error;

/// What the `version` file says: the layout of the store, and of the files in it.
const FORMAT: &str = "vulsmith experiment store 1\n";

/// The folder of the empty files that runs lock.
const CLAIMS: &str = "claims";

/// Goes into the key of whatever vulsmith's own code makes.
pub(super) const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// A name for finished work. 96 bits are plenty, and keep paths short.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, serde::Deserialize)]
pub(super) struct Key(String);

impl Key {
    /// Changes whenever `parts` do.
    pub fn of(parts: &impl Serialize) -> Self {
        let json = serde_json::to_vec(parts).expect("a key's parts are plain data");
        Self(sha256(&json)[..24].to_owned())
    }

    /// As [`Self::of`], without the whole text in memory.
    pub fn of_rows(rows: &[Row]) -> Self {
        Self::of(&rows.par_iter().map(Self::of).collect::<Vec<_>>())
    }

    /// Of the contents of files, and of every file in folders but what running a script leaves there.
    pub fn of_files(paths: &[PathBuf]) -> Result<Self, Error> {
        let is_source = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || name == "__pycache__")
        };
        let mut hashes = Vec::new();
        for path in paths {
            let unreadable = |source| vulsmith_data::Error::Read { path: path.clone(), source };
            for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_source)
            {
                let file = entry.map_err(|error| unreadable(error.into()))?.into_path();
                if file.is_file() {
                    hashes.push(sha256(&fs::read(file).map_err(unreadable)?));
                }
            }
        }
        Ok(Self::of(&hashes))
    }
}

impl AsRef<Path> for Key {
    fn as_ref(&self) -> &Path {
        self.0.as_ref()
    }
}

/// The `store` folder of an experiment, which several runs may share. Each file is whole or absent.
pub(super) struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn open(output: &Path) -> Result<Self, Error> {
        let folder = output.join("store");
        let version = folder.join("version");
        let refused = |reason| vulsmith_data::Error::Refused { path: folder.clone(), reason };
        fs::create_dir_all(folder.join(CLAIMS)).map_err(unwritable(&folder))?;
        match fs::read_to_string(&version) {
            Ok(found) if found == FORMAT => {}
            Ok(_) => Err(refused("another release of vulsmith wrote it; choose another folder"))?,
            Err(_) => write(version, FORMAT.as_bytes())?,
        }
        Ok(Self { folder })
    }

    /// Waits until no other run is doing the work called `key`, and keeps them waiting until the
    /// result is dropped or the process dies.
    pub fn claim(&self, key: &Key) -> Result<File, Error> {
        let path = self.folder.join(CLAIMS).join(key);
        let file = File::create(&path).map_err(unwritable(&path))?;
        // Some network file systems have no locks. Work may then be done twice, with one result.
        _ = file.lock();
        Ok(file)
    }

    fn path(&self, key: &Key, extension: &str) -> PathBuf {
        self.folder.join(key).with_added_extension(extension)
    }

    pub fn bytes(&self, key: &Key, extension: &str) -> Option<Vec<u8>> {
        fs::read(self.path(key, extension)).ok()
    }

    pub fn keep_bytes(&self, key: &Key, extension: &str, bytes: &[u8]) -> Result<(), Error> {
        write(self.path(key, extension), bytes)
    }

    /// What is known of the work called `key`.
    pub fn facts<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        serde_json::from_slice(&self.bytes(key, "json")?).ok()
    }

    pub fn keep_facts(&self, key: &Key, facts: &impl Serialize) -> Result<(), Error> {
        self.keep_bytes(key, "json", format!("{:#}\n", serde_json::json!(facts)).as_bytes())
    }

    pub fn has_rows(&self, key: &Key) -> bool {
        self.path(key, "jsonl.zst").is_file()
    }

    pub fn rows(&self, key: &Key) -> Result<Vec<Row>, Error> {
        let path = [self.path(key, "jsonl.zst")];
        Ok(Dataset::read(&path, &Reading::default(), &mut Intake::default())?.rows)
    }

    pub fn keep_rows(&self, key: &Key, rows: &[Row]) -> Result<(), Error> {
        Ok(Destination::new(self.path(key, "jsonl.zst"), &[])?.stage_lines(rows)?.commit()?)
    }

    /// A cell's scores, if it has all `count`.
    pub fn scores(&self, key: &Key, count: usize) -> Option<Vec<f64>> {
        let bytes = self.bytes(key, "scores")?;
        let scores: Vec<f64> =
            bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
        (scores.len() == count).then_some(scores)
    }

    pub fn keep_scores(&self, key: &Key, scores: &[f64]) -> Result<(), Error> {
        let bytes: Vec<u8> = scores.iter().copied().flat_map(f64::to_le_bytes).collect();
        self.keep_bytes(key, "scores", &bytes)
    }
}

fn write(path: PathBuf, bytes: &[u8]) -> Result<(), Error> {
    Ok(Destination::new(path, &[])?.stage_bytes(bytes)?.commit()?)
}

pub(super) fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |source| vulsmith_data::Error::Write { path: path.to_owned(), source }.into()
}
