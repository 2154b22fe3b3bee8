//! What the learned localizer sees of a candidate. Layout and comments are not among it.
//!
//! Stored models hold weights for these features by hash, so a feature's meaning never changes
//! under the same name.

use rustc_hash::FxHashMap;
use vulsmith_code::vocabulary::words;
use vulsmith_code::{Kind, Mechanism, Node, Span, Token, TokenKind, mix};
use vulsmith_ml::Items;

use crate::{Candidate, Catalogue, Host, Shape};

/// Only this many tokens of one stretch of code are described.
const MOST_TOKENS: usize = 24;
const MOST_NOVEL_TOKENS: usize = 60;

/// An edit has several names, so each counts for less than a whole feature.
const NAME_WEIGHT: f32 = 0.6;

/// The id of the feature `$name`, told apart by the values after it.
macro_rules! id {
    ($name:literal $(, $value:expr)*) => {{
        let id = const { name_hash($name) };
        $(let id = mix(id, $value as u64);)*
        id
    }};
}

/// Gives the latest of `$items` a feature at full strength.
macro_rules! feature {
    ($items:expr, $($id:tt)*) => { $items.push(id!($($id)*), 1.0) };
}

/// A feature's value where there is nothing to describe.
const ABSENT: u64 = u64::MAX;

const fn name_hash(name: &str) -> u64 {
    let (mut hash, mut at) = (0, 0);
    while at < name.len() {
        (hash, at) = (mix(hash, name.as_bytes()[at].to_ascii_lowercase() as u64), at + 1);
    }
    hash
}

/// The features of each of `host`'s candidates.
pub(crate) fn describe(catalogue: &Catalogue, host: &Host, candidates: &[Candidate]) -> Items {
    let class_of = |candidate: &Candidate| match catalogue.rules()[candidate.rules[0]].shape {
        Shape::Family(family) => id!("family", family),
        Shape::Mined(_) => id!("mined", candidate.site.kind()),
    };
    let mut rivals = FxHashMap::<u64, (usize, usize)>::default();
    candidates.iter().for_each(|candidate| rivals.entry(class_of(candidate)).or_default().1 += 1);
    let mut describer = Describer::new(host);
    for candidate in candidates {
        let class = class_of(candidate);
        let (earlier, total) = rivals.entry(class).or_default();
        let items = &mut describer.items;
        items.begin(class);
        feature!(items, "class", class);
        feature!(items, "rivals", scale(*total));
        feature!(items, "rivals before", scale(*earlier));
        feature!(items, "rivals after", scale(*total - *earlier - 1));
        *earlier += 1;
        candidate.rules.iter().for_each(|&rule| feature!(items, "rule", rule));
        describer.position(candidate);
        describer.content(candidate);
        describer.neighbours(candidate);
        describer.data_flow(candidate);
    }
    describer.items
}

/// Where a name or a subtree occurs in the function.
#[derive(Clone, Copy)]
struct Occurrences {
    count: usize,
    first: usize,
    last: usize,
}

struct Describer<'a, 'f> {
    host: &'a Host<'f>,
    tokens: &'f [Token<'f>],
    items: Items,
    /// By hash, every name and every subtree.
    occurrences: FxHashMap<u64, Occurrences>,
    /// By hash, whether each local is a parameter, and the hash of its type.
    locals: FxHashMap<u64, (bool, u64)>,
    /// The hashes of all tokens' words, and where each token's start.
    words: Vec<u64>,
    word_starts: Vec<usize>,
    /// For each of `words`, from its first occurrence there through its last.
    word_extents: Vec<Span>,
}

