//! Counting by reason.

use std::collections::BTreeMap;

use serde::Serialize;

/// How many times each reason came up, in alphabetical order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Tally(BTreeMap<&'static str, usize>);

impl Tally {
    /// Counts `reason` `count` more times.
    pub fn add(&mut self, reason: impl Into<&'static str>, count: usize) {
        if count > 0 {
            *self.0.entry(reason.into()).or_default() += count;
        }
    }

    /// Counts all that `other` has counted.
    pub fn add_all(&mut self, other: &Self) {
        other.iter().for_each(|(reason, count)| self.add(reason, count));
    }

    /// Whether nothing has come up.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each reason that came up, with its count.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.0.iter().map(|(&reason, &count)| (reason, count))
    }
}

impl<R: Into<&'static str>> Extend<R> for Tally {
    fn extend<I: IntoIterator<Item = R>>(&mut self, reasons: I) {
        reasons.into_iter().for_each(|reason| self.add(reason, 1));
    }
}
