//! Cuts the function definitions out of a whole source file.

use super::{Header, Tokens};
use crate::Span;

/// The text of each function that `source` defines, in order, methods included.
pub fn functions_in(source: &str) -> Vec<&str> {
    let tokens = Tokens::new(source);
    let mut functions = Vec::new();
    // Where the current declaration starts, and the latest one that could be a K&R header.
    let (mut start, mut old_style) = (0, None);
    let mut position = 0;
    while position < tokens.len() {
        let declaration = Span::new(start, position);
        let ends_declaration = match tokens.text(position) {
            _ if tokens[position].hidden => declaration.is_empty(),
            ";" => {
                old_style = is_old_style(&tokens, declaration).then_some(start).or(old_style);
                true
            }
            ":" => matches!(tokens.text(start), "public" | "protected" | "private"),
            "}" => true,
            "{" => {
                let from = old_style.take().filter(|_| declaration.is_empty()).unwrap_or(start);
                let header = Header::starting_at(&tokens, from);
                if is_initialised(&tokens, declaration) {
                    position = tokens.closer(position).unwrap_or(tokens.len());
                } else if let Some(header) = header {
                    position = tokens.closer(header.body).unwrap_or(tokens.len() - 1);
                    let first = first_token(&tokens, from, header.name);
                    functions.push(tokens.slice(Span::new(first, position + 1)));
                }
                // Anything else is a namespace or a class, whose members are read next.
                true
            }
            _ => false,
        };
        position += 1;
        if ends_declaration {
            start = position;
        }
    }
    functions
}

/// Whether `declaration` reads like `f(a, b) int a`.
fn is_old_style(tokens: &Tokens, declaration: Span) -> bool {
    let Some(open) = declaration.range().find(|&at| tokens.text(at) == "(") else { return false };
    let mut rest = tokens[open + 1..declaration.end].iter();
    rest.find(|token| !token.is_identifier() && token.text != ",").is_some_and(|t| t.text == ")")
        && rest.next().is_some_and(|token| token.is_word())
}

/// Whether `declaration` gives a variable its value, so that the braces after it hold data.
fn is_initialised(tokens: &Tokens, declaration: Span) -> bool {
    let mut depth = 0;
    tokens.text(declaration.start) != "template"
        && tokens.visible(declaration).any(|at| {
            depth += tokens[at].nesting();
            depth == 0 && tokens.text(at) == "=" && tokens.text(at.wrapping_sub(1)) != "operator"
        })
}

/// Skips macros without a semicolon, which an empty line or a directive sets apart from the header.
fn first_token(tokens: &Tokens, start: usize, name: usize) -> usize {
    let is_set_apart =
        |at: usize| tokens.gap_before(at).matches('\n').count() > 1 || tokens[at - 1].hidden;
    (start + 1..=name).rfind(|&at| is_set_apart(at)).unwrap_or(start)
}