impl<'a, 'f> Describer<'a, 'f> {
    fn new(host: &'a Host<'f>) -> Self {
        let (function, tokens) = (host.function, &**host.function.tokens());
        let mut occurrences = FxHashMap::with_capacity_and_hasher(tokens.len(), Default::default());
        for node in function.root().descendants().filter(|node| node.kind() != Kind::Syntax) {
            let at = node.span().start;
            let seen = occurrences.entry(node.hash()).or_insert(Occurrences {
                count: 0,
                first: at,
                last: at,
            });
            (seen.count, seen.last) = (seen.count + 1, at);
        }
        let locals = function.locals().iter().map(|&local| {
            let is_pointer = function.tokens().text(local.name.wrapping_sub(1)) == "*";
            (
                tokens[local.name].hash,
                (
                    function.is_parameter(local),
                    if is_pointer { 0 } else { tokens[local.declaration].hash },
                ),
            )
        });
        let (mut all_words, mut word_starts) = (Vec::with_capacity(tokens.len()), vec![0]);
        for token in tokens {
            match token.kind {
                TokenKind::Identifier | TokenKind::String => {
                    all_words.extend(words(token.text).take(5).map(name_hash))
                }
                _ if token.nesting() != 0 && token.text != "["
                    || matches!(token.text, ";" | "," | "goto" | "else") => {}
                _ => all_words.push(token.hash),
            }
            word_starts.push(all_words.len());
        }
        let mut extents = FxHashMap::<u64, Span>::default();
        for (at, &word) in all_words.iter().enumerate() {
            extents.entry(word).or_insert(Span::new(at, at)).end = at + 1;
        }
        Self {
            word_extents: all_words.iter().map(|word| extents[word]).collect(),
            host,
            tokens,
            items: Items::default(),
            occurrences,
            locals: locals.collect(),
            words: all_words,
            word_starts,
        }
    }

    /// Adds the words of `span` as a bag named `zone`. A longer bag weighs little more.
    fn bag(&mut self, zone: u64, span: Span) {
        let end = span.end.min(span.start + MOST_TOKENS);
        let words = &self.words[self.word_starts[span.start]..self.word_starts[end]];
        let weight = (2.0 / words.len() as f32).sqrt().min(1.0);
        words.iter().for_each(|&word| self.items.push(mix(zone, word), weight));
    }

    /// Where the site stands in its statement, block and function.
    fn position(&mut self, Candidate { site, .. }: &Candidate) {
        let (statement, items) = (site.statement(), &mut self.items);
        let owner = enclosing(statement);
        feature!(items, "site", site.kind(), site.parent_kind(), statement.kind());
        feature!(
            items,
            "owner",
            owner.kind(),
            owner.branches().is_some_and(|branches| branches.then.leaves())
        );
        feature!(
            items,
            "depth",
            statement.ancestors().filter(|node| node.kind() != Kind::Block).take(7).count()
        );
        feature!(items, "progress", site.span().start * 6 / self.tokens.len());
        feature!(items, "length", scale(self.tokens.len()));
        feature!(items, "shape", outline(*site, 1));
        feature!(items, "deep shape", outline(*site, 2));
        if *site != statement
            && let Some(parent) = site.parent()
        {
            feature!(items, "parent", outline(parent, 0), site.next_sibling().is_none());
            let call = site.ancestors().skip(1).take(4).find(|node| node.kind() == Kind::Call);
            feature!(items, "argument of", call.map_or(ABSENT, |call| call.purpose() as u64));
        }
        let name = self.host.function.header().name;
        self.bag(id!("function"), Span::new(name, name + 1));
    }

