//! VulGen's localization: an encoder that is fine-tuned to name the statement that a fix changed.

use std::ops::Range;
use std::sync::Arc;

use burn::Tensor;
use burn::tensor::activation::log_softmax;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use vulsmith_code::Span;
use vulsmith_patterns::{FixedStatement, StatementScorer};

use crate::encoder::{Encoder, Window};
use crate::network::{Layout, Matrix, Pass, Random, Weights, numbers};
use crate::training::{Objective, Schedule, train};
use crate::{Device, Error, Pretrained, Settings};

/// The score of a statement that the encoder did not read.
const UNREAD: f32 = -1e4;

/// Scores a statement by the mean vector of its tokens, read in their context.
pub struct StatementEncoder {
    encoder: Arc<Encoder>,
    weights: Weights,
}

impl StatementEncoder {
    /// Fine-tunes `pretrained` on `train`, and keeps the epoch that is most often right on `valid`.
    pub fn fit(
        Pretrained { encoder, weights }: Pretrained,
        [examples, valid]: [&[FixedStatement]; 2],
        settings: &Settings,
        seed: u64,
    ) -> Result<Self, Error> {
        let lesson = Lesson::new(&encoder, examples, valid);
        let weights = train(&lesson, weights.values(), Schedule::FINE_TUNING, settings, seed)?;
        drop(lesson);
        Ok(Self { encoder, weights })
    }

    /// Reads what [`StatementScorer::to_bytes`] wrote.
    pub fn load(bytes: &[u8], device: Device) -> Result<Self, Error> {
        let (encoder, weights) = Encoder::unpack(bytes, layout, device)?;
        Ok(Self { encoder: Arc::new(encoder), weights })
    }
}

impl StatementScorer for StatementEncoder {
    fn scores(&self, function: &str, statements: &[Span]) -> Vec<f32> {
        scores(&self.encoder, &self.weights, &[(function, statements)]).concat()
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.encoder.pack(&self.weights)
    }
}

/// Statements only compete with each other, so a last bias would do nothing.
fn layout(encoder: &Encoder) -> Layout {
    encoder.layout_with_head(Layout::projection)
}

/// A window, and the statements that start in it.
#[derive(Serialize)]
struct Page {
    window: Window,
    /// Each one's position among the function's statements, and its ids in the window.
    statements: Vec<(usize, Range<usize>)>,
}

fn pages(encoder: &Encoder, function: &str, statements: &[Span]) -> Vec<Page> {
    let page = |window| Page { window, statements: Vec::new() };
    let mut pages = encoder.windows(function).into_iter().map(page).collect_vec();
    for (at, &span) in statements.iter().enumerate() {
        let is_before = |page: &Page| {
            page.window.sources.last().is_some_and(|&last| (last as usize) < span.start)
        };
        let first = pages.partition_point(is_before);
        if let Some(page) = pages.get_mut(first) {
            page.statements
                .extend(Some((at, page.window.find(span))).filter(|(_, ids)| !ids.is_empty()));
        }
    }
    pages.retain(|page| !page.statements.is_empty());
    pages
}

/// A column with the logit of each statement of each page.
fn logits(encoder: &Encoder, pass: &mut Pass, pages: &[&Page]) -> Matrix {
    let states = encoder.read(pass, &pages.iter().map(|page| &page.window).collect_vec());
    let numbered = pages.iter().enumerate();
    let parts = numbered
        .flat_map(|(at, page)| page.statements.iter().map(move |(_, ids)| (at, ids.clone())));
    let vectors = states.means(pass, parts);
    encoder.head(pass, vectors)
}

/// The score of each statement of each function.
fn scores(encoder: &Encoder, weights: &Weights, functions: &[(&str, &[Span])]) -> Vec<Vec<f32>> {
    let numbered = functions.iter().enumerate();
    let pages = numbered.flat_map(|(at, (text, spans))| {
        pages(encoder, text, spans).into_iter().map(move |page| (at, page))
    });
    let pages = pages.collect_vec();
    let logits = weights.device.score(
        &pages,
        |(_, page)| page.window.ids.len(),
        |shard| {
            let pages = shard.iter().map(|(_, page)| page).collect_vec();
            let mut logits =
                numbers(logits(encoder, &mut Pass::scoring(weights), &pages)).into_iter();
            pages
                .iter()
                .map(|page| logits.by_ref().take(page.statements.len()).collect_vec())
                .collect()
        },
    );
    let mut scores = functions.iter().map(|(_, spans)| vec![UNREAD; spans.len()]).collect_vec();
    for ((function, page), logits) in pages.iter().zip(logits) {
        for ((statement, _), logit) in page.statements.iter().zip(logits) {
            scores[*function][*statement] = logit.max(UNREAD);
        }
    }
    scores
}

