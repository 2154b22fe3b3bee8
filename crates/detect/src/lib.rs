//! Judges a vulnerability detector by its predictions, beside the baselines that it has to beat.

mod evaluation;
mod predictions;
mod system;

pub use evaluation::{Baselines, Comparison, CweRecall, Evaluation, Settings, Subject, evaluate};
pub use predictions::{Prediction, Predictions};
pub use system::Named;
