//! Learns to pick the right item from a list.
//!
//! An item's score is a linear model of its class's own weights, plus one small hidden layer that
//! all classes share. The loss is the softmax over the list, so only differences within it count.

use std::array::from_fn;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Feature, Items};

const LINEAR_BITS: u32 = 18;
const EMBEDDING_BITS: u32 = 15;
const WIDTH: usize = 16;
const MEMBERS: usize = 4;

const EPOCHS: usize = 2;
const LEARNING_RATE: f32 = 0.04;
const INITIAL_SPREAD: f32 = 0.02;

/// Starting AdaGrad's sums above zero slows rare features down, which is the only regulariser.
const INITIAL_SQUARES: f32 = 2.0;

/// Weights are rounded to this many steps a unit, so that a stored model compresses well.
const WEIGHT_STEPS: f32 = 256.0;

/// Items whose gradient is smaller than this are not worth an update.
const NEGLIGIBLE: f32 = 1e-3;

/// One list to learn from.
#[derive(Debug, Clone)]
pub struct Ranking {
    /// The items.
    pub items: Items,
    /// Which of them are right. At least one is.
    pub is_right: Vec<bool>,
    /// How much the list counts.
    pub weight: f32,
}

/// A learnt scoring function: the mean of several networks, joined into one wide one. The mean
/// ranks a little better than any of them, and depends much less on the seed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ranker(Network<{ MEMBERS * WIDTH }>);

impl Ranker {
    /// Learns from `lists` by AdaGrad.
    pub fn fit(lists: &[Ranking], seed: u64) -> Self {
        let members: Vec<_> = (0..MEMBERS as u64)
            .into_par_iter()
            .map(|member| Trainer::train(lists, seed, member))
            .collect();
        let stored = |weight: f32| (weight * WEIGHT_STEPS).round() / WEIGHT_STEPS / MEMBERS as f32;
        let linear = (0..1 << LINEAR_BITS)
            .map(|slot| members.iter().map(|member| stored(member.linear[slot])).sum());
        let embeddings = (0..1 << EMBEDDING_BITS).flat_map(|slot| {
            members.iter().flat_map(move |member| member.embedding(slot).map(stored))
        });
        Self(Network { linear: linear.collect(), embeddings: embeddings.collect() })
    }

    /// The score of each item.
    pub fn scores(&self, items: &Items) -> Vec<f32> {
        self.0.scores(items)
    }
}

/// Weights for a hidden layer of `UNITS` units.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Network<const UNITS: usize> {
    linear: Vec<f32>,
    embeddings: Vec<f32>,
}

impl<const UNITS: usize> Network<UNITS> {
    fn scores(&self, items: &Items) -> Vec<f32> {
        let score = |(class, features): (u32, &[Feature])| {
            let linear: f32 =
                features.iter().map(|f| self.linear[linear_slot(class, f)] * f.value).sum();
            let hidden = self.hidden(features);
            linear + (0..UNITS).map(|unit| hidden[unit].max(0.0) * vote(unit)).sum::<f32>()
        };
        items.iter().map(score).collect()
    }

    fn hidden(&self, features: &[Feature]) -> [f32; UNITS] {
        let mut sums = [0.0; UNITS];
        for feature in features {
            sums.iter_mut()
                .zip(self.embedding(embedding_slot(feature)))
                .for_each(|(sum, weight)| *sum += weight * feature.value);
        }
        sums
    }

    fn embedding(&self, slot: usize) -> &[f32; UNITS] {
        &self.embeddings.as_chunks().0[slot]
    }
}

/// A network in training, with AdaGrad's sum of squared gradients for each of its slots.
struct Trainer {
    network: Network<WIDTH>,
    linear_squares: Vec<f32>,
    embedding_squares: Vec<f32>,
}

impl Trainer {
    fn train(lists: &[Ranking], seed: u64, member: u64) -> Network<WIDTH> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(member);
        let embeddings = (0..WIDTH << EMBEDDING_BITS)
            .map(|_| random.random_range(-INITIAL_SPREAD..INITIAL_SPREAD));
        let mut trainer = Self {
            network: Network {
                linear: vec![0.0; 1 << LINEAR_BITS],
                embeddings: embeddings.collect(),
            },
            linear_squares: vec![INITIAL_SQUARES; 1 << LINEAR_BITS],
            embedding_squares: vec![INITIAL_SQUARES; 1 << EMBEDDING_BITS],
        };
        let mut order: Vec<&Ranking> = lists.iter().collect();
        for _ in 0..EPOCHS {
            order.shuffle(&mut random);
            order.iter().for_each(|list| trainer.learn_from(list));
        }
        trainer.network
    }

    fn learn_from(&mut self, list: &Ranking) {
        let gradients = gradients(&self.network.scores(&list.items), &list.is_right);
        for ((class, features), gradient) in list.items.iter().zip(gradients) {
            if (gradient * list.weight).abs() >= NEGLIGIBLE {
                self.descend(class, features, gradient * list.weight);
            }
        }
    }

    fn descend(&mut self, class: u32, features: &[Feature], gradient: f32) {
        let hidden = self.network.hidden(features);
        let slopes: [f32; WIDTH] =
            from_fn(|unit| if hidden[unit] > 0.0 { vote(unit) } else { 0.0 });
        for feature in features {
            let gradient = gradient * feature.value;
            let step = |squares: &mut f32| {
                *squares += gradient * gradient;
                LEARNING_RATE * gradient / squares.sqrt()
            };
            let (linear, embedding) = (linear_slot(class, feature), embedding_slot(feature));
            self.network.linear[linear] -= step(&mut self.linear_squares[linear]);
            let step = step(&mut self.embedding_squares[embedding]);
            for (weight, slope) in
                self.network.embeddings[embedding * WIDTH..].iter_mut().zip(slopes)
            {
                *weight -= step * slope;
            }
        }
    }
}

/// Half the hidden units count for an item, and half against.
fn vote(unit: usize) -> f32 {
    if unit.is_multiple_of(2) { 0.75 } else { -0.75 }
}

fn linear_slot(class: u32, feature: &Feature) -> usize {
    ((feature.id ^ class).wrapping_mul(0x9E37_79B1) >> (u32::BITS - LINEAR_BITS)) as usize
}

fn embedding_slot(feature: &Feature) -> usize {
    (feature.id >> (u32::BITS - EMBEDDING_BITS)) as usize
}

/// The logarithm of each score's share of the softmax.
pub fn log_softmax(scores: &[f32]) -> Vec<f32> {
    let top = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let total = top + scores.iter().map(|score| (score - top).exp()).sum::<f32>().ln();
    scores.iter().map(|score| score - total).collect()
}

/// The gradient, by score, of minus the log of the chance of picking any right item.
fn gradients(scores: &[f32], is_right: &[bool]) -> Vec<f32> {
    let masked = scores
        .iter()
        .zip(is_right)
        .map(|(&score, &right)| if right { score } else { f32::NEG_INFINITY });
    let wanted = log_softmax(&masked.collect::<Vec<_>>());
    log_softmax(scores).iter().zip(wanted).map(|(got, wanted)| got.exp() - wanted.exp()).collect()
}
