//! Anti-unification: the most specific pattern that covers two others.

use vulsmith_code::Kind;

use super::term::Term;
use super::{Pattern, Rewrite};

impl Pattern {
    /// The most specific pattern that does what both do. There is none if their sites differ in
    /// number or length, or if it would have to leave behind something that it never matched.
    pub fn generalised_with(&self, other: &Self) -> Option<Self> {
        if self.rewrites.len() != other.rewrites.len() {
            return None;
        }
        let pairs = || self.rewrites.iter().zip(&other.rewrites);
        let mut holes = Holes { differences: Vec::new(), are_bound: false };
        let befores: Vec<_> =
            pairs().map(|(a, b)| holes.unify_all(&a.before, &b.before)).collect::<Option<_>>()?;
        holes.are_bound = true;
        let afters = pairs().map(|(a, b)| holes.unify_all(&a.after, &b.after));
        let rewrites = befores
            .into_iter()
            .zip(afters)
            .map(|(before, after)| Some(Rewrite { before, after: after? }));
        Some(Self { rewrites: rewrites.collect::<Option<_>>()? })
    }

    /// How much the pattern pins down. Generalising loses some.
    pub(super) fn detail(&self) -> usize {
        self.rewrites.iter().flat_map(|rewrite| &rewrite.before).map(Term::detail).sum()
    }
}

/// The holes made so far. A hole's number is its position here.
struct Holes<'p> {
    /// What each stands for in the two patterns. The same difference gets the same hole.
    differences: Vec<(&'p [Term], &'p [Term])>,
    /// The sides that match are done, so a new hole would have nothing to fill it.
    are_bound: bool,
}

impl<'p> Holes<'p> {
    fn unify_all(&mut self, a: &'p [Term], b: &'p [Term]) -> Option<Vec<Term>> {
        align(a, b).then(|| a.iter().zip(b).map(|(a, b)| self.unify(a, b)).collect())?
    }

    fn unify(&mut self, a: &'p Term, b: &'p Term) -> Option<Term> {
        match (a, b) {
            (Term::Token { .. }, _) if a == b => Some(a.clone()),
            (Term::Node { kind, children: left }, Term::Node { kind: other, children: right })
                if kind == other =>
            {
                match (&left[..], &right[..]) {
                    _ if align(left, right) => {
                        Some(Term::Node { kind: *kind, children: self.unify_all(left, right)? })
                    }
                    ([open, left @ .., close], [other_open, right @ .., other_close])
                        if *kind == Kind::Block && (open, close) == (other_open, other_close) =>
                    {
                        let statements = Term::Statements { id: self.hole_for(left, right)? };
                        Some(Term::Node {
                            kind: *kind,
                            children: vec![open.clone(), statements, close.clone()],
                        })
                    }
                    _ => self.single_hole(a, b),
                }
            }
            _ => self.single_hole(a, b),
        }
    }

    fn single_hole(&mut self, a: &'p Term, b: &'p Term) -> Option<Term> {
        let id = self.hole_for(std::slice::from_ref(a), std::slice::from_ref(b))?;
        Some(match a {
            Term::Statements { .. } => Term::Statements { id },
            _ => Term::Hole { id, kind: a.kind().filter(|_| a.kind() == b.kind()) },
        })
    }

    fn hole_for(&mut self, a: &'p [Term], b: &'p [Term]) -> Option<u16> {
        let known = self.differences.iter().position(|&difference| difference == (a, b));
        if known.is_none() && !self.are_bound {
            self.differences.push((a, b));
            return u16::try_from(self.differences.len() - 1).ok();
        }
        known.map(|id| id as u16)
    }
}

/// Whether two lists pair off: the same length, the same operators and keywords, and runs of
/// statements in the same places.
fn align(a: &[Term], b: &[Term]) -> bool {
    let is_syntax = |term: &Term| term.kind() == Some(Kind::Syntax);
    let is_run = |term: &Term| matches!(term, Term::Statements { .. });
    a.len() == b.len()
        && a.iter().zip(b).all(|(a, b)| {
            if is_syntax(a) || is_syntax(b) { a == b } else { is_run(a) == is_run(b) }
        })
}
