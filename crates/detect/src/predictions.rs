//! Reads any tool's predictions.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use vulsmith_data::table::{self, Cells, Header};
use vulsmith_data::{Error, Intake, Label, Row, Shelf, Source, integer, label};

const INDEX_COLUMNS: [&str; 3] = ["idx", "id", "index"];
/// In a file with several, the first is the prediction, and `label` or `target` is the truth.
const LABEL_COLUMNS: [&str; 7] =
    ["prediction", "pred", "predicted", "y_pred", "predicted_label", "label", "target"];
const SCORE_COLUMNS: [&str; 6] = ["probability", "prob", "proba", "score", "y_score", "logit"];

/// What a detector said about one function. At least one of the two is there.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Prediction {
    /// Whether it flagged the function.
    pub label: Option<bool>,
    /// Higher for more likely vulnerable.
    pub score: Option<f64>,
}

/// One file of predictions.
#[derive(Debug)]
pub struct Predictions {
    path: PathBuf,
    /// Each prediction with its line, by `idx`.
    by_idx: FxHashMap<i64, (Prediction, usize)>,
}

impl Predictions {
    /// Reads `idx<TAB>label[<TAB>probability]` lines, or any table with such columns.
    pub fn read(path: &Path, shelf: &Shelf, intake: &mut Intake) -> Result<Self, Error> {
        let mut all = Self { path: path.to_owned(), by_idx: FxHashMap::default() };
        let sha256 = table::read(path, shelf, &Columns, &mut |entries| {
            entries.iter().try_for_each(|entry| {
                let (idx, prediction) = entry
                    .cells()
                    .and_then(parse)
                    .map_err(|cause| all.fault(Some(entry.line), &cause))?;
                match *all.by_idx.entry(idx).or_insert((prediction, entry.line)) {
                    (earlier, _) if earlier == prediction => Ok(()),
                    (_, line) => Err(all.fault(
                        Some(entry.line),
                        &format!("idx {idx} has a different prediction on line {line}"),
                    )),
                }
            })
        })?;
        all.settle()?;
        intake.sources.push(Source {
            file: path.display().to_string(),
            sha256,
            rows: all.by_idx.len(),
        });
        Ok(all)
    }

    /// Makes every prediction the same sort. A lone column of numbers is labels only if all are 0 or 1.
    fn settle(&mut self) -> Result<(), Error> {
        let count = |has: fn(&Prediction) -> bool| {
            self.by_idx.values().filter(|(prediction, _)| has(prediction)).count()
        };
        let (labelled, scored) = (count(|p| p.label.is_some()), count(|p| p.score.is_some()));
        if labelled + scored == self.by_idx.len() && labelled > 0 && scored > 0 {
            for (prediction, _) in self.by_idx.values_mut() {
                prediction.score = prediction.score.or(prediction.label.take().map(f64::from));
            }
            return Ok(());
        }
        let lacks = |p: &Prediction| {
            (labelled > 0 && p.label.is_none()) || (scored > 0 && p.score.is_none())
        };
        match self
            .by_idx
            .values()
            .filter(|(prediction, _)| lacks(prediction))
            .map(|&(_, line)| line)
            .min()
        {
            Some(line) => {
                Err(self.fault(Some(line), "this line lacks a label or a score that others have"))
            }
            None => Ok(()),
        }
    }

    /// The prediction for each of `rows`, by the `idx` in its own file.
    pub fn of<'r>(
        &self,
        rows: impl IntoIterator<Item = &'r Row>,
    ) -> Result<Vec<Prediction>, Error> {
        let of = |row: &Row| {
            let missing = || {
                self.fault(
                    None,
                    &format!("there is no prediction for idx {} of {}", row.own_idx(), row.file),
                )
            };
            self.by_idx.get(&row.own_idx()).map(|&(prediction, _)| prediction).ok_or_else(missing)
        };
        rows.into_iter().map(of).collect()
    }

    /// Fails if there is a prediction for anything but `rows`.
    pub fn expect_only<'r>(&self, rows: impl IntoIterator<Item = &'r Row>) -> Result<(), Error> {
        let known: FxHashSet<i64> = rows.into_iter().map(Row::own_idx).collect();
        match self
            .by_idx
            .iter()
            .filter(|(idx, _)| !known.contains(idx))
            .min_by_key(|(_, (_, line))| line)
        {
            Some((idx, &(_, line))) => {
                Err(self.fault(Some(line), &format!("idx {idx} is not in the data")))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn fault(&self, line: Option<usize>, cause: &str) -> Error {
        let place = line.map(|line| format!(":{line}")).unwrap_or_default();
        Error::Unusable {
            path: format!("{}{place}", self.path.display()).into(),
            cause: cause.to_owned(),
        }
    }
}

fn parse(cells: Cells) -> Result<(i64, Prediction), String> {
    let find = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| {
                cells.iter().find(|(column, value)| {
                    column.trim().eq_ignore_ascii_case(name) && !value.is_null()
                })
            })
            .map(|(_, value)| value)
    };
    let number = |value: &Value| {
        let parsed =
            value.as_f64().or_else(|| value.as_str()?.trim().replace(',', ".").parse().ok());
        parsed
            .filter(|number: &f64| number.is_finite())
            .ok_or_else(|| format!("{value} is not a finite number"))
    };
    let idx = find(&INDEX_COLUMNS).and_then(integer).ok_or("there is no whole number in `idx`")?;
    let score = find(&SCORE_COLUMNS).map(number).transpose()?;
    // Beside a score, `target` is the dataset's own column, passed through.
    let verdict = find(&LABEL_COLUMNS[..LABEL_COLUMNS.len() - usize::from(score.is_some())]);
    let prediction = match (verdict.map(|value| label(value).ok_or(value)), score) {
        (None, None) => return Err("there is no `prediction` or `probability`".to_owned()),
        (Some(Err(value)), None) => Prediction { label: None, score: Some(number(value)?) },
        (Some(Err(value)), Some(_)) => return Err(format!("the label is {value}, not 0 or 1")),
        (verdict, score) => {
            Prediction { label: verdict.map(|verdict| verdict == Ok(Label::Vulnerable)), score }
        }
    };
    Ok((idx, prediction))
}

struct Columns;

impl Header for Columns {
    fn names(&self, cells: &[String]) -> Option<Vec<String>> {
        let has_index = cells
            .iter()
            .any(|cell| INDEX_COLUMNS.iter().any(|name| cell.eq_ignore_ascii_case(name)));
        (cells.len() > 1 && has_index).then(|| cells.to_vec())
    }

    fn requirement(&self) -> &'static str {
        "`idx`, and no line is `idx<TAB>label` or `idx<TAB>label<TAB>probability`"
    }

    fn implied_names(&self, cells: &[String]) -> Option<Vec<String>> {
        let names = ["idx", "prediction", "probability"].get(..cells.len())?;
        (names.len() > 1 && cells[0].parse::<i64>().is_ok())
            .then(|| names.iter().map(|&name| name.to_owned()).collect())
    }
}
