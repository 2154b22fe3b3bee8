//! Ranges of token positions.

use std::ops::Range;

/// A half-open range of token positions. Unlike [`Range`], it is `Copy`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The first token.
    pub start: usize,
    /// One past the last token.
    pub end: usize,
}

impl Span {
    /// The tokens `start..end`.
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// From the start of this span to the end of `last`.
    pub fn through(self, last: Span) -> Self {
        Self::new(self.start, last.end)
    }

    /// The number of tokens.
    pub fn len(self) -> usize {
        self.end - self.start
    }

    /// Whether there are no tokens.
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// The positions, for iterating and slicing.
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    /// Whether the token at `position` is inside.
    pub fn has(self, position: usize) -> bool {
        self.range().contains(&position)
    }

    /// Whether all of `other` is inside.
    pub fn covers(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// Whether the two share a token.
    pub fn overlaps(self, other: Span) -> bool {
        self.start.max(other.start) < self.end.min(other.end)
    }
}
