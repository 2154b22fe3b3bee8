//! Small learners that give the same model on every run, and the measures that judge them.

mod calibration;
mod features;
mod metrics;
mod ranker;

pub use calibration::Calibration;
pub use features::{Feature, Items};
pub use metrics::{Confusion, Curve, Scores};
pub use ranker::{Ranker, Ranking, log_softmax};
