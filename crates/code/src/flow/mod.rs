//! Control flow between statements, and the values that each one defines and uses.

mod access;
mod dominance;
mod graph;

pub use access::{Access, Role};
pub use graph::{Check, Flow, StepId};
