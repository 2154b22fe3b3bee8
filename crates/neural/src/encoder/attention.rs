//! The layers that BERT and T5 share.

use burn::Tensor;
use burn::tensor::activation::{gelu_approximate, relu};

use super::config::{Activation, Config};
use crate::network::{Matrix, Pass};

/// One run of an encoder over windows that are padded to one length. States have a row for each
/// token of each window.
pub struct Run<'a> {
    pub pass: &'a mut Pass,
    pub config: &'a Config,
    pub windows: usize,
    pub length: usize,
    /// Added to attention's scores: it hides padding, and holds T5's positions.
    pub bias: Option<Tensor<4>>,
    /// If it is there, each layer adds how much attention each token got.
    pub attention: Option<&'a mut Vec<Matrix>>,
}

impl Run<'_> {
    /// There may be fewer queries than keys.
    pub fn attend(&mut self, query: Matrix, key: Matrix, value: Matrix) -> Matrix {
        let (windows, config, [queries, width]) = (self.windows, self.config, query.dims());
        let [query, key, value] = [query, key, value].map(|rows| {
            let length = rows.dims()[0] / windows;
            rows.reshape([windows, length, config.num_attention_heads, config.head_size()])
                .swap_dims(1, 2)
        });
        let scores = query.matmul(key.transpose());
        let shares =
            self.pass.softmax(self.bias.iter().fold(scores, |scores, bias| scores + bias.clone()));
        if let Some(attention) = &mut self.attention {
            attention.push(shares.clone().sum_dim(2).sum_dim(1).reshape([windows, self.length]));
        }
        let mixed = self.pass.dropout(shares, config.attention_dropout()).matmul(value);
        mixed.swap_dims(1, 2).reshape([queries, width])
    }

    pub fn activate(&self, input: Matrix) -> Matrix {
        match self.config.activation() {
            Activation::Gelu => self.pass.gelu(input),
            Activation::Relu => relu(input),
            Activation::GatedGelu => gelu_approximate(input),
        }
    }

    pub fn dropout(&mut self, input: Matrix) -> Matrix {
        self.pass.dropout(input, self.config.dropout())
    }
}
