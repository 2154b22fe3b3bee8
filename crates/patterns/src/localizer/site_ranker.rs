//! The learned localizer.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use vulsmith_ml::{Calibration, Items, Ranker, Ranking, log_softmax};

use super::{Localizer, describe};
use crate::{Candidate, Catalogue, Host};

/// Only this many of a function's best candidates are calibrated on; the rest are seldom emitted.
const CALIBRATED_RANKS: usize = 10;

/// The floor is the highest one that keeps this share of the exact matches that default outputs have
/// on the validation pairs.
const MATCHES_KEPT: f64 = 0.95;

/// The candidates of one validation fix. None need be right.
pub(crate) struct HeldOut {
    pub items: Items,
    pub is_right: Vec<bool>,
    pub shows_flaw: Vec<bool>,
}

/// Ranks candidates by their tokens, structure and data flow. Its confidence is the chance that,
/// were the function a fix, the edit would undo exactly that fix.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SiteRanker {
    ranker: Ranker,
    calibration: Calibration,
    floor: f64,
}

impl SiteRanker {
    /// Learns to rank from `train`, then calibrates and chooses a floor on `valid`.
    pub(crate) fn fit(train: &[Ranking], valid: &[HeldOut], seed: u64) -> Self {
        let ranker = Ranker::fit(train, seed);
        let (mut examples, mut matches) = (Vec::new(), Vec::new());
        for list in valid {
            let evidence = evidence(&ranker.scores(&list.items));
            let best_first =
                (0..evidence.len()).sorted_by(|&a, &b| evidence[b][1].total_cmp(&evidence[a][1]));
            examples.extend(
                best_first
                    .clone()
                    .take(CALIBRATED_RANKS)
                    .map(|at| (evidence[at], list.is_right[at])),
            );
            let emitted = best_first.into_iter().find(|&at| list.shows_flaw[at]);
            matches.extend(emitted.filter(|&at| list.is_right[at]).map(|at| evidence[at]));
        }
        let calibration = Calibration::fit(&examples, [0.0, 1.0, 0.0]);
        let confidences = matches
            .iter()
            .map(|evidence| calibration.probability(evidence))
            .sorted_by(f64::total_cmp)
            .collect_vec();
        let lost = (confidences.len() as f64 * (1.0 - MATCHES_KEPT)) as usize;
        // With too few matches to give one up, there is nothing to choose a floor by.
        let floor = if lost == 0 { 0.0 } else { (confidences[lost] * 1000.0).floor() / 1000.0 };
        Self { ranker, calibration, floor }
    }
}

impl Localizer for SiteRanker {
    fn confidences(
        &self,
        catalogue: &Catalogue,
        host: &Host,
        candidates: &[Candidate],
    ) -> Vec<f64> {
        let scores = self.ranker.scores(&describe(catalogue, host, candidates));
        evidence(&scores).iter().map(|evidence| self.calibration.probability(evidence)).collect()
    }

    fn floor(&self) -> f64 {
        self.floor
    }
}

/// What a confidence is computed from: a constant, the candidate's share among its rivals, and its
/// own score, which tells a good candidate from the best of a poor lot.
fn evidence(scores: &[f32]) -> Vec<[f64; 3]> {
    scores
        .iter()
        .zip(log_softmax(scores))
        .map(|(&score, share)| [1.0, share.into(), score.into()])
        .collect()
}
