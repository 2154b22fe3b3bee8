//! Bottom-up clustering of concrete patterns.
//!
//! The pair that loses the least detail is merged first. Comparing every pair is quadratic, so the
//! patterns are sorted by shape, and each is compared with its neighbours in that order.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use itertools::Itertools;
use rayon::prelude::*;
use vulsmith_code::Kind;

use super::Pattern;
use super::term::Term;

/// How many neighbours on each side a pattern is compared with.
const NEIGHBOURS: usize = 40;

/// A pattern, and the fixes that it was generalised from.
#[derive(Debug, Clone)]
pub(crate) struct Cluster {
    pub pattern: Pattern,
    pub fixes: Vec<usize>,
}

/// Every node of the dendrogram over `concrete`, each a pattern and the fix that it came from.
pub(crate) fn dendrogram(concrete: Vec<(Pattern, usize)>) -> Vec<Cluster> {
    let mut groups = BTreeMap::<_, BTreeMap<Pattern, Vec<usize>>>::new();
    for (pattern, fix) in concrete {
        groups.entry(outline(&pattern)).or_default().entry(pattern).or_default().push(fix);
    }
    let leaves = |group: BTreeMap<_, _>| {
        group.into_iter().map(|(pattern, fixes)| Cluster { pattern, fixes }).collect()
    };
    groups
        .into_values()
        .collect_vec()
        .into_par_iter()
        .flat_map_iter(|group| merge_all(leaves(group)))
        .collect()
}

/// What patterns must share to be compared: the kinds that they match, and how much they leave.
fn outline(pattern: &Pattern) -> Vec<(Vec<Option<Kind>>, usize)> {
    pattern
        .rewrites
        .iter()
        .map(|rewrite| (rewrite.before.iter().map(Term::kind).collect(), rewrite.after.len()))
        .collect()
}

/// A pattern's kinds and operators, level by level. Patterns that sort together differ only deep down.
fn shape(pattern: &Pattern) -> Vec<(Option<Kind>, usize, Option<Box<str>>)> {
    let mut queue = pattern
        .rewrites
        .iter()
        .flat_map(|rewrite| rewrite.before.iter().chain(&rewrite.after))
        .collect_vec();
    let mut shape = Vec::new();
    while let Some(&term) = queue.get(shape.len()) {
        shape.push(match term {
            Term::Node { kind, children } => {
                queue.extend(children);
                // A callee is what a call is about, so it sorts with the call's own kind.
                let callee = children.first().filter(|_| *kind == Kind::Call);
                let name = if let Some(Term::Token { text, .. }) = callee {
                    Some(text.clone())
                } else {
                    None
                };
                (Some(*kind), children.len(), name)
            }
            Term::Token { kind: Kind::Syntax, text } => (Some(Kind::Syntax), 0, Some(text.clone())),
            _ => (term.kind(), 0, None),
        });
    }
    shape
}

/// Returns `clusters` followed by every merge of them.
fn merge_all(mut clusters: Vec<Cluster>) -> Vec<Cluster> {
    clusters.sort_by_cached_key(|cluster| shape(&cluster.pattern));
    // The unmerged clusters by their place in the sorted order; a merge takes its first part's place.
    let mut unmerged: BTreeMap<usize, usize> =
        (0..clusters.len()).map(|index| (index, index)).collect();
    let mut proposals = BinaryHeap::new();
    let propose = |clusters: &[Cluster], a: (usize, usize), b: (usize, usize)| {
        let (left, right) = (&clusters[a.1].pattern, &clusters[b.1].pattern);
        let lost = (left.detail() + right.detail())
            .saturating_sub(2 * left.generalised_with(right)?.detail());
        Some(Reverse((lost, a.min(b), a.max(b))))
    };
    let mut merged_any = true;
    // Merging brings distant clusters side by side, so all neighbours are tried again until none fit.
    while std::mem::take(&mut merged_any) {
        let places = unmerged.iter().map(|(&place, &index)| (place, index)).collect_vec();
        let pairs = (0..places.len())
            .into_par_iter()
            .flat_map_iter(|i| (i + 1..places.len()).take(NEIGHBOURS).map(move |j| (i, j)));
        proposals.extend(
            pairs.filter_map(|(i, j)| propose(&clusters, places[i], places[j])).collect::<Vec<_>>(),
        );
        while let Some(Reverse((_, a, b))) = proposals.pop() {
            if [a, b].iter().any(|(place, index)| unmerged.get(place) != Some(index)) {
                continue;
            }
            let (left, right) = (&clusters[a.1], &clusters[b.1]);
            let pattern = left.pattern.generalised_with(&right.pattern).expect("it was proposed");
            let fixes = left.fixes.iter().merge(&right.fixes).dedup().copied().collect();
            let merged = (a.0, clusters.len());
            clusters.push(Cluster { pattern, fixes });
            unmerged.remove(&b.0);
            unmerged.insert(merged.0, merged.1);
            let neighbours = unmerged
                .range(..a.0)
                .rev()
                .take(NEIGHBOURS)
                .chain(unmerged.range(a.0 + 1..).take(NEIGHBOURS));
            proposals.extend(
                neighbours
                    .filter_map(|(&place, &index)| propose(&clusters, merged, (place, index))),
            );
            merged_any = true;
        }
    }
    clusters
}
