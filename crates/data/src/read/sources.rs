//! C and C++ files, and folders of them. Every function is a benign row.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use vulsmith_code::functions_in;
use walkdir::{DirEntry, WalkDir};

use crate::table::{MAX_ROW_BYTES, extension, sha256, unreadable};
use crate::{Error, Intake, InvalidRow, Label, Reading, Row};

/// Whether `path` is named like a C or C++ file.
pub fn is_source(path: &Path) -> bool {
    matches!(
        extension(path).as_str(),
        "c" | "h" | "cc" | "cpp" | "cxx" | "c++" | "hh" | "hpp" | "hxx" | "inl" | "ipp" | "tcc"
    )
}

/// What one file held.
struct SourceFile {
    name: String,
    sha256: String,
    functions: Vec<String>,
    is_lossy: bool,
}

/// The functions at or under `root`, and a hash of the files.
pub(super) fn read(
    root: &Path,
    reading: &Reading,
    intake: &mut Intake,
) -> Result<(Vec<Row>, String), Error> {
    let input: Arc<str> = root.display().to_string().into();
    let folder = root.canonicalize().map_err(unreadable(root))?;
    let project = folder.file_name().filter(|_| root.is_dir()).map(|name| name.to_string_lossy());
    let files: Vec<_> = source_files(root)?.par_iter().map(|path| read_file(path, root)).collect();
    let (mut rows, mut listing) = (Vec::new(), String::new());
    for file in files {
        let file = match file {
            Err(Error::Invalid(row)) => intake.reject(row, reading).map(|()| None)?,
            other => Some(other?),
        };
        let Some(SourceFile { name, sha256, functions, is_lossy }) = file else { continue };
        listing = if root.is_dir() { listing + &format!("{sha256}  {name}\n") } else { sha256 };
        for function in functions {
            intake.lossy += usize::from(is_lossy && function.contains(char::REPLACEMENT_CHARACTER));
            let mut row = Row::new(function, Label::Benign, input.clone());
            project.iter().for_each(|project| row.set("project", project));
            row.set("file_name", &name);
            rows.push(row);
        }
    }
    Ok((rows, if root.is_dir() { sha256(listing.as_bytes()) } else { listing }))
}

/// The source files at or under `root`, sorted, without hidden folders such as `.git`.
fn source_files(root: &Path) -> Result<Vec<PathBuf>, Error> {
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_shown);
    let paths =
        entries.map_ok(DirEntry::into_path).filter_ok(|path| is_source(path) && path.is_file());
    paths.try_collect().map_err(|error| unreadable(root)(error.into()))
}

fn read_file(path: &Path, root: &Path) -> Result<SourceFile, Error> {
    if fs::metadata(path).map_err(unreadable(path))?.len() > MAX_ROW_BYTES as u64 {
        let cause = format!("the file is larger than {} MiB", MAX_ROW_BYTES >> 20);
        return Err(Error::Invalid(InvalidRow {
            file: path.display().to_string(),
            line: 1,
            cause,
            text: String::new(),
        }));
    }
    let bytes = fs::read(path).map_err(unreadable(path))?;
    let text = String::from_utf8_lossy(&bytes);
    let relative = path.strip_prefix(root).ok().filter(|_| root.is_dir()).unwrap_or(path);
    Ok(SourceFile {
        name: relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
        sha256: sha256(&bytes),
        functions: functions_in(&text).into_iter().map(str::to_owned).collect(),
        is_lossy: matches!(text, Cow::Owned(_)),
    })
}
