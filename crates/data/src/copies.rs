//! PrimeVul's rule for copies.

use std::fmt;

use serde::{Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_128;

/// Equal for two texts that are equal once spaces, tabs and line breaks are removed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TextHash(u128);

impl TextHash {
    /// The hash of `text`.
    pub fn of(text: &str) -> Self {
        let (mut kept, mut length) = (vec![0; text.len()], 0);
        // Whitespace is too irregular to branch on, so it is written and then overwritten.
        for byte in text.bytes() {
            kept[length] = byte;
            length += usize::from(!matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
        }
        Self(xxh3_128(&kept[..length]))
    }

    /// Reads back what [`fmt::Display`] writes.
    pub fn parse(hex: &str) -> Option<Self> {
        u128::from_str_radix(hex, 16).ok().map(Self)
    }
}

impl fmt::Display for TextHash {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl Serialize for TextHash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
