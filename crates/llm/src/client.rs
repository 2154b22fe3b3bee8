//! Gets one reply, through whatever goes wrong on the way.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::gate::Gate;
use crate::response::{Trouble, read};
use crate::{Cache, Endpoint, Message, Price, Reply, Usage, estimate_tokens};

/// With the pauses below, a request is tried for about two minutes.
const MOST_ATTEMPTS: u32 = 10;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(45);

/// A server that has never replied gets fewer attempts, since its address is probably wrong.
const MOST_FIRST_ATTEMPTS: u32 = 5;

/// A server that asks for a longer wait than this has run out of quota.
const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// What a server's chat template may add to a prompt.
const TEMPLATE_TOKENS: usize = 64;

/// What to ask for, and how fast and how dearly.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The model's name.
    pub model: String,
    /// The sampling temperature.
    pub temperature: f64,
    /// The longest answer.
    pub max_tokens: usize,
    /// The longest prompt and answer together.
    pub context_tokens: usize,
    /// The most requests a minute.
    pub requests_per_minute: Option<NonZeroU32>,
    /// The most tokens a minute, counting each answer at its longest.
    pub tokens_per_minute: Option<NonZeroU32>,
    /// What tokens cost.
    pub price: Option<Price>,
    /// The most that new replies may cost.
    pub max_cost: Option<f64>,
}

impl Settings {
    /// The longest answer that fits after a prompt of so many bytes.
    pub fn room_after(&self, prompt_bytes: usize) -> usize {
        let prompt = estimate_tokens(prompt_bytes) + TEMPLATE_TOKENS;
        self.context_tokens.saturating_sub(prompt).min(self.max_tokens)
    }
}

/// Why no more requests are made.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Stop {
    /// The key is missing or wrong.
    #[error("the server refused the key ({0})")]
    Key(String),
    /// There is no such model, or no API at that address.
    #[error(
        "the server has no such model or address ({0}); check --llm, and --base-url, which usually ends in /v1"
    )]
    Address(String),
    /// The account has no credit.
    #[error("the account's quota is used up ({0})")]
    Quota(String),
    /// The server is down.
    #[error("the server does not answer ({0})")]
    Unavailable(String),
    /// Another request could pass the budget.
    #[error("another request could pass --max-cost")]
    Budget,
    /// Replies cannot be stored.
    #[error("cannot use the cache {0}")]
    Cache(String),
}

/// Why a prompt got no reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// It does not fit the model's context.
    TooLong,
    /// The server refused it, or kept failing on it.
    Unanswered,
    /// See [`Client::stop`].
    Stopped,
}

/// A model on a server. Any number of threads may use it at once.
pub struct Client {
    endpoint: Endpoint,
    settings: Settings,
    cache: Cache,
    gate: Gate,
    /// What the server has said that it does not take.
    refuses_max_tokens: AtomicBool,
    refuses_temperature: AtomicBool,
}

impl Client {
    /// A client that has made no request yet.
    pub fn new(endpoint: Endpoint, settings: Settings, cache: Cache) -> Self {
        let nothing = settings.price.map(|_| 0.0);
        let gate = Gate::new(
            settings.max_cost,
            Usage { cost: nothing, spent_now: nothing, ..Usage::default() },
        );
        Self {
            endpoint,
            settings,
            cache,
            gate,
            refuses_max_tokens: false.into(),
            refuses_temperature: false.into(),
        }
    }

    /// What it asks for.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What it has used so far.
    pub fn usage(&self) -> Usage {
        let temperature = self.refuses_temperature.load(Relaxed).then_some("refused");
        Usage { temperature, ..self.gate.lock().usage.clone() }
    }

    /// Why it makes no more requests, if it does not.
    pub fn stop(&self) -> Option<Stop> {
        self.gate.lock().stop.clone()
    }

    /// The reply to `messages`. Each `sample` of one prompt is a request of its own.
    pub fn complete(&self, messages: &[Message], sample: usize) -> Result<Reply, Failure> {
        let Settings { model, temperature, max_tokens, .. } = &self.settings;
        let request = json!([
            self.endpoint.url.completions(),
            model,
            temperature,
            max_tokens,
            messages,
            sample
        ]);
        let key = Sha256::digest(request.to_string());
        if let Some(reply) = self.cache.get(&key).map_err(|stop| self.halt(stop))? {
            self.gate.update(|state| self.count(&mut state.usage, &reply, false));
            return Ok(reply);
        }
        let reply = self.ask(messages, key[0])?;
        self.cache.put(&key, &reply).map_err(|stop| self.halt(stop))?;
        Ok(reply)
    }

