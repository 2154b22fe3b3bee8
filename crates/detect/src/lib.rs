//! Trains vulnerability detectors, and judges any detector by its predictions.
//!
//! [`train`] turns rows and a [`Detector`] into a [`Model`]. [`evaluate`] measures predictions beside
//! the baselines that they have to beat.

mod bench;
mod cache;
mod detector;
mod error;
mod evaluation;
mod fast;
mod model;
mod predictions;
mod prompted;
mod system;
mod training;
mod verdict;

pub use bench::Bench;
pub use cache::FeatureCache;
pub use detector::{Detector, Example, Examples, Scorer};
pub use error::Error;
pub use evaluation::{Baselines, Comparison, CweRecall, Evaluation, Settings, Subject, evaluate};
pub use fast::Fast;
pub use model::Model;
pub use predictions::{Prediction, Predictions};
pub use prompted::{Connect, Line, Prompted, Style, UNDECIDED};
pub use system::{Named, System};
pub use training::{Training, TrainingReport, Validation, train};
pub use verdict::{Lead, Measure, Record, Verdict};
