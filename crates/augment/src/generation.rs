//! The loop that every strategy feeds.

use rand::SeedableRng;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use vulsmith_code::Function;
use vulsmith_data::{Exclusion, Origin, Row, Tally, TextHash};

use crate::spread::spread;
use crate::{Corpus, Draft, Host, Random, Rejection, Skip, Strategy, verify};

/// Hosts are worked on this many at a time, and their rows kept in order. As the size is fixed, the
/// result does not depend on the number of threads.
const BATCH_HOSTS: usize = 1024;

/// A host is given up on after this many of its drafts are rejected.
const MOST_REJECTIONS: usize = 8;

/// How much to make.
#[derive(Debug, Clone, Copy)]
pub struct Plan {
    /// How many rows; `None` for all that the strategy can make.
    pub wanted: Option<usize>,
    /// The most rows from one host.
    pub per_function: usize,
    /// Seeds every random choice.
    pub seed: u64,
}

/// The new rows, and an account of the rest.
#[derive(Debug, Default)]
pub struct Generated {
    /// The rows, without their `idx`.
    pub rows: Vec<Row>,
    /// How many hosts were tried.
    pub hosts_tried: usize,
    /// The hosts that gave nothing, by reason.
    pub skipped: Tally,
    /// The drafts that were not kept, by reason.
    pub rejected: Tally,
}

/// Takes the drafts for one host, and keeps those that pass.
pub struct Sink<'a> {
    corpus: &'a Corpus<'a>,
    exclusion: &'a Exclusion,
    capacity: usize,
    /// Each kept draft, and its hash unless it is meant to be a copy.
    kept: Vec<(Draft, Option<TextHash>)>,
    rejections: Vec<Rejection>,
}

impl Sink<'_> {
    /// Whether it wants no more drafts.
    pub fn is_full(&self) -> bool {
        self.kept.len() >= self.capacity || self.rejections.len() >= MOST_REJECTIONS
    }

    /// Keeps `draft`, which was made from `parents`, if it passes every check.
    pub fn offer(&mut self, draft: Draft, parents: &[&Function]) {
        let (text, hash) = (&draft.row.func, TextHash::of(&draft.row.func));
        let verdict = verify(text, parents).and_then(|()| match () {
            () if self.corpus.contains(hash) => Err(Rejection::DuplicateOfInput),
            () if self.kept.iter().any(|(_, kept)| *kept == Some(hash)) => {
                Err(Rejection::DuplicateOfOutput)
            }
            () if self.exclusion.overlap_of_text(text).is_some() => Err(Rejection::Excluded),
            () => Ok(()),
        });
        match verdict {
            Ok(()) => self.kept.push((draft, Some(hash))),
            Err(rejection) => self.rejections.push(rejection),
        }
    }

    /// Keeps `draft`, which is an input row as it stands, and so has nothing to verify.
    pub fn keep_copy(&mut self, draft: Draft) {
        self.kept.push((draft, None));
    }
}

/// Makes rows from `corpus`, which must hold nothing that `exclusion` does. `progress` is told how
/// far along it is, from 0 to 1.
pub fn generate(
    strategy: &dyn Strategy,
    corpus: &Corpus,
    exclusion: &Exclusion,
    plan: Plan,
    progress: &dyn Fn(f64),
) -> Generated {
    let mut generated = Generated::default();
    let hosts = strategy.choose(
        corpus,
        plan.wanted,
        &mut Random::seed_from_u64(plan.seed),
        &mut generated.skipped,
    );
    let enough = plan.wanted.map_or(usize::MAX, |wanted| wanted.saturating_mul(strategy.surplus()));
    let work_on = |&host: &Host| {
        let mut sink = Sink {
            corpus,
            exclusion,
            capacity: plan.per_function,
            kept: Vec::new(),
            rejections: Vec::new(),
        };
        let result = strategy.generate(host, &mut sink);
        for (Draft { origin, .. }, _) in &mut sink.kept {
            origin.parents.insert(0, host.row.as_parent(host.text));
            *origin =
                Origin { strategy: strategy.name(), host: host.row.idx, ..std::mem::take(origin) };
        }
        (result.err().or(sink.kept.is_empty().then_some(Skip::AllRejected)), sink)
    };

    let (mut pool, mut seen) = (Vec::new(), FxHashSet::default());
    for batch in hosts.chunks(BATCH_HOSTS) {
        if pool.len() >= enough {
            break;
        }
        for (skip, sink) in batch.par_iter().with_max_len(4).map(work_on).collect::<Vec<_>>() {
            generated.skipped.extend(skip);
            generated.rejected.extend(sink.rejections);
            for (draft, hash) in sink.kept {
                if hash.is_none_or(|hash| seen.insert(hash)) {
                    pool.push(draft);
                } else {
                    generated.rejected.add(Rejection::DuplicateOfOutput, 1);
                }
            }
        }
        generated.hosts_tried += batch.len();
        progress(f64::max(
            pool.len() as f64 / enough as f64,
            generated.hosts_tried as f64 / hosts.len() as f64,
        ));
    }

    let made = pool.len();
    let finish = |Draft { mut row, origin }| {
        row.set("origin", origin);
        row
    };
    generated.rows =
        spread(pool, plan.wanted.unwrap_or(made), corpus).into_par_iter().map(finish).collect();
    generated.rejected.add("surplus", made - generated.rows.len());
    generated
}
