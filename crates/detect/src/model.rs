//! A trained detector, and its file.

use serde::{Deserialize, Serialize};
use vulsmith_data::Row;
use vulsmith_ml::FileFormat;

use crate::{Detector, Error, Scorer};

/// A change to any detector's features or weights needs a new version.
const FORMAT: FileFormat =
    FileFormat { magic: b"vulsmith detector\n", version: 4, max_bytes: 2 << 30 };

/// A scorer with its threshold.
pub struct Model {
    /// The [`Detector::kind`] that fitted it.
    pub kind: &'static str,
    /// The least score that is flagged.
    pub threshold: f64,
    /// What was learnt.
    pub scorer: Box<dyn Scorer>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    kind: String,
    threshold: f64,
    scorer: Vec<u8>,
}

impl Model {
    /// The version of its file, and of the features that it refers to.
    pub const VERSION: u32 = FORMAT.version;

    /// The score of each row, from its function alone.
    pub fn scores<'r>(&self, rows: impl IntoIterator<Item = &'r Row>) -> Result<Vec<f64>, Error> {
        self.scorer.scores(&rows.into_iter().map(|row| row.func.as_str()).collect::<Vec<_>>())
    }

    /// Whether a function with `score` is called vulnerable.
    pub fn flags(&self, score: f64) -> bool {
        score >= self.threshold
    }

    /// The model's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Self { kind, threshold, ref scorer } = *self;
        FORMAT.write(&Stored { kind: kind.to_owned(), threshold, scorer: scorer.to_bytes() })
    }

    /// Reads what [`Self::to_bytes`] wrote. `detector_of` gives the detector of a kind.
    pub fn from_bytes(
        bytes: &[u8],
        detector_of: impl FnOnce(&str) -> Option<Box<dyn Detector>>,
    ) -> Result<Self, Error> {
        let Stored { kind, threshold, scorer } = FORMAT.read(bytes)?;
        let detector = detector_of(&kind).ok_or(Error::UnknownKind(kind))?;
        Ok(Self { kind: detector.kind(), threshold, scorer: detector.load(&scorer)? })
    }
}
