//! Trains every detector on every batch. One detector on one batch is a cell.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::json;
use vulsmith_data::Row;
use vulsmith_detect::{Detector, Model, Training, train};

use super::batch::{Batch, Maker};
use super::design::{Arm, Contestant, Design, Learner, NO_AUGMENTATION};
use super::patterns::Learnt;
use super::script::Task;
use super::setting::Setting;
use super::store::{Key, RELEASE, Store};
use crate::progress::Progress;
use crate::{DetectorKind, Error};

/// What was made, or why it was not. A failure is never stored, so the next run tries again.
pub(super) type Outcome<T> = Result<T, String>;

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
    /// How many this run trained.
    pub trained: usize,
}

pub(super) struct Grid<'s> {
    pub design: &'s Design,
    pub setting: &'s Setting,
    pub store: &'s Store,
    pub progress: &'s Progress,
}

struct Cell<'e> {
    key: Key,
    batch: &'e Batch,
    seed: u64,
}

impl<'s> Grid<'s> {
    /// No augmentation, then the controls at every size that an arm has, then the arms.
    pub fn entries(&self, learnt: Option<&Learnt>) -> Result<Vec<Entry<'s>>, Error> {
        let Design { arms, controls, seeds, .. } = self.design;
        let maker = |arm| Maker::new(arm, self, learnt);
        let makers: Vec<Maker> = arms.iter().map(maker).try_collect()?;
        let all_sizes = makers.iter().flat_map(Maker::sizes).sorted().dedup().collect_vec();
        let batches = |name: &str, maker: &Maker, size| {
            let batch = |&seed| {
                self.progress.stage(format!("{name}, {size} rows, seed {seed}"));
                maker.batch(size, seed).map_err(|error| error.to_string())
            };
            seeds.iter().map(batch).collect()
        };

        let nothing = vec![Ok(Batch::empty()); seeds.len()];
        let mut entries =
            vec![Entry { name: NO_AUGMENTATION, arm: None, size: 0, batches: nothing }];
        for control in controls {
            let (name, maker) = (control.name.as_str(), maker(control)?);
            let entry =
                |&size| Entry { name, arm: None, size, batches: batches(name, &maker, size) };
            entries.extend(all_sizes.iter().map(entry));
        }
        for (arm, maker) in arms.iter().zip(&makers) {
            let name = arm.name.as_str();
            let entry =
                |size| Entry { name, arm: Some(arm), size, batches: batches(name, maker, size) };
            entries.extend(maker.sizes().into_iter().map(entry));
        }
        Ok(entries)
    }

    /// Runs the cells of `contestant` that the store lacks. Commands work in folders under `runs`.
    pub fn column(
        &self,
        contestant: &Contestant,
        entries: &[Entry],
        runs: &Path,
    ) -> Result<Column, Error> {
        let method = match &contestant.learner {
            Learner::BuiltIn(options, files) => {
                json!([RELEASE, Model::VERSION, options, Key::of_files(files)?])
            }
            Learner::Script(script) => json!(script),
        };
        let cell = |(batch, &seed): (_, &u64)| {
            let batch: &Batch = Result::as_ref(batch).map_err(String::clone)?;
            let key = Key::of(&(&method, &self.setting.cell_key, &batch.rows_key, seed));
            Ok(Cell { key, batch, seed })
        };
        let cells: Vec<Vec<Outcome<Cell>>> = (entries.iter())
            .map(|entry| entry.batches.iter().zip(&self.design.seeds).map(cell).collect())
            .collect();

        let stored = |cell: &Cell| self.store.scores(&cell.key, self.setting.exam.unlabelled.len());
        let distinct = cells.iter().flatten().flatten().unique_by(|cell| &cell.key);
        let pending = distinct.filter(|cell| stored(cell).is_none()).collect_vec();
        self.progress.stage(format!("training {}", contestant.name));
        let failures = if pending.is_empty() {
            HashMap::new()
        } else {
            self.run(&contestant.learner, &pending, runs)
        };
        let outcome = |cell: &Outcome<Cell>| {
            let cell = cell.as_ref().map_err(String::clone)?;
            stored(cell).ok_or_else(|| failures.get(&cell.key).cloned().unwrap_or_default())
        };
        Ok(Column {
            cells: cells.iter().map(|seeds| seeds.iter().map(outcome).collect()).collect(),
            trained: pending.len() - failures.len(),
        })
    }

    /// Stores the scores of each of `cells`, and returns why any has none.
    fn run(&self, learner: &Learner, cells: &[&Cell], runs: &Path) -> HashMap<Key, String> {
        let finished = AtomicUsize::new(0);
        let failure = |cell: &Cell, score: &dyn Fn(&Task) -> Result<Vec<f64>, Error>| {
            let outcome = self.attempt(cell, score);
            let finished = 1 + finished.fetch_add(1, Ordering::Relaxed);
            self.progress.advance_to(finished as f64 / cells.len() as f64);
            outcome.err().map(|error| (cell.key.clone(), error.to_string()))
        };
        match learner {
            Learner::Script(script) => {
                let run =
                    |cell: &&Cell| failure(cell, &|task| script.run(task, &runs.join(&cell.key)));
                cells.iter().filter_map(run).collect()
            }
            Learner::BuiltIn(options, _) => {
                let detector = options.detector();
                let Setting { train, exam, .. } = self.setting;
                let shared = train.iter().flat_map(Row::texts).chain(texts(&exam.unlabelled));
                detector.featurise(&shared.collect_vec());
                let run = |cell: &&Cell| failure(cell, &|task| fit_and_score(&*detector, task));
                // The others may want a whole GPU, or a whole rate limit.
                if options.detector == DetectorKind::Fast {
                    cells.iter().par_bridge().filter_map(run).collect()
                } else {
                    cells.iter().filter_map(run).collect()
                }
            }
        }
    }

    fn attempt(
        &self,
        cell: &Cell,
        score: &dyn Fn(&Task) -> Result<Vec<f64>, Error>,
    ) -> Result<(), Error> {
        let Setting { train, exam, .. } = self.setting;
        let added = cell.batch.read(self.store)?;
        let task = Task {
            train: &added.iter().chain(train).collect_vec(),
            valid: &exam.valid.iter().collect_vec(),
            test: &exam.unlabelled.iter().collect_vec(),
            seed: cell.seed,
        };
        self.store.keep_scores(&cell.key, &score(&task)?)
    }
}

fn fit_and_score(detector: &dyn Detector, task: &Task) -> Result<Vec<f64>, Error> {
    let &Task { train: rows, valid, test, seed } = task;
    let training = Training { rows, valid: Some(valid), seed, ..Training::default() };
    let (model, _) = train(detector, &training).map_err(Error::usage)?;
    model.scores(test.iter().copied()).map_err(Error::usage)
}

fn texts(rows: &[Row]) -> impl Iterator<Item = &str> {
    rows.iter().map(|row| row.func.as_str())
}
