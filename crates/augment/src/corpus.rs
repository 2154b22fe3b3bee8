//! The input, indexed by text.

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use vulsmith_data::{Row, Tally, TextHash};

/// A function that new rows are made from.
#[derive(Debug, Clone, Copy)]
pub struct Host<'c> {
    /// The row that holds it.
    pub row: &'c Row,
    /// Its text: the row's function, or the row's fix.
    pub text: &'c str,
}

/// The input's rows, and which of their texts may stand as benign.
#[derive(Debug)]
pub struct Corpus<'c> {
    rows: &'c [Row],
    /// Each distinct benign text: the benign rows first, then the fixes that are not among them.
    benign: Vec<Host<'c>>,
    texts: FxHashSet<TextHash>,
    /// Why other benign rows and fixes are not in `benign`.
    set_aside: Tally,
}

impl<'c> Corpus<'c> {
    /// Indexes `rows`. The input's rows that were `left_out` still say which texts are vulnerable.
    pub fn new(rows: &'c [Row], left_out: &[Row]) -> Self {
        let hashed = |host: Host<'c>| (TextHash::of(host.text), host);
        let functions: Vec<_> =
            rows.par_iter().map(|row| hashed(Host { row, text: &row.func })).collect();
        let fixes: Vec<_> = rows
            .par_iter()
            .filter_map(|row| Some(hashed(Host { row, text: row.fix()? })))
            .collect();
        let (vulnerable, benign): (Vec<_>, Vec<_>) =
            functions.into_iter().partition(|(_, host)| host.row.is_vulnerable());
        let flaws_left_out =
            left_out.iter().filter(|row| row.is_vulnerable()).map(|row| TextHash::of(&row.func));
        let vulnerable: FxHashSet<TextHash> =
            vulnerable.into_iter().map(|(hash, _)| hash).chain(flaws_left_out).collect();

        let mut corpus = Self {
            rows,
            benign: Vec::new(),
            texts: vulnerable.clone(),
            set_aside: Tally::default(),
        };
        for (hash, host) in benign.into_iter().chain(fixes) {
            // A fix is often fixed again, so text that is vulnerable anywhere is benign nowhere.
            if vulnerable.contains(&hash) {
                corpus.set_aside.add("labelled_vulnerable_elsewhere", 1);
            } else if corpus.texts.insert(hash) {
                corpus.benign.push(host);
            } else {
                corpus.set_aside.add("copy_of_another_host", 1);
            }
        }
        corpus
    }

    /// The input's rows.
    pub fn rows(&self) -> &'c [Row] {
        self.rows
    }

    /// The vulnerable rows.
    pub fn vulnerable(&self) -> impl Iterator<Item = &'c Row> + use<'c> {
        self.rows.iter().filter(|row| row.is_vulnerable())
    }

    /// Each distinct benign function and fix, and why the others are left out.
    pub fn benign(&self) -> (&[Host<'c>], &Tally) {
        (&self.benign, &self.set_aside)
    }

    /// A benign row for each fix that the input has no row for.
    pub fn fix_rows(&self) -> Vec<Row> {
        self.benign.iter().filter_map(|host| host.row.fix_row()).collect()
    }

    /// Whether a function or a fix has this text.
    pub fn contains(&self, hash: TextHash) -> bool {
        self.texts.contains(&hash)
    }
}
