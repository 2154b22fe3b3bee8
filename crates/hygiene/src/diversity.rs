//! How varied the vulnerable rows are, by VulScribeR's entropy.

use itertools::Itertools;
use serde::Serialize;
use vulsmith_data::Row;
use vulsmith_ml::{Embedder, Grid, TfIdf};

/// How varied one set of vulnerable rows is. Entropy grows with a set's size, and depends on the
/// other sets, so compare only figures that were measured together.
#[derive(Debug, Clone, Serialize)]
pub struct Diversity {
    /// `real`, or the set's name.
    pub name: String,
    /// How many vulnerable rows it has.
    pub rows: usize,
    /// The entropy of those rows, in nats.
    pub entropy: f64,
    /// The entropy of those rows and the real ones together, which is what the paper reports.
    pub with_real: f64,
}

impl Diversity {
    /// Measures the vulnerable functions of `real`, then of each of `added`, on shared axes. A set
    /// with none is left out.
    pub fn of(real: &[&Row], added: &[(String, Vec<&Row>)]) -> Vec<Self> {
        Self::measure(real, added, &TfIdf { terms: vulsmith_code::terms })
    }

    fn measure(real: &[&Row], added: &[(String, Vec<&Row>)], embedder: &dyn Embedder) -> Vec<Self> {
        let sets = [("real", real)]
            .into_iter()
            .chain(added.iter().map(|(name, rows)| (&name[..], &rows[..])));
        let mut texts = Vec::new();
        let ranges = sets.map(|(name, rows)| {
            let start = texts.len();
            texts.extend(rows.iter().filter(|row| row.is_vulnerable()).map(|row| &row.func[..]));
            (name, start..texts.len())
        });
        let ranges = ranges.collect_vec();
        if texts.is_empty() {
            return Vec::new();
        }
        let grid = Grid::of(embedder.embed(&texts));
        let rounded = |entropy: f64| (entropy * 1e3).round() / 1e3;
        let real = ranges[0].1.clone();
        let measure = |(name, range): (&str, std::ops::Range<usize>)| Self {
            name: name.to_owned(),
            rows: range.len(),
            entropy: rounded(grid.entropy(range.clone())),
            with_real: rounded(
                grid.entropy(real.clone().chain(range.filter(|at| !real.contains(at)))),
            ),
        };
        ranges.into_iter().filter(|(_, range)| !range.is_empty()).map(measure).collect()
    }

    /// Measures the real rows among `rows`, and those of each strategy.
    pub fn by_strategy(rows: &[Row], embedder: &dyn Embedder) -> Vec<Self> {
        let mut sets = rows.iter().into_group_map_by(|row| row.strategy());
        let real = sets.remove(&None).unwrap_or_default();
        let added = sets.into_iter().filter_map(|(name, rows)| Some((name?.to_owned(), rows)));
        Self::measure(&real, &added.sorted_by(|a, b| a.0.cmp(&b.0)).collect_vec(), embedder)
    }
}
