//! Turns one fix into the concrete patterns that undo it.

use vulsmith_code::{Change, Edit, Function, Kind, Node, Part, Run, diff};

use super::term::Term;
use super::{Pattern, Rewrite};

/// The places where a fix changed a function, from the fixed version (`old`) to the vulnerable one.
pub(crate) struct ReversedFix<'f> {
    sites: Vec<Change<'f, 'f>>,
}

pub(crate) fn reversed_fix<'f>(
    fixed: &'f Function<'f>,
    vulnerable: &'f Function<'f>,
) -> ReversedFix<'f> {
    ReversedFix { sites: separated(diff(fixed, vulnerable).into_iter().map(anchored)) }
}

impl Pattern {
    /// The pattern without holes, other than for untouched statements, that turns `fixed` into
    /// `vulnerable`.
    pub fn undoing(fixed: &Function, vulnerable: &Function) -> Self {
        reversed_fix(fixed, vulnerable).pattern()
    }

    fn of(sites: &[Change]) -> Self {
        let mut next_hole = 0;
        Self { rewrites: sites.iter().map(|site| Rewrite::of(site, &mut next_hole)).collect() }
    }
}

impl<'f> ReversedFix<'f> {
    pub fn site_count(&self) -> usize {
        self.sites.len()
    }

    pub fn pattern(&self) -> Pattern {
        Pattern::of(&self.sites)
    }

    /// Each site alone, as it is and with the expression around it; and two sites together.
    pub fn concrete_patterns(&self) -> Vec<Pattern> {
        let in_context = self
            .sites
            .iter()
            .filter(|site| !site.old.parent.kind().is_statement())
            .filter_map(widened);
        let singles = self.sites.iter().cloned().chain(in_context).map(|site| Pattern::of(&[site]));
        singles.chain((self.sites.len() == 2).then(|| self.pattern())).collect()
    }

    /// For each site, the edit that undoes the fix there alone.
    pub fn partial_edits(&self) -> impl Iterator<Item = Edit> {
        self.sites.iter().map(|site| {
            let parts: Vec<Part> = site
                .new
                .nodes
                .iter()
                .flat_map(|node| node.tokens())
                .map(|token| Part::New(token.text))
                .collect();
            Edit::default().and_replace(site.old.parent.function().tokens(), site.old.span, &parts)
        })
    }
}

/// `change`, with enough of its surroundings that it can be found again.
fn anchored<'f>(mut change: Change<'f, 'f>) -> Change<'f, 'f> {
    let stands_alone = match change.old.nodes[..] {
        [] => false,
        [only]
            if change.new.nodes.len() == 1 && !only.is_leaf() && only.kind() != Kind::Arguments =>
        {
            true
        }
        _ => matches!(change.old.parent.kind(), Kind::Block | Kind::Function),
    };
    if stands_alone {
        return change;
    }
    if matches!(change.old.parent.kind(), Kind::Block | Kind::Function) {
        // What the fix removed is put back after the node that came before it, or else before the next.
        let neighbour = |run: &Run<'f>| {
            run.parent.children().filter(|node| node.span().end <= run.span.start).last()
        };
        for run in [&mut change.old, &mut change.new] {
            match neighbour(run) {
                Some(node) => run.nodes.insert(0, node),
                None => run
                    .nodes
                    .extend(run.parent.children().find(|node| node.span().start >= run.span.end)),
            }
            let ends = run.nodes.first().zip(run.nodes.last());
            run.span = ends.map_or(run.span, |(first, last)| first.span().through(last.span()));
        }
        return change;
    }
    widened(&change).map_or(change, anchored)
}

/// The change of the two parents.
fn widened<'f>(change: &Change<'f, 'f>) -> Option<Change<'f, 'f>> {
    Some(Change { old: Run::of(change.old.parent)?, new: Run::of(change.new.parent)? })
}

