//! The benign counterpart of a generated vulnerable function.

use vulsmith_code::{Function, Lineage};

use crate::verify;

/// `generated`, which holds the flaw of `vulnerable`, with the changes that make `fix`. `None` unless
/// every change has its place and the result is sound.
pub fn twin(vulnerable: &Function, fix: &Function, generated: &str) -> Option<String> {
    let generated = Function::parse(generated).ok()?;
    let twin = Lineage::of(vulnerable, &generated).carry(fix)?;
    // The fix is a parent for the sake of its macros and globals, not of its own locals and labels.
    verify(&twin, &[&generated, fix]).ok().map(|()| twin)
}
