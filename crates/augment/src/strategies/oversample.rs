//! Repeats the vulnerable rows: the control that any other strategy has to beat.

use rand::seq::SliceRandom;
use vulsmith_data::{Origin, Tally};

use super::{Draft, Skip, Strategy};
use crate::{Corpus, Host, Random, Sink};

/// Copies each vulnerable row once before it copies any twice.
#[derive(Debug, Clone, Copy)]
pub struct Oversample;

impl Strategy for Oversample {
    fn name(&self) -> &'static str {
        "oversample"
    }

    fn choose<'c>(
        &self,
        corpus: &Corpus<'c>,
        wanted: Option<usize>,
        random: &mut Random,
        _: &mut Tally,
    ) -> Vec<Host<'c>> {
        let mut hosts: Vec<Host> =
            corpus.vulnerable().map(|row| Host { row, text: &row.func }).collect();
        hosts.shuffle(random);
        hosts.iter().cycle().take(wanted.unwrap_or(hosts.len())).copied().collect()
    }

    fn generate(&self, host: Host, sink: &mut Sink) -> Result<(), Skip> {
        let mut row = host.row.clone();
        row.columns.shift_remove("source_idx");
        sink.keep_copy(Draft { row, origin: Origin::default() });
        Ok(())
    }
}
