//! Near-copies: functions that are alike but for names, comments and small changes.
//!
//! The search is exact. If two sets overlap enough, they share one of their rarest few members,
//! so only those are indexed (prefix filtering).

use std::cmp::Ordering;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use vulsmith_code::{Header, Tokens, locals, mix};

const SHINGLE_TOKENS: usize = 5;

/// Shorter functions resemble each other by chance, so only their copies count.
const FEWEST_TOKENS: usize = 30;

/// The least Jaccard similarity of two near-copies, as a fraction: 0.8.
const SIMILARITY: (usize, usize) = (4, 5);

/// The sorted hashes of a function's runs of five tokens, with its own names made alike.
#[derive(Debug, Clone, Default)]
pub struct Shingles(Box<[u32]>);

impl Shingles {
    /// The shingles of a function's text.
    pub fn of(text: &str) -> Self {
        Self::of_tokens(&Tokens::new(text))
    }

    /// As [`Self::of`], for a text that is already split.
    pub fn of_tokens(tokens: &Tokens) -> Self {
        if tokens.len() < FEWEST_TOKENS {
            return Self::default();
        }
        let own_names: FxHashSet<u64> = Header::of(tokens)
            .into_iter()
            .flat_map(|header| {
                locals(tokens, header).into_iter().map(|local| local.name).chain([header.name])
            })
            .map(|position| tokens[position].hash)
            .collect();
        let is_own = |at: usize| tokens.may_be_variable(at) && own_names.contains(&tokens[at].hash);
        let hashes: Vec<u64> =
            (0..tokens.len()).map(|at| if is_own(at) { 1 } else { tokens[at].hash }).collect();
        let runs = hashes.windows(SHINGLE_TOKENS);
        let mut shingles: Vec<u32> =
            runs.map(|run| run.iter().copied().fold(0, mix) as u32).collect();
        shingles.sort_unstable();
        shingles.dedup();
        Self(shingles.into())
    }

    /// Whether the two functions are near-copies.
    pub fn is_near(&self, other: &Self) -> bool {
        let (a, b) = (&self.0, &other.0);
        let needed =
            (SIMILARITY.0 * (a.len() + b.len())).div_ceil(SIMILARITY.0 + SIMILARITY.1).max(1);
        let (mut i, mut j, mut shared) = (0, 0, 0);
        while shared < needed && shared + (a.len() - i).min(b.len() - j) >= needed {
            let order = a[i].cmp(&b[j]);
            shared += usize::from(order == Ordering::Equal);
            i += usize::from(order != Ordering::Greater);
            j += usize::from(order != Ordering::Less);
        }
        shared >= needed
    }
}

/// Functions, indexed for finding near-copies of them.
#[derive(Debug)]
pub struct NearCopies {
    functions: Vec<Shingles>,
    /// Roughly how many functions have each shingle. Any fixed order would be correct; this one is
    /// fast, because rare shingles bring up few false candidates.
    frequencies: Vec<u8>,
    /// The rarest shingles of each function with its position, sorted.
    postings: Vec<(u32, u32)>,
    /// Where the postings of each range of shingles start. It saves most of a binary search.
    directory: Vec<u32>,
}

impl NearCopies {
    /// Indexes `functions`.
    pub fn new(functions: Vec<Shingles>) -> Self {
        let frequencies = frequencies(&functions);
        let mut index =
            Self { functions, frequencies, postings: Vec::new(), directory: Vec::new() };
        let entries =
            index.functions.par_iter().enumerate().flat_map_iter(|(position, shingles)| {
                index.rarest(shingles).map(move |(_, shingle)| (shingle, position as u32))
            });
        index.postings = entries.collect();
        index.postings.par_sort_unstable();
        index.directory = vec![0; index.postings.len() / 4 + 2];
        for at in 0..index.postings.len() {
            let range = index.range_of(index.postings[at].0);
            index.directory[range + 1] += 1;
        }
        for range in 1..index.directory.len() {
            index.directory[range] += index.directory[range - 1];
        }
        index
    }

    /// The positions of the indexed near-copies of `query`, each once.
    pub fn find(&self, query: &Shingles) -> impl Iterator<Item = usize> {
        self.search(query, 0, usize::MAX)
    }

    /// The near-copies of the function at `position` that come before it.
    pub fn find_earlier(&self, position: usize) -> impl Iterator<Item = usize> {
        // A shingle that only one function has is this one's own.
        self.search(&self.functions[position], 1, position)
    }

    fn search(&self, query: &Shingles, too_rare: u8, before: usize) -> impl Iterator<Item = usize> {
        let mut seen = FxHashSet::default();
        let shared = self
            .rarest(query)
            .filter(move |&(frequency, _)| frequency > too_rare)
            .sorted_unstable();
        let candidates = shared.flat_map(move |(_, shingle)| {
            let range = self.range_of(shingle);
            let postings =
                &self.postings[self.directory[range] as usize..self.directory[range + 1] as usize];
            let postings = &postings[postings.partition_point(|&(other, _)| other < shingle)..];
            postings.iter().take_while(move |&&(other, position)| {
                other == shingle && (position as usize) < before
            })
        });
        candidates.map(|&(_, position)| position as usize).filter(move |&position| {
            seen.insert(position) && self.functions[position].is_near(query)
        })
    }

    fn range_of(&self, shingle: u32) -> usize {
        slot(shingle, self.directory.len() - 1)
    }

    /// As many of the rarest shingles as a near-copy could lack, and one more, with their frequencies.
    fn rarest(&self, shingles: &Shingles) -> impl Iterator<Item = (u8, u32)> + use<> {
        let frequency = |shingle: u32| self.frequencies[slot(shingle, self.frequencies.len())];
        let mut ranked: Vec<u64> = shingles
            .0
            .iter()
            .map(|&shingle| u64::from(frequency(shingle)) << 32 | u64::from(shingle))
            .collect();
        let may_lack = ranked.len() - (ranked.len() * SIMILARITY.0).div_ceil(SIMILARITY.1);
        if !ranked.is_empty() {
            ranked.select_nth_unstable(may_lack);
        }
        ranked.into_iter().take(may_lack + 1).map(|packed| ((packed >> 32) as u8, packed as u32))
    }
}

/// Counts the shingles that fall in each slot. Each thread owns one range of slots, and since a
/// function's shingles are sorted, one run of them.
fn frequencies(functions: &[Shingles]) -> Vec<u8> {
    let slots = 1 + functions.iter().map(|shingles| shingles.0.len()).sum::<usize>();
    let mut counts = vec![0u8; slots];
    let share = slots.div_ceil(rayon::current_num_threads());
    counts.par_chunks_mut(share).enumerate().for_each(|(part, counts)| {
        for Shingles(shingles) in functions {
            let [start, end] = [part, part + 1].map(|part| {
                shingles.partition_point(|&shingle| slot(shingle, slots) < part * share)
            });
            for &shingle in &shingles[start..end] {
                let count = &mut counts[slot(shingle, slots) - part * share];
                *count = count.saturating_add(1);
            }
        }
    });
    counts
}

/// Which of `slots` equal ranges `shingle` is in.
fn slot(shingle: u32, slots: usize) -> usize {
    ((u128::from(shingle) * slots as u128) >> 32) as usize
}
