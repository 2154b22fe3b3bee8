//! What `learn` takes.

use std::path::PathBuf;

use serde::Serialize;

use crate::{InputOptions, ModelOptions, NetworkOptions};

/// The options of `vulsmith learn`. Without `pairs`, it shows or tests an existing model.
#[derive(Debug, Clone, Default, Serialize, clap::Args)]
#[command(group = clap::ArgGroup::new("work").args(["pairs", "show", "test"]).multiple(true).required(true))]
pub struct Options {
    /// Files of vulnerable functions and their fixes
    #[arg(value_name = "PAIRS", requires = "output", conflicts_with = "model")]
    pub pairs: Vec<PathBuf>,

    /// Where to write the model
    #[arg(short, long, value_name = "MODEL", requires = "pairs")]
    pub output: Option<PathBuf>,

    /// Pairs to calibrate confidence and choose its floor on [default: a tenth of PAIRS]
    #[arg(long, value_name = "PAIRS", requires = "pairs")]
    pub valid: Vec<PathBuf>,

    /// Report how often the model turns these fixes back into their vulnerable functions
    #[arg(long, value_name = "PAIRS")]
    pub test: Vec<PathBuf>,

    /// Learn nothing from this set's copies, near-copies, commits and CVEs
    #[arg(long, value_name = "DATA", requires = "pairs")]
    pub exclude: Vec<PathBuf>,

    /// List the model's patterns
    #[arg(long)]
    pub show: bool,

    /// How the model is learnt.
    #[command(flatten)]
    #[serde(flatten)]
    pub tuning: Tuning,

    /// The model to show or test, and how to apply it in a test.
    #[command(flatten)]
    #[serde(flatten)]
    pub patterns: ModelOptions,

    /// How `--localizer transformer` is fine-tuned.
    #[command(flatten)]
    #[serde(flatten)]
    pub network: NetworkOptions,

    /// How inputs are read.
    #[command(flatten)]
    #[serde(flatten)]
    pub reading: InputOptions,
}

/// How a model is learnt, whatever the pairs.
#[derive(Debug, Clone, Default, Serialize, clap::Args)]
pub struct Tuning {
    /// Keep only the patterns seen in this many projects
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub min_projects: usize,

    /// How much the pairs whose `source` column is NAME count; 0 leaves them out [default: 1]
    #[arg(long, value_name = "NAME=WEIGHT", value_parser = source_weight)]
    pub source_weight: Vec<(String, f32)>,

    /// Seeds the localizer's training
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

impl Options {
    pub(super) fn files_read(&self) -> Vec<&PathBuf> {
        [&self.pairs, &self.valid, &self.test, &self.exclude].into_iter().flatten().collect()
    }
}

fn source_weight(text: &str) -> Result<(String, f32), &'static str> {
    let parsed = text
        .rsplit_once('=')
        .and_then(|(name, weight)| Some((name.to_owned(), weight.parse().ok()?)));
    parsed
        .filter(|(_, weight)| (0.0..=100.0).contains(weight))
        .ok_or("give a name, `=`, and a number from 0 to 100")
}
