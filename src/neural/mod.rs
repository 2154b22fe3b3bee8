//! The options of the neural models. Every build has them; one without the feature `neural` answers
//! them by saying how to get it.

#[cfg(not(feature = "neural"))]
mod absent;
#[cfg(feature = "neural")]
mod present;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use vulsmith_detect::{self as detect, Detector, Examples, Scorer};
use vulsmith_ml::{Embedder, TfIdf};

#[cfg(not(feature = "neural"))]
pub(crate) use self::absent::*;
#[cfg(feature = "neural")]
pub(crate) use self::present::*;
use crate::progress::Progress;
use crate::{Context, Error, Interrupt};

/// The neural detectors.
#[derive(Clone, Copy)]
pub(crate) enum Network {
    Devign,
    Reveal,
    Transformer,
}

/// Stands for a detector that cannot run here, and says why when it is used.
pub(crate) struct Unavailable(pub String);

impl Detector for Unavailable {
    fn kind(&self) -> &'static str {
        "unavailable"
    }

    fn featurise(&self, _: &[&str]) {}

    fn fit(&self, _: &Examples, _: u64) -> Result<Box<dyn Scorer>, detect::Error> {
        self.load(&[])
    }

    fn load(&self, _: &[u8]) -> Result<Box<dyn Scorer>, detect::Error> {
        Err(detect::Error::Setup(self.0.clone()))
    }
}

/// Where a network runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum DeviceKind {
    /// The processor's cores
    #[default]
    Cpu,
    /// The first NVIDIA GPU
    Cuda,
}

/// How any network is trained.
#[derive(Debug, Clone, Serialize, clap::Args)]
#[command(next_help_heading = "Neural networks")]
pub struct NetworkOptions {
    /// The RoBERTa, BERT or T5 model to fine-tune: a name on Hugging Face, or a folder
    #[arg(long, value_name = "NAME", default_value = "microsoft/codebert-base")]
    pub encoder: String,

    /// The most tokens that the encoder reads at once; a longer function takes several windows
    #[arg(long, value_name = "N", default_value_t = WINDOW, value_parser = clap::value_parser!(u16).range(16..))]
    pub window: u16,

    /// The most passes over the data [default: 50 for a graph network, 10 for an encoder]
    #[arg(long, value_name = "N")]
    pub epochs: Option<NonZeroUsize>,

    /// Stop after this many epochs that are worse than the best [default: 5, or 3 for an encoder]
    #[arg(long, value_name = "N")]
    pub patience: Option<NonZeroUsize>,

    /// The functions in one step [default: 128, or 16 for an encoder]
    #[arg(long, value_name = "N")]
    pub batch_size: Option<NonZeroUsize>,

    /// Adam's rate [default: 1e-4, or 2e-5 for an encoder]
    #[arg(long, value_name = "RATE", value_parser = positive)]
    pub learning_rate: Option<f64>,

    /// Save training here after each epoch; the same command then resumes it
    #[arg(long, value_name = "DIR")]
    pub checkpoints: Option<PathBuf>,
}

/// What a neural detector is trained to do.
#[derive(Debug, Clone, Serialize, clap::Args)]
#[command(next_help_heading = "Neural networks")]
pub struct LossOptions {
    /// How much more a vulnerable function counts than a benign one
    #[arg(long, value_name = "W", default_value_t = 1.0, value_parser = positive)]
    pub class_weight: f64,

    /// Add PrimeVul's class-aware contrastive loss to the transformer's, with this weight
    #[arg(long, value_name = "W", value_parser = positive)]
    pub contrastive: Option<f64>,
}

/// What turns functions into vectors.
#[derive(Debug, Clone, Default, Serialize, clap::Args)]
pub struct EmbedderOption {
    /// Compare functions by this encoder's vectors: a name on Hugging Face, or a folder [default: TF-IDF]
    #[arg(long, value_name = "NAME", help_heading = "Neural networks")]
    pub embedder: Option<String>,
}

impl EmbedderOption {
    pub(crate) fn embedder(&self, device: DeviceKind) -> Result<Box<dyn Embedder>, Error> {
        match &self.embedder {
            Some(name) => embedder(name, device),
            None => Ok(Box::new(TfIdf { terms: vulsmith_code::terms })),
        }
    }
}

/// The papers' limit.
const WINDOW: u16 = 512;

impl Default for NetworkOptions {
    fn default() -> Self {
        crate::cli::defaults()
    }
}

impl Default for LossOptions {
    fn default() -> Self {
        crate::cli::defaults()
    }
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&value: &f64| value > 0.0 && value.is_finite())
        .ok_or("give a number above 0")
}

/// One epoch of a run. Numbers start again from 1 for ReVeal's second stage.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Epoch {
    /// Its number.
    pub epoch: usize,
    /// Its mean loss.
    pub loss: f64,
    /// A detector's PR-AUC, or how often a localizer names the right statement.
    pub validation: Option<f64>,
}

/// Shows training on a progress bar, and remembers its epochs.
#[derive(Clone, Default)]
pub(crate) struct Watcher {
    #[cfg_attr(not(feature = "neural"), expect(dead_code, reason = "nothing trains"))]
    progress: Option<Progress>,
    pub interrupt: Interrupt,
    epochs: Arc<Mutex<Vec<Epoch>>>,
}

impl Watcher {
    pub fn new(progress: &Progress) -> Self {
        Self {
            progress: Some(progress.clone()),
            interrupt: progress.interrupt.clone(),
            ..Self::default()
        }
    }

    /// One that shows nothing.
    pub fn unseen(context: &Context) -> Self {
        Self { interrupt: context.interrupt.clone(), ..Self::default() }
    }

    pub fn epochs(&self) -> Vec<Epoch> {
        self.epochs.lock().map(|epochs| epochs.clone()).unwrap_or_default()
    }
}