struct Lesson<'e> {
    encoder: &'e Encoder,
    /// The page of each fix that has the right statement, and that statement's position on it.
    train: Vec<(Page, usize)>,
    valid: &'e [FixedStatement<'e>],
}

impl<'e> Lesson<'e> {
    fn new(encoder: &'e Encoder, train: &[FixedStatement], valid: &'e [FixedStatement]) -> Self {
        let page_of = |fix: &FixedStatement| {
            pages(encoder, fix.function, &fix.statements).into_iter().find_map(|page| {
                let right = page.statements.iter().position(|(at, _)| *at == fix.right)?;
                Some((page, right))
            })
        };
        Self { encoder, train: train.par_iter().filter_map(page_of).collect(), valid }
    }
}

impl Objective for Lesson<'_> {
    type Item = usize;

    fn layout(&self) -> Layout {
        layout(self.encoder)
    }

    fn sizes(&self) -> Vec<usize> {
        self.train.iter().map(|(page, _)| page.window.ids.len()).collect()
    }

    fn identity(&self) -> impl Serialize {
        let valid = self.valid.iter().map(|fix| (fix.function, fix.right)).collect_vec();
        (self.encoder.config(), &self.train, valid)
    }

    fn items(&self, batch: &[usize], _: &Weights, _: Random) -> Vec<usize> {
        batch.to_vec()
    }

    /// Each page's statements compete in one softmax: a row, in which the others' are hidden.
    fn loss(&self, pass: &mut Pass, items: &[&usize]) -> Tensor<1> {
        let (pages, rights): (Vec<_>, Vec<_>) =
            items.iter().map(|&&at| (&self.train[at].0, self.train[at].1)).unzip();
        let numbered = pages.iter().enumerate();
        let columns = numbered
            .flat_map(|(page, it)| (0..it.statements.len()).map(move |at| (page, at)))
            .collect_vec();
        let cells = (0..pages.len()).cartesian_product(&columns).map(|(row, &(page, at))| {
            (if row == page { 0.0 } else { UNREAD }, f32::from(row == page && at == rights[page]))
        });
        let (hidden, is_right) = cells.unzip();
        let logits =
            logits(self.encoder, pass, &pages).transpose() + pass.matrix(hidden, columns.len());
        -(log_softmax(logits, 1) * pass.matrix(is_right, columns.len())).sum()
    }

    fn merit(&self, weights: &Weights) -> Option<f64> {
        let functions =
            self.valid.iter().map(|fix| (fix.function, &fix.statements[..])).collect_vec();
        let scores = scores(self.encoder, weights, &functions);
        let best = scores.iter().map(|scores| scores.iter().position_max_by(|a, b| a.total_cmp(b)));
        let right = best.zip(self.valid).filter(|(best, fix)| *best == Some(fix.right)).count();
        (!self.valid.is_empty()).then(|| right as f64 / self.valid.len() as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{encoders, functions};
    use crate::training::untouched;

    #[test]
    fn every_parameter_gets_a_gradient() {
        let functions = functions();
        let statements = vec![Span::new(7, 13), Span::new(13, 20), Span::new(20, 23)];
        let fix = |function| FixedStatement { function, statements: statements.clone(), right: 1 };
        let fixes = functions[1..4].iter().map(String::as_str).map(fix).collect_vec();
        for settings in encoders() {
            let Pretrained { encoder, weights } = Pretrained::open(&settings).unwrap();
            let lesson = Lesson::new(&encoder, &fixes, &[]);
            assert_eq!(untouched(&lesson, weights.values()), [""; 0], "{}", settings.encoder);
        }
    }
}