/// Joins the changes that overlap, or that lie in one expression.
fn separated<'f>(changes: impl Iterator<Item = Change<'f, 'f>>) -> Vec<Change<'f, 'f>> {
    let expression = |change: &Change<'f, 'f>| {
        let is_inside = |node: &Node| !node.kind().is_statement() && node.kind() != Kind::Function;
        change.old.parent.ancestors().take_while(is_inside).last()
    };
    let mut sites: Vec<Change> = Vec::new();
    for mut change in changes {
        while let Some(last) = sites.pop_if(|last| {
            last.old.span.overlaps(change.old.span)
                || expression(last).is_some_and(|node| expression(&change) == Some(node))
        }) {
            change =
                if last.old.span.covers(change.old.span) && last.new.span.covers(change.new.span) {
                    last
                } else {
                    grown_over(change, &last)
                };
        }
        sites.push(change);
    }
    sites
}

/// `change`, widened until it includes `other`.
fn grown_over<'f>(mut change: Change<'f, 'f>, other: &Change<'f, 'f>) -> Change<'f, 'f> {
    while !(change.old.span.covers(other.old.span) && change.new.span.covers(other.new.span)) {
        let Some(wider) = widened(&change) else {
            let whole = |run: &Run<'f>| Run {
                parent: run.parent,
                nodes: run.parent.children().collect(),
                span: run.parent.span(),
            };
            return Change { old: whole(&change.old), new: whole(&change.new) };
        };
        change = wider;
    }
    change
}

/// A run of statements that both sides have, and the hole that stands for it.
struct Untouched<'f> {
    id: u16,
    old: Vec<Node<'f>>,
    new: Vec<Node<'f>>,
}

impl Rewrite {
    fn of<'f>(site: &Change<'f, 'f>, next_hole: &mut u16) -> Self {
        // Only a block's whole contents count: that is what wrapping code in a check leaves alone.
        let new_lists: Vec<Vec<Node>> =
            blocks(&site.new.nodes).chain([site.new.nodes.clone()]).collect();
        let mut untouched: Vec<Untouched> = Vec::new();
        for old in blocks(&site.old.nodes).filter(|old| !old.is_empty()) {
            let is_free = |nodes: &[Node], taken: &[Node]| {
                !nodes.iter().any(|a| taken.iter().any(|b| a.span().overlaps(b.span())))
            };
            let is_same = |new: &&[Node]| {
                new.iter().map(|node| node.hash()).eq(old.iter().map(|node| node.hash()))
            };
            let mut same =
                new_lists.iter().flat_map(|list| list.windows(old.len())).filter(is_same);
            if let Some(new) = same.find(|new| {
                untouched.iter().all(|run| is_free(&old, &run.old) && is_free(new, &run.new))
            }) {
                untouched.push(Untouched { id: *next_hole, new: new.to_vec(), old });
                *next_hole = next_hole.wrapping_add(1);
            }
        }
        let olds: Vec<_> = untouched.iter().map(|run| (run.id, &run.old[..])).collect();
        let news: Vec<_> = untouched.iter().map(|run| (run.id, &run.new[..])).collect();
        Self {
            before: terms(site.old.nodes.iter().copied(), &olds),
            after: terms(site.new.nodes.iter().copied(), &news),
        }
    }
}

/// The statements of each block in `nodes`, outermost first.
fn blocks<'f>(nodes: &[Node<'f>]) -> impl Iterator<Item = Vec<Node<'f>>> {
    let blocks =
        nodes.iter().flat_map(|node| node.descendants()).filter(|node| node.kind() == Kind::Block);
    blocks.map(|block| block.parts().collect())
}

fn terms<'f>(nodes: impl Iterator<Item = Node<'f>>, holes: &[(u16, &[Node<'f>])]) -> Vec<Term> {
    let term = |node: Node<'f>| match holes.iter().find(|(_, run)| run.contains(&node)) {
        Some(&(id, run)) => (run[0] == node).then_some(Term::Statements { id }),
        None if node.is_leaf() => Some(Term::token(node)),
        None => Some(Term::Node { kind: node.kind(), children: terms(node.children(), holes) }),
    };
    nodes.filter_map(term).collect()
}
