//! Combining hashes.

/// The hash of `first` followed by `second`. Stored models depend on it, so it never changes.
#[inline]
pub const fn mix(first: u64, second: u64) -> u64 {
    let product = (first.rotate_left(23) ^ second).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    product ^ (product >> 29)
}
