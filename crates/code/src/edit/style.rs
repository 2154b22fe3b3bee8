//! How the host would space two tokens that an edit makes neighbours.

use crate::{Token, TokenKind, Tokens};

/// The gap between `left` and `right`: what the host puts between their like, or else the usual.
pub(super) fn gap_between<'t>(host: &Tokens<'t>, left: &Token, right: &Token) -> &'t str {
    let is_plain = |gap: &str| matches!(gap, "" | " ");
    let alike = (1..host.len())
        .filter(|&at| class(&host[at - 1]) == class(left) && class(&host[at]) == class(right));
    // `*`, `&` and `-` are spaced by whether they are unary, which their neighbours don't tell.
    let is_ambiguous = |token: &Token| matches!(token.text, "*" | "&" | "-");
    let precedent = alike.map(|at| host.gap_before(at)).find(|gap| is_plain(gap));
    let gap = match precedent {
        Some(gap) if !is_ambiguous(left) && !is_ambiguous(right) => gap,
        _ if (1..host.len()).all(|at| !host.gap_before(at).is_empty()) => " ",
        _ if is_tight(left, right) => "",
        _ => " ",
    };
    if gap.is_empty() && would_merge(left, right) { " " } else { gap }
}

/// Whether the two would be read as other tokens with nothing between them.
pub(crate) fn would_merge(left: &Token, right: &Token) -> bool {
    let is_inert = |token: &Token| token.nesting() != 0 || matches!(token.text, "," | ";");
    let lexes_apart = || {
        Tokens::new(&[left.text, right.text].concat())
            .first()
            .is_some_and(|first| first.text == left.text)
    };
    !(is_inert(left) || is_inert(right) || (lexes_apart() && [left.text, right.text] != [".", "."]))
}

/// Tokens of one class are spaced alike.
pub(crate) fn class<'t>(token: &Token<'t>) -> &'t str {
    match token.kind {
        TokenKind::Keyword | TokenKind::Punctuation => token.text,
        _ => "",
    }
}

/// Whether the usual style puts nothing between the two.
pub(super) fn is_tight(left: &Token, right: &Token) -> bool {
    matches!(left.text, "(" | "[" | "." | "->" | "!" | "~" | "::")
        || matches!(right.text, ")" | "]" | "[" | "," | ";" | "." | "->" | "++" | "--" | "::")
        || (right.text == "(" && (left.is_identifier() || left.text == "sizeof"))
}
