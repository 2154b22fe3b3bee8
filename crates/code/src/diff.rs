//! The differences between two functions' trees.

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices, capture_diff_slices_by_key};

use crate::{Function, Kind, Node, Span, Token};

/// Neighbouring children of one node. An empty run marks a place between two.
#[derive(Debug, Clone, PartialEq)]
pub struct Run<'f> {
    /// The node that they are children of.
    pub parent: Node<'f>,
    /// The children.
    pub nodes: Vec<Node<'f>>,
    /// Their tokens.
    pub span: Span,
}

impl<'f> Run<'f> {
    /// The run of one node; `None` for the root.
    pub fn of(node: Node<'f>) -> Option<Self> {
        Some(Self { parent: node.parent()?, nodes: vec![node], span: node.span() })
    }

    fn among(parent: Node<'f>, children: &[Node<'f>], range: std::ops::Range<usize>) -> Self {
        let start = children.get(range.start).map_or(parent.span().end, |child| child.span().start);
        let nodes = children[range].to_vec();
        Self {
            parent,
            span: Span::new(start, nodes.last().map_or(start, |last| last.span().end)),
            nodes,
        }
    }
}

/// One difference. The two parents correspond, and so do all their ancestors.
#[derive(Debug, Clone, PartialEq)]
pub struct Change<'a, 'b> {
    /// What the first function has.
    pub old: Run<'a>,
    /// What the second has instead.
    pub new: Run<'b>,
}

/// The smallest changes that turn `old` into `new`, in source order.
pub fn diff<'a, 'b>(old: &'a Function<'a>, new: &'b Function<'b>) -> Vec<Change<'a, 'b>> {
    let mut changes = Vec::new();
    compare_children(old.root(), new.root(), &mut changes);
    changes
}

/// The differences between two runs of tokens.
pub(crate) fn diff_tokens(old: &[Token], new: &[Token]) -> Vec<DiffOp> {
    capture_diff_slices_by_key(Algorithm::Myers, old, new, |token| token.hash)
}

fn compare_children<'a, 'b>(old: Node<'a>, new: Node<'b>, changes: &mut Vec<Change<'a, 'b>>) {
    let (olds, news): (Vec<_>, Vec<_>) = (old.children().collect(), new.children().collect());
    let hashes = |nodes: &[Node]| nodes.iter().map(|node| node.hash()).collect::<Vec<_>>();
    for operation in capture_diff_slices(Algorithm::Myers, &hashes(&olds), &hashes(&news)) {
        let (tag, mut removed, mut added) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        // Nodes that were only touched are paired off from both ends; the rest was replaced.
        let is_even = removed.len() == added.len();
        let pairs = |a: usize, b: usize| is_revision(olds[a], news[b], is_even);
        while !removed.is_empty() && !added.is_empty() && pairs(removed.start, added.start) {
            compare_children(olds[removed.start], news[added.start], changes);
            (removed.start, added.start) = (removed.start + 1, added.start + 1);
        }
        let tail = removed
            .clone()
            .rev()
            .zip(added.clone().rev())
            .take_while(|&(a, b)| pairs(a, b))
            .count();
        (removed.end, added.end) = (removed.end - tail, added.end - tail);
        let (old_tail, new_tail) = (&olds[removed.end..][..tail], &news[added.end..][..tail]);
        if !removed.is_empty() || !added.is_empty() {
            changes.push(Change {
                old: Run::among(old, &olds, removed),
                new: Run::among(new, &news, added),
            });
        }
        old_tail.iter().zip(new_tail).for_each(|(&a, &b)| compare_children(a, b, changes));
    }
}

/// Whether `new` is `old` with something inside changed, rather than wrapped, unwrapped or replaced.
fn is_revision(old: Node, new: Node, same_position: bool) -> bool {
    let holds = |outer: Node, inner: Node| {
        outer.descendants().skip(1).any(|node| node.hash() == inner.hash())
    };
    if old.kind() != new.kind()
        || old.is_leaf()
        || new.is_leaf()
        || holds(old, new)
        || holds(new, old)
    {
        return false;
    }
    let same = |(a, b): &(&Token, &Token)| a.hash == b.hash;
    let (a, b) = (old.tokens(), new.tokens());
    let shared = a.iter().zip(b).take_while(same).count()
        + a.iter().rev().zip(b.iter().rev()).take_while(same).count();
    same_position || old.kind() == Kind::Block || shared * 3 >= a.len().min(b.len()) * 2
}
