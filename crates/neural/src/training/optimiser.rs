//! Gradients, and Adam over every parameter.

use burn::Tensor;
use burn::optim::decay::WeightDecayConfig;
use burn::optim::{AdamConfig, AdamState, AdaptiveMomentumState, Optimizer};
use itertools::{Itertools, izip};

use super::Schedule;
use crate::network::{Matrix, Weights, numbers};

/// PyTorch's.
const EPSILON: f32 = 1e-8;

/// The slope of a loss along each parameter.
pub struct Gradient(pub Weights);

impl Gradient {
    pub fn of(loss: &Tensor<1>, weights: &Weights) -> Self {
        let mut slopes = loss.backward();
        Self(weights.map(|matrix| {
            let slope = matrix.grad_remove(&mut slopes);
            slope.unwrap_or_else(|| matrix.without_autodiff().zeros_like())
        }))
    }

    pub fn plus(self, other: Self) -> Self {
        let Weights { device, matrices } = self.0;
        let pairs = matrices.into_iter().zip(other.0.matrices.into_values()).collect();
        let sums = device.map(pairs, |((name, a), b)| (name, a + b));
        Self(Weights { device, matrices: sums.into_iter().collect() })
    }

    fn length(&self) -> f32 {
        let slopes = self.0.matrices.values().cloned().collect();
        let squares = self.0.device.map(slopes, |slope: Matrix| slope.square().sum());
        numbers(Tensor::cat(squares, 0)).iter().sum::<f32>().sqrt()
    }
}

pub struct Optimiser {
    pub weights: Weights,
    /// The running means of each slope, and of its square.
    pub moments: [Weights; 2],
}

impl Optimiser {
    pub fn new(weights: Weights) -> Self {
        Self { moments: [(); 2].map(|()| weights.map(|matrix| matrix.zeros_like())), weights }
    }

    /// Takes the step after `done` of `all`.
    pub fn step(&mut self, gradient: Gradient, schedule: &Schedule, done: usize, all: usize) {
        let decay =
            (schedule.weight_decay > 0.0).then(|| WeightDecayConfig::new(schedule.weight_decay));
        let adam = AdamConfig::new().with_epsilon(EPSILON).with_weight_decay(decay).build();
        let shrink =
            schedule.clip.map(|clip| clip / gradient.length()).filter(|&shrink| shrink < 1.0);

        // Each tensor is moved out and back, so that burn can change it in place.
        let Self { weights, moments: [first, second] } = self;
        let take = |weights: &mut Weights| std::mem::take(&mut weights.matrices).into_values();
        let parts =
            izip!(gradient.0.matrices, take(weights), take(first), take(second)).collect_vec();
        let stepped = weights.device.map(parts, |((name, slope), weight, moment_1, moment_2)| {
            let slope = shrink.into_iter().fold(slope, |slope, shrink| slope * shrink);
            let state = AdamState::new(AdaptiveMomentumState::new(done, moment_1, moment_2));
            let (weight, state) = adam.step(schedule.rate(done, all), weight, slope, Some(state));
            (name, weight, state.expect("Adam has a state").momentum)
        });
        for (name, weight, momentum) in stepped {
            first.matrices.insert(name.clone(), momentum.moment_1);
            second.matrices.insert(name.clone(), momentum.moment_2);
            weights.matrices.insert(name, weight);
        }
    }
}
