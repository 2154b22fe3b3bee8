//! The pattern model of a setting. The built-in one has seen public CVEs, and so perhaps the tests.

use serde::Serialize;
use serde_json::{Value, json};
use vulsmith_patterns::Model;

use super::design::Design;
use super::setting::Setting;
use super::store::{Key, RELEASE, Store};
use crate::Error;
use crate::learn::Training;
use crate::progress::Progress;

/// A model that has seen nothing held out.
#[derive(Serialize)]
pub(super) struct Learnt {
    #[serde(skip)]
    pub model: Model,
    /// Of the model.
    #[serde(skip)]
    pub key: Key,
    /// How many pairs there were to learn from.
    pairs: usize,
    /// What `learn` says of them.
    learn: Value,
}

impl Learnt {
    /// Learns from the donors, or if there are none from the training set, unless `store` has it.
    pub fn of(
        design: &Design,
        setting: &Setting,
        store: &Store,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let rows = if design.donors.is_empty() { &setting.train } else { &setting.donors };
        let pairs: Vec<_> = rows.iter().filter(|row| row.fix().is_some()).cloned().collect();
        let key = Key::of(&(RELEASE, Key::of_rows(&pairs), &design.tuning));
        let _claim = store.claim(&key)?;
        if let Some((bytes, learn)) = store.bytes(&key, "model").zip(store.facts(&key))
            && let Ok(model) = Model::from_bytes(&bytes)
        {
            return Ok(Self { model, key: Key::of(&bytes), pairs: pairs.len(), learn });
        }
        let report = Training { rows_in: pairs.len(), ..Training::default() };
        let (model, report) =
            design.tuning.learn(pairs, None, report, progress).map_err(|cause| {
                Error::usage(format!("cannot learn patterns; give `donors` with fixes: {cause}"))
            })?;
        let bytes = model.to_bytes();
        store.keep_bytes(&key, "model", &bytes)?;
        store.keep_facts(&key, &report)?;
        Ok(Self { model, key: Key::of(&bytes), pairs: report.rows_in, learn: json!(report) })
    }
}
