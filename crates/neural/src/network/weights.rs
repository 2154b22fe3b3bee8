//! A network's parameters: their names and shapes, their stored values, and their tensors.

use std::collections::BTreeMap;

use burn::tensor::TensorData;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::{Matrix, Random, numbers};
use crate::{Device, Error};

/// What a parameter is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Multiplies from the right: inputs by outputs. PyTorch stores its transpose.
    Projection,
    /// Has a row to look up for each id.
    Table,
    /// One row, which is added or multiplied.
    Row,
}

pub struct Part {
    pub name: String,
    pub shape: [usize; 2],
    pub role: Role,
}

/// The parameters that a network needs, named as PyTorch would.
#[derive(Default)]
pub struct Layout(pub Vec<Part>);

/// Parameters as they are stored.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Values(pub BTreeMap<String, Vec<f32>>);

/// Parameters on a device. A clone shares their memory.
#[derive(Clone)]
pub struct Weights {
    pub device: Device,
    pub matrices: BTreeMap<String, Matrix>,
}

impl Layout {
    pub fn linear(&mut self, name: &str, inputs: usize, outputs: usize) {
        self.projection(name, inputs, outputs);
        self.add(name, "bias", [1, outputs], Role::Row);
    }

    /// A linear layer with no bias.
    pub fn projection(&mut self, name: &str, inputs: usize, outputs: usize) {
        self.add(name, "weight", [inputs, outputs], Role::Projection);
    }

    pub fn table(&mut self, name: &str, ids: usize, width: usize) {
        self.add(name, "weight", [ids, width], Role::Table);
    }

    pub fn layer_norm(&mut self, name: &str, width: usize) {
        self.rms_norm(name, width);
        self.add(name, "bias", [1, width], Role::Row);
    }

    pub fn rms_norm(&mut self, name: &str, width: usize) {
        self.add(name, "weight", [1, width], Role::Row);
    }

    fn add(&mut self, name: &str, suffix: &str, shape: [usize; 2], role: Role) {
        self.0.push(Part { name: format!("{name}.{suffix}"), shape, role });
    }

    /// `values`, with a start for each linear layer that they lack: Glorot's, and no bias.
    pub fn complete(&self, mut values: Values, mut random: Random) -> Values {
        for &Part { ref name, shape: [rows, columns], role } in &self.0 {
            let limit =
                if role == Role::Row { 0.0 } else { (6.0 / (rows + columns) as f32).sqrt() };
            let draw = |_| random.random_range(-1.0..1.0_f32) * limit;
            values.0.entry(name.clone()).or_insert_with(|| (0..rows * columns).map(draw).collect());
        }
        values
    }

    /// Puts `values` on `device`, if they are what this layout needs.
    pub fn place(&self, mut values: Values, device: Device) -> Result<Weights, Error> {
        let place = |&Part { ref name, shape: [rows, columns], .. }: &Part| {
            let is_sound = |numbers: &Vec<f32>| {
                numbers.len() == rows * columns && numbers.iter().all(|number| number.is_finite())
            };
            let numbers = values.0.remove(name).filter(is_sound).ok_or(Error::Damaged)?;
            let data = TensorData::new(numbers, [rows, columns]);
            Ok((name.clone(), Matrix::from_data(data, &device.burn())))
        };
        Ok(Weights { device, matrices: self.0.iter().map(place).collect::<Result<_, _>>()? })
    }
}

impl Weights {
    pub fn values(&self) -> Values {
        let stored = |(name, matrix): (&String, &Matrix)| (name.clone(), numbers(matrix.clone()));
        Values(self.matrices.iter().map(stored).collect())
    }

    /// The same names, with what `change` makes of each matrix.
    pub fn map(&self, mut change: impl FnMut(Matrix) -> Matrix) -> Self {
        let changed =
            self.matrices.iter().map(|(name, matrix)| (name.clone(), change(matrix.clone())));
        Self { device: self.device, matrices: changed.collect() }
    }
}