    /// Asks until there is a reply or no hope of one. `jitter` keeps retries from moving in step.
    fn ask(&self, messages: &[Message], jitter: u8) -> Result<Reply, Failure> {
        let replies = || self.gate.lock().usage.replies;
        let (replies_before, mut not_before, mut attempt) = (replies(), Instant::now(), 0);
        loop {
            let sent = [&self.refuses_max_tokens, &self.refuses_temperature]
                .map(|flag| !flag.load(Relaxed));
            let (trouble, complaint, retry_after) =
                match self.attempt(messages, sent, not_before)? {
                    Ok(reply) => return Ok(reply),
                    Err(setback) => setback,
                };
            attempt += 1;
            let backoff = (FIRST_PAUSE * (1 << (attempt - 1)))
                .min(LONGEST_PAUSE)
                .mul_f64(0.75 + f64::from(jitter) / 512.0);
            let is_unreachable = replies() == 0 && !complaint.starts_with("HTTP");
            let is_last =
                attempt >= if is_unreachable { MOST_FIRST_ATTEMPTS } else { MOST_ATTEMPTS };
            match trouble {
                Trouble::Fatal(stop) => return Err(self.halt(stop)),
                Trouble::TooLong => return Err(Failure::TooLong),
                Trouble::TokenLimitName if sent[0] => self.refuses_max_tokens.store(true, Relaxed),
                Trouble::Temperature if sent[1] => self.refuses_temperature.store(true, Relaxed),
                Trouble::Refused | Trouble::TokenLimitName | Trouble::Temperature => {
                    return Err(Failure::Unanswered);
                }
                _ if retry_after > Some(LONGEST_WAIT) => {
                    return Err(self.halt(Stop::Quota(complaint)));
                }
                _ if is_last && replies() == replies_before => {
                    return Err(self.halt(Stop::Unavailable(complaint)));
                }
                _ if is_last => return Err(Failure::Unanswered),
                Trouble::RateLimit => {
                    not_before = Instant::now() + retry_after.unwrap_or(backoff);
                    self.gate
                        .update(|state| state.closed_until = state.closed_until.max(not_before));
                }
                Trouble::Passing => not_before = Instant::now() + retry_after.unwrap_or(backoff),
            }
        }
    }

    /// Makes one request, with `max_tokens` and the temperature or without.
    fn attempt(
        &self,
        messages: &[Message],
        sent: [bool; 2],
        not_before: Instant,
    ) -> Result<Result<Reply, Setback>, Failure> {
        let Settings { model, temperature, price, requests_per_minute, tokens_per_minute, .. } =
            &self.settings;
        let bytes = messages.iter().map(|message| message.content.len()).sum();
        let room = Some(self.settings.room_after(bytes))
            .filter(|&room| room > 0)
            .ok_or(Failure::TooLong)?;
        let mut body = json!({ "model": model, "messages": messages });
        body[if sent[0] { "max_tokens" } else { "max_completion_tokens" }] = room.into();
        if sent[1] {
            body["temperature"] = json!(temperature);
        }
        // No tokeniser makes more tokens than there are bytes.
        let worst_cost = price.map_or(0.0, |price| {
            price.of([bytes + TEMPLATE_TOKENS, room].map(|count| count as u64))
        });
        let share = |amount: usize, limit: &Option<NonZeroU32>| {
            limit.map_or(0.0, |limit| amount as f64 / f64::from(limit.get()))
        };
        let minutes = share(1, requests_per_minute)
            .max(share(estimate_tokens(bytes) + room, tokens_per_minute));
        self.gate
            .enter(not_before, worst_cost, Duration::from_secs_f64(60.0 * minutes))
            .map_err(|_| Failure::Stopped)?;

        let exchange = self.endpoint.post(&body.to_string());
        let may_be_billed = matches!(exchange, Err(ureq::Error::Timeout(_)));
        let outcome = exchange
            .map_err(|error| (Trouble::Passing, error.to_string(), None))
            .and_then(|exchange| {
                read(exchange.status, &exchange.body, bytes)
                    .map_err(|(trouble, complaint)| (trouble, complaint, exchange.retry_after))
            });
        self.gate.leave(worst_cost, |state| match &outcome {
            Ok(reply) => self.count(&mut state.usage, reply, true),
            Err((_, complaint, _)) => {
                state.usage.failed_requests += 1;
                state.usage.last_failure = Some(complaint.clone());
                charge(&mut state.usage, if may_be_billed { worst_cost } else { 0.0 }, true);
            }
        });
        Ok(outcome)
    }

    fn count(&self, usage: &mut Usage, reply: &Reply, is_new: bool) {
        *(if is_new { &mut usage.replies } else { &mut usage.cached_replies }) += 1;
        usage.input_tokens += reply.tokens[0];
        usage.output_tokens += reply.tokens[1];
        charge(usage, self.settings.price.map_or(0.0, |price| price.of(reply.tokens)), is_new);
    }

    fn halt(&self, stop: Stop) -> Failure {
        self.gate.update(|state| _ = state.stop.get_or_insert(stop));
        Failure::Stopped
    }
}

/// What went wrong, in the server's words, and how long it says to wait.
type Setback = (Trouble, String, Option<Duration>);

fn charge(usage: &mut Usage, amount: f64, is_new: bool) {
    usage.cost = usage.cost.map(|cost| cost + amount);
    usage.spent_now = usage.spent_now.map(|spent| if is_new { spent + amount } else { spent });
}
