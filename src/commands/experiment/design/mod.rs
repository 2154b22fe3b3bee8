//! What an experiment file asks for. All of it is checked before any data is read.

mod file;
mod table;

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use toml::Spanned;
use vulsmith_data::sha256;
use vulsmith_detect::Measure;

pub(super) use self::file::Keep;
use self::file::{Control, File, Paths, Seeds, Sizes, Tables};
use self::table::{Fault, Table};
use super::script::Script;
use crate::augment::{Count, Recipe, StrategyKind};
use crate::learn::Tuning;
use crate::{DetectorOptions, Error};

/// The newest version of the file's keys and their meanings.
const FORMAT_VERSION: u32 = 1;

/// The options that the experiment sets for itself, or that would make no sense in one.
const WITHHELD: [&str; 3] = ["count", "seed", "dry-run"];

const DEFAULT_SEEDS: u16 = 5;

pub(super) const NO_AUGMENTATION: &str = "no augmentation";
pub(super) const FLAG_EVERYTHING: &str = "flag everything";
pub(super) const LENGTH_ALONE: &str = "length alone";
const OVERSAMPLE: &str = "oversample";
const DONORS: &str = "donors";

pub(super) struct Design {
    pub title: String,
    /// The file, as a manifest lists it.
    pub source: vulsmith_data::Source,
    /// Where the paths of data start.
    pub data_folder: PathBuf,
    pub train: Vec<PathBuf>,
    pub valid: Vec<PathBuf>,
    pub tests: Vec<PathBuf>,
    pub pairs: Option<PathBuf>,
    pub donors: Vec<PathBuf>,
    pub balance: Vec<PathBuf>,
    pub keep: Keep,
    pub normalises: bool,
    pub seeds: Vec<u64>,
    pub measure: Measure,
    pub tuning: Tuning,
    pub arms: Vec<Arm>,
    /// The controls that add rows. They have no sizes of their own.
    pub controls: Vec<Arm>,
    pub detectors: Vec<Contestant>,
}

/// One way to add rows to the training set.
pub(super) struct Arm {
    pub name: String,
    pub source: Source,
    /// Its own data: its ready-made rows, or its hosts.
    pub data: Vec<PathBuf>,
    /// Ascending. If there are none, its data decides.
    pub sizes: Vec<usize>,
}

/// Where an arm's rows come from.
pub(super) enum Source {
    /// `augment`, with the files that its options name.
    Recipe(Box<Recipe>, Vec<PathBuf>),
    ReadyMade,
    Donors,
}

/// A detector to train on every arm.
pub(super) struct Contestant {
    pub name: String,
    pub learner: Learner,
}

pub(super) enum Learner {
    /// `train`, with the files that its options name.
    BuiltIn(Box<DetectorOptions>, Vec<PathBuf>),
    Script(Script),
}

impl Design {
    /// Reads the file at `path`. Its data is in `data_folder`, or else beside it.
    pub fn read(path: &Path, data_folder: Option<&Path>) -> Result<Self, Error> {
        let text = fs::read_to_string(path)
            .map_err(|source| vulsmith_data::Error::Read { path: path.to_owned(), source })?;
        let file = toml::from_str(&text).map_err(|error: toml::de::Error| Fault {
            span: error.span().unwrap_or_default(),
            cause: error.message().to_owned(),
        });
        let source = vulsmith_data::Source {
            file: path.display().to_string(),
            sha256: sha256(text.as_bytes()),
            rows: 0,
        };
        file.and_then(|file| Self::of(file, source, path, data_folder)).map_err(|fault| {
            let line = 1 + text.bytes().take(fault.span.start).filter(|&it| it == b'\n').count();
            Error::Usage(format!("{}:{line}: {}", path.display(), fault.cause))
        })
    }

    fn of(
        file: File,
        source: vulsmith_data::Source,
        path: &Path,
        data_folder: Option<&Path>,
    ) -> Result<Self, Fault> {
        if let Some(version) = file.version.filter(|it| *it.get_ref() != FORMAT_VERSION) {
            let cause = format!("this release reads version {FORMAT_VERSION}, not {version}");
            return Err(Fault::at(&version, cause));
        }
        let home = path.parent().unwrap_or(Path::new(""));
        let folder = data_folder.unwrap_or(home);
        let required = |paths: &Spanned<Paths>| {
            let found = Some(paths.get_ref().within(folder)).filter(|found| !found.is_empty());
            found.ok_or_else(|| Fault::at(paths, "name at least one file"))
        };
        file.augment.clone().options::<Recipe>(&WITHHELD, folder)?;
        let arm = |name: &_, table| Arm::of(name, table, (&file.sizes, &file.augment), folder);
        let donors = file.donors.within(folder);
        let mut detectors = file.detectors;
        if detectors.is_empty() {
            detectors.insert(Spanned::new(0..0, "fast".to_owned()), Table::default());
        }
        let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self {
            title: file.title.unwrap_or_else(stem),
            source,
            data_folder: folder.to_owned(),
            train: required(&file.train)?,
            valid: required(&file.valid)?,
            tests: required(&file.test)?,
            pairs: file.pairs.map(|path| folder.join(path)),
            balance: file.balance.within(folder),
            keep: file.keep,
            normalises: file.normalize_layout.unwrap_or(true),
            seeds: seeds(file.seeds)?,
            measure: file.measure,
            tuning: file.learn.options(&[], folder)?.0,
            arms: in_order(file.arms, arm)?,
            controls: controls(file.controls, !donors.is_empty())?,
            detectors: in_order(detectors, |name, table| {
                Contestant::of(name, table, home, folder)
            })?,
            donors,
        })
    }
}

