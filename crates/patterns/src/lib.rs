//! Flaw patterns: what real fixes did, reversed, and where to apply it.
//!
//! A [`Model`] proposes [`Candidate`] edits of a benign function from general edit families and
//! from mined [`Pattern`]s. A [`Localizer`] ranks them. [`learn`] builds a model from fixes.

mod candidate;
mod catalogue;
mod family;
mod learn;
mod localizer;
mod mined;
mod model;

pub use candidate::{Candidate, Host};
pub use catalogue::{Catalogue, Rule, Shape};
pub use family::Family;
pub use learn::{Learnt, Settings, fixed_statements, learn};
pub use localizer::{ByStatement, FixedStatement, Getafix, Localizer, SiteRanker, StatementScorer};
pub use mined::Pattern;
pub use model::{Model, ModelError};
