//! The kinds of flaw that losing a safeguard leaves.

/// A kind of flaw. Where several apply, the one listed first is the one to report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Weakness {
    /// Arithmetic wraps around.
    IntegerOverflow,
    /// A divisor can be zero.
    DivisionByZero,
    /// An index or a size can pass the end of a buffer.
    OutOfBounds,
    /// A pointer can be null when it is used.
    NullDereference,
    /// Input is read past its end.
    OverRead,
    /// Shared data is used without its lock.
    Race,
    /// A pointer still points at freed memory.
    DanglingPointer,
    /// A value is used before it is set.
    Uninitialised,
    /// A string has no terminator.
    Unterminated,
    /// The caller's rights are not checked.
    MissingAuthorisation,
    /// Work goes on after a call has failed.
    UncheckedResult,
    /// A value that was refused as invalid is now used.
    UnvalidatedInput,
    /// A lock is never released.
    HeldLock,
    /// Memory or a handle is never released.
    Leak,
    /// Text is taken for a format.
    FormatString,
}

impl Weakness {
    /// Its number in the Common Weakness Enumeration.
    pub fn cwe(self) -> u32 {
        match self {
            Self::IntegerOverflow => 190,
            Self::DivisionByZero => 369,
            Self::OutOfBounds => 119,
            Self::NullDereference => 476,
            Self::OverRead => 125,
            Self::Race => 362,
            Self::DanglingPointer => 825,
            Self::Uninitialised => 457,
            Self::Unterminated => 170,
            Self::MissingAuthorisation => 862,
            Self::UncheckedResult => 252,
            Self::UnvalidatedInput => 20,
            Self::HeldLock => 667,
            Self::Leak => 401,
            Self::FormatString => 134,
        }
    }
}
