//! Vectors for words, learnt from their neighbours: word2vec's continuous bag of words.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use nalgebra::SVector;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

const WIDTH: usize = 100;
const LEAST_COUNT: usize = 3;
const MOST_WORDS: usize = 50_000;
const NEIGHBOURS: usize = 5;
const NEGATIVES: usize = 5;
const FIRST_RATE: f32 = 0.05;

/// A word that is a larger share of the text than this is often skipped.
const COMMON_SHARE: f64 = 1e-3;

/// A short text is read again until about this many words have gone by, or [`MOST_EPOCHS`].
const WORDS_TO_READ: usize = 20_000_000;
const MOST_EPOCHS: usize = 50;

type Vector = SVector<f32, WIDTH>;

/// A vector for each word that is not rare, centred and scaled. Words are known by their hashes.
#[derive(Debug, Serialize, Deserialize)]
pub struct Word2Vec(BTreeMap<u64, Vec<f32>>);

impl Word2Vec {
    /// The length of every vector.
    pub const WIDTH: usize = WIDTH;

    /// Learns from `texts`, on one thread, so that the result is the same on every run.
    pub fn fit(texts: &[&[u64]], seed: u64) -> Self {
        let counts = texts.iter().copied().flatten().counts();
        let frequent = counts.into_iter().filter(|&(_, count)| count >= LEAST_COUNT);
        let words = frequent.map(|(&word, count)| (Reverse(count), word)).k_smallest(MOST_WORDS);
        let (counts, words): (Vec<_>, Vec<_>) = words.map(|(count, word)| (count.0, word)).unzip();
        let positions: FxHashMap<u64, usize> = words.iter().copied().zip(0..).collect();
        let total = counts.iter().sum::<usize>().max(1);
        let keep_chance = |&count: &usize| {
            let rarity = COMMON_SHARE * total as f64 / count as f64;
            (rarity.sqrt() + rarity).min(1.0)
        };
        let keep_chances = counts.iter().map(keep_chance).collect_vec();

        let mut learner = Learner::new(&counts, seed);
        let readings = WORDS_TO_READ.div_ceil(total).min(MOST_EPOCHS) * texts.len();
        for (done, text) in texts.iter().cycle().take(readings).enumerate() {
            let known = text.iter().filter_map(|word| positions.get(word).copied());
            let kept = known.filter(|&word| learner.random.random_bool(keep_chances[word]));
            let kept = kept.collect_vec();
            learner.read(&kept, FIRST_RATE * (1.0 - done as f32 / readings as f32));
        }
        // All vectors drift one way, the more so in a short text, and that hides how they differ.
        let centre = learner.inputs.iter().sum::<Vector>() / words.len() as f32;
        let standard = |vector: &Vector| {
            let direction = (vector - centre).try_normalize(0.0).unwrap_or_else(Vector::zeros);
            (direction * (WIDTH as f32).sqrt()).as_slice().to_vec()
        };
        Self(words.into_iter().zip(learner.inputs.iter().map(standard)).collect())
    }

    /// The vector of `word`, unless it was rare.
    pub fn vector(&self, word: u64) -> Option<&[f32]> {
        self.0.get(&word).map(Vec::as_slice)
    }

    /// The mean vector of those of `words` that have one.
    pub fn mean(&self, words: &[u64]) -> [f32; WIDTH] {
        let (mut sum, mut count) = ([0.0; WIDTH], 0.0_f32);
        for vector in words.iter().filter_map(|&word| self.vector(word)) {
            sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += value);
            count += 1.0;
        }
        sum.map(|sum| sum / count.max(1.0))
    }
}

struct Learner {
    inputs: Vec<Vector>,
    outputs: Vec<Vector>,
    /// Each word, as often as it should be drawn for a wrong answer.
    negatives: Vec<u32>,
    random: ChaCha8Rng,
}

impl Learner {
    fn new(counts: &[usize], seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut small = |_, _| random.random_range(-0.5..0.5) / WIDTH as f32;
        let draws = |(&count, word)| std::iter::repeat_n(word, (count as f64).powf(0.75) as usize);
        Self {
            inputs: counts.iter().map(|_| Vector::from_fn(&mut small)).collect(),
            outputs: vec![Vector::zeros(); counts.len()],
            negatives: counts.iter().zip(0..).flat_map(draws).collect(),
            random,
        }
    }

    /// Learns to tell each word of `text` from random ones, given its neighbours.
    fn read(&mut self, text: &[usize], rate: f32) {
        for (at, &word) in text.iter().enumerate().filter(|_| text.len() > 1) {
            let reach = self.random.random_range(1..=NEIGHBOURS);
            let before = &text[at.saturating_sub(reach)..at];
            let neighbours = before.iter().chain(text[at + 1..].iter().take(reach));
            let sum: Vector = neighbours.clone().map(|&other| &self.inputs[other]).sum();
            let context = sum / neighbours.clone().count() as f32;

            let mut draw = || self.negatives[self.random.random_range(0..self.negatives.len())];
            let wrong = (0..NEGATIVES).map(|_| draw() as usize).filter(|&other| other != word);
            let mut correction = Vector::zeros();
            for (answer, truth) in [(word, 1.0)].into_iter().chain(wrong.map(|other| (other, 0.0)))
            {
                let output = &mut self.outputs[answer];
                let step = rate * (truth - 1.0 / (1.0 + (-output.dot(&context)).exp()));
                correction += *output * step;
                *output += context * step;
            }
            neighbours.for_each(|&other| self.inputs[other] += correction);
        }
    }
}
