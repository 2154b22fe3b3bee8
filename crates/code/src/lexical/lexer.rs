//! The lexical grammar of C and C++.

use logos::{Lexer, Logos};

/// The class of a token. Whitespace and comments are not tokens.
#[derive(Logos, Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[logos(skip r"[ \t\r\n\x0B\x0C\u{A0}\u{FEFF}]+|\\\r?\n")]
#[logos(skip(r"//([^\n\\]|\\\r?\n|\\)*", allow_greedy = true))]
#[logos(skip(r"/\*", skip_block_comment))]
pub enum TokenKind {
    /// A name. Words that only C++ reserves are names too, since C uses them freely.
    #[regex(r"[A-Za-z_$][A-Za-z0-9_$]*")]
    Identifier,
    /// A word that C reserves.
    Keyword,
    /// A numeric literal.
    #[regex(r"\.?[0-9]([0-9A-Za-z_.]|[eEpP][+-]|'[0-9A-Fa-f])*")]
    Number,
    /// A string literal. ReVeal breaks the line after every `;`, `{` and `}`, even inside one.
    #[regex(r#"(u8|[uUL])?"([^"\\\n]|[;{}]\n|\\[^\r\n]|\\(\r?\n)+)*""#)]
    #[regex(r#"(u8|[uUL])?R"[A-Za-z0-9_]*\("#, finish_raw_string)]
    String,
    /// A character literal.
    #[regex(r"(u8|[uUL])?'([^'\\\n]|\\[^\n])+'")]
    Character,
    /// An operator, a bracket, or a character that fits nothing else.
    #[regex(r"->|\+\+|--|<<=?|>>=?|&&|\|\||::|##|\.\.\.|[-+*/%&|^<>=!]=?|[(){}\[\];,.:?~#]")]
    Punctuation,
}

fn skip_block_comment(lexer: &mut Lexer<TokenKind>) {
    bump_past(lexer, "*/");
}

fn finish_raw_string(lexer: &mut Lexer<TokenKind>) {
    let delimiter = lexer.slice().rsplit('"').next().unwrap_or_default().trim_end_matches('(');
    bump_past(lexer, &format!("){delimiter}\""));
}

fn bump_past(lexer: &mut Lexer<TokenKind>, closer: &str) {
    let rest = lexer.remainder();
    lexer.bump(rest.find(closer).map_or(rest.len(), |at| at + closer.len()));
}

/// Keywords that can be part of a type.
#[rustfmt::skip]
pub(crate) fn is_type_keyword(word: &str) -> bool {
    matches!(word,
        "void" | "char" | "short" | "int" | "long" | "float" | "double" | "signed" | "unsigned"
        | "struct" | "union" | "enum" | "const" | "volatile" | "static" | "extern" | "register"
        | "auto" | "inline")
}

#[rustfmt::skip]
pub(super) fn is_keyword(word: &str) -> bool {
    is_type_keyword(word) || matches!(word,
        "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "default" | "break"
        | "continue" | "return" | "goto" | "sizeof" | "typedef")
}
