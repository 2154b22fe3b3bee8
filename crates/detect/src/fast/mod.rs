//! The `fast` detector, which needs only a CPU.

mod canonical;
mod wording;

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use vulsmith_code::Tokens;
use vulsmith_ml::{FeatureSet, Labelled, Linear, sigmoid};

use self::canonical::Canonical;
use crate::{Detector, Error, Examples, FeatureCache, Scorer};

/// A linear model of tokens.
pub struct Fast(Arc<FeatureCache<FeatureSet>>);

impl Default for Fast {
    fn default() -> Self {
        Self(Arc::new(FeatureCache::new(features)))
    }
}

fn features(function: &str) -> FeatureSet {
    let clues = wording::clues(&Tokens::new(&Canonical::of(function).text));
    FeatureSet::new(clues.into_iter().map(|(hash, _)| hash))
}

impl Detector for Fast {
    fn kind(&self) -> &'static str {
        "fast"
    }

    fn featurise(&self, functions: &[&str]) {
        self.0.of(functions);
    }

    fn fit(&self, examples: &Examples, seed: u64) -> Result<Box<dyn Scorer>, Error> {
        let features = self.0.of(&examples.train.iter().map(|example| example.text).collect_vec());
        let items = examples.train.iter().zip(&features).map(|(example, features)| Labelled {
            features,
            is_positive: example.is_vulnerable,
            weight: example.weight,
        });
        let linear = Linear::fit(&items.collect_vec(), seed);
        Ok(Box::new(Fitted { linear, cache: self.0.clone() }))
    }

    fn load(&self, bytes: &[u8]) -> Result<Box<dyn Scorer>, Error> {
        let linear = postcard::from_bytes(bytes).map_err(|_| Error::Damaged)?;
        Ok(Box::new(Fitted { linear, cache: self.0.clone() }))
    }
}

struct Fitted {
    linear: Linear,
    cache: Arc<FeatureCache<FeatureSet>>,
}

impl Scorer for Fitted {
    fn scores(&self, functions: &[&str]) -> Result<Vec<f64>, Error> {
        let features = self.cache.of(functions).into_par_iter();
        Ok(features.map(|features| sigmoid(self.linear.logit(&features)).into()).collect())
    }

    fn suspicious_lines(&self, function: &str) -> Vec<usize> {
        let canonical = Canonical::of(function);
        let (tokens, line_of) = (Tokens::new(&canonical.text), canonical.line_finder());
        let clues = wording::clues(&tokens).into_iter().filter(|_| !tokens.is_empty());
        let weights = clues.map(|(hash, offset)| (line_of(offset), self.linear.weight(hash)));
        let lines = weights.into_grouping_map().sum().into_iter().filter(|&(_, sum)| sum > 0.0);
        lines
            .sorted_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)))
            .map(|(line, _)| line)
            .collect()
    }

    fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.linear).expect("a model has only plain data")
    }
}
