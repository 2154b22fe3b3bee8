//! Keeps held-out data out of everything that is learnt or written.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::{NearCopies, Provenance, Row, Shingles, Tally, TextHash};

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
    provenance: Provenance,
}

impl Exclusion {
    /// Indexes `rows`.
    pub fn new<'r>(rows: impl IntoIterator<Item = &'r Row>) -> Self {
        let rows: Vec<&Row> = rows.into_iter().collect();
        let texts: Vec<&str> = rows.iter().flat_map(|row| row.texts()).collect();
        let copies = texts.par_iter().map(|text| TextHash::of(text)).collect();
        let near_copies =
            NearCopies::new(texts.par_iter().map(|text| Shingles::of(text)).collect());
        Self { copies, near_copies, provenance: Provenance::new(rows) }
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
        let by_text = row.texts().find_map(|text| self.overlap_of_text(text));
        by_text
            .or_else(|| self.provenance.with_commit_of(row).map(|_| Overlap::Commit))
            .or_else(|| self.provenance.with_cve_of(row).map(|_| Overlap::Cve))
            .or_else(|| {
                row.parent_hashes()
                    .any(|parent| self.copies.contains(&parent))
                    .then_some(Overlap::Parent)
            })
    }

    /// Removes the rows that overlap the held-out set, counts why, and returns them.
    pub fn remove_from(&self, rows: &mut Vec<Row>, dropped: &mut Tally) -> Vec<Row> {
        let overlaps: Vec<_> = rows.par_iter().map(|row| self.overlap_of(row)).collect();
        dropped.extend(overlaps.iter().flatten());
        let mut overlaps = overlaps.into_iter();
        rows.extract_if(.., |_| overlaps.next().flatten().is_some()).collect()
    }
}
