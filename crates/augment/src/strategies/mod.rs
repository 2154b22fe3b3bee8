//! The ways to make a vulnerable row.

mod oversample;
mod pattern;

use vulsmith_code::ParseError;
use vulsmith_data::{Origin, Row, Tally};

pub use oversample::Oversample;
pub use pattern::PatternStrategy;

use crate::{Corpus, Host, Random, Sink};

/// One way to make vulnerable rows.
pub trait Strategy: Sync {
    /// Its name, as `origin.strategy` gives it.
    fn name(&self) -> &'static str;

    /// The hosts to try, in order, for `wanted` rows. It counts in `skipped` those it leaves out.
    fn choose<'c>(
        &self,
        corpus: &Corpus<'c>,
        wanted: Option<usize>,
        random: &mut Random,
        skipped: &mut Tally,
    ) -> Vec<Host<'c>>;

    /// Offers `sink` its drafts for `host`, best first, until the sink is full.
    fn generate(&self, host: Host, sink: &mut Sink) -> Result<(), Skip>;

    /// How many rows to make for each one wanted, so that there is a choice to spread them by.
    fn surplus(&self) -> usize {
        1
    }
}

/// A new row, before the loop has checked it and given it its parents.
#[derive(Debug)]
pub struct Draft {
    /// The row.
    pub row: Row,
    /// What the strategy has to say about it.
    pub origin: Origin,
}

/// Why a host gave no row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Skip {
    /// It has no tree.
    #[strum(transparent)]
    Unparsed(ParseError),
    /// No rule fits anywhere in it.
    NoCandidate,
    /// No edit reaches the confidence floor.
    LowConfidence,
    /// No confident edit exposes a use.
    NoFlawShown,
    /// The verifier rejected every draft.
    AllRejected,
}
