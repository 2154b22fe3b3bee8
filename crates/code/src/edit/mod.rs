//! Changes to a function, and how they are written back into its own text.

mod layout;
mod normalise;
mod outcome;
mod splice;
mod style;
mod tidy;

pub use layout::Edited;
pub(crate) use layout::{indentation, line_break};
pub use normalise::Normalised;
pub use outcome::{Outcome, Outcomes};
pub use splice::{Edit, Part, Piece, Splice};
pub(crate) use style::{class, would_merge};
