//! Syntax trees with holes.

use std::borrow::Cow;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use vulsmith_code::{Kind, Node};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) enum Term {
    /// A leaf that must be there as written.
    Token { kind: Kind, text: Box<str> },
    /// A node of this kind, with these children.
    Node { kind: Kind, children: Vec<Term> },
    /// Any one node, of this kind if one is given. A repeated hole stands for equal code.
    Hole { id: u16, kind: Option<Kind> },
    /// Any run of statements.
    Statements { id: u16 },
}

impl Term {
    /// The term for a leaf.
    pub fn token(leaf: Node) -> Self {
        Self::Token { kind: leaf.kind(), text: spelling(leaf).into() }
    }

    pub fn kind(&self) -> Option<Kind> {
        match *self {
            Self::Token { kind, .. } | Self::Node { kind, .. } => Some(kind),
            Self::Hole { kind, .. } => kind,
            Self::Statements { .. } => None,
        }
    }

    /// Its number, if it is a hole of either sort.
    pub fn hole(&self) -> Option<u16> {
        match *self {
            Self::Hole { id, .. } | Self::Statements { id } => Some(id),
            _ => None,
        }
    }

    /// Its tokens and holes, in order.
    pub fn leaves(&self) -> impl Iterator<Item = &Term> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    Self::Node { children, .. } => pending.extend(children.iter().rev()),
                    leaf => return Some(leaf),
                }
            }
        })
    }

    /// How much it pins down: a token most, a typed hole a little, any other hole nothing.
    pub fn detail(&self) -> usize {
        match self {
            Self::Token { .. } => 3,
            Self::Node { children, .. } => 1 + children.iter().map(Self::detail).sum::<usize>(),
            Self::Hole { kind, .. } => usize::from(kind.is_some()),
            Self::Statements { .. } => 0,
        }
    }
}

/// A leaf's text. Some leaves are several tokens, whose layout must not matter.
pub(super) fn spelling<'f>(leaf: Node<'f>) -> Cow<'f, str> {
    match leaf.tokens() {
        [only] => only.text.into(),
        tokens => tokens.iter().map(|token| token.text).join(" ").into(),
    }
}

/// `terms` as C, with `$0` for a hole and `$0...` for a run of statements.
pub(super) fn show(terms: &[Term]) -> String {
    let (mut shown, mut previous) = (String::new(), Cow::from("("));
    for leaf in terms.iter().flat_map(Term::leaves) {
        let text: Cow<str> = match leaf {
            Term::Token { text, .. } => Cow::Borrowed(text),
            Term::Hole { id, kind: None } => format!("${id}").into(),
            Term::Hole { id, kind: Some(kind) } => format!("${id}:{kind:?}").to_lowercase().into(),
            Term::Statements { id } => format!("${id}...").into(),
            Term::Node { .. } => continue,
        };
        let is_call = text == "("
            && previous.ends_with(char::is_alphanumeric)
            && !matches!(&*previous, "if" | "while" | "for" | "return");
        let is_tight = matches!(&*previous, "(" | "[" | "->" | "." | "!")
            || matches!(&*text, ")" | "[" | "]" | "->" | "." | "," | ";");
        shown.push_str(if is_call || is_tight { "" } else { " " });
        shown.push_str(&text);
        previous = text;
    }
    shown
}
