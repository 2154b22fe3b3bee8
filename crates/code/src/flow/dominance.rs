//! Answers "must control pass here to get there?" in constant time.

use petgraph::algo::dominators::simple_fast;
use petgraph::graph::DiGraph;

use super::StepId;

/// The dominator tree, numbered so that each step's subtree is one interval.
pub(super) struct Dominance {
    /// For each step, where its interval starts and how long it is. Empty if it is unreachable.
    intervals: Vec<(u32, u32)>,
}

impl Dominance {
    pub fn new(graph: &DiGraph<(), ()>, entry: StepId) -> Self {
        let dominators = simple_fast(graph, entry);
        let mut tree = DiGraph::<(), ()>::with_capacity(graph.node_count(), graph.node_count());
        graph.node_indices().for_each(|_| _ = tree.add_node(()));
        for step in graph.node_indices() {
            dominators.immediate_dominator(step).map(|parent| tree.add_edge(parent, step, ()));
        }
        let mut intervals = vec![(u32::MAX, 0); graph.node_count()];
        let (mut pending, mut clock) = (vec![(entry, false)], 0);
        while let Some((step, is_finished)) = pending.pop() {
            let interval = &mut intervals[step.index()];
            if is_finished {
                interval.1 = clock - interval.0;
            } else {
                (interval.0, clock) = (clock, clock + 1);
                pending.push((step, true));
                pending.extend(tree.neighbors(step).map(|child| (child, false)));
            }
        }
        Self { intervals }
    }

    pub fn dominates(&self, first: StepId, then: StepId) -> bool {
        let (start, length) = self.intervals[first.index()];
        self.intervals[then.index()].0.checked_sub(start).is_some_and(|offset| offset < length)
    }
}
