//! The tree-sitter grammars, and the choice between them.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use tree_sitter::{Language, ParseOptions, Parser, Tree};

use super::Kind;
use crate::Token;

/// Error recovery can take quadratic time on noise. Parsing gives up after this many of
/// tree-sitter's progress reports per byte, a measure that unlike time is the same on every run.
const REPORTS_PER_BYTE: usize = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Grammar {
    C,
    Cpp,
}

static KINDS: LazyLock<[Vec<Option<Kind>>; 2]> = LazyLock::new(|| {
    [Grammar::C, Grammar::Cpp].map(|grammar| {
        let language = grammar.language();
        let kind = |id: u16| match language.node_kind_for_id(id) {
            Some(name) if language.node_kind_is_named(id) => Kind::from_grammar(name),
            _ => Some(Kind::Syntax),
        };
        (0..language.node_kind_count() as u16).map(kind).collect()
    })
});

thread_local! {
    static PARSERS: RefCell<[Parser; 2]> = RefCell::new([Grammar::C, Grammar::Cpp].map(|grammar| {
        let mut parser = Parser::new();
        parser.set_language(&grammar.language()).expect("the grammar suits this tree-sitter");
        parser
    }));
}

impl Grammar {
    /// The grammar to try first. C's is the faster, so C++'s needs a sign.
    pub fn suggested_by(tokens: &[Token]) -> Self {
        let is_sign = |pair: &[Token]| match pair[0].text {
            "::" | "nullptr" | "static_cast" | "reinterpret_cast" | "auto" => true,
            ":" => pair[1].text == ":",
            "new" | "delete" | "throw" => pair[1].is_word(),
            _ => false,
        };
        if tokens.windows(2).any(is_sign) { Self::Cpp } else { Self::C }
    }

    /// Whether this grammar needs to see `name`, which C takes for an ordinary identifier.
    #[rustfmt::skip]
    pub fn reserves(self, name: &str) -> bool {
        self == Self::Cpp && matches!(name,
            "new" | "delete" | "throw" | "try" | "catch" | "using" | "namespace" | "template"
            | "typename" | "class" | "operator" | "constexpr" | "mutable" | "and" | "or" | "not")
    }

    pub fn parse(self, text: &str) -> Option<Tree> {
        let mut reports_left = 100 + text.len() * REPORTS_PER_BYTE;
        let mut spend = |_: &_| {
            reports_left = reports_left.saturating_sub(1);
            if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        PARSERS.with_borrow_mut(|parsers| {
            let parser = &mut parsers[self as usize];
            parser.reset();
            let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
            let options = ParseOptions::new().progress_callback(&mut spend);
            parser.parse_with_options(&mut read, None, Some(options))
        })
    }

    /// Our kind for a tree-sitter node, or `None` if its children take its place.
    pub fn kind(self, node: tree_sitter::Node) -> Option<Kind> {
        KINDS[self as usize].get(usize::from(node.kind_id())).copied().unwrap_or(Some(Kind::Error))
    }

    fn language(self) -> Language {
        match self {
            Self::C => tree_sitter_c::LANGUAGE.into(),
            Self::Cpp => tree_sitter_cpp::LANGUAGE.into(),
        }
    }
}