    /// What the edit takes out and puts in, and how unusual that is in this function.
    fn content(&mut self, Candidate { site, edit, .. }: &Candidate) {
        let removed = edit.splices()[0].removed;
        let branches = site.branches();
        let tested = branches
            .map(|branches| branches.condition.span())
            .filter(|span| removed.overlaps(*span));
        self.bag(id!("removed"), tested.unwrap_or(removed));
        feature!(
            self.items,
            "size",
            scale(edit.splices().iter().map(|splice| splice.removed.len()).sum()),
            edit.splices().len().min(3)
        );
        for piece in edit.splices().iter().flat_map(|splice| &splice.inserted).take(4) {
            feature!(self.items, "inserted", name_hash(piece.text()));
        }
        let count =
            |node: Node| self.occurrences.get(&node.hash()).map_or(0, |seen| seen.count.min(4));
        feature!(self.items, "clones", count(*site));
        if let Some(branches) = branches {
            let (body, last) = (
                branches.then.statements(),
                branches.then.statements().last().unwrap_or(branches.then),
            );
            feature!(self.items, "condition", outline(branches.condition.bare(), 1));
            feature!(self.items, "condition clones", count(branches.condition));
            feature!(
                self.items,
                "body",
                body.take(4).count(),
                branches.then.leaves(),
                branches.otherwise.map_or(Kind::Error, Node::kind)
            );
            feature!(self.items, "exit clones", count(last));
            self.bag(id!("body"), branches.then.span());
        } else if !site.kind().is_statement() {
            self.bag(id!("context"), head(site.statement()));
        } else if let Some(expression) = site.expression() {
            feature!(self.items, "purpose", expression.purpose());
        }
        let focus = tested.unwrap_or(removed);
        self.names(focus, removed);
        self.novelty(branches.map_or(*site, |branches| branches.condition), removed);
    }

    /// How much of `removed` the function has nowhere else: its words, and the places under `root`.
    fn novelty(&mut self, root: Node, removed: Span) {
        let end = removed.end.min(removed.start + MOST_NOVEL_TOKENS);
        let (first, last) = (self.word_starts[removed.start], self.word_starts[end]);
        let novel = self.word_extents[first..last]
            .iter()
            .filter(|extent| Span::new(first, last).covers(**extent))
            .count();
        feature!(self.items, "novel share", novel * 5 / (last - first).max(1));
        feature!(self.items, "novel words", scale(novel));
        let is_place = |node: &Node| {
            matches!(node.kind(), Kind::Identifier | Kind::Field | Kind::Subscript | Kind::Call)
                && !matches!(node.parent_kind(), Kind::Field | Kind::Call)
                && removed.covers(node.span())
        };
        for place in root.descendants().take(MOST_NOVEL_TOKENS).filter(is_place).take(4) {
            let Occurrences { count, first, last } = self.occurrences[&place.hash()];
            self.items.push(
                id!(
                    "place",
                    place.kind(),
                    count.min(4),
                    first < removed.start,
                    last >= removed.end
                ),
                NAME_WEIGHT,
            );
        }
    }

    /// What sort of names `focus` has, and where else they occur than in `removed`. Code that a fix
    /// adds often mentions something that the rest of the function does not.
    fn names(&mut self, focus: Span, removed: Span) {
        let tokens = self.host.function.tokens();
        for at in focus.range().take(MOST_TOKENS).filter(|&at| tokens[at].is_identifier()).take(6) {
            let Some(seen) = self.occurrences.get(&tokens[at].hash) else { continue };
            let is_member = matches!(tokens.text(at.wrapping_sub(1)), "->" | ".");
            let local = self.locals.get(&tokens[at].hash).filter(|_| !is_member);
            let sort = id!(
                "sort",
                is_member,
                local.map_or(ABSENT, |&(is_parameter, _)| is_parameter.into()),
                tokens.text(at + 1) == "("
            );
            let (is_earlier, is_later) = (seen.first < removed.start, seen.last >= removed.end);
            self.items
                .push(id!("name", sort, scale(seen.count), is_earlier, is_later), NAME_WEIGHT);
            if let Some(&(_, type_hash)) = local {
                self.items.push(id!("type", type_hash), NAME_WEIGHT);
            }
        }
    }

