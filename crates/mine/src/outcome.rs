//! What became of each advisory.

use std::collections::BTreeMap;

use serde::Serialize;
use vulsmith_data::Tally;

use crate::Mined;
use crate::selection::Fix;

/// Why an advisory or a commit gave no rows, in order of how far it got.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    /// The advisory names no commit.
    NoCommitLink,
    /// The advisory was rejected or withdrawn.
    Rejected,
    /// No repository has the commit.
    CommitNotInClone,
    /// A shallow clone lacks the commit or its parent.
    ShallowClone,
    /// A short hash fits several commits, or may be another project's.
    AmbiguousHash,
    /// The commit is a tagged release that ends a range of affected ones, and is not linked as the fix.
    ReleaseCommit,
    /// The clone has the commit, but not its files.
    PartialClone,
    /// The commit changes too many files, or too large a one.
    TooLarge,
    /// The commit changes no C or C++ function.
    NoFunctionChanged,
    /// The commit changes C or C++ only in tests.
    OnlyTestsChanged,
    /// The commit was reverted, or is the revert of a fix.
    Reverted,
    /// The commit changes several functions, and nothing says which held the flaw.
    AmbiguousChange,
    /// The commit repeats another, whose rows stand for both.
    CherryPick,
}

/// An advisory that gave no rows.
#[derive(Debug, Serialize)]
pub struct Miss {
    /// Its name.
    pub advisory: String,
    /// The reason of the commit that got furthest.
    pub reason: Reason,
    /// Each of its fix commits.
    pub commits: Vec<Attempt>,
}

/// A fix commit that gave no rows.
#[derive(Debug, Clone, Serialize)]
pub struct Attempt {
    /// Its hash, in full if it was found.
    pub commit: String,
    /// Why it gave none.
    pub reason: Reason,
}

/// The outcome so far of every advisory.
#[derive(Default)]
pub(crate) struct Ledger {
    entries: BTreeMap<String, Entry>,
    commits_without_rows: Tally,
}

#[derive(Default)]
struct Entry {
    attempts: Vec<Attempt>,
    is_rejected: bool,
    gave_rows: bool,
}

impl Ledger {
    /// Starts an advisory's entry.
    pub fn open(&mut self, advisory: &str, is_rejected: bool) {
        self.entries.insert(advisory.to_owned(), Entry { is_rejected, ..Entry::default() });
    }

    /// Notes a commit that an advisory names, but that cannot be picked.
    pub fn pass_over(&mut self, advisory: &str, commit: String, reason: Reason) {
        let entry = self.entries.entry(advisory.to_owned()).or_default();
        entry.attempts.push(Attempt { commit, reason });
    }

    /// Notes that a picked commit gave rows, or why it did not.
    pub fn settle(&mut self, fix: &Fix, failure: Option<Reason>) {
        self.commits_without_rows.extend(failure);
        let commit = fix.commit.id.to_string();
        for advisory in fix.advisories.iter().chain(fix.advisories.is_empty().then_some(&commit)) {
            match failure {
                Some(reason) => self.pass_over(advisory, commit.clone(), reason),
                None => self.entries.entry(advisory.clone()).or_default().gave_rows = true,
            }
        }
    }

    pub fn close(self, mined: &mut Mined) {
        mined.advisories = self.entries.len();
        mined.commits_without_rows = self.commits_without_rows;
        for (advisory, Entry { attempts, is_rejected, gave_rows }) in self.entries {
            // A cherry-pick's fate is that of the commit which it repeats.
            let reasons = attempts.iter().map(|attempt| attempt.reason);
            let furthest = reasons.filter(|&reason| reason != Reason::CherryPick).max();
            let reason = match furthest {
                _ if gave_rows => continue,
                Some(reason) => reason,
                None if is_rejected => Reason::Rejected,
                None if attempts.is_empty() => Reason::NoCommitLink,
                None => Reason::CherryPick,
            };
            mined.misses.push(Miss { advisory, reason, commits: attempts });
        }
    }
}
