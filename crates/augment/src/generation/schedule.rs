//! Runs tasks side by side, and records them in order, so that timing never shows in the output.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc;
use std::thread;

use itertools::Itertools;
use rayon::prelude::*;

use super::ledger::{Ledger, Outcome};
use crate::{Limits, Skip, Task, Tasks};

/// Free tasks are run this many at a time, whatever the number of threads.
const BATCH_TASKS: usize = 1024;

/// Acceptance is not judged on fewer prompts than this.
const FAIR_TRIAL: usize = 20;

/// A run that went well at first is given up on when a streak of misses should have held this many rows.
const ROWS_OVERDUE: f64 = 5.0;

type Work<'a, 'c> = &'a (dyn Fn(Task<'c>) -> Outcome + Sync);

/// For tasks that cost only time: a last batch may overshoot.
pub(super) fn in_batches<'c>(mut tasks: Tasks<'c>, work: Work<'_, 'c>, ledger: &mut Ledger) {
    while ledger.room() > 0
        && let batch @ [_, ..] = &tasks.by_ref().take(BATCH_TASKS).collect_vec()[..]
    {
        let outcomes: Vec<_> = batch.par_iter().with_max_len(4).copied().map(work).collect();
        outcomes.into_iter().for_each(|outcome| ledger.record(outcome));
        ledger.show_progress();
    }
}

/// For tasks that cost money: one starts only if it is needed even should all before it succeed. So
/// the same tasks run whatever the timing, and none is wasted.
pub(super) fn in_window<'c>(
    tasks: Tasks<'c>,
    limits: Limits,
    work: Work<'_, 'c>,
    ledger: &mut Ledger,
) {
    let (mut tasks, (sender, receiver)) = (tasks.enumerate(), mpsc::channel());
    // Outcomes that wait for an earlier task, and how many rows they hold.
    let (mut waiting, mut held) = (BTreeMap::new(), 0);
    let (mut running, mut is_stopped, mut acceptance) = (0, false, Acceptance::default());
    thread::scope(|scope| {
        loop {
            while !is_stopped
                && running < limits.concurrency
                && running + held < ledger.room()
                && let Some((number, task)) = tasks.next()
            {
                let sender = sender.clone();
                scope.spawn(move || {
                    sender.send((number, catch_unwind(AssertUnwindSafe(|| work(task)))))
                });
                running += 1;
            }
            let Some((number, outcome)) = receiver.iter().take(running).next() else { break };
            let outcome = outcome.unwrap_or_else(|panic| resume_unwind(panic));
            (running, held) = (running - 1, held + outcome.kept.len());
            is_stopped |= outcome.skip == Some(Skip::Stopped);
            waiting.insert(number, outcome);
            while let Some(outcome) = waiting.remove(&ledger.generated.hosts_tried) {
                let (room, was_asked) = (
                    ledger.room(),
                    !matches!(outcome.skip, Some(Skip::Unparsed(_) | Skip::Stopped)),
                );
                held -= outcome.kept.len();
                ledger.record(outcome);
                if was_asked
                    && acceptance.falls_below(limits.least_acceptance, ledger.room() < room)
                {
                    (is_stopped, ledger.generated.gave_up) = (true, true);
                }
            }
            ledger.show_progress();
        }
    });
}

#[derive(Default)]
struct Acceptance {
    prompts: usize,
    rows: usize,
    misses_in_a_row: usize,
}

impl Acceptance {
    /// Counts one more prompt, and says whether too few give a row.
    fn falls_below(&mut self, least: f64, gave_row: bool) -> bool {
        self.prompts += 1;
        self.rows += usize::from(gave_row);
        self.misses_in_a_row = if gave_row { 0 } else { self.misses_in_a_row + 1 };
        (self.prompts >= FAIR_TRIAL && (self.rows as f64) < least * self.prompts as f64)
            || least * self.misses_in_a_row as f64 >= ROWS_OVERDUE
    }
}
