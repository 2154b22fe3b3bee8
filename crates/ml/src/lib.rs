//! Small learners that train in seconds on a CPU, and give the same model on every run.

mod calibration;
mod features;
mod ranker;

pub use calibration::Calibration;
pub use features::{Feature, Items};
pub use ranker::{Ranker, Ranking, log_softmax};
