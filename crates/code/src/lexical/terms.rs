//! A function as words to search by.

use super::{Tokens, hash_text};
use crate::vocabulary::words;

/// The hash of each name and keyword in `text`, and of each part of a name in lower case, so that
/// `buf_len` is like `bufLen` and a little like `buf`.
pub fn terms(text: &str) -> Vec<u64> {
    let tokens = Tokens::new(text);
    let (mut terms, mut lowered) = (Vec::with_capacity(tokens.len()), String::new());
    for token in tokens.iter().filter(|token| token.is_word()) {
        terms.push(token.hash);
        if !token.text.bytes().all(|byte| byte.is_ascii_lowercase()) {
            for word in words(token.text) {
                word.clone_into(&mut lowered);
                lowered.make_ascii_lowercase();
                terms.push(hash_text(&lowered));
            }
        }
    }
    terms
}
