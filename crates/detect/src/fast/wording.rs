//! Features of a function's tokens, which need no parse.

use rustc_hash::FxHashSet;
use vulsmith_code::vocabulary::words;
use vulsmith_code::{Header, TokenKind, Tokens, hash_text, locals, mix};

/// A feature's hash, and the offset of the token that shows it.
pub(super) type Clue = (u64, usize);

pub(super) fn clues(tokens: &Tokens) -> Vec<Clue> {
    let locals = Header::of(tokens).map(|header| locals(tokens, header)).unwrap_or_default();
    let locals: FxHashSet<u64> = locals.iter().map(|local| tokens[local.name].hash).collect();
    let (mut clues, mut previous) = (Vec::new(), 0);
    for (at, token) in tokens.iter().enumerate() {
        let shape = match token.kind {
            TokenKind::String => 1,
            _ if locals.contains(&token.hash) && tokens.may_be_variable(at) => 2,
            _ => token.hash,
        };
        clues.extend(
            [mix(1, token.hash), mix(mix(2, previous), shape)].map(|id| (id, token.offset)),
        );
        clues.extend(words(token.text).map(|word| (mix(3, hash_text(word)), token.offset)));
        previous = shape;
    }
    clues.push((mix(mix(4, tokens.len().max(1).ilog2().into()), 0), 0));
    clues
}
