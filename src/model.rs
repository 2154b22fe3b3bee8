//! Choosing a pattern model and its localizer.

use std::path::PathBuf;
use std::sync::LazyLock;

use serde::Serialize;
use vulsmith_augment::PatternStrategy;
use vulsmith_data::sha256;
use vulsmith_patterns::{Getafix, Localizer, Model};

use crate::context::Hashed;
use crate::neural::stored_localizer;
use crate::{Context, DeviceKind, Error};

static BUILT_IN_SHA256: LazyLock<String> = LazyLock::new(|| sha256(Model::BUILT_IN_BYTES));

/// What ranks a function's candidate edits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LocalizerKind {
    /// The model's own: from tokens, structure and data flow, unless it has a transformer
    #[default]
    Learned,
    /// An encoder that `learn` fine-tunes to choose the statement, as in VulGen
    Transformer,
    /// Each pattern's prevalence and specialization alone (the Getafix baseline)
    None,
}

/// The options that `augment` and `learn` share.
#[derive(Debug, Clone, Default, Serialize, clap::Args)]
#[command(next_help_heading = "Patterns")]
pub struct ModelOptions {
    /// A model from `vulsmith learn` [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,

    /// What ranks a function's candidate edits
    #[arg(long, value_enum, default_value_t)]
    pub localizer: LocalizerKind,

    /// Abstain below this confidence; 0 also allows edits whose flaw the data flow does not show
    /// [default: the model's floor]
    #[arg(long, value_name = "P", value_parser = probability)]
    pub min_confidence: Option<f64>,

    /// Where an encoder runs
    #[arg(long, value_enum, default_value_t, help_heading = "Neural networks")]
    pub device: DeviceKind,
}

impl ModelOptions {
    /// The model, and the SHA-256 of its file.
    pub(crate) fn load(&self, context: &Context) -> Result<Hashed<Model>, Error> {
        let (model, sha256) = self.read(context)?;
        self.check(&model)?;
        Ok((model, sha256))
    }

    /// Fails if `model` lacks the localizer that is asked for.
    pub(crate) fn check(&self, model: &Model) -> Result<(), Error> {
        if self.localizer == LocalizerKind::Transformer && model.by_statement.is_none() {
            return Err(Error::usage(
                "the model has no transformer; give --model one from `vulsmith learn --localizer transformer`",
            ));
        }
        Ok(())
    }

    fn read(&self, context: &Context) -> Result<Hashed<Model>, Error> {
        let Some(path) = &self.model else {
            return Ok((Model::built_in().clone(), BUILT_IN_SHA256.clone()));
        };
        let load = |bytes: &[u8]| stored_localizer(bytes, self.device).map_err(|it| it.to_string());
        context.patterns.get(path, |bytes| {
            Model::read(bytes, load).map_err(|source| Error::Model { path: path.clone(), source })
        })
    }

    /// The strategy that applies `model` with this localizer and `min_confidence`.
    pub(crate) fn strategy<'m>(
        &self,
        model: &'m Model,
        min_confidence: Option<f64>,
    ) -> PatternStrategy<'m> {
        let localizer: &dyn Localizer = match self.localizer {
            LocalizerKind::Learned | LocalizerKind::Transformer => model.own_localizer(),
            LocalizerKind::None => &Getafix,
        };
        PatternStrategy::new(&model.catalogue, localizer, min_confidence)
    }
}

pub(crate) fn probability(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("give a number from 0 to 1")
}
