//! Dataset rows: reading and writing them, and telling when two are the same.

mod copies;
mod dataset;
mod error;
mod exclusion;
mod near_copies;
mod output;
mod read;
mod row;
mod tally;

pub use copies::TextHash;
pub use dataset::{Dataset, OnInvalid, Source};
pub use error::{Error, InvalidRow};
pub use exclusion::{Exclusion, Overlap};
pub use near_copies::{NearCopies, Shingles};
pub use output::{Destination, Staged};
pub use read::{MAX_ROW_BYTES, sha256};
pub use row::{Label, Origin, Parent, Row};
pub use tally::Tally;
