//! BERT and RoBERTa, which differ only in their first position.

use super::attention::Run;
use super::config::Config;
use crate::network::{Layout, Matrix};

pub fn layout(config: &Config) -> Layout {
    let (mut layout, width, inner) =
        (Layout::default(), config.hidden_size, config.attention_size());
    layout.table("embeddings.word_embeddings", config.vocab_size, width);
    layout.table("embeddings.position_embeddings", config.positions(), width);
    layout.table("embeddings.token_type_embeddings", config.token_types(), width);
    layout.layer_norm("embeddings.LayerNorm", width);
    for layer in 0..config.num_hidden_layers {
        let name = |part| name(layer, part);
        layout.linear(&name("attention.self.query"), width, inner);
        // The key's bias raises all of a query's scores alike, so softmax cancels it.
        layout.projection(&name("attention.self.key"), width, inner);
        layout.linear(&name("attention.self.value"), width, inner);
        layout.linear(&name("attention.output.dense"), inner, width);
        layout.layer_norm(&name("attention.output.LayerNorm"), width);
        layout.linear(&name("intermediate.dense"), width, config.intermediate_size);
        layout.linear(&name("output.dense"), config.intermediate_size, width);
        layout.layer_norm(&name("output.LayerNorm"), width);
    }
    layout
}

/// With `only_first`, the last layer works out only the first token of each window.
pub fn states(run: &mut Run, ids: Vec<usize>, only_first: bool) -> Matrix {
    let config = run.config;
    // Padding may go past the last position.
    let position =
        |at: usize| (config.first_position() + at % run.length).min(config.positions() - 1);
    let embedded = run.pass.look_up("embeddings.position_embeddings", (0..ids.len()).map(position))
        + run.pass.look_up("embeddings.word_embeddings", ids)
        + run.pass.look_up("embeddings.token_type_embeddings", [0]);
    let mut states =
        run.dropout(run.pass.layer_norm("embeddings.LayerNorm", embedded, config.epsilon()));
    for layer in 0..config.num_hidden_layers {
        let [key, value] = ["attention.self.key", "attention.self.value"]
            .map(|part| run.pass.linear(&name(layer, part), states.clone()));
        if only_first && layer + 1 == config.num_hidden_layers {
            states = states.select(0, run.pass.indices((0..run.windows).map(|at| at * run.length)));
        }
        let query = run.pass.linear(&name(layer, "attention.self.query"), states.clone());
        let attended = run.attend(query / (config.head_size() as f32).sqrt(), key, value);
        states = add_and_norm(run, &name(layer, "attention.output"), attended, states);
        let widened =
            run.activate(run.pass.linear(&name(layer, "intermediate.dense"), states.clone()));
        states = add_and_norm(run, &name(layer, "output"), widened, states);
    }
    states
}

fn add_and_norm(run: &mut Run, block: &str, change: Matrix, states: Matrix) -> Matrix {
    let change = run.dropout(run.pass.linear(&format!("{block}.dense"), change));
    run.pass.layer_norm(&format!("{block}.LayerNorm"), change + states, run.config.epsilon())
}

fn name(layer: usize, part: &str) -> String {
    format!("encoder.layer.{layer}.{part}")
}
