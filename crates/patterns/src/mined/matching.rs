//! Finds where a pattern fits, and makes its edit there.

use std::cmp::Reverse;
use std::convert::Infallible;
use std::ops::ControlFlow;

use itertools::Itertools;
use smallvec::SmallVec;
use vulsmith_code::{Edit, Function, Kind, Node, Part, Span, hash_text};

use super::Pattern;
use super::term::{Term, spelling};

/// How many nodes past one site the next is looked for. It keeps matching linear.
const REACH: usize = 1000;

/// What each hole stands for, at one match and no other.
type Bindings = SmallVec<[(u16, Span); 8]>;

/// The sites matched so far.
#[derive(Default)]
struct Match {
    sites: SmallVec<[Span; 2]>,
    bindings: Bindings,
}

impl Pattern {
    /// The pattern's edit at each place in `function` where it fits.
    pub fn edits(&self, function: &Function) -> Vec<Edit> {
        let mut edits = Vec::new();
        for node in function.root().descendants() {
            let ControlFlow::<Infallible>::Continue(()) =
                self.match_from(node, &mut Match::default(), &mut |edit| {
                    edits.push(edit);
                    ControlFlow::Continue(())
                });
        }
        edits
    }

    /// The edit whose first site starts at `node`, with each later site as near as it can be.
    pub(crate) fn edit_at(&self, node: Node) -> Option<Edit> {
        self.match_from(node, &mut Match::default(), &mut ControlFlow::Break).break_value()
    }

    /// A hash of what every match has at a fixed place, if there is such a thing: a call's callee, or
    /// an expression's operator. It lets a catalogue skip most patterns at most nodes.
    pub(crate) fn landmark(&self) -> Option<u64> {
        let mut term = self.rewrites.first()?.before.first()?;
        loop {
            let Term::Node { kind, children } = term else { return None };
            term = children.get(landmark_child(*kind))?;
            if let Term::Token { text, .. } = term {
                return Some(hash_text(text)).filter(|_| !text.contains(' '));
            }
        }
    }

    /// The hashes of tokens that every match holds. The longest, which are rarest, come first.
    pub(crate) fn needed_tokens(&self) -> Vec<u64> {
        let leaves = self.rewrites.iter().flat_map(|it| &it.before).flat_map(Term::leaves);
        let texts = leaves.filter_map(|leaf| match leaf {
            Term::Token { text, .. } if !text.is_empty() && !text.contains(' ') => Some(text),
            _ => None,
        });
        texts.unique().sorted_by_key(|text| Reverse(text.len())).map(|it| hash_text(it)).collect()
    }

    /// The landmark that a pattern matching at `node` would have.
    pub(crate) fn landmark_of(node: Node) -> u64 {
        let path = std::iter::successors(Some(node), |node| {
            node.children().nth(landmark_child(node.kind()))
        });
        path.last().unwrap_or(node).hash()
    }

    /// Matches the next rewrite at `node`, then the ones after it anywhere later.
    fn match_from<B>(
        &self,
        node: Node,
        so_far: &mut Match,
        found: &mut impl FnMut(Edit) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let bound = so_far.bindings.len();
        let rewrite = self.rewrites.get(so_far.sites.len());
        if let Some((last, _)) =
            rewrite.and_then(|rewrite| match_run(&rewrite.before, Some(node), &mut so_far.bindings))
        {
            let last = last.unwrap_or(node);
            so_far.sites.push(node.span().through(last.span()));
            match self.rewrites.get(so_far.sites.len()) {
                None => found(self.edit(node.function(), so_far))?,
                Some(next) => {
                    let kind = next.before.first().and_then(Term::kind);
                    let mut later = last
                        .following()
                        .take(REACH)
                        .filter(|other| kind.is_none_or(|kind| kind == other.kind()));
                    later.try_for_each(|other| self.match_from(other, so_far, found))?;
                }
            }
            so_far.sites.pop();
        }
        so_far.bindings.truncate(bound);
        ControlFlow::Continue(())
    }

    fn edit(&self, function: &Function, Match { sites, bindings }: &Match) -> Edit {
        self.rewrites.iter().zip(sites).fold(Edit::default(), |edit, (rewrite, &site)| {
            let parts = rewrite.after.iter().flat_map(Term::leaves).filter_map(|leaf| match leaf {
                Term::Token { text, .. } => Some(Part::New(text)),
                hole => {
                    // Of the places that a repeated hole matched, one inside this site need not move.
                    let places = bindings.iter().filter(|(id, _)| Some(*id) == hole.hole());
                    places
                        .min_by_key(|(_, span)| !site.covers(*span))
                        .map(|&(_, span)| Part::Host(span))
                }
            });
            edit.and_replace(function.tokens(), site, &parts.collect::<SmallVec<[Part; 16]>>())
        })
    }
}

/// Which child of a node leads to its landmark.
fn landmark_child(kind: Kind) -> usize {
    match kind {
        Kind::If => 2,
        Kind::Binary | Kind::Field => 1,
        Kind::Assignment | Kind::Initialised => 2,
        _ => 0,
    }
}

/// Matches `terms` against `next` and its siblings. Returns the last node taken and the one after.
fn match_run<'f>(
    terms: &[Term],
    mut next: Option<Node<'f>>,
    bindings: &mut Bindings,
) -> Option<(Option<Node<'f>>, Option<Node<'f>>)> {
    let mut last = None;
    for (position, term) in terms.iter().enumerate() {
        let node = next?;
        if let Term::Statements { id } = *term {
            // A run takes all that the terms after it leave over.
            let remaining = std::iter::successors(next, |node| node.next_sibling());
            let length = remaining.clone().count().checked_sub(terms.len() - position - 1)?;
            let taken = remaining.take(length).last();
            let span = taken.map_or(Span::default(), |taken| node.span().through(taken.span()));
            bind(id, span, node, bindings).then_some(())?;
            (last, next) = taken.map_or((last, next), |taken| (Some(taken), taken.next_sibling()));
        } else {
            matches(term, node, bindings).then_some(())?;
            (last, next) = (Some(node), node.next_sibling());
        }
    }
    Some((last, next))
}

fn matches(term: &Term, node: Node, bindings: &mut Bindings) -> bool {
    match term {
        _ if term.kind().map_or(node.kind() == Kind::Syntax, |kind| kind != node.kind()) => false,
        Term::Token { text, .. } => node.is_leaf() && spelling(node) == **text,
        Term::Node { children, .. } => match_run(children, node.first_child(), bindings)
            .is_some_and(|(_, rest)| rest.is_none()),
        Term::Hole { id, .. } | Term::Statements { id } => bind(*id, node.span(), node, bindings),
    }
}

/// Lets a hole stand for `span`, unless it already stands for different code.
fn bind(id: u16, span: Span, near: Node, bindings: &mut Bindings) -> bool {
    let hashes = |span: Span| near.function().tokens()[span.range()].iter().map(|token| token.hash);
    let agrees = bindings
        .iter()
        .find(|(bound, _)| *bound == id)
        .is_none_or(|&(_, earlier)| hashes(earlier).eq(hashes(span)));
    bindings.push((id, span));
    agrees
}
