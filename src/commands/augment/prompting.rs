//! The options of the LLM strategies, and running one.

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;
use vulsmith_augment::llm::{LlmStrategy, Method, Prompt, Script, Verification};
use vulsmith_augment::{Corpus, Generated, Limits, Plan, Retrieval, Status, generate};
use vulsmith_data::{Exclusion, Tally};
use vulsmith_llm::{Client, Usage};
use vulsmith_ml::Embedder;

use crate::model::probability;
use crate::progress::Progress;
use crate::{DeviceKind, EmbedderOption, Error, LlmOptions};

/// The paper's.
const TEMPERATURE: f64 = 0.5;

/// How donors are found.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum RetrieverKind {
    /// The best match in each cluster of donors; the clusters take turns
    #[default]
    Clustered,
    /// The best matches among all donors
    Flat,
    /// Any donor
    Random,
}

/// How much of a reply is checked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum VerifierKind {
    /// That the flaw survives unguarded, and both parents are there
    #[default]
    Full,
    /// Only that it parses, as in the paper; some labels will be wrong
    Syntax,
}

/// The options of `mutation`, `injection` and `extension`.
#[derive(Debug, Clone, Serialize, clap::Args)]
#[command(next_help_heading = "LLM strategies")]
pub struct Prompting {
    /// A Jinja template to use in place of the built-in prompt
    #[arg(long, value_name = "FILE")]
    pub prompt: Option<PathBuf>,

    /// How donors are found
    #[arg(long, value_enum, default_value_t)]
    pub retriever: RetrieverKind,

    /// How many clusters the donors form
    #[arg(long, value_name = "K", default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..))]
    pub clusters: u8,

    /// What the donors are clustered by.
    #[command(flatten)]
    #[serde(flatten)]
    pub embedding: EmbedderOption,

    /// The most prompts that one donor is in [default: 3, or more if there are few donors]
    #[arg(long, value_name = "K")]
    pub max_reuse: Option<NonZeroUsize>,

    /// How much of a reply is checked
    #[arg(long, value_enum, default_value_t)]
    pub verify: VerifierKind,

    /// Stop if a smaller share of the prompts gives a row
    #[arg(long, value_name = "P", default_value_t = 0.05, value_parser = probability)]
    pub min_acceptance: f64,

    /// The model and its server.
    #[command(flatten)]
    #[serde(flatten)]
    pub model: LlmOptions,
}

/// What came of asking an LLM, besides the rows.
pub(super) struct Bill {
    pub usage: Usage,
    /// Why the run ended early.
    pub stopped: Option<String>,
}

impl Prompting {
    pub(super) fn script<'e>(
        &self,
        method: Method,
        embedder: &'e dyn Embedder,
    ) -> Result<Script<'e>, Error> {
        let read = |path: &PathBuf| {
            fs::read_to_string(path)
                .map_err(|source| vulsmith_data::Error::Read { path: path.clone(), source })
        };
        let template = self
            .prompt
            .as_ref()
            .map(read)
            .transpose()?
            .unwrap_or_else(|| Prompt::built_in(method).into());
        let prompt = Prompt::new(template, method).map_err(|cause| {
            Error::Usage(format!(
                "cannot use {} as a prompt: {cause}",
                self.prompt.clone().unwrap_or_default().display()
            ))
        })?;
        let retrieval = match self.retriever {
            RetrieverKind::Clustered => Retrieval::Clustered(self.clusters.into(), embedder),
            RetrieverKind::Flat => Retrieval::Flat,
            RetrieverKind::Random => Retrieval::Random,
        };
        let (settings, max_reuse) =
            (self.model.settings(TEMPERATURE), self.max_reuse.map(NonZeroUsize::get));
        Ok(Script { method, prompt, settings, retrieval, max_reuse })
    }

    pub(super) fn run(
        &self,
        method: Method,
        device: DeviceKind,
        (corpus, exclusion): (&Corpus, &Exclusion),
        plan: Plan,
        progress: &Progress,
    ) -> Result<(Generated, Bill), Error> {
        let embedder = self.embedding.embedder(device)?;
        let script = self.script(method, &*embedder)?;
        require_flaw_lines(corpus)?;
        let client = self.model.client(script.settings.clone())?;
        let strategy = LlmStrategy {
            script: &script,
            client: &client,
            limits: Limits {
                concurrency: self.model.concurrency.into(),
                least_acceptance: self.min_acceptance,
            },
            verification: match self.verify {
                VerifierKind::Full => Verification::Full,
                VerifierKind::Syntax => Verification::Syntax,
            },
        };
        let generated =
            generate(&strategy, corpus, exclusion, plan, &|status| show(status, &client, progress));
        let usage = client.usage();
        let stopped = match client.stop().map(|stop| self.model.error_for(&stop)) {
            Some(error) if usage.replies + usage.cached_replies == 0 => return Err(error),
            Some(error) => Some(error.to_string()),
            None => generated.gave_up.then(|| reasons_for_giving_up(&generated, &usage)),
        };
        Ok((generated, Bill { usage, stopped }))
    }
}

pub(super) fn require_flaw_lines(corpus: &Corpus) -> Result<(), Error> {
    let donors = corpus.distinct_vulnerable(&mut Tally::default());
    if donors.iter().any(|donor| !donor.row.flaw_lines().is_empty()) {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "none of the {} vulnerable functions has flaw lines; give --donors a set whose rows have \
         `func_after` or `flaw_lines`, such as Big-Vul or the output of `vulsmith mine`",
        donors.len()
    )))
}

fn show(Status { fraction, accepted, rejected }: Status, client: &Client, progress: &Progress) {
    let usage = client.usage();
    let tokens = || format!("{} tokens", usage.input_tokens + usage.output_tokens);
    let cost = usage.cost.map_or_else(tokens, |cost| format!("cost {cost:.2}"));
    progress.describe(format!("{accepted} accepted, {rejected} rejected, {cost}"));
    progress.advance_to(fraction);
}

fn reasons_for_giving_up(generated: &Generated, usage: &Usage) -> String {
    let commonest = generated.rejected.iter().sorted_by_key(|&(_, count)| std::cmp::Reverse(count));
    let mut reasons = commonest
        .map(|(reason, count)| format!("{reason} {count}"))
        .chain(usage.last_failure.clone());
    format!(
        "nearly no reply was accepted ({}); try another model, or lower --min-acceptance",
        reasons.join(", ")
    )
}
