//! `vulsmith augment`: turns functions into a training set.

mod options;
mod report;

use vulsmith_augment::{
    Corpus, Generated, Oversample, Plan, Strategy, generate, unseen_benign_rows,
};
use vulsmith_data::{Destination, Exclusion, Row};

pub use options::{Count, Options, StrategyKind};
pub use report::{Balance, Summary};

use crate::Error;
use crate::files::{Inputs, Outputs, Run};
use crate::progress::Progress;

/// Writes the new rows, then the input's, and a manifest beside them.
pub fn run(options: &Options) -> Result<Summary, Error> {
    let files_read = options.files_read();
    let outputs =
        Outputs::around(Destination::for_rows(options.output.clone(), &files_read)?, &files_read)?;
    let uses_model = options.strategy == StrategyKind::Pattern;
    let (model, model_sha256) = uses_model.then(|| options.patterns.load()).transpose()?.unzip();

    let progress = Progress::new();
    progress.stage("reading");
    let mut inputs = Inputs::new(&options.reading);
    let mut dataset = inputs.read(&options.inputs)?;
    let exclusion = Exclusion::new(&inputs.read(&options.exclude)?.rows);
    let balance_pool = inputs.read(&options.balance)?.rows;
    let mut summary = Summary {
        rows_in: dataset.rows.len(),
        set_aside: inputs.set_aside(),
        ..Summary::default()
    };
    let mut unused_indices = dataset.unused_indices();
    let left_out = exclusion.remove_from(&mut dataset.rows, &mut summary.dropped);

    let corpus = Corpus::new(&dataset.rows, &left_out);
    let (mut fixes, vulnerable) = (corpus.fix_rows(), corpus.vulnerable().count());
    if vulnerable == 0 && !balance_pool.is_empty() {
        return Err(Error::Usage(
            "--balance keeps the input's class ratio, but the input has no vulnerable rows".into(),
        ));
    }
    summary.wanted = match options.count {
        Some(Count::Exactly(count)) => Some(count),
        Some(Count::All) => None,
        None => (vulnerable > 0).then_some(vulnerable),
    };

    progress.stage("generating");
    let plan = Plan {
        wanted: summary.wanted,
        per_function: options.per_function.get(),
        seed: options.seed,
    };
    let make = |strategy: &dyn Strategy| {
        generate(strategy, &corpus, &exclusion, plan, &|done| progress.advance_to(done))
    };
    let Generated { rows: mut generated, hosts_tried, skipped, rejected } = match &model {
        Some(model) => make(&options.patterns.strategy(model, options.patterns.min_confidence)),
        None => make(&Oversample),
    };
    summary = Summary {
        generated: generated.len(),
        hosts_tried,
        hosts_skipped: skipped,
        rejected,
        ..summary
    };

    let mut balancing = Vec::new();
    if !balance_pool.is_empty() {
        progress.stage("balancing");
        let benign = dataset.rows.len() - vulnerable + fixes.len();
        let mut balance = Balance {
            wanted: (generated.len() * benign + vulnerable / 2) / vulnerable,
            ..Balance::default()
        };
        let seen = Exclusion::new(dataset.rows.iter().chain(&generated));
        balancing = unseen_benign_rows(
            &balance_pool,
            balance.wanted,
            &seen,
            &exclusion,
            options.seed,
            &mut balance.skipped,
        );
        summary.balance = Some(Balance { added: balancing.len(), ..balance });
    }

    progress.stage("writing");
    generated.iter_mut().zip(&mut unused_indices).for_each(|(row, idx)| row.idx = idx);
    balancing.iter_mut().zip(&mut unused_indices).for_each(|(row, idx)| row.renumber(idx));
    fixes.iter_mut().zip(unused_indices).for_each(|(row, idx)| row.idx = idx);
    let mut rows: Vec<&Row> = generated.iter().chain(&balancing).collect();
    if !options.new_only {
        rows.extend(dataset.rows.iter().chain(&fixes));
        summary.fixes_added = fixes.len();
    }
    summary.rows_out = rows.len();
    summary.shortfall = summary.shortfall_from(options);
    let run = Run {
        command: "augment",
        seed: Some(options.seed),
        options,
        model_sha256,
        counts: &summary,
    };
    outputs.commit([outputs.main.stage_rows(&rows)?], &inputs, &run)?;
    Ok(Summary {
        samples: generated.iter().take(options.show).map(report::as_diff).collect(),
        ..summary
    })
}
