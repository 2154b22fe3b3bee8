//! CVE descriptions from NVD 2.0, CVE JSON 5 and OSV records.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::Value;
use walkdir::WalkDir;

use crate::table::{extension, sha256, unreadable};
use crate::{Error, Intake, Source};

/// What advisories say about each CVE.
#[derive(Debug, Default)]
pub struct Advisories(FxHashMap<String, String>);

impl Advisories {
    /// Reads JSON files, and folders of them.
    pub fn read(paths: &[PathBuf], intake: &mut Intake) -> Result<Self, Error> {
        let mut advisories = Self::default();
        for root in paths {
            let entries = WalkDir::new(root).sort_by_file_name().into_iter();
            let files = entries.filter_ok(|entry| {
                entry.path().is_file() && (entry.depth() == 0 || extension(entry.path()) == "json")
            });
            let files: Vec<_> =
                files.try_collect().map_err(|error| unreadable(root)(error.into()))?;
            let read: Vec<_> = files.par_iter().map(|file| read_file(file.path())).collect();
            let (hashes, found): (Vec<_>, Vec<_>) =
                read.into_iter().process_results(|read| read.unzip())?;
            let found = found.concat();
            if found.is_empty() {
                return Err(Error::Unusable {
                    path: root.clone(),
                    cause: "no NVD 2.0, CVE JSON 5 or OSV record describes a CVE".to_owned(),
                });
            }
            let sha256 = hashes
                .iter()
                .exactly_one()
                .cloned()
                .unwrap_or_else(|_| sha256(hashes.concat().as_bytes()));
            intake.sources.push(Source {
                file: root.display().to_string(),
                sha256,
                rows: found.len(),
            });
            advisories.0.extend(found);
        }
        Ok(advisories)
    }

    /// The description of `cve`, which is in upper case.
    pub fn description(&self, cve: &str) -> Option<&str> {
        self.0.get(cve).map(String::as_str)
    }
}

fn read_file(path: &Path) -> Result<(String, Vec<(String, String)>), Error> {
    let bytes = fs::read(path).map_err(unreadable(path))?;
    let document =
        serde_json::from_slice(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes));
    let document = document.map_err(|error| Error::Unusable {
        path: path.to_owned(),
        cause: format!("not JSON ({error})"),
    })?;
    Ok((sha256(&bytes), descriptions(&document)))
}

fn descriptions(record: &Value) -> Vec<(String, String)> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let english = |texts: &Value| {
        let is_english =
            |text: &Value| text["lang"].as_str().is_none_or(|language| language.starts_with("en"));
        list(texts).into_iter().find(is_english).map_or(Value::Null, |text| text["value"].clone())
    };
    let (names, texts) = match record {
        Value::Array(records) => return records.iter().flat_map(descriptions).collect(),
        _ if let Some(page) = record.get("vulnerabilities").or(record.get("cve")) => {
            return descriptions(page);
        }
        _ if let Some(metadata) = record.get("cveMetadata") => (
            vec![metadata["cveId"].clone()],
            vec![english(&record["containers"]["cna"]["descriptions"])],
        ),
        _ if let Some(texts) = record.get("descriptions") => {
            (vec![record["id"].clone()], vec![english(texts)])
        }
        _ => (
            [list(&record["aliases"]), vec![record["id"].clone()]].concat(),
            vec![record["summary"].clone(), record["details"].clone()],
        ),
    };
    let text = texts.iter().filter_map(Value::as_str).join("\n");
    let cves = names
        .iter()
        .filter_map(Value::as_str)
        .map(str::to_ascii_uppercase)
        .filter(|name| name.starts_with("CVE-") && !text.is_empty());
    cves.map(|cve| (cve, text.clone())).collect()
}
