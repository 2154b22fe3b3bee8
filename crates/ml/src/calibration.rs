//! Turns scores into probabilities.

use serde::{Deserialize, Serialize};

const SWEEPS: usize = 300;

/// How hard the weights are held to their prior. It matters only when there is little data.
const PRIOR_STRENGTH: f64 = 2.0;

/// Logistic regression on `N` scores: Platt scaling, with more than one input.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    weights: Vec<f64>,
}

impl Calibration {
    /// Fits `examples`, each a list of scores and whether it was right. With few of them, the
    /// weights stay near `prior`.
    pub fn fit<const N: usize>(examples: &[([f64; N], bool)], prior: [f64; N]) -> Self {
        let mut fitted = Self { weights: prior.to_vec() };
        // Newton's method on one weight at a time, in steps too short to overshoot.
        for axis in (0..N).cycle().take(N * SWEEPS) {
            let mut slope = PRIOR_STRENGTH * (fitted.weights[axis] - prior[axis]);
            let mut curvature = PRIOR_STRENGTH;
            for (scores, is_right) in examples {
                let probability = fitted.probability(scores);
                slope += (probability - f64::from(*is_right)) * scores[axis];
                curvature += probability * (1.0 - probability) * scores[axis].powi(2);
            }
            fitted.weights[axis] -= (slope / curvature).clamp(-0.5, 0.5);
        }
        fitted
    }

    /// The chance that an example with these scores is right.
    pub fn probability(&self, scores: &[f64]) -> f64 {
        let logit: f64 =
            self.weights.iter().zip(scores).map(|(weight, score)| weight * score).sum();
        1.0 / (1.0 + (-logit).exp())
    }
}
