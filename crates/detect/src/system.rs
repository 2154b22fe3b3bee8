//! One detector's answers, and every measure of them.

use serde::{Serialize, Serializer};
use vulsmith_ml::{Confusion, Scores};

/// Values by name, in a fixed order.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Named<T>(pub Vec<(&'static str, T)>);

impl<T> Named<T> {
    /// The value called `name`.
    pub fn get(&self, name: &str) -> Option<&T> {
        self.0.iter().find(|(other, _)| *other == name).map(|(_, value)| value)
    }
}

impl Named<f64> {
    /// Each value that `other` has too, less that one.
    pub(crate) fn less(&self, other: &Self) -> Self {
        Self(
            self.0
                .iter()
                .filter_map(|&(name, ours)| Some((name, ours - other.get(name)?)))
                .collect(),
        )
    }
}

impl<T: Serialize> Serialize for Named<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

/// How many times each row and each pair counts.
pub(crate) struct Weights {
    pub rows: Vec<f64>,
    pub pairs: Vec<f64>,
}

/// What a detector said of a bench's rows and pairs.
#[derive(Debug)]
pub struct System {
    /// Whether it flags each row.
    pub(crate) flags: Vec<bool>,
    /// Whether it flags each pair's vulnerable function, and its fix.
    pub(crate) pair_flags: Vec<[bool; 2]>,
    pub(crate) scores: Option<Scores>,
    /// VD-S's threshold, if validation data fixed it.
    pub(crate) strict_threshold: Option<f64>,
}

impl System {
    /// Every measure that its answers allow. VD-S is taken at the false positive rate `fpr`.
    pub(crate) fn measure(&self, truth: &[bool], weights: &Weights, fpr: f64) -> Named<f64> {
        let counts = Confusion::of(
            itertools::izip!(truth, &self.flags, &weights.rows)
                .map(|(&truth, &flag, &weight)| (truth, flag, weight)),
        );
        let mut values = vec![
            ("accuracy", counts.accuracy()),
            ("precision", counts.precision()),
            ("recall", counts.recall()),
            ("f1", counts.f1()),
            ("mcc", counts.mcc()),
        ];
        let has_both_classes = truth.contains(&true) && truth.contains(&false);
        if let Some(scores) = self.scores.as_ref().filter(|_| has_both_classes) {
            let curve = scores.curve(truth, |at| weights.rows[at]);
            let strict =
                curve.at(self.strict_threshold.unwrap_or_else(|| curve.threshold_within(fpr)));
            values.extend([
                ("roc_auc", curve.roc_auc()),
                ("pr_auc", curve.pr_auc()),
                ("vd_s", 1.0 - strict.recall()),
                ("vd_s_fpr", strict.false_positive_rate()),
            ]);
        }
        if !self.pair_flags.is_empty() {
            let share = |wanted: [bool; 2]| {
                let alike = self
                    .pair_flags
                    .iter()
                    .zip(&weights.pairs)
                    .filter(|(flags, _)| **flags == wanted);
                alike.fold(0.0, |sum, (_, weight)| sum + weight) / self.pair_flags.len() as f64
            };
            let (correct, reversed) = (share([true, false]), share([false, true]));
            values.extend([
                ("p_c", correct),
                ("p_v", share([true, true])),
                ("p_b", share([false, false])),
                ("p_r", reversed),
                ("p_c_minus_p_r", correct - reversed),
            ]);
        }
        Named(values)
    }
}
