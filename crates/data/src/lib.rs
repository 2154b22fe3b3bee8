//! Dataset rows: reading and writing them, and telling when two are the same.
//!
//! A file is read in two steps. [`table`] turns any container into named cells, and knows nothing
//! of functions. Then a small mapping for each published format turns the cells into a [`Row`].

mod advisories;
mod copies;
mod dataset;
mod dates;
mod error;
mod exclusion;
mod fixes;
mod near_copies;
mod pairs;
mod provenance;
mod read;
mod row;
mod spool;
pub mod table;
mod tally;
mod write;

pub use advisories::{Advisories, Advisory, CommitLink, cves_in};
pub use copies::TextHash;
pub use dataset::{Dataset, Intake, Reading, Source};
pub use dates::{CommitDates, DateError, commit_dates, show_date, show_time};
pub use error::{Error, InvalidRow};
pub use exclusion::{Exclusion, Overlap};
pub use fixes::recover_fixes;
pub use near_copies::{NearCopies, Shingles};
pub use pairs::{Pair, consecutive_pairs, recovered_pairs};
pub use provenance::Provenance;
pub use read::{integer, is_source, label};
pub use row::{Evidence, Label, Origin, Parent, Row};
pub use spool::Spool;
pub use table::{Shelf, Table, sha256};
pub use tally::Tally;
pub use write::{Destination, Layout, Staged};
