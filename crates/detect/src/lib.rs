//! Judges a vulnerability detector by its predictions, beside the baselines that it has to beat.

mod bench;
mod evaluation;
mod predictions;
mod system;
mod verdict;

pub use bench::Bench;
pub use evaluation::{Baselines, Comparison, CweRecall, Evaluation, Settings, Subject, evaluate};
pub use predictions::{Prediction, Predictions};
pub use system::{Named, System};
pub use verdict::{Lead, Measure, Record, Verdict};
