//! Keeps held-out data out of everything that is learnt or written.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{NearCopies, Row, Shingles, Tally, TextHash};

/// Git's shortest abbreviation of a commit.
const SHORT_COMMIT: usize = 7;

/// What a row has in common with a held-out set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Overlap {
    /// The same text, by PrimeVul's rule.
    #[strum(serialize = "excluded_copy")]
    Copy,
    /// Nearly the same text.
    #[strum(serialize = "excluded_near_copy")]
    NearCopy,
    /// The same commit.
    #[strum(serialize = "excluded_commit")]
    Commit,
    /// The same CVE.
    #[strum(serialize = "excluded_cve")]
    Cve,
    /// It was generated from one of the set's functions.
    #[strum(serialize = "excluded_parent")]
    Parent,
}

/// A held-out set, indexed. Its fixes are held out with it.
#[derive(Debug)]
pub struct Exclusion {
    copies: FxHashSet<TextHash>,
    near_copies: NearCopies,
    /// Commits by their abbreviation, since one dataset may shorten what another spells out.
    commits: FxHashMap<String, FxHashSet<String>>,
    cves: FxHashSet<String>,
}

impl Exclusion {
    /// Indexes `rows`.
    pub fn new<'r>(rows: impl IntoIterator<Item = &'r Row>) -> Self {
        let (mut texts, mut commits, mut cves) =
            (Vec::new(), FxHashMap::<_, FxHashSet<_>>::default(), FxHashSet::default());
        for row in rows {
            texts.extend(row.texts());
            cves.extend(row.cves());
            if let Some(commit) = row.commit() {
                commits.entry(abbreviation(&commit)).or_default().insert(commit);
            }
        }
        let copies = texts.par_iter().map(|text| TextHash::of(text)).collect();
        let near_copies =
            NearCopies::new(texts.par_iter().map(|text| Shingles::of(text)).collect());
        Self { copies, near_copies, commits, cves }
    }

    /// Whether `text` is a copy or a near-copy of a held-out function.
    pub fn overlap_of_text(&self, text: &str) -> Option<Overlap> {
        if self.copies.is_empty() {
            return None;
        }
        let is_near = || self.near_copies.find(&Shingles::of(text)).next().is_some();
        self.copies
            .contains(&TextHash::of(text))
            .then_some(Overlap::Copy)
            .or_else(|| is_near().then_some(Overlap::NearCopy))
    }

    /// Why `row` must be left out, if it must.
    pub fn overlap_of(&self, row: &Row) -> Option<Overlap> {
        if self.copies.is_empty() {
            return None;
        }
        let is_held_out = |commit: String| {
            let mut alike = self.commits.get(&abbreviation(&commit)).into_iter().flatten();
            alike.any(|other| other.starts_with(&commit) || commit.starts_with(other))
        };
        let by_text = row.texts().find_map(|text| self.overlap_of_text(text));
        by_text
            .or_else(|| row.commit().is_some_and(is_held_out).then_some(Overlap::Commit))
            .or_else(|| row.cves().any(|cve| self.cves.contains(&cve)).then_some(Overlap::Cve))
            .or_else(|| {
                row.parent_hashes()
                    .any(|parent| self.copies.contains(&parent))
                    .then_some(Overlap::Parent)
            })
    }

    /// Removes the rows that overlap the held-out set, and counts why.
    pub fn remove_from(&self, rows: &mut Vec<Row>, dropped: &mut Tally) {
        let overlaps: Vec<_> = rows.par_iter().map(|row| self.overlap_of(row)).collect();
        dropped.extend(overlaps.iter().flatten());
        let mut overlaps = overlaps.into_iter();
        rows.retain(|_| overlaps.next().flatten().is_none());
    }
}

fn abbreviation(commit: &str) -> String {
    commit.chars().take(SHORT_COMMIT).collect()
}
