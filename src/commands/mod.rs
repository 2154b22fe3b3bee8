//! One module for each command.

pub mod audit;
pub mod augment;
pub mod convert;
pub mod curate;
pub mod evaluate;
pub mod experiment;
pub mod graph;
pub mod learn;
pub mod mine;
pub mod predict;
pub mod train;
