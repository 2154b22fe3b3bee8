//! One module for each command.

pub mod augment;
pub mod learn;
