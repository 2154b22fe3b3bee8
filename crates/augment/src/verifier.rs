//! Decides whether generated code is fit to keep.

use vulsmith_code::{Defects, Function};

/// Why a draft was not kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Rejection {
    /// It parses worse than its parents.
    ParseError,
    /// A `goto` has lost its label.
    MissingLabel,
    /// A `break` or `continue` has nothing to leave.
    StrayJump,
    /// It uses a variable that nothing declares.
    UndeclaredLocal,
    /// Its tokens are a parent's.
    Unchanged,
    /// The input already has it.
    DuplicateOfInput,
    /// It has already been generated.
    DuplicateOfOutput,
    /// It is a copy or a near-copy of an excluded function.
    Excluded,
}

/// Checks that `text` is new code with no defect that its parents lack. Real functions have their
/// share of macros and globals, so the standard is the parents, not perfection.
pub fn verify(text: &str, parents: &[&Function]) -> Result<(), Rejection> {
    let function = Function::parse(text).map_err(|_| Rejection::ParseError)?;
    if parents.iter().any(|parent| parent.tokens().same_as(function.tokens())) {
        return Err(Rejection::Unchanged);
    }
    let mut new = Defects::of(&function);
    for inherited in parents.iter().map(|parent| Defects::of(parent)) {
        new.parse_errors = new.parse_errors.saturating_sub(inherited.parse_errors);
        new.stray_jumps = new.stray_jumps.saturating_sub(inherited.stray_jumps);
        new.missing_labels.retain(|label| !inherited.missing_labels.contains(label));
        new.undeclared.retain(|name| !inherited.undeclared.contains(name));
    }
    let found = [
        (new.parse_errors > 0, Rejection::ParseError),
        (!new.missing_labels.is_empty(), Rejection::MissingLabel),
        (new.stray_jumps > 0, Rejection::StrayJump),
        (!new.undeclared.is_empty(), Rejection::UndeclaredLocal),
    ];
    found
        .into_iter()
        .find(|(is_found, _)| *is_found)
        .map_or(Ok(()), |(_, rejection)| Err(rejection))
}
