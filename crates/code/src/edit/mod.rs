//! Changes to a function, and how they are written back into its own text.

mod layout;
mod normalise;
mod outcome;
mod splice;
mod style;
mod tidy;

pub use layout::Edited;
pub use normalise::Normalised;
pub use outcome::{Outcome, Outcomes};
pub use splice::{Edit, Part, Piece, Splice};
