//! The real binary, driven as a user would, in a temporary folder.

mod augment;
mod exclusion;
mod inputs;
mod learn;
mod outputs;
mod sandbox;
