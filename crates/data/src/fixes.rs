//! Finds a vulnerable function's fix where a dataset keeps it as a separate benign row.

use std::borrow::Cow;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use vulsmith_code::vocabulary::is_shouted;
use vulsmith_code::{Header, Tokens, hash_text, mix};

use crate::Row;
use crate::provenance::abbreviation;

/// A fix has the same name, and this share of its tokens in common.
const LEAST_SIMILARITY: f64 = 0.8;

/// Of very many functions with one name, only this many of the nearest in length are compared, and
/// only the most promising of those are aligned.
const MOST_COMPARED: usize = 32;
const MOST_ALIGNED: usize = 4;

/// A header is looked for in this many bytes before the whole function is.
const HEADER_BYTES: usize = 256;

/// What is kept of each row while fixes are looked for, so that its text need not be.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sketch {
    /// The hash of its name. `None` if it has none, or needs no fix and cannot be one.
    name: Option<u64>,
    /// The hash of its commit's abbreviation.
    commit: Option<u32>,
    length: u32,
    is_vulnerable: bool,
}

impl Sketch {
    pub fn of(row: &Row) -> Self {
        let start = &row.func[..row.func.floor_char_boundary(HEADER_BYTES)];
        let name = || name_hash(start).or_else(|| name_hash(&row.func));
        Self {
            name: (row.fix().is_none() && !row.is_generated()).then(name).flatten(),
            commit: row.commit().map(|commit| hash_text(abbreviation(&commit)) as u32),
            length: row.func.len() as u32,
            is_vulnerable: row.is_vulnerable(),
        }
    }
}

/// A macro such as `PHP_FUNCTION(name)` is named by its first argument too.
fn name_hash(text: &str) -> Option<u64> {
    let tokens = Tokens::new(text);
    let Header { name, parameters, .. } = Header::of(&tokens)?;
    let argument = is_shouted(tokens.text(name)).then(|| tokens[parameters.start].hash);
    Some(mix(tokens[name].hash, argument.unwrap_or(0)))
}

/// Sets `func_after` on the vulnerable rows that lack it, where a benign row is their fix. Returns
/// how many were found.
pub fn recover_fixes(rows: &mut [Row]) -> usize {
    let sketches: Vec<Sketch> = rows.par_iter().map(Sketch::of).collect();
    let Ok(found) = find_fixes(&sketches, &|position| {
        Ok::<_, std::convert::Infallible>(rows[position].func.as_str().into())
    });
    for (&vulnerable, &fix) in &found {
        rows[vulnerable].func_after = Some(rows[fix].func.clone());
    }
    found.len()
}

/// The position of each vulnerable row's fix. `text_at` gives a row's function.
pub(crate) fn find_fixes<'t, E: Send>(
    sketches: &[Sketch],
    text_at: &(dyn Fn(usize) -> Result<Cow<'t, str>, E> + Sync),
) -> Result<FxHashMap<usize, usize>, E> {
    let named = |is_vulnerable| {
        (0..sketches.len()).filter(move |&at| {
            sketches[at].is_vulnerable == is_vulnerable && sketches[at].name.is_some()
        })
    };
    let key = |at: usize| (sketches[at].name, sketches[at].length);
    let benign = named(false).sorted_by_key(|&at| key(at)).collect_vec();
    let fix_of = |vulnerable: usize| {
        let Sketch { name, commit, length, .. } = sketches[vulnerable];
        let middle = benign.partition_point(|&at| key(at) < (name, length));
        let is_namesake = |at: &&usize| sketches[**at].name == name;
        let nearest = benign[middle..]
            .iter()
            .take_while(is_namesake)
            .interleave(benign[..middle].iter().rev().take_while(is_namesake));
        // Another commit's version may as well be older as newer.
        let in_commit =
            nearest.filter(|&&at| commit.zip(sketches[at].commit).is_none_or(|(a, b)| a == b));
        let candidates: Vec<_> = in_commit
            .take(MOST_COMPARED)
            .map(|&at| Ok((at, text_at(at)?)))
            .collect::<Result<_, E>>()?;
        Ok(if candidates.is_empty() {
            None
        } else {
            most_similar(&text_at(vulnerable)?, &candidates).map(|fix| (vulnerable, fix))
        })
    };
    named(true).collect_vec().into_par_iter().filter_map(|at| fix_of(at).transpose()).collect()
}

fn most_similar(vulnerable: &str, candidates: &[(usize, Cow<str>)]) -> Option<usize> {
    let tokens = Tokens::new(vulnerable);
    let bag = Bag::of(&tokens);
    // Aligning is slow, and counting tokens gives an upper bound that rules most candidates out.
    let bounded = candidates.iter().map(|(position, text)| {
        let other = Tokens::new(text);
        (bag.overlap(&Bag::of(&other)), *position, other)
    });
    let hopeful =
        bounded.filter(|(bound, _, other)| *bound >= LEAST_SIMILARITY && !tokens.same_as(other));
    let mut best: Option<(f64, usize)> = None;
    for (bound, position, other) in hopeful.sorted_by(|a, b| b.0.total_cmp(&a.0)).take(MOST_ALIGNED)
    {
        let beats_best = |similarity: f64| {
            best.map_or(similarity >= LEAST_SIMILARITY, |(best, _)| similarity > best)
        };
        let similarity = beats_best(bound).then(|| tokens.similarity(&other));
        best = similarity
            .filter(|&similarity| beats_best(similarity))
            .map(|similarity| (similarity, position))
            .or(best);
    }
    best.map(|(_, position)| position)
}

/// How many tokens fall in each of a few hundred classes.
struct Bag([u32; 512]);

impl Bag {
    fn of(tokens: &Tokens) -> Self {
        let mut counts = [0; 512];
        tokens.iter().for_each(|token| counts[token.hash as usize % 512] += 1);
        Self(counts)
    }

    fn overlap(&self, other: &Self) -> f64 {
        let (shared, total) = self
            .0
            .iter()
            .zip(&other.0)
            .fold((0, 0), |(shared, total), (a, b)| (shared + a.min(b), total + a + b));
        2.0 * f64::from(shared) / f64::from(total)
    }
}
