//! The features of a function, each with the place that shows it.

use vulsmith_code::{Function, Tokens, mix};

use super::{hazards, wording};

/// The sorts of clue. Stored models refer to them by position, so new ones go at the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Length,
    Name,
    NameWord,
    Token,
    TokenPair,
    ShapeTriple,
    Word,
    WordPair,
    QuotedWord,
    /// A risky use: how well it is guarded, and where its value comes from.
    UseByOrigin,
    UseByForm,
    UseByName,
    UseByCallee,
    /// What becomes of a call's result.
    FateByPurpose,
    FateByCallee,
    Safeguard,
    UseAfterRelease,
    /// Whether as much is given back as is taken.
    Balance,
}

/// One thing that a function says or does.
#[derive(Debug, Clone, Copy)]
pub(super) struct Clue {
    pub sort: Sort,
    pub hash: u64,
    /// The position of the token that shows it.
    pub at: usize,
}

/// Every clue in one function, as often as it occurs.
#[derive(Default)]
pub(super) struct Clues(pub Vec<Clue>);

impl Clues {
    /// Reads `text`. If it does not parse, its tokens give the only clues.
    pub fn of(text: &str) -> Self {
        let mut clues = Self(Vec::with_capacity(text.len() * 2));
        match Function::parse(text) {
            Ok(function) => {
                wording::read(
                    function.tokens(),
                    Some(function.header()),
                    function.locals(),
                    &mut clues,
                );
                hazards::read(&function, &mut clues);
            }
            Err(_) => wording::read(&Tokens::new(text), None, &[], &mut clues),
        }
        clues
    }

    pub fn note<const N: usize>(&mut self, sort: Sort, parts: [u64; N], at: usize) {
        self.0.push(Clue { sort, hash: parts.into_iter().fold(mix(1, sort as u64), mix), at });
    }
}

/// The same for `Len`, `len` and `LEN`.
pub(super) fn hash_word(word: &str) -> u64 {
    word.bytes().fold(1, |hash, byte| mix(hash, byte.to_ascii_lowercase().into()))
}
