//! Finds a function's name, parameters and body.
//!
//! Headers are where macros, K&R declarations and missing return types defeat a grammar, so they
//! are read from tokens.

use super::{LONGEST_TEMPLATE, Tokens};
use crate::Span;
use crate::vocabulary::is_shouted;

/// The parts of a function definition, as token positions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Header {
    /// The function's name.
    pub name: usize,
    /// What lies between the parentheses of the parameter list.
    pub parameters: Span,
    /// The brace that opens the body.
    pub body: usize,
}

impl Header {
    /// The header of the function that `tokens` define, if they define one.
    pub fn of(tokens: &Tokens) -> Option<Self> {
        Self::starting_at(tokens, 0)
    }

    /// Whether the body closes, with nothing after it.
    pub fn is_whole(self, tokens: &Tokens) -> bool {
        let rest = self.last_brace(tokens).map(|close| Span::new(close + 1, tokens.len()));
        rest.is_some_and(|rest| tokens.visible(rest).all(|at| tokens.text(at) == ";"))
    }

    /// Whether `catch` handlers follow the body, as they do after `f() try {`.
    pub(crate) fn has_handlers(self, tokens: &Tokens) -> bool {
        self.last_brace(tokens) != tokens.closer(self.body)
    }

    /// The brace that ends the function: the body's, or its last handler's.
    pub(super) fn last_brace(self, tokens: &Tokens) -> Option<usize> {
        let mut close = tokens.closer(self.body)?;
        while tokens.text(close + 1) == "catch" && tokens.text(close + 2) == "(" {
            close = tokens.closer(tokens.closer(close + 2)? + 1)?;
        }
        Some(close)
    }

    /// The header that runs from `start` to the next body.
    pub(super) fn starting_at(tokens: &Tokens, start: usize) -> Option<Self> {
        // Each name that is followed by parentheses.
        let mut calls: Vec<(usize, Span)> = Vec::new();
        let mut in_initialisers = false;
        let mut position = start;
        loop {
            let token = tokens.get(position)?;
            let previous = tokens.text(position.wrapping_sub(1));
            match token.text {
                _ if token.hidden => {}
                "{" if in_initialisers && !matches!(previous, ")" | "}" | "endif") => {
                    position = tokens.closer(position)?;
                }
                "{" => break,
                ":" => in_initialisers = !calls.is_empty(),
                // `void (*handler(int))(int)` keeps its name inside parentheses.
                "(" if tokens.text(position + 1) == "*" && calls.is_empty() => {}
                "(" => {
                    let close = tokens.closer(position)?;
                    if let Some(name) = name_before(tokens, start, position)
                        && !in_initialisers
                    {
                        calls.push((name, Span::new(position + 1, close)));
                    }
                    position = close;
                }
                _ => {}
            }
            position += 1;
        }
        let is_plain = |name: &str| !name.starts_with("__") && !is_shouted(name);
        let plain = calls.iter().rfind(|(name, _)| is_plain(tokens.text(*name)));
        let &(name, parameters) = plain.or(calls.first())?;
        Some(Self { name, parameters, body: position })
    }
}

/// The name that the parenthesis at `open` belongs to.
fn name_before(tokens: &Tokens, start: usize, open: usize) -> Option<usize> {
    let nearby = open.saturating_sub(3).max(start)..open;
    if let Some(operator) = nearby.clone().find(|&at| tokens.text(at) == "operator") {
        let is_call_operator = operator + 1 == open && tokens.text(open + 2) == "(";
        return (!is_call_operator).then_some(operator);
    }
    let mut name = nearby.last()?;
    if tokens.text(name) == ">" {
        name = (start..name)
            .rev()
            .take(LONGEST_TEMPLATE)
            .find(|&at| tokens.text(at) == "<")?
            .checked_sub(1)?;
    }
    let is_specifier = matches!(
        tokens.text(name),
        "__attribute__" | "__declspec" | "alignas" | "decltype" | "noexcept" | "throw"
    );
    (tokens[name].is_identifier() && !is_specifier).then_some(name)
}
