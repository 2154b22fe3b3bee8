//! Cuts the function definitions out of a whole source file.

use super::{Header, TokenKind, Tokens};
use crate::Span;
use crate::vocabulary::is_shouted;

/// The text of each function that `source` defines, in order, methods included.
pub fn functions_in(source: &str) -> Vec<&str> {
    outline(source, true)
}

fn outline(source: &str, with_hidden_branches: bool) -> Vec<&str> {
    let tokens = Tokens::new(source);
    let mut functions = Vec::new();
    // Where the current declaration starts, and the latest one that could be a K&R header.
    let (mut start, mut old_style) = (0, None);
    let mut position = 0;
    while position < tokens.len() {
        let declaration = Span::new(start, position);
        let ends_declaration = match tokens.text(position) {
            _ if tokens[position].hidden => {
                let end = next_visible(&tokens, position);
                if with_hidden_branches {
                    functions.extend(hidden_functions(&tokens, Span::new(position, end)));
                }
                position = end - 1;
                declaration.is_empty()
            }
            // Braces among arguments open nothing.
            "(" => {
                position = tokens.closer(position).unwrap_or(position);
                is_only_macros(&tokens, Span::new(start, position + 1))
            }
            ";" => {
                old_style = is_old_style(&tokens, declaration).then_some(start).or(old_style);
                true
            }
            ":" => matches!(
                tokens.text(position.wrapping_sub(1)),
                "public" | "protected" | "private" | "slots" | "Q_SLOTS"
            ),
            "}" => true,
            "{" => {
                let from = old_style.take().filter(|_| declaration.is_empty()).unwrap_or(start);
                if is_initialised(&tokens, declaration) {
                    position = tokens.closer(position).unwrap_or(tokens.len());
                } else if !opens_scope(&tokens, declaration)
                    && let Some(header) = Header::starting_at(&tokens, from)
                {
                    position = header.last_brace(&tokens).unwrap_or(tokens.len() - 1);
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

/// The whole functions, each with a return type, in an `#else` that is hidden because the branch before it was left unfinished.
/// Read by itself it is visible, while a directive or `#if 0` is still not.
fn hidden_functions<'t>(tokens: &Tokens<'t>, hidden: Span) -> Vec<&'t str> {
    let is_whole = |text: &&str| {
        let tokens = Tokens::new(text);
        Header::of(&tokens).is_some_and(|header| {
            header.is_whole(&tokens) && tokens[..header.name].iter().any(|token| token.is_word())
        })
    };
    outline(tokens.slice(hidden), false).into_iter().filter(is_whole).collect()
}

fn next_visible(tokens: &Tokens, from: usize) -> usize {
    tokens.visible(Span::new(from, tokens.len())).next().unwrap_or(tokens.len())
}

/// Whether `declaration` is only macros such as `RCSID("x")`, which are complete without a semicolon.
fn is_only_macros(tokens: &Tokens, declaration: Span) -> bool {
    tokens.get(next_visible(tokens, declaration.end)).is_some_and(|next| next.is_word())
        && (tokens[declaration.end].hidden || is_set_apart(tokens, declaration.end))
        && outermost(tokens, declaration)
            .all(|at| tokens.text(at) == ")" || is_shouted(tokens.text(at)))
}

/// The visible positions of `span` with, of each group in brackets, only the closing one.
fn outermost(tokens: &Tokens, span: Span) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    tokens.visible(span).filter(move |&at| {
        depth += tokens[at].nesting();
        depth == 0
    })
}

/// Whether the braces after `declaration` hold members, whatever macros stand in it.
fn opens_scope(tokens: &Tokens, declaration: Span) -> bool {
    let outermost: Vec<usize> = outermost(tokens, declaration).collect();
    let is_keyword = |&at: &usize| {
        matches!(tokens.text(at), "namespace" | "class" | "struct" | "union" | "enum")
            && !matches!(tokens.text(at.wrapping_sub(1)), "<" | "," | "->" | "struct")
    };
    let Some(keyword) = outermost.iter().rposition(is_keyword) else {
        return outermost.last().is_some_and(|&at| tokens[at].kind == TokenKind::String);
    };
    let texts: Vec<&str> = outermost[keyword..].iter().map(|&at| tokens.text(at)).collect();
    // It may also start a return type, and then parameters follow. `struct ALIGN(8) box` has none.
    let rest = match texts.as_slice() {
        ["namespace", ..] | [] => return true,
        [_, _, ")", rest @ ..] | [_, rest @ ..] => rest,
    };
    !rest.iter().take_while(|&&text| !matches!(text, ":" | "<")).any(|&text| text == ")")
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
    tokens.text(declaration.start) != "template"
        && outermost(tokens, declaration)
            .any(|at| tokens.text(at) == "=" && tokens.text(at.wrapping_sub(1)) != "operator")
}

/// Skips macros without a semicolon, which an empty line or a directive sets apart from the header.
fn first_token(tokens: &Tokens, start: usize, name: usize) -> usize {
    (start + 1..=name).rfind(|&at| is_set_apart(tokens, at)).unwrap_or(start)
}

fn is_set_apart(tokens: &Tokens, position: usize) -> bool {
    tokens.gap_before(position).matches('\n').count() > 1 || tokens[position - 1].hidden
}
