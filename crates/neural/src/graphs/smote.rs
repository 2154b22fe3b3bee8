//! SMOTE: new vectors for the smaller class, each between one of its own and a near neighbour.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::network::{Label, Pass, Random, Weights, rows};

const NEIGHBOURS: usize = 5;

/// Distances are worked out for this many vectors at once.
const BLOCK: usize = 256;

pub type Point = (Vec<f32>, Label);

/// Adds to `points` until both classes have as many. `weights` only say where to compute.
pub fn balance(points: &mut Vec<Point>, weights: &Weights, mut random: Random) {
    let (vulnerable, benign): (Vec<&Point>, Vec<_>) =
        points.iter().partition(|it| it.1.is_vulnerable);
    let missing = vulnerable.len().abs_diff(benign.len());
    let few = std::cmp::min_by_key(vulnerable, benign, Vec::len);
    let neighbours = neighbours(&few.iter().map(|point| &point.0[..]).collect_vec(), weights);
    let make = |_| {
        let at = random.random_range(0..few.len());
        let other = neighbours[at].choose(&mut random).map_or(at, |&other| other);
        let ((from, label), (to, _), share) = (few[at], few[other], random.random::<f32>());
        (from.iter().zip(to).map(|(from, to)| from + share * (to - from)).collect(), *label)
    };
    let made: Vec<Point> = (0..missing).map(make).collect();
    points.extend(made);
}

/// For each of `vectors`, the positions of the nearest others.
fn neighbours(vectors: &[&[f32]], weights: &Weights) -> Vec<Vec<usize>> {
    let all = Pass::scoring(weights).matrix(vectors.concat(), vectors[0].len());
    let half_squares = all.clone().square().sum_dim(1).transpose() / 2.0;
    let nearest = weights.device.map((0..vectors.len()).step_by(BLOCK).collect(), |start| {
        let block = all.clone().narrow(0, start, BLOCK.min(vectors.len() - start));
        // These are in the same order as the distances.
        let gaps = rows(half_squares.clone() - block.matmul(all.clone().transpose()));
        let nearest = |(gaps, own): (Vec<f32>, usize)| {
            let others = (0..gaps.len()).filter(|&other| other != own);
            others.k_smallest_by(NEIGHBOURS, |&a, &b| gaps[a].total_cmp(&gaps[b])).collect()
        };
        gaps.into_iter().zip(start..).map(nearest).collect_vec()
    });
    nearest.concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::{Layout, Values, random};

    #[test]
    fn new_points_stay_inside_their_own_cluster() {
        let point =
            |x: usize, is_vulnerable| (vec![x as f32], Label { is_vulnerable, weight: 1.0 });
        let vulnerable = (0..6).chain(100..106).map(|x| point(x, true));
        let mut points = vulnerable.chain((0..60).map(|_| point(50, false))).collect_vec();
        let weights = Layout::default().place(Values::default(), crate::Device::Cpu).unwrap();
        balance(&mut points, &weights, random(0, &[]));

        let made = &points[72..];
        assert_eq!(made.len(), 48);
        assert!(made.iter().all(|(x, label)| label.is_vulnerable && x[0] % 100.0 <= 5.0));
        assert!(made.iter().all(|(x, _)| x[0].fract() != 0.0));
    }
}
