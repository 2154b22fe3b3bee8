//! Choosing an LLM, and what may be spent on it.

use std::env;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use serde::Serialize;
use vulsmith_llm::{BaseUrl, Cache, Client, Endpoint, Price, Settings, Stop};

use crate::Error;

const BASE_URL_VARIABLE: &str = "OPENAI_BASE_URL";

/// The options of everything that calls an LLM.
#[derive(Debug, Clone, Serialize, clap::Args)]
#[command(next_help_heading = "LLM")]
pub struct LlmOptions {
    /// The model, as its server names it
    #[arg(long, value_name = "NAME")]
    pub llm: Option<String>,

    /// The OpenAI-compatible server that code is sent to, such as http://localhost:8080/v1
    /// [default: $OPENAI_BASE_URL]
    #[arg(long, value_name = "URL")]
    pub base_url: Option<BaseUrl>,

    /// The environment variable that holds the key
    #[arg(long, value_name = "NAME", default_value = "OPENAI_API_KEY")]
    #[serde(skip)]
    pub key_variable: String,

    /// How many requests may be in flight
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u16).range(1..=1024))]
    pub concurrency: u16,

    /// Where replies are stored [default: `vulsmith` in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,

    /// The sampling temperature [default: 0.5 to generate, 0 to detect]
    #[arg(long, value_name = "T", value_parser = amount)]
    pub temperature: Option<f64>,

    /// The longest answer
    #[arg(long, value_name = "N", default_value = "4096")]
    pub max_tokens: NonZeroU32,

    /// The model's context; longer prompts and answers are not asked for
    #[arg(long, value_name = "N", default_value = "32768")]
    pub context_tokens: NonZeroU32,

    /// How long to wait for one reply
    #[arg(long, value_name = "SECONDS", default_value = "600")]
    pub timeout: NonZeroU32,

    /// The most requests a minute
    #[arg(long, value_name = "N")]
    pub requests_per_minute: Option<NonZeroU32>,

    /// The most tokens a minute
    #[arg(long, value_name = "N")]
    pub tokens_per_minute: Option<NonZeroU32>,

    /// What a million input and output tokens cost
    #[arg(long, value_name = "IN,OUT")]
    pub price: Option<Price>,

    /// Stop before this run can spend more than this; stored replies are free
    #[arg(long, value_name = "AMOUNT", requires = "price", value_parser = amount)]
    pub max_cost: Option<f64>,
}

impl Default for LlmOptions {
    fn default() -> Self {
        crate::cli::defaults()
    }
}

impl LlmOptions {
    /// What to ask for, at `usual_temperature` unless another is given.
    pub(crate) fn settings(&self, usual_temperature: f64) -> Settings {
        Settings {
            model: self.llm.clone().unwrap_or_default(),
            temperature: self.temperature.unwrap_or(usual_temperature),
            max_tokens: self.max_tokens.get() as usize,
            context_tokens: self.context_tokens.get() as usize,
            requests_per_minute: self.requests_per_minute,
            tokens_per_minute: self.tokens_per_minute,
            price: self.price,
            max_cost: self.max_cost,
        }
    }

    /// A client for `settings`. There is no default server, since code is sent to it.
    pub(crate) fn client(&self, settings: Settings) -> Result<Client, Error> {
        if settings.model.is_empty() {
            return Err(Error::usage("name the model with --llm"));
        }
        let url = match (&self.base_url, env::var(BASE_URL_VARIABLE)) {
            (Some(url), _) => url.clone(),
            (None, Ok(url)) => url
                .parse()
                .map_err(|advice| Error::Usage(format!("{BASE_URL_VARIABLE}: {advice}")))?,
            (None, Err(_)) => {
                return Err(Error::Usage(format!(
                    "say where your code may be sent, with --base-url or {BASE_URL_VARIABLE}: for example \
                     https://api.openai.com/v1, or http://localhost:11434/v1 for Ollama"
                )));
            }
        };
        let folder = self.cache.clone().or_else(|| Some(dirs::cache_dir()?.join("vulsmith")));
        let cache = Cache::open(
            &folder.ok_or_else(|| Error::usage("there is no home folder; give --cache"))?,
        );
        let endpoint = Endpoint::new(
            url,
            env::var(&self.key_variable).ok(),
            Duration::from_secs(self.timeout.get().into()),
        );
        Ok(Client::new(endpoint, settings, cache.map_err(Error::usage)?))
    }

    /// `stop` as an error: a fault in the options, or else a run to resume.
    pub(crate) fn error_for(&self, stop: &Stop) -> Error {
        match stop {
            Stop::Key(_) => Error::Usage(format!("{stop}; check ${}", self.key_variable)),
            Stop::Address(_) => Error::usage(stop),
            _ => Error::Failed(format!(
                "{stop}; the replies so far are stored, so running again resumes"
            )),
        }
    }
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|amount| (0.0..1e12).contains(amount))
        .ok_or("give a number, 0 or more")
}
