//! Scores a function by two questions: is it the sort of code that has flaws, and is it still unfixed?
//!
//! A vulnerable function and its fix are nearly the same, so one model that is told to separate them
//! mostly learns noise. Here they answer the first question together, and only the second apart.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use vulsmith_ml::{FeatureSet, Labelled, Linear};

use crate::Example;

/// Class weights close this power of the gap between the classes. Closing all of it ranks worse.
const BALANCING: f32 = 0.25;

#[derive(Serialize, Deserialize)]
pub(super) struct Stages {
    /// Tells vulnerable functions and their fixes from all the others.
    risky: Linear,
    /// Tells a vulnerable function from its fix.
    unfixed: Linear,
    /// The share of the risky functions that were in pairs, which is how far `unfixed` is heeded.
    paired_share: f32,
}

impl Stages {
    pub fn fit(examples: &[Example], features: &[Arc<FeatureSet>], seed: u64) -> Self {
        let labelled = |(example, features): (&Example, _)| Labelled {
            features,
            is_positive: example.is_vulnerable,
            weight: example.weight,
        };
        let mut all: Vec<_> =
            examples.iter().zip(features.iter().map(Arc::as_ref)).map(labelled).collect();
        let (mut pairs, mut unpaired) = (Vec::new(), 0.0);
        for (at, example) in
            examples.iter().enumerate().filter(|(_, example)| example.is_vulnerable)
        {
            let Some(fix) = example.fix else {
                unpaired += example.weight;
                continue;
            };
            pairs.extend([
                all[at],
                Labelled { features: &features[fix], is_positive: false, ..all[at] },
            ]);
            all[fix].is_positive = true;
        }
        let [others, risky] = Labelled::class_weights(&all);
        let emphasis = (others / risky).max(1.0).powf(BALANCING);
        all.iter_mut().filter(|item| item.is_positive).for_each(|item| item.weight *= emphasis);
        Self {
            risky: Linear::fit(&all, seed),
            unfixed: Linear::fit(&pairs, seed),
            paired_share: 1.0 - unpaired / risky,
        }
    }

    /// The chance that a function with `features` is vulnerable.
    pub fn probability(&self, features: &FeatureSet) -> f64 {
        let is_fixed =
            self.paired_share.clamp(0.0, 1.0) as f64 * (1.0 - self.unfixed.probability(features));
        self.risky.probability(features) * (1.0 - is_fixed)
    }

    /// How strongly the feature with `hash` speaks for a flaw. What speaks against is left out: a
    /// line that holds a check may hold the flaw too.
    pub fn suspicion(&self, hash: u64) -> f32 {
        self.risky.weight(hash).max(0.0) + self.unfixed.weight(hash).max(0.0)
    }
}
