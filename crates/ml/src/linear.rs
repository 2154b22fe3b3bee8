//! Logistic regression on sets of hashed features.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

const SLOT_BITS: u32 = 20;
const EPOCHS: usize = 2;
const LEARNING_RATE: f32 = 0.5;
const INITIAL_SQUARES: f32 = 0.05;

/// The features that an item has, each once.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FeatureSet(Box<[u32]>);

impl FeatureSet {
    /// The features whose names have these well-mixed `hashes`.
    pub fn new(hashes: impl IntoIterator<Item = u64>) -> Self {
        let mut slots: Vec<u32> = hashes.into_iter().map(slot).collect();
        slots.sort_unstable();
        slots.dedup();
        Self(slots.as_slice().into())
    }

    /// The value of each feature, which gives every set the same length.
    fn value(&self) -> f32 {
        (self.0.len().max(1) as f32).sqrt().recip()
    }
}

fn slot(hash: u64) -> u32 {
    (hash >> (u64::BITS - SLOT_BITS)) as u32
}

/// One item to learn from.
#[derive(Debug, Clone, Copy)]
pub struct Labelled<'f> {
    /// Its features.
    pub features: &'f FeatureSet,
    /// Its class.
    pub is_positive: bool,
    /// How much it counts.
    pub weight: f32,
}

/// A weight for each feature.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Linear {
    weights: Vec<f32>,
    bias: f32,
}

impl Linear {
    /// Learns from `items` by AdaGrad.
    pub fn fit(items: &[Labelled], seed: u64) -> Self {
        let mut model = Self { weights: vec![0.0; 1 << SLOT_BITS], bias: 0.0 };
        let (mut squares, mut bias_squares) = (vec![INITIAL_SQUARES; 1 << SLOT_BITS], 1.0);
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut order: Vec<&Labelled> = items.iter().collect();
        let step = |squares: &mut f32, gradient: f32| {
            *squares += gradient * gradient;
            LEARNING_RATE * gradient / squares.sqrt()
        };
        for _ in 0..EPOCHS {
            order.shuffle(&mut random);
            for &&Labelled { features, is_positive, weight } in &order {
                let error = weight * (sigmoid(model.logit(features)) - f32::from(is_positive));
                model.bias -= step(&mut bias_squares, error);
                let gradient = error * features.value();
                for &slot in &features.0 {
                    model.weights[slot as usize] -= step(&mut squares[slot as usize], gradient);
                }
            }
        }
        model
    }

    /// The log-odds that an item with `features` is positive.
    pub fn logit(&self, features: &FeatureSet) -> f32 {
        let sum: f32 = features.0.iter().filter_map(|&slot| self.weights.get(slot as usize)).sum();
        self.bias + sum * features.value()
    }

    /// The weight of the feature whose name has `hash`.
    pub fn weight(&self, hash: u64) -> f32 {
        self.weights.get(slot(hash) as usize).copied().unwrap_or(0.0)
    }
}

/// The probability whose log-odds are `logit`.
pub fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}
