//! `vulsmith experiment`: finds out whether added rows help a detector.
//!
//! The `design` names the data, which the `setting` clears of leaks. Each arm makes a `batch`
//! of rows for each size and seed, the `grid` trains every detector on every batch, and the
//! `report` judges the scores. The `store` keeps whatever is finished.

mod batch;
mod design;
mod exam;
mod grid;
mod held_out;
mod patterns;
mod report;
mod samples;
mod script;
mod setting;
mod store;
mod summary;

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use itertools::Itertools;
use serde::Serialize;
use vulsmith_data::Destination;

use self::design::{Arm, Design};
use self::grid::Grid;
use self::patterns::Learnt;
use self::report::Findings;
use self::setting::Setting;
use self::store::{Store, unwritable};
pub use self::summary::{Counts, Seconds, Summary};
use crate::files::{Inputs, Outputs, Run};
use crate::progress::Progress;
use crate::{Error, InputOptions};

/// The options of `vulsmith experiment`.
#[derive(Debug, Clone, Serialize, clap::Args)]
pub struct Options {
    /// Names the data, the arms, the detectors and the seeds
    #[arg(value_name = "FILE.toml")]
    pub file: PathBuf,

    /// The folder for the report. It keeps finished work, so a second run does only what is new
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,

    /// The folder that the file's data is in [default: the file's own]
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,

    /// Report on the validation rows, to choose between arms without seeing a test result
    #[arg(long)]
    pub rehearse: bool,

    /// How inputs are read.
    #[command(flatten)]
    #[serde(flatten)]
    pub reading: InputOptions,
}

/// Runs the cells that are not finished, and writes the report.
pub fn run(options: &Options) -> Result<Summary, Error> {
    let design = Design::read(&options.file, options.data.as_deref())?;
    let (progress, mut clock) = (Progress::new(), Instant::now());
    let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs();

    progress.stage("reading and excluding");
    let mut inputs = Inputs::new(&options.reading);
    inputs.intake.sources.push(design.source.clone());
    let setting = Setting::prepare(&design, &mut inputs)?;

    let papers = setting.exam.papers(options.rehearse);
    if let Some(paper) = papers.iter().find(|paper| !paper.allows(design.measure)) {
        return Err(Error::usage(format!("{} has no pairs, which `measure` needs", paper.name)));
    }

    fs::create_dir_all(&options.output).map_err(unwritable(&options.output))?;
    let files_read = inputs.intake.sources.iter().map(|it| PathBuf::from(&it.file)).collect_vec();
    let file = |name| Destination::new(options.output.join(name), &files_read.iter().collect_vec());
    let (markdown, json) = (file("report.md")?, file("report.json")?);
    let outputs = Outputs {
        main: file("report.html")?,
        manifest: file("manifest.json")?,
        invalid: file("invalid.jsonl")?,
    };
    let store = Store::open(&options.output)?;
    let preparing = lap();

    let needs_patterns = design.arms.iter().any(Arm::needs_patterns);
    let learnt =
        needs_patterns.then(|| Learnt::of(&design, &setting, &store, &progress)).transpose()?;
    let learning_patterns = lap();

    let grid = Grid { design: &design, setting: &setting, store: &store, progress: &progress };
    let entries = grid.entries(learnt.as_ref())?;
    let making_rows = lap();

    let runs = options.output.join("runs");
    let columns: Vec<_> =
        design.detectors.iter().map(|it| grid.column(it, &entries, &runs)).try_collect()?;
    let training = lap();

    progress.stage("judging");
    let findings = Findings::of(&grid, &entries, &columns, learnt.as_ref(), options.rehearse)?;
    let counts = Counts::of(&findings, &entries, inputs.set_aside());
    let staged = [
        outputs.main.stage_bytes(findings.to_html().as_bytes())?,
        markdown.stage_bytes(findings.to_markdown().as_bytes())?,
        json.stage_bytes(findings.to_json().as_bytes())?,
    ];
    let run =
        Run { command: "experiment", seed: None, options, model_sha256: None, counts: &counts };
    outputs.commit(staged, &inputs, &run)?;
    Ok(Summary {
        counts,
        trained_now: columns.iter().map(|column| column.trained).sum(),
        seconds: Seconds { preparing, learning_patterns, making_rows, training, judging: lap() },
        report: outputs.main.path().to_owned(),
        verdicts: findings.to_text(),
        first_failure: findings.failures.first().map(ToString::to_string),
    })
}
