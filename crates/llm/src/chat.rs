//! What is sent, and what comes back.

use serde::Serialize;

/// Code takes more tokens than prose. This errs towards too many for the common tokenisers.
const BYTES_PER_TOKEN: usize = 3;

/// About how many tokens `bytes` of code take.
pub fn estimate_tokens(bytes: usize) -> usize {
    bytes.div_ceil(BYTES_PER_TOKEN)
}

/// One turn of a conversation.
#[derive(Debug, Clone, Serialize)]
pub struct Message {
    role: &'static str,
    /// What is said.
    pub content: String,
}

impl Message {
    /// What the user says.
    pub fn user(content: String) -> Self {
        Self { role: "user", content }
    }

    /// What the model is shown as having said.
    pub fn assistant(content: String) -> Self {
        Self { role: "assistant", content }
    }
}

/// A model's answer.
#[derive(Debug, Clone)]
pub struct Reply {
    /// Its text, which may be empty.
    pub text: String,
    /// Whether it ran into the token limit or a content filter.
    pub is_cut_off: bool,
    /// The tokens of the prompt and of the answer: the server's counts, or else estimates.
    pub(crate) tokens: [u64; 2],
}

impl Reply {
    /// Its text, without the reasoning that some models write first.
    pub fn answer(&self) -> &str {
        // Some never close the tag, and answer inside it.
        let after_reasoning = self.text.rsplit("</think>").next().unwrap_or_default();
        after_reasoning.trim_start().trim_start_matches("<think>")
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self { text, is_cut_off: false, tokens: [0, 0] }
    }
}
