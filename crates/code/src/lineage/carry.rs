//! Makes in a child the changes that fixed its parent.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lineage, renaming};
use crate::{Composed, Function, Kind, Run, Span, Tokens, Word, diff};

impl<'f> Lineage<'f> {
    /// The child with every change that turns the parent into `fix`, if each has a sure place.
    pub fn carry(&self, fix: &'f Function<'f>) -> Option<String> {
        let (parent, child) = self.functions;
        // No tree holds a directive, so a change to one would be lost.
        let directives = |function: &Function| {
            function
                .tokens()
                .iter()
                .filter(|token| token.hidden)
                .map(|token| token.hash)
                .collect_vec()
        };
        if directives(parent) != directives(fix) {
            return None;
        }
        let mut counterparts = vec![None; parent.tokens().len()];
        self.same_tokens().for_each(|(old, new)| counterparts[old] = Some(new));
        let names = self.names_for(fix);

        let kept = |span: Span| span.range().map(|at| Word::kept(child.tokens(), at));
        let (mut words, mut position) = (Vec::new(), 0);
        for change in diff(parent, fix) {
            let place = place_of(&change.old, &counterparts, child)
                .filter(|place| place.start >= position)?;
            words.extend(kept(Span::new(position, place.start)));
            for at in change.new.span.range() {
                let word = Word::new(fix.tokens(), at);
                let name = names.get(&word.token.hash).filter(|_| fix.tokens().may_be_variable(at));
                words.push(name.map_or(Some(word), |name| name.map(|name| word.renamed(name)))?);
            }
            // A `return` that suits the fix does not suit a child that differs in being `void`.
            let returns = change.new.span.range().any(|at| fix.tokens().text(at) == "return");
            if returns && is_void(child) != is_void(fix) {
                return None;
            }
            position = place.end;
        }
        words.extend(kept(Span::new(position, child.tokens().len())));
        Some(Composed::of(&words, child.tokens()).text)
    }

    /// The child's name for each local of `fix`; `None` if it lacks that variable, or uses the name
    /// of a new one for something else.
    fn names_for(&self, fix: &'f Function<'f>) -> FxHashMap<u64, Option<&'f str>> {
        let (parent, child) = (self.functions.0, self.functions.1.tokens());
        let variables =
            (0..child.len()).filter(|&at| child.may_be_variable(at)).map(|at| child[at]);
        let translated: FxHashMap<u64, &str> = variables
            .clone()
            .filter_map(|name| Some((*self.renaming.get(&name.hash)?, name.text)))
            .collect();
        let (taken, old_names): (FxHashSet<u64>, _) =
            (variables.map(|name| name.hash).collect(), renaming::identity(parent));
        let name_for = |name: crate::Token<'f>| match old_names.contains_key(&name.hash) {
            true => translated.get(&name.hash).copied(),
            false => (!taken.contains(&name.hash)).then_some(name.text),
        };
        fix.locals()
            .iter()
            .map(|local| fix.tokens()[local.name])
            .map(|name| (name.hash, name_for(name)))
            .collect()
    }
}

/// The child's tokens that stand for `run`.
fn place_of(run: &Run, counterparts: &[Option<usize>], child: &Function) -> Option<Span> {
    let counterpart = |at: usize| counterparts.get(at).copied().flatten();
    let Span { start, end } = run.span;
    if start < end {
        let first = counterpart(start)?;
        let is_whole = (start..end).zip(first..).all(|(old, new)| counterpart(old) == Some(new));
        return is_whole.then_some(Span::new(first, first + run.span.len()));
    }
    let (before_next, after_previous) =
        (counterpart(start), counterpart(start.wrapping_sub(1)).map(|at| at + 1));
    let place = match run.parent.kind() {
        // A check belongs next to the statement that it guards, and a clean-up after the last.
        Kind::Block if start + 1 < run.parent.span().end => {
            before_next.filter(|&at| is_between_statements(child, at))
        }
        Kind::Block => after_previous.filter(|&at| is_between_statements(child, at)),
        _ => before_next.filter(|_| before_next == after_previous),
    };
    place.map(|at| Span::new(at, at))
}

fn is_between_statements(function: &Function, position: usize) -> bool {
    let starting_here =
        function.leaf_at(position).ancestors().take_while(|node| node.span().start == position);
    starting_here.last().is_some_and(|node| node.parent_kind() == Kind::Block)
}

fn is_void(function: &Function) -> bool {
    let tokens: &Tokens = function.tokens();
    let before_name = &tokens[..function.header().name];
    let has = |text: &str| before_name.iter().any(|token| token.text == text);
    (has("void") && !has("*")) || function.nodes_of(Kind::Return).any(|node| node.span().len() == 2)
}
