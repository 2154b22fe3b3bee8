//! Scores a function by two questions: is it the sort of code that has flaws, and is it still unfixed?
//!
//! A vulnerable function and its fix are nearly the same, so one model that is told to separate them
//! mostly learns noise. Here fixes have no say in the first question, and only pairs in the second.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use vulsmith_ml::{FeatureSet, Labelled, Linear};

use crate::Example;

/// Class weights leave the benign functions at most this many times heavier than the vulnerable ones.
/// Evening the classes out further ranks worse.
const GREATEST_IMBALANCE: f32 = 40.0;

#[derive(Serialize, Deserialize)]
pub(super) struct Stages {
    /// Tells vulnerable functions from the benign ones that are no fix.
    risky: Linear,
    /// Tells a vulnerable function from its fix.
    unfixed: Linear,
    /// The share of the vulnerable functions that had a fix, which is how far `unfixed` is heeded.
    paired_share: f32,
}

impl Stages {
    pub fn fit(examples: &[Example], features: &[Arc<FeatureSet>], seed: u64) -> Self {
        let labelled = |at: usize, weight| Labelled {
            features: &features[at],
            is_positive: examples[at].is_vulnerable,
            weight,
        };
        // A fix leaves the first question with as much weight as its pair has. That is all of a real
        // one's, and little of the host of a generated flaw.
        let (mut pairs, mut left): (_, Vec<_>) =
            (Vec::new(), examples.iter().map(|it| it.weight).collect());
        for (at, &Example { fix, weight, .. }) in examples.iter().enumerate() {
            if let Some(fix) = fix {
                pairs.extend([labelled(at, weight), labelled(fix, weight)]);
                left[fix] -= weight;
            }
        }
        let others = left.into_iter().enumerate().filter(|&(_, weight)| weight > 0.0);
        let mut others: Vec<_> = others.map(|(at, weight)| labelled(at, weight)).collect();
        let [benign, vulnerable] = Labelled::class_weights(&others);
        let [_, paired] = Labelled::class_weights(&pairs);
        let emphasis = (benign / vulnerable / GREATEST_IMBALANCE).max(1.0);
        others.iter_mut().filter(|item| item.is_positive).for_each(|item| item.weight *= emphasis);
        Self {
            risky: Linear::fit(&others, seed),
            unfixed: Linear::fit(&pairs, seed),
            paired_share: paired / vulnerable,
        }
    }

    /// The score of a function with `features`.
    pub fn score(&self, features: &FeatureSet) -> f64 {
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
