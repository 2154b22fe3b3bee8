//! What an experiment found. The page, the Markdown and the JSON all show this one value.

mod additions;
mod render;
mod standings;

use std::fmt;

use itertools::{Itertools, iproduct, izip};
use serde::Serialize;
use vulsmith_detect::Measure;
use vulsmith_hygiene::Diversity;

use self::additions::Addition;
use self::standings::{Judge, Standings};
use super::grid::{Column, Entry};
use super::patterns::Learnt;
use super::setting::Account;
use super::study::Plan;
use crate::Error;

const FORMAT_VERSION: u32 = 1;

/// It holds no time and no count of reused work, so a resumed run gives the same bytes.
#[derive(Serialize)]
pub(super) struct Findings<'e> {
    format_version: u32,
    title: &'e str,
    /// Whether the validation rows stand in for the tests.
    is_rehearsal: bool,
    /// What the verdicts rest on.
    measure: Measure,
    seeds: &'e [u64],
    pub detectors: Vec<&'e str>,
    /// How many verdicts the intervals are corrected for.
    comparisons: usize,
    /// For each detector on each test set.
    results: Vec<Standings<'e>>,
    pub failures: Vec<Failure<'e>>,
    additions: Vec<Addition<'e>>,
    /// Of the training set's vulnerable rows.
    diversity: Option<Diversity>,
    pub data: &'e [Account],
    is_layout_normalised: bool,
    /// What the pattern model was learnt from, if one was.
    patterns: Option<&'e Learnt>,
}

/// A cell with no scores.
#[derive(Serialize)]
pub(super) struct Failure<'e> {
    detector: &'e str,
    arm: &'e str,
    size: usize,
    seed: u64,
    cause: &'e str,
}

impl fmt::Display for Failure<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { detector, arm, size, seed, cause } = self;
        write!(f, "{detector} with {arm}, {size} rows, seed {seed}: {cause}")
    }
}

impl<'e> Findings<'e> {
    pub fn of(
        plan: &'e Plan,
        entries: &'e [Entry],
        columns: &'e [Column],
        is_rehearsal: bool,
    ) -> Result<Self, Error> {
        let Plan { design, setting, learnt, .. } = plan;
        let detectors = design.detectors.iter().map(|it| it.name.as_str()).collect_vec();
        let named_columns = || detectors.iter().copied().zip(columns);
        let papers = setting.exam.papers(is_rehearsal);
        let arms = entries.iter().filter(|entry| entry.arm.is_some()).count();
        let comparisons = arms * columns.len() * papers.len();
        let results = iproduct!(named_columns(), &papers).map(|((detector, column), paper)| {
            let judge = Judge::new(paper, &setting.exam.valid, design.measure, comparisons);
            judge.standings(detector, entries, column)
        });

        let mut failures = Vec::new();
        for (detector, column) in named_columns() {
            for (&Entry { name: arm, size, .. }, cells) in izip!(entries, &column.cells) {
                let causes = izip!(&design.seeds, cells)
                    .filter_map(|(&seed, it)| Some((seed, it.as_ref().err()?)));
                failures.extend(causes.map(|(seed, cause)| Failure {
                    detector,
                    arm,
                    size,
                    seed,
                    cause,
                }));
            }
        }
        let (additions, diversity) = Addition::all_of(entries, plan)?;
        Ok(Self {
            format_version: FORMAT_VERSION,
            title: &design.title,
            is_rehearsal,
            measure: design.measure,
            seeds: &design.seeds,
            comparisons,
            results: results.collect(),
            failures,
            additions,
            diversity,
            data: &setting.accounts,
            is_layout_normalised: design.normalises,
            patterns: learnt.as_ref(),
            detectors,
        })
    }
}
