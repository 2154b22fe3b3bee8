//! A vulnerable function and its fix, as two rows.

use rustc_hash::FxHashMap;

use crate::{Row, TextHash};

/// The vulnerable row, then the fixed one.
pub type Pair<'r> = [&'r Row; 2];

/// The pairs of a paired file; `None` unless vulnerable and benign rows alternate throughout.
pub fn consecutive_pairs(rows: &[Row]) -> Option<Vec<Pair<'_>>> {
    let (pairs, odd) = rows.as_chunks();
    let pairs = pairs.iter().map(|[first, second]| {
        (first.is_vulnerable() && !second.is_vulnerable()).then_some([first, second])
    });
    odd.is_empty().then(|| pairs.collect())?
}

/// The vulnerable rows whose `func_after` is a benign row, each with that row.
pub fn recovered_pairs(rows: &[Row]) -> Vec<Pair<'_>> {
    let benign: FxHashMap<TextHash, &Row> = rows
        .iter()
        .rev()
        .filter(|row| !row.is_vulnerable())
        .map(|row| (TextHash::of(&row.func), row))
        .collect();
    rows.iter().filter_map(|row| Some([row, *benign.get(&TextHash::of(row.fix()?))?])).collect()
}
