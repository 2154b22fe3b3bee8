//! T5's encoder.

use itertools::Itertools;

use super::attention::Run;
use super::config::{Activation, Config};
use crate::network::{Layout, Matrix};

const POSITIONS: &str = "encoder.block.0.layer.0.SelfAttention.relative_attention_bias";
const INPUTS: [&str; 3] = ["0.SelfAttention.q", "0.SelfAttention.k", "0.SelfAttention.v"];

pub fn layout(config: &Config) -> Layout {
    let (mut layout, width, inner) =
        (Layout::default(), config.hidden_size, config.attention_size());
    layout.table("shared", config.vocab_size, width);
    layout.table(POSITIONS, config.buckets(), config.num_attention_heads);
    for block in 0..config.num_hidden_layers {
        let name = |part| name(block, part);
        layout.rms_norm(&name("0.layer_norm"), width);
        INPUTS.iter().for_each(|part| layout.projection(&name(part), width, inner));
        layout.projection(&name("0.SelfAttention.o"), inner, width);
        layout.rms_norm(&name("1.layer_norm"), width);
        for part in widenings(config) {
            layout.projection(&name(part), width, config.intermediate_size);
        }
        layout.projection(&name("1.DenseReluDense.wo"), config.intermediate_size, width);
    }
    layout.rms_norm("encoder.final_layer_norm", width);
    layout
}

pub fn states(run: &mut Run, ids: Vec<usize>) -> Matrix {
    let (config, length) = (run.config, run.length);
    let buckets =
        (0..2 * length).map(|at| bucket(config, at as isize - length as isize)).collect_vec();
    let pairs = (0..length).cartesian_product(0..length);
    let positions =
        run.pass.look_up(POSITIONS, pairs.map(|(query, key)| buckets[length + key - query]));
    let positions = positions.transpose().reshape([1, config.num_attention_heads, length, length]);
    run.bias =
        Some(run.bias.take().into_iter().fold(positions, |positions, padding| positions + padding));

    let mut states = run.dropout(run.pass.look_up("shared", ids));
    for block in 0..config.num_hidden_layers {
        let name = |part| name(block, part);
        let normed = run.pass.rms_norm(&name("0.layer_norm"), states.clone(), config.epsilon());
        let [query, key, value] = INPUTS.map(|part| run.pass.linear(&name(part), normed.clone()));
        let attended = run.attend(query, key, value);
        states = states + run.dropout(run.pass.linear(&name("0.SelfAttention.o"), attended));

        let normed = run.pass.rms_norm(&name("1.layer_norm"), states.clone(), config.epsilon());
        let widen = |part| run.pass.linear(&name(part), normed.clone());
        let (first, gates) = (widenings(config)[0], &widenings(config)[1..]);
        let widened = gates.iter().fold(run.activate(widen(first)), |sum, gate| sum * widen(gate));
        let widened = run.dropout(widened);
        states = states + run.dropout(run.pass.linear(&name("1.DenseReluDense.wo"), widened));
    }
    run.dropout(run.pass.rms_norm("encoder.final_layer_norm", states, config.epsilon()))
}

/// The projection that is activated, and any that multiplies the result.
fn widenings(config: &Config) -> &'static [&'static str] {
    match config.activation() {
        Activation::GatedGelu => &["1.DenseReluDense.wi_0", "1.DenseReluDense.wi_1"],
        Activation::Gelu | Activation::Relu => &["1.DenseReluDense.wi"],
    }
}

/// Each direction has half the buckets: one for each near offset, then ever wider ones.
fn bucket(config: &Config, offset: isize) -> usize {
    let (half, distance) = (config.buckets() / 2, offset.unsigned_abs());
    let near = half / 2;
    let log = |distance: usize| (distance as f32 / near as f32).ln();
    let far = || {
        near.saturating_add(
            (log(distance) / log(config.farthest()) * (half - near) as f32) as usize,
        )
    };
    usize::from(offset > 0) * half + if distance < near { distance } else { far().min(half - 1) }
}

fn name(block: usize, part: &str) -> String {
    format!("encoder.block.{block}.layer.{part}")
}
