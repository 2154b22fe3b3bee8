//! Finds the functions that must stay on one side of any split.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use vulsmith_code::mix;
use vulsmith_data::TextHash;

use super::members::Member;

#[derive(PartialEq, Eq, Hash)]
enum Tie {
    Text(TextHash),
    Commit(String),
}

/// A well-mixed name for each member's family: its copies, its fix, its commit and its host.
///
/// A donor is no tie, since a few much-used ones would join everything into one family.
pub(super) fn families(members: &[Member]) -> Vec<u64> {
    let mut sets = UnionFind::new(members.len());
    let mut first_with = FxHashMap::default();
    for (at, member) in members.iter().enumerate() {
        let texts = [Some(member.hash), member.fix, member.row.parent_hashes().next()];
        let ties = texts.into_iter().flatten().map(Tie::Text);
        for tie in ties.chain(member.row.commit().map(Tie::Commit)) {
            sets.union(*first_with.entry(tie).or_insert(at), at);
        }
    }
    // Positions, unlike texts, are the same once layout and comments change.
    let mut names = FxHashMap::default();
    let name = |(at, root)| *names.entry(root).or_insert(mix(mix(1, at), 0));
    (0..).zip(sets.into_labeling()).map(name).collect()
}
