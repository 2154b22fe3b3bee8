//! GELU and softmax for a CPU, written so that the compiler vectorises them. burn calls libm for
//! each number, which takes as long as an encoder's matrix products.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LOG2_E};

use pulp::Arch;

/// Sums are kept in this many parts, which can be added side by side.
const LANES: usize = 16;

/// Replaces each of `numbers` with its GELU.
pub fn gelu(numbers: &mut [f32]) {
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for x in numbers {
                *x *= normal(*x).0;
            }
        },
    );
}

/// The slope of GELU's tangent at each of `numbers`, which are replaced with its height at zero.
pub fn gelu_tangents(numbers: &mut [f32]) -> Vec<f32> {
    let mut slopes = vec![0.0; numbers.len()];
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for (x, slope) in numbers.iter_mut().zip(&mut slopes) {
                let (below, density) = normal(*x);
                (*slope, *x) = (below + *x * density, -*x * *x * density);
            }
        },
    );
    slopes
}

/// Replaces each row of `width` numbers with its softmax.
pub fn softmax(numbers: &mut [f32], width: usize) {
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for row in numbers.chunks_exact_mut(width) {
                let top = fold(row, f32::MIN, |a, b| if a > b { a } else { b });
                for x in &mut *row {
                    *x = exp(*x - top);
                }
                let scale = fold(row, 0.0, |a, b| a + b).recip();
                for x in row {
                    *x *= scale;
                }
            }
        },
    );
}

#[inline(always)]
fn fold(row: &[f32], start: f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let (mut lanes, (chunks, rest)) = ([start; LANES], row.as_chunks::<LANES>());
    for chunk in chunks {
        for (lane, &x) in lanes.iter_mut().zip(chunk) {
            *lane = join(*lane, x);
        }
    }
    lanes.iter().chain(rest).copied().fold(start, join)
}

/// The standard normal distribution and its density, by Abramowitz and Stegun's formula 7.1.26.
#[inline(always)]
fn normal(x: f32) -> (f32, f32) {
    const TERMS: [f32; 5] = [1.061_405_4, -1.453_152_1, 1.421_413_8, -0.284_496_72, 0.254_829_6];
    let (t, bell) = ((1.0 + 0.327_591_1 * FRAC_1_SQRT_2 * x.abs()).recip(), exp(-0.5 * x * x));
    let tail = 0.5 * t * polynomial(TERMS, t) * bell;
    (if x < 0.0 { tail } else { 1.0 - tail }, 0.5 * FRAC_1_SQRT_2 * FRAC_2_SQRT_PI * bell)
}

/// e to the `x`, which is not above zero: a power of two, times a short series for what is left.
#[inline(always)]
fn exp(x: f32) -> f32 {
    /// Adding this rounds to a whole number, and leaves that in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    /// ln 2, in two parts whose products with a small whole number lose little.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    const SERIES: [f32; 7] = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    /// Below this the result is zero, and never a subnormal number, which is slow to multiply.
    const LEAST: f32 = -60.0;

    let rounded = x * LOG2_E + ROUNDER;
    let power = rounded - ROUNDER;
    let scale = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    let value = scale * polynomial(SERIES, x - power * LN_2[0] - power * LN_2[1]);
    if x < LEAST { 0.0 } else { value }
}

/// `terms` has the highest power first.
#[inline(always)]
fn polynomial<const N: usize>(terms: [f32; N], x: f32) -> f32 {
    terms[1..].iter().fold(terms[0], |sum, term| sum * x + term)
}

#[cfg(test)]
mod tests {
    use burn::tensor::activation;
    use itertools::izip;

    use super::*;
    use crate::network::{Matrix, numbers};

    #[test]
    fn they_agree_with_burn() {
        let inputs: Vec<f32> = (-1000..1000).map(|n| n as f32 / 77.0).chain([-1e9; 50]).collect();
        let data = burn::tensor::TensorData::new(inputs.clone(), [41, 50]);
        let tensor = Matrix::from_data(data, &crate::Device::Cpu.burn().autodiff()).require_grad();
        let exact = activation::gelu(tensor.clone());
        let exact_slopes = numbers(tensor.grad(&exact.clone().sum().backward()).unwrap());
        let agree =
            |ours: &[f32], burns: Vec<f32>| izip!(ours, burns).all(|(a, b)| (a - b).abs() < 2e-6);

        let [mut values, mut heights, mut shares] = [(); 3].map(|()| inputs.clone());
        gelu(&mut values);
        let slopes = gelu_tangents(&mut heights);
        softmax(&mut shares, 50);
        assert!(agree(&values, numbers(exact)) && agree(&slopes, exact_slopes));
        assert!(agree(
            &values,
            izip!(inputs, slopes, heights).map(|(x, a, b)| a * x + b).collect()
        ));
        assert!(agree(&shares, numbers(activation::softmax(tensor, 1))));
    }
}
