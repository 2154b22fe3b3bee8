//! Every detector on every batch. One detector on one batch is a cell.
//!
//! Batches are numbered by entry and then by seed, and cells by detector and then by batch.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};
use vulsmith_detect::Model;

use super::batch::{Batch, Maker};
use super::design::{Arm, Contestant, Learner, NO_AUGMENTATION};
use super::store::{Key, RELEASE};
use super::study::Plan;
use super::trainer::Job;
use crate::Error;
use crate::progress::Progress;

/// What was made, or why it was not. A failure is never stored, so the next run tries again.
pub(super) type Outcome<T> = Result<T, String>;

/// Why cells have no scores, by their numbers.
pub type Failures = BTreeMap<usize, String>;

/// One arm or control at one size.
pub(super) struct Entry<'d> {
    pub name: &'d str,
    /// `None` for a control.
    pub arm: Option<&'d Arm>,
    pub size: usize,
    /// One for each seed.
    pub batches: Vec<Outcome<Batch>>,
}

impl Entry<'_> {
    /// The mean of `count` over the batches that were made, to the nearest whole number.
    pub fn mean(&self, count: fn(&Batch) -> usize) -> usize {
        let counts = self.batches.iter().flatten().map(count).collect_vec();
        (counts.iter().sum::<usize>() + counts.len() / 2) / counts.len().max(1)
    }
}

/// One detector's scores for the unlabelled functions, by entry and then by seed.
pub(super) struct Column {
    pub cells: Vec<Vec<Outcome<Vec<f64>>>>,
}

pub(super) struct Grid<'p> {
    plan: &'p Plan,
    /// The controls', then the arms'.
    makers: Vec<Maker<'p>>,
    /// The position of each entry's maker, and its size. No augmentation has no maker.
    entries: Vec<(Option<usize>, usize)>,
    /// For each detector, all that decides its scores but the rows and the seed.
    methods: Vec<Value>,
}

impl<'p> Grid<'p> {
    /// No augmentation, then the controls at every size that an arm has, then the arms.
    pub fn new(plan: &'p Plan) -> Result<Self, Error> {
        let (design, controls) = (&plan.design, plan.design.controls.len());
        let makers = design.controls.iter().chain(&design.arms).map(|arm| Maker::new(arm, plan));
        let makers: Vec<Maker> = makers.try_collect()?;
        let all_sizes =
            makers[controls..].iter().flat_map(Maker::sizes).sorted().dedup().collect_vec();
        let added = makers.iter().enumerate().flat_map(|(at, maker)| {
            let sizes = if at < controls { all_sizes.clone() } else { maker.sizes() };
            sizes.into_iter().map(move |size| (Some(at), size))
        });
        let method = |contestant: &Contestant| match &contestant.learner {
            Learner::BuiltIn(options, files) => {
                Key::of_files(files).map(|files| json!([RELEASE, Model::VERSION, options, files]))
            }
            Learner::Script(script) => Ok(json!(script)),
        };
        Ok(Self {
            plan,
            entries: [(None, 0)].into_iter().chain(added).collect(),
            methods: design.detectors.iter().map(method).try_collect()?,
            makers,
        })
    }

    pub fn batch_count(&self) -> usize {
        self.entries.len() * self.plan.design.seeds.len()
    }

    /// Makes the batches of `cells`, and gives the training that is left to do.
    pub fn jobs(&self, cells: &[usize], progress: &Progress) -> (Vec<Job>, Failures) {
        let mut batches = BTreeMap::new();
        let make = |number| match self.recipe(number) {
            (None, ..) => Ok(Batch::empty()),
            (Some(maker), size, seed) => {
                progress.stage(format!("{}, {size} rows, seed {seed}", maker.arm.name));
                maker.batch(size, seed, progress).map_err(|error| error.to_string())
            }
        };
        let job = |&cell: &usize| {
            let batch = batches.entry(cell % self.batch_count()).or_insert_with_key(|&it| make(it));
            batch.clone().map(|batch| self.job(cell, batch)).map_err(|cause| (cell, cause))
        };
        cells.iter().map(job).partition_result()
    }

    /// All that the store has; or how many cells it lacks that are not among `failures`.
    pub fn gather(&self, failures: &Failures) -> Result<(Vec<Entry<'p>>, Vec<Column>), usize> {
        let (count, seeds) = (self.batch_count(), self.plan.design.seeds.len());
        let all_cells = count * self.methods.len();
        let batch = |number: usize| {
            let (maker, size, seed) = self.recipe(number);
            let stored = maker.map_or(Some(Batch::empty()), |maker| maker.stored(size, seed));
            let failure = || (number..all_cells).step_by(count).find_map(|it| failures.get(&it));
            stored.map(Ok).or_else(|| failure().cloned().map(Err))
        };
        let batches = (0..count).map(batch).collect_vec();
        let scores = |cell: usize| match batches[cell % count].clone()? {
            Ok(batch) => (self.job(cell, batch).scores(self.plan).map(Ok))
                .or_else(|| failures.get(&cell).cloned().map(Err)),
            Err(cause) => Some(Err(cause)),
        };
        let cells = (0..all_cells).filter_map(scores).collect_vec();
        if cells.len() < all_cells {
            return Err(all_cells - cells.len());
        }

        let (mut batches, mut cells) = (batches.into_iter().flatten(), cells.into_iter());
        let entry = |&(maker, size): &(Option<usize>, usize)| Entry {
            name: maker.map_or(NO_AUGMENTATION, |at| &self.makers[at].arm.name),
            arm: maker
                .filter(|&at| at >= self.plan.design.controls.len())
                .map(|at| self.makers[at].arm),
            size,
            batches: batches.by_ref().take(seeds).collect(),
        };
        let column = |_| Column {
            cells: self.entries.iter().map(|_| cells.by_ref().take(seeds).collect()).collect(),
        };
        Ok((self.entries.iter().map(entry).collect(), self.methods.iter().map(column).collect()))
    }

    /// The maker, size and seed of the batch with this number.
    fn recipe(&self, batch: usize) -> (Option<&Maker<'p>>, usize, u64) {
        let seeds = &self.plan.design.seeds;
        let (maker, size) = self.entries[batch / seeds.len()];
        (maker.map(|at| &self.makers[at]), size, seeds[batch % seeds.len()])
    }

    fn job(&self, cell: usize, batch: Batch) -> Job {
        let (detector, (.., seed)) =
            (cell / self.batch_count(), self.recipe(cell % self.batch_count()));
        let key =
            Key::of(&(&self.methods[detector], &self.plan.setting.cell_key, &batch.rows_key, seed));
        Job { cell, detector, key, batch, seed }
    }
}
