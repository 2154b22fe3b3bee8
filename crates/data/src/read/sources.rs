//! C and C++ files, and folders of them. Every function is a benign row.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use vulsmith_code::functions_in;
use walkdir::{DirEntry, WalkDir};

use super::{Contents, MAX_ROW_BYTES, Record, extension, sha256, unreadable};
use crate::{Error, InvalidRow, Label, OnInvalid, Row};

pub(crate) fn is_source(path: &Path) -> bool {
    matches!(
        extension(path).as_str(),
        "c" | "h" | "cc" | "cpp" | "cxx" | "c++" | "hh" | "hpp" | "hxx" | "inl"
    )
}

pub(super) fn read(root: &Path, on_invalid: OnInvalid) -> Result<Contents, Error> {
    let input: Arc<str> = root.display().to_string().into();
    let folder = root.canonicalize().map_err(unreadable(root))?;
    let project = folder.file_name().filter(|_| root.is_dir()).map(|name| name.to_string_lossy());
    let read_one = |path: &PathBuf| {
        let relative = path.strip_prefix(root).ok().filter(|_| root.is_dir()).unwrap_or(path);
        let mut template = Row::new(String::new(), Label::Benign, input.clone());
        project.iter().for_each(|project| template.set("project", project));
        template
            .set("file_name", relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
        Ok((relative.display().to_string(), read_file(path, &template, on_invalid)?))
    };
    let files: Vec<Result<_, Error>> = source_files(root)?.par_iter().map(read_one).collect();
    let (mut all, mut listing) = (Contents::default(), String::new());
    for file in files {
        let (name, contents) = file?;
        listing.push_str(&format!("{}  {name}\n", contents.sha256));
        all.records.extend(contents.records);
        all.invalid.extend(contents.invalid);
        all.lossy += contents.lossy;
        all.sha256 = contents.sha256;
    }
    Ok(if root.is_dir() { Contents { sha256: sha256(listing.as_bytes()), ..all } } else { all })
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

fn read_file(path: &Path, template: &Row, on_invalid: OnInvalid) -> Result<Contents, Error> {
    let mut contents = Contents::default();
    if fs::metadata(path).map_err(unreadable(path))?.len() > MAX_ROW_BYTES as u64 {
        let cause = format!("the file is larger than {} MiB", MAX_ROW_BYTES >> 20);
        let row =
            InvalidRow { file: path.display().to_string(), line: 1, cause, text: String::new() };
        contents.reject(row, on_invalid)?;
        return Ok(contents);
    }
    let bytes = fs::read(path).map_err(unreadable(path))?;
    let text = String::from_utf8_lossy(&bytes);
    for function in functions_in(&text) {
        let is_lossy =
            matches!(text, Cow::Owned(_)) && function.contains(char::REPLACEMENT_CHARACTER);
        contents.lossy += usize::from(is_lossy);
        contents
            .records
            .push(Record { idx: None, row: Row { func: function.to_owned(), ..template.clone() } });
    }
    Ok(Contents { sha256: sha256(&bytes), ..contents })
}