impl Arm {
    /// Whether it applies patterns, and has no model of its own.
    pub fn needs_patterns(&self) -> bool {
        matches!(&self.source, Source::Recipe(recipe, _) if recipe.strategy == StrategyKind::Pattern)
            && !self.has_own_model()
    }

    pub fn uses_llm(&self) -> bool {
        matches!(&self.source, Source::Recipe(recipe, _) if recipe.strategy.method().is_some())
    }

    pub fn has_own_model(&self) -> bool {
        matches!(&self.source, Source::Recipe(recipe, _) if recipe.patterns.model.is_some())
    }

    fn of(
        name: &Spanned<String>,
        mut table: Table,
        (shared_sizes, shared_options): (&Sizes, &Table),
        folder: &Path,
    ) -> Result<Self, Fault> {
        let reserved = [NO_AUGMENTATION, FLAG_EVERYTHING, LENGTH_ALONE, OVERSAMPLE, DONORS];
        if reserved.contains(&name.get_ref().as_str()) {
            return Err(Fault::at(name, format!("`{name}` is a control, which needs no table")));
        }
        let sizes = table.take::<Sizes>("sizes")?.unwrap_or_else(|| shared_sizes.clone());
        let sizes = sizes.into_iter().map(usize::from).sorted().dedup().collect_vec();
        if let Some(Err(cause)) = sizes.last().map(|most| most.to_string().parse::<Count>()) {
            return Err(Fault::at(name, format!("`sizes`: {cause}")));
        }
        let (source, data) = if let Some(rows) = table.take::<Paths>("rows")? {
            table.finish()?;
            (Source::ReadyMade, rows)
        } else {
            table.inherit(shared_options);
            let hosts = table.take("hosts")?.unwrap_or_default();
            (Source::recipe(name, table, folder)?, hosts)
        };
        Ok(Self { name: name.to_string(), source, data: data.within(folder), sizes })
    }
}

impl Source {
    fn recipe(name: &Spanned<String>, mut table: Table, folder: &Path) -> Result<Self, Fault> {
        table.default_to_name("strategy", name);
        let (recipe, files) = table.options::<Recipe>(&WITHHELD, folder)?;
        if recipe.strategy.method().is_some() && recipe.prompting.model.llm.is_none() {
            return Err(Fault::at(name, "name the model with `llm`, here or in `[augment]`"));
        }
        Ok(Self::Recipe(Box::new(recipe), files))
    }
}

impl Contestant {
    fn of(
        name: &Spanned<String>,
        mut table: Table,
        home: &Path,
        folder: &Path,
    ) -> Result<Self, Fault> {
        let learner = if let Some(arguments) = table.take("command")? {
            let depends = table.take::<Paths>("depends")?.unwrap_or_default().within(home);
            let format = table.take("format")?.unwrap_or_default();
            table.finish()?;
            let script = Script::new(arguments, format, &depends, home);
            Learner::Script(script.map_err(|cause| Fault::at(name, cause))?)
        } else {
            table.default_to_name("detector", name);
            let (options, files) = table.options(&WITHHELD, folder)?;
            Learner::BuiltIn(Box::new(options), files)
        };
        Ok(Self { name: name.to_string(), learner })
    }
}

fn in_order<T>(
    tables: Tables,
    read: impl Fn(&Spanned<String>, Table) -> Result<T, Fault>,
) -> Result<Vec<T>, Fault> {
    let as_written = tables.into_iter().sorted_by_key(|(name, _)| name.span().start);
    as_written.map(|(name, table)| read(&name, table)).collect()
}

fn seeds(given: Option<Spanned<Seeds>>) -> Result<Vec<u64>, Fault> {
    let given = given.unwrap_or(Spanned::new(0..0, Seeds::Count(DEFAULT_SEEDS)));
    let seeds = match given.get_ref() {
        Seeds::Count(count) => (0..u64::from(*count)).collect(),
        Seeds::These(seeds) => seeds.clone(),
    };
    let is_sound = !seeds.is_empty() && seeds.iter().all_unique();
    is_sound.then_some(seeds).ok_or_else(|| Fault::at(&given, "give at least one seed, each once"))
}

fn controls(given: Option<Spanned<Vec<Control>>>, has_donors: bool) -> Result<Vec<Arm>, Fault> {
    let is_on = |control| given.as_ref().is_none_or(|given| given.get_ref().contains(&control));
    if let Some(given) = given.as_ref().filter(|_| is_on(Control::Donors) && !has_donors) {
        return Err(Fault::at(given, "the `donors` control needs the key `donors`"));
    }
    let name = Spanned::new(0..0, OVERSAMPLE.to_owned());
    let oversample = Source::recipe(&name, Table::default(), Path::new(""))?;
    let all = [
        is_on(Control::Oversample).then_some((OVERSAMPLE, oversample)),
        (is_on(Control::Donors) && has_donors).then_some((DONORS, Source::Donors)),
    ];
    let arm = |(name, source): (&str, _)| Arm {
        name: name.to_owned(),
        source,
        data: Vec::new(),
        sizes: Vec::new(),
    };
    Ok(all.into_iter().flatten().map(arm).collect())
}
