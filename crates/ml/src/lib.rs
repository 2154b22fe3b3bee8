//! Small learners that give the same model on every run, and the measures that judge them.

mod calibration;
mod features;
mod linear;
mod metrics;
mod ranker;
mod stored;

pub use calibration::Calibration;
pub use features::{Feature, Items};
pub use linear::{FeatureSet, Labelled, Linear, sigmoid};
pub use metrics::{Confusion, Curve, Scores};
pub use ranker::{Ranker, Ranking, log_softmax};
pub use stored::{FileFormat, Unreadable};
