//! Finds rows by the commit or the CVE that they come from.

use rustc_hash::FxHashMap;

use crate::Row;

/// Git's shortest abbreviation of a commit.
const SHORT_COMMIT: usize = 7;

/// The commits and CVEs of some rows, each with the position of the first row that has it.
#[derive(Debug, Default)]
pub struct Provenance {
    /// By abbreviation, since one dataset may shorten what another spells out.
    commits: FxHashMap<String, FxHashMap<String, usize>>,
    cves: FxHashMap<String, usize>,
}

impl Provenance {
    /// Indexes `rows`.
    pub fn new<'r>(rows: impl IntoIterator<Item = &'r Row>) -> Self {
        let mut index = Self::default();
        for (position, row) in rows.into_iter().enumerate() {
            row.cves().for_each(|cve| _ = index.cves.entry(cve).or_insert(position));
            if let Some(commit) = row.commit() {
                index
                    .commits
                    .entry(abbreviation(&commit).to_owned())
                    .or_default()
                    .entry(commit)
                    .or_insert(position);
            }
        }
        index
    }

    /// An indexed row with the commit of `row`.
    pub fn with_commit_of(&self, row: &Row) -> Option<usize> {
        let commit = row.commit()?;
        let alike = self.commits.get(abbreviation(&commit))?;
        let abbreviated = || {
            alike
                .iter()
                .filter(|(other, _)| other.starts_with(&commit) || commit.starts_with(*other))
                .map(|(_, &at)| at)
                .min()
        };
        alike.get(&commit).copied().or_else(abbreviated)
    }

    /// An indexed row with a CVE of `row`.
    pub fn with_cve_of(&self, row: &Row) -> Option<usize> {
        row.cves().find_map(|cve| self.cves.get(&cve).copied())
    }
}

/// Only hashes are abbreviated: `release-1` is not short for `release-12`.
pub(crate) fn abbreviation(commit: &str) -> &str {
    commit
        .get(..SHORT_COMMIT)
        .filter(|_| commit.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .unwrap_or(commit)
}