    /// The statements on either side, and what they have in common with the edit.
    fn neighbours(&mut self, Candidate { site, edit, .. }: &Candidate) {
        let statement = site.statement();
        let focus = if *site == statement { head(statement) } else { edit.splices()[0].removed };
        let names = |span: Span| {
            self.tokens[span.range()]
                .iter()
                .take(MOST_TOKENS)
                .filter(|token| token.is_identifier())
                .map(|token| token.hash)
        };
        // A set of names as bits; a rare collision only blurs the feature.
        let mask = |span: Span| names(span).fold(0u128, |mask, name| mask | 1 << (name % 128));
        let own = mask(focus);
        let sides = [statement.previous_sibling(), statement.next_sibling()]
            .map(|side| side.filter(|node| node.kind().is_statement()));
        let shared = sides.map(|side| {
            side.map_or(9, |node| {
                (mask(head(node)) & own).count_ones() * 3 / own.count_ones().max(1)
            })
        });
        feature!(self.items, "shared", shared[0], shared[1]);
        for (side, neighbour) in sides.into_iter().enumerate() {
            let Some(node) = neighbour else { continue };
            let inner = node.expression().map(|part| {
                part.sides()
                    .filter(|_| part.kind() == Kind::Assignment)
                    .map_or(part, |(_, value)| value.bare())
            });
            let leaves = node.branches().is_some_and(|branches| branches.then.leaves());
            feature!(self.items, "neighbour", side, node.kind(), leaves, shared[side]);
            feature!(
                self.items,
                "neighbour does",
                side,
                inner.map_or(0, |part| mix(part.kind() as u64, part.purpose() as u64)),
                shared[side] > 0
            );
            if *site == statement {
                feature!(
                    self.items,
                    "neighbour alike",
                    side,
                    outline(node, 2) == outline(statement, 2)
                );
                self.bag(id!("beside", side), head(node));
            }
        }
    }

    /// The safeguards that the edit disables, and the uses that it exposes.
    fn data_flow(&mut self, Candidate { edit, .. }: &Candidate) {
        let (exposure, items) = (self.host.safeguards.exposed_by(edit), &mut self.items);
        feature!(items, "weakness", exposure.weakness.map_or(ABSENT, |weakness| weakness as u64));
        feature!(items, "exposed", exposure.disabled.len().min(4), scale(exposure.uses.len()));
        for safeguard in exposure.disabled.iter().take(3) {
            if let Mechanism::Guard { operand, safe_when, statement, source } = safeguard.mechanism
            {
                feature!(
                    items,
                    "source",
                    source.map_or(ABSENT, |call| call.purpose() as u64),
                    operand.test
                );
                let role = safeguard.protects.first().map_or(ABSENT, |used| used.role as u64);
                feature!(items, "guard", operand.test, operand.positive == safe_when, role);
                feature!(
                    items,
                    "operand",
                    outline(operand.core, 1),
                    operand.positive,
                    statement.kind()
                );
            }
        }
        for used in exposure.uses.iter().take(4) {
            let distance = used.node.span().start.saturating_sub(edit.splices()[0].removed.end);
            feature!(items, "use", used.role, scale(distance / 8));
        }
    }
}

/// The `if`, loop or function that `statement` is in.
fn enclosing(statement: Node) -> Node {
    statement.ancestors().skip(1).find(|node| node.kind() != Kind::Block).unwrap_or(statement)
}

/// A statement without the statements inside it.
fn head(statement: Node) -> Span {
    let body = statement
        .parts()
        .take(4)
        .find(|part| part.kind().is_statement() && part.kind() != Kind::Declaration);
    Span::new(statement.span().start, body.map_or(statement.span().end, |body| body.span().start))
}

/// A hash of a node's kinds and operators, `depth` levels down. Braces do not count.
fn outline(node: Node, depth: usize) -> u64 {
    let node = if node.kind() == Kind::Block { node.parts().last().unwrap_or(node) } else { node };
    // A macro that jumps is as good as a `goto`.
    if node.kind() == Kind::Goto
        || (node.kind() == Kind::Statement && node.tokens().len() <= 2 && node.leaves())
    {
        return Kind::Goto as u64;
    }
    let own =
        node.children().take(3).find(|child| child.kind() == Kind::Syntax).map_or(0, Node::hash);
    let parts = node.parts().take(if depth == 0 { 0 } else { 4 });
    parts.fold(mix(node.kind() as u64, own), |hash, part| mix(hash, outline(part, depth - 1)))
}

/// A count on a logarithmic scale: 0, 1, 2–3, 4–7 and so on.
fn scale(count: usize) -> u64 {
    count.checked_ilog2().map_or(0, |log| u64::from(log) + 1)
}
