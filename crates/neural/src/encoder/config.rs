//! An encoder's shape, from Hugging Face's `config.json`.

use serde::{Deserialize, Serialize};

/// No real model comes near, and below this no product of two sizes overflows.
const LARGEST_SIZE: usize = 1 << 24;
const MOST_LAYERS: usize = 256;

/// T5 has no limit of its own, and was trained on this many tokens.
const T5_POSITIONS: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Architecture {
    Bert,
    #[serde(alias = "xlm-roberta")]
    Roberta,
    T5,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Activation {
    Gelu,
    Relu,
    GatedGelu,
}

/// Each field has BERT's name, and T5's as an alias. The defaults are those of `transformers`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Config {
    pub model_type: Architecture,
    pub vocab_size: usize,
    #[serde(alias = "d_model")]
    pub hidden_size: usize,
    #[serde(alias = "d_ff")]
    pub intermediate_size: usize,
    #[serde(alias = "num_layers")]
    pub num_hidden_layers: usize,
    #[serde(alias = "num_heads")]
    pub num_attention_heads: usize,
    #[serde(alias = "layer_norm_epsilon")]
    layer_norm_eps: Option<f64>,
    #[serde(alias = "feed_forward_proj")]
    hidden_act: Option<Activation>,
    #[serde(alias = "dropout_rate")]
    hidden_dropout_prob: Option<f32>,
    attention_probs_dropout_prob: Option<f32>,
    position_embedding_type: Option<String>,
    max_position_embeddings: Option<usize>,
    type_vocab_size: Option<usize>,
    pad_token_id: Option<usize>,
    d_kv: Option<usize>,
    relative_attention_num_buckets: Option<usize>,
    relative_attention_max_distance: Option<usize>,
}

impl Config {
    /// Fails unless a network of this shape can run.
    pub fn check(&self) -> Result<(), &'static str> {
        let sizes =
            [self.vocab_size, self.hidden_size, self.intermediate_size, self.num_attention_heads];
        let is_size = |size: &usize| (1..LARGEST_SIZE).contains(size);
        let is_possible = sizes.iter().all(is_size)
            && [self.head_size(), self.positions(), self.token_types(), self.buckets()]
                .iter()
                .all(is_size)
            && is_size(&self.attention_size())
            && (1..=MOST_LAYERS).contains(&self.num_hidden_layers)
            && self.buckets() >= 4
            && [self.dropout(), self.attention_dropout()]
                .iter()
                .all(|rate| (0.0..1.0).contains(rate));
        if !is_possible {
            Err("its sizes are impossible")
        } else if self.position_embedding_type.as_ref().is_some_and(|kind| kind != "absolute") {
            Err("only absolute position embeddings are supported")
        } else if self.activation() == Activation::GatedGelu && self.model_type != Architecture::T5
        {
            Err("only T5 has gated activations")
        } else {
            Ok(())
        }
    }

    pub fn activation(&self) -> Activation {
        self.hidden_act.unwrap_or(if self.model_type == Architecture::T5 {
            Activation::Relu
        } else {
            Activation::Gelu
        })
    }

    pub fn head_size(&self) -> usize {
        self.d_kv.unwrap_or(self.hidden_size / self.num_attention_heads)
    }

    pub fn attention_size(&self) -> usize {
        self.head_size() * self.num_attention_heads
    }

    pub fn epsilon(&self) -> f64 {
        self.layer_norm_eps.unwrap_or(if self.model_type == Architecture::T5 {
            1e-6
        } else {
            1e-12
        })
    }

    pub fn dropout(&self) -> f32 {
        self.hidden_dropout_prob.unwrap_or(0.1)
    }

    pub fn attention_dropout(&self) -> f32 {
        self.attention_probs_dropout_prob.unwrap_or(self.dropout())
    }

    pub fn positions(&self) -> usize {
        self.max_position_embeddings.unwrap_or(T5_POSITIONS)
    }

    /// RoBERTa counts positions from after its padding id.
    pub fn first_position(&self) -> usize {
        let after_padding = self.pad_token_id.unwrap_or(1).saturating_add(1);
        if self.model_type == Architecture::Roberta { after_padding } else { 0 }
    }

    pub fn token_types(&self) -> usize {
        self.type_vocab_size.unwrap_or(2)
    }

    pub fn buckets(&self) -> usize {
        self.relative_attention_num_buckets.unwrap_or(32)
    }

    pub fn farthest(&self) -> usize {
        self.relative_attention_max_distance.unwrap_or(128)
    }
}
