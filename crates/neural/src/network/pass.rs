//! One run through a network, and the layers that it can apply.

use burn::Tensor;
use burn::tensor::{Int, TensorData, activation, module};
use rand::RngExt;

use super::{Matrix, Random, Weights, kernels, numbers};
use crate::Device;

/// Dropout draws this many masks, and gives one to each row. A mask for every row would cost more
/// than the layer that it follows.
const MASKS: usize = 64;

pub struct Pass {
    pub weights: Weights,
    device: burn::tensor::Device,
    /// Only training drops out.
    dropout: Option<Random>,
}

impl Pass {
    /// A pass that keeps nothing for a gradient.
    pub fn scoring(weights: &Weights) -> Self {
        Self { weights: weights.clone(), device: weights.device.burn(), dropout: None }
    }

    /// A pass that gives gradients to the inputs that require them.
    pub fn explaining(weights: &Weights) -> Self {
        let device = weights.device.burn().autodiff();
        Self { weights: weights.map(Matrix::autodiff), device, dropout: None }
    }

    /// A pass that gives gradients to its weights.
    pub fn training(weights: &Weights, random: Random) -> Self {
        let Self { weights, device, .. } = Self::explaining(weights);
        Self { weights: weights.map(Matrix::require_grad), device, dropout: Some(random) }
    }

    /// `numbers`, in rows of `width`.
    pub fn matrix(&self, numbers: Vec<f32>, width: usize) -> Matrix {
        let shape = [numbers.len() / width, width];
        Matrix::from_data(TensorData::new(numbers, shape), &self.device)
    }

    pub fn zeros(&self, shape: [usize; 2]) -> Matrix {
        Matrix::zeros(shape, &self.device)
    }

    pub fn indices(&self, indices: impl IntoIterator<Item = usize>) -> Tensor<1, Int> {
        let indices: Vec<i32> = indices.into_iter().map(|index| index as i32).collect();
        let shape = [indices.len()];
        Tensor::from_data(TensorData::new(indices, shape), &self.device)
    }

    fn weight(&self, layer: &str) -> Matrix {
        self.weights.matrices[&format!("{layer}.weight")].clone()
    }

    fn bias(&self, layer: &str) -> Option<Tensor<1>> {
        self.weights.matrices.get(&format!("{layer}.bias")).map(|bias| bias.clone().flatten(0, 1))
    }

    pub fn linear(&self, layer: &str, input: Matrix) -> Matrix {
        module::linear(input, self.weight(layer), self.bias(layer))
    }

    pub fn look_up(&self, table: &str, ids: impl IntoIterator<Item = usize>) -> Matrix {
        self.weight(table).select(0, self.indices(ids))
    }

    pub fn layer_norm(&self, layer: &str, input: Matrix, epsilon: f64) -> Matrix {
        module::layer_norm(input, self.weight(layer).flatten(0, 1), self.bias(layer), epsilon)
    }

    pub fn rms_norm(&self, layer: &str, input: Matrix, epsilon: f64) -> Matrix {
        input.clone() / (input.square().mean_dim(1) + epsilon).sqrt() * self.weight(layer)
    }

    pub fn gelu(&self, input: Matrix) -> Matrix {
        let [_, width] = input.dims();
        if self.weights.device != Device::Cpu {
            activation::gelu(input)
        } else if self.device.is_autodiff() {
            // The tangent has GELU's value and its gradient, and burn can differentiate it.
            let mut heights = numbers(input.clone());
            let slopes = kernels::gelu_tangents(&mut heights);
            input * self.matrix(slopes, width) + self.matrix(heights, width)
        } else {
            let mut values = numbers(input);
            kernels::gelu(&mut values);
            self.matrix(values, width)
        }
    }

    /// Along the last axis.
    pub fn softmax(&self, input: Tensor<4>) -> Tensor<4> {
        if self.weights.device != Device::Cpu || self.device.is_autodiff() {
            return activation::softmax(input, 3);
        }
        let (shape, mut shares) = (input.dims(), numbers(input));
        kernels::softmax(&mut shares, shape[3]);
        self.matrix(shares, shape[3]).reshape(shape)
    }

    pub fn dropout<const D: usize>(&mut self, input: Tensor<D>, rate: f32) -> Tensor<D> {
        let Some(random) = self.dropout.as_mut().filter(|_| rate > 0.0) else { return input };
        let shape = input.dims();
        let (rows, width) = (shape[..D - 1].iter().product(), shape[D - 1]);
        let draw = |_| if random.random::<f32>() < rate { 0.0 } else { 1.0 / (1.0 - rate) };
        let masks = (0..MASKS * width).map(draw).collect();
        let chosen: Vec<_> = (0..rows).map(|_| random.random_range(0..MASKS)).collect();
        input * self.matrix(masks, width).select(0, self.indices(chosen)).reshape(shape)
    }
}
