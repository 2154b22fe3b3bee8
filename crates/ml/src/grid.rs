//! VulScribeR's measure of diversity: entropy over a grid on the three main axes.

use itertools::Itertools;

use crate::Vectors;

const AXES: usize = 3;
const BINS: usize = 10;

/// The cell of each vector in a 10×10×10 grid over the principal components of them all.
#[derive(Debug)]
pub struct Grid(Vec<usize>);

impl Grid {
    /// Fits the axes and the bins, and places `vectors`.
    pub fn of(mut vectors: Vectors) -> Self {
        let mean = vectors.column_mean();
        vectors.column_iter_mut().for_each(|mut vector| vector -= &mean);
        let scatter = (&vectors * vectors.transpose()).cast::<f64>().symmetric_eigen();
        let variance = |axis: &usize| scatter.eigenvalues[*axis];
        let main_axes =
            (0..vectors.nrows()).k_largest_by(AXES, |a, b| variance(a).total_cmp(&variance(b)));
        let mut cells = vec![0; vectors.ncols()];
        for axis in main_axes {
            let along =
                vectors.tr_mul(&scatter.eigenvectors.column(axis).into_owned().cast::<f32>());
            let (least, range) = (along.min(), along.max() - along.min());
            for (cell, position) in cells.iter_mut().zip(&along) {
                // A range of zero gives NaN, which becomes the first bin.
                let bin = ((position - least) / range * BINS as f32) as usize;
                *cell = *cell * BINS + bin.min(BINS - 1);
            }
        }
        Self(cells)
    }

    /// The entropy, in nats, of the vectors at `positions`.
    pub fn entropy(&self, positions: impl Iterator<Item = usize>) -> f64 {
        let mut counts = [0.0; BINS.pow(AXES as u32)];
        positions.for_each(|position| counts[self.0[position]] += 1.0);
        let total: f64 = counts.iter().sum();
        let filled = counts.iter().filter(|&&count| count > 0.0);
        filled.fold(0.0, |entropy, count| entropy + count / total * (total / count).ln())
    }
}
