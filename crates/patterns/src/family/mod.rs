//! General edits that mining alone misses.
//!
//! A mined pattern has one shape, but a check can be any condition with any body. Each family here
//! is every edit of one sort, whatever the code looks like; the localizer learns which matter.

mod expressions;
mod statements;

use serde::{Deserialize, Serialize};
use vulsmith_code::{Edit, Node};

/// A sort of edit. Stored models refer to families by position, so new ones go at the end.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
#[expect(missing_docs, reason = "`Family::template` shows what each does")]
pub enum Family {
    DropGuard,
    DropGuards,
    UnwrapGuard,
    DropBranch,
    DropResultCheck,
    DropOperand,
    DropInitialiser,
    DropCast,
    DropCall,
    DropAssignment,
    DropJump,
    DropLock,
    DropTerm,
    DropArgument,
    UnwrapCall,
    DropLoop,
    DropCase,
    NarrowType,
    ShiftBoundary,
    WeakenCall,
    NarrowLiteral,
    ShiftSigned,
    DropFormat,
}

impl Family {
    /// The edit, as `before => after`.
    pub fn template(self) -> &'static str {
        match self {
            Self::DropGuard => "if ($0) $1 => (nothing)",
            Self::DropGuards => "$0; if ($1) $2 => (nothing)",
            Self::UnwrapGuard => "if ($0) { $1... } => $1...",
            Self::DropBranch => "if ($0) $1 else $2 => $2",
            Self::DropResultCheck => "if ($0(...) < 0) $1 => $0(...);",
            Self::DropOperand => "$0 && $1 => $0",
            Self::DropInitialiser => "$0 $1 = $2; => $0 $1;",
            Self::DropCast => "($0) $1 => $1",
            Self::DropCall => "$0(...); => (nothing)",
            Self::DropAssignment => "$0 = $1; => (nothing)",
            Self::DropJump => "return $0; => (nothing)",
            Self::DropLock => "lock($0); ... unlock($0); => (nothing) ... (nothing)",
            Self::DropTerm => "$0 & $1 => $0",
            Self::DropArgument => "$0($1, $2) => $0($1)",
            Self::UnwrapCall => "min($0, $1) => $0",
            Self::DropLoop => "for (...) $0 => (nothing)",
            Self::DropCase => "case $0: $1... => (nothing)",
            Self::NarrowType => "size_t $0 => int $0",
            Self::ShiftBoundary => "$0 >= $1 => $0 > $1",
            Self::WeakenCall => "strncpy($0, $1, $2) => strcpy($0, $1)",
            Self::NarrowLiteral => "1ULL << $0 => 1 << $0",
            Self::ShiftSigned => "$0 * (1 << $1) => $0 << $1",
            Self::DropFormat => "$0(\"%s\", $1) => $0($1)",
        }
    }

    /// Calls `found` with every family's edits at `node`.
    pub(crate) fn for_each_edit_at(node: Node, found: &mut impl FnMut(Self, Edit)) {
        if node.kind().is_statement() {
            statements::edits_at(node, found);
        } else {
            expressions::edits_at(node, found);
        }
    }
}
