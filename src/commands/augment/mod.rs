//! `vulsmith augment`: turns functions into a training set.

mod options;
mod recipe;
mod report;

use vulsmith_augment::{Corpus, unseen_benign_rows};
use vulsmith_data::{Destination, Exclusion, Row};

pub use options::{Count, Options, StrategyKind};
pub use recipe::{Account, Recipe};
pub(crate) use recipe::{Made, Materials};
pub use report::{Balance, Summary};

use crate::Error;
use crate::files::{Inputs, Outputs, Run};
use crate::progress::Progress;

/// Writes the new rows, then the input's, and a manifest beside them.
pub fn run(options: &Options) -> Result<Summary, Error> {
    let (recipe, files_read) = (&options.recipe, options.files_read());
    let outputs =
        Outputs::around(Destination::for_rows(options.output.clone(), &files_read)?, &files_read)?;
    let uses_model = recipe.strategy == StrategyKind::Pattern;
    let (model, model_sha256) = uses_model.then(|| recipe.patterns.load()).transpose()?.unzip();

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
    let first_idx = dataset.unused_indices().start;
    let left_out = exclusion.remove_from(&mut dataset.rows, &mut summary.dropped);

    let corpus = Corpus::new(&dataset.rows, &left_out);
    let mut fixes = corpus.fix_rows();
    if corpus.vulnerable().next().is_none() && !balance_pool.is_empty() {
        return Err(Error::Usage(
            "--balance keeps the input's class ratio, but the input has no vulnerable rows".into(),
        ));
    }
    let materials =
        Materials { corpus: &corpus, exclusion: &exclusion, model: model.as_deref(), first_idx };
    let Made { rows: generated, account } = recipe.make(materials, &progress)?;
    summary.made = account;

    let mut balancing = Vec::new();
    if !balance_pool.is_empty() {
        progress.stage("balancing");
        let mut balance =
            Balance { wanted: corpus.benign_rows_to_balance(&generated), ..Balance::default() };
        let seen = Exclusion::new(dataset.rows.iter().chain(&generated));
        balancing = unseen_benign_rows(
            &balance_pool,
            balance.wanted,
            &seen,
            &exclusion,
            recipe.seed,
            &mut balance.skipped,
        );
        summary.balance = Some(Balance { added: balancing.len(), ..balance });
    }

    progress.stage("writing");
    let mut unused_indices = first_idx + generated.len() as i64..;
    balancing.iter_mut().zip(&mut unused_indices).for_each(|(row, idx)| row.renumber(idx));
    fixes.iter_mut().zip(unused_indices).for_each(|(row, idx)| row.idx = idx);
    let mut rows: Vec<&Row> = generated.iter().chain(&balancing).collect();
    if !options.new_only {
        rows.extend(dataset.rows.iter().chain(&fixes));
        summary.fixes_added = fixes.len();
    }
    summary.rows_out = rows.len();
    summary.shortfall = summary.shortfall_from(recipe);
    let run = Run {
        command: "augment",
        seed: Some(recipe.seed),
        options,
        model_sha256,
        counts: &summary,
    };
    outputs.commit([outputs.main.stage_rows(&rows)?], &inputs, &run)?;
    let samples = generated.iter().take(options.show).map(|row| report::as_diff(row, &corpus));
    Ok(Summary { samples: samples.collect(), ..summary })
}
