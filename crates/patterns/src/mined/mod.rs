//! Patterns mined from fixes, as VulGen and Getafix mine them.

mod cluster;
mod extract;
mod generalise;
mod matching;
mod term;

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub(crate) use cluster::dendrogram;
pub(crate) use extract::reversed_fix;
use term::Term;
use vulsmith_code::Kind;

/// What to find at one site, and what to leave there. Each side is a run of sibling nodes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct Rewrite {
    before: Vec<Term>,
    after: Vec<Term>,
}

/// An edit with holes. Its sites come in source order, and share their holes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Pattern {
    rewrites: Vec<Rewrite>,
}

/// Larger edits are not clustered.
const MOST_CLUSTERED_LEAVES: usize = 120;

/// A pattern that spells out more than this is one function's text, not a habit of many.
const MOST_LITERALS: usize = 40;

/// The longest string that a pattern may hold, such as `"%s"`.
const LONGEST_STRING: usize = 8;

impl Pattern {
    /// The kind of node at which a match starts, if only one will do.
    pub(crate) fn root_kind(&self) -> Option<Kind> {
        self.rewrites.first()?.before.first()?.kind()
    }

    /// Whether it is small enough to have anything in common with another.
    pub(crate) fn is_small(&self) -> bool {
        let terms =
            self.rewrites.iter().flat_map(|rewrite| rewrite.before.iter().chain(&rewrite.after));
        terms.flat_map(Term::leaves).nth(MOST_CLUSTERED_LEAVES).is_none()
    }

    /// Whether it is worth keeping: not mostly holes, not mostly text, and its sites are related.
    pub(crate) fn is_useful(&self) -> bool {
        let befores =
            || self.rewrites.iter().flat_map(|rewrite| &rewrite.before).flat_map(Term::leaves);
        let afters =
            || self.rewrites.iter().flat_map(|rewrite| &rewrite.after).flat_map(Term::leaves);
        let holes = befores().filter_map(Term::hole).unique().count();
        let literals = befores().filter(|term| term.hole().is_none()).count();
        let is_long_string = |term: &Term| matches!(term, Term::Token { kind: Kind::String, text } if text.len() > LONGEST_STRING);
        self.root_kind().is_some_and(|kind| kind != Kind::Block)
            && literals + 1 >= holes.max(2)
            && literals.max(afters().count()) <= MOST_LITERALS
            && !befores().chain(afters()).any(is_long_string)
            && self.rewrites.iter().all(|rewrite| rewrite.before != rewrite.after)
            && self
                .rewrites
                .iter()
                .tuple_windows()
                .all(|(a, b)| a.holes().any(|hole| b.holes().contains(&hole)))
    }
}

impl Rewrite {
    fn holes(&self) -> impl Iterator<Item = u16> {
        self.before.iter().flat_map(Term::leaves).filter_map(Term::hole)
    }
}

/// Shows `before => after`, with `...` between sites.
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let side = |terms: fn(&Rewrite) -> &[Term]| {
            let sites = self.rewrites.iter().map(|rewrite| term::show(terms(rewrite)));
            sites
                .map(|site| if site.is_empty() { "(nothing)".to_owned() } else { site })
                .join(" ... ")
        };
        write!(f, "{} => {}", side(|rewrite| &rewrite.before), side(|rewrite| &rewrite.after))
    }
}
