//! A TOML table whose keys are a command's own options, so that none is declared twice.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::error::ContextKind;
use clap::{Arg, Command, ValueHint};
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::{Spanned, Value};

/// What is wrong with an experiment file, and where.
#[derive(Debug)]
pub(super) struct Fault {
    pub span: Range<usize>,
    pub cause: String,
}

impl Fault {
    pub fn at<T>(place: &Spanned<T>, cause: impl ToString) -> Self {
        Self { span: place.span(), cause: cause.to_string() }
    }
}

/// The keys of an arm, a detector or `learn`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Table {
    keys: BTreeMap<Spanned<String>, Value>,
    /// The keys that have been asked for, to list beside one that is not known.
    #[serde(skip)]
    known: Vec<String>,
}

impl Table {
    /// Takes out one of the experiment's own keys.
    pub fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, Fault> {
        self.known.push(name.to_owned());
        let read = |(key, value): (Spanned<String>, Value)| {
            value
                .try_into()
                .map_err(|error| Fault::at(&key, format!("`{name}`: {}", error.message())))
        };
        self.keys.remove_entry(name).map(read).transpose()
    }

    /// Gives `key` the table's own name, unless it has a value.
    pub fn default_to_name(&mut self, key: &str, name: &Spanned<String>) {
        let key = Spanned::new(name.span(), key.to_owned());
        self.keys.entry(key).or_insert_with(|| name.get_ref().as_str().into());
    }

    /// Takes each key of `shared` that it lacks.
    pub fn inherit(&mut self, shared: &Self) {
        for (key, value) in &shared.keys {
            self.keys.entry(key.clone()).or_insert_with(|| value.clone());
        }
    }

    /// Fails if any key is left.
    pub fn finish(self) -> Result<(), Fault> {
        self.keys.keys().next().map_or(Ok(()), |key| Err(self.unknown(key)))
    }

    /// Reads the remaining keys as the options `A`, less those `withheld`. Paths start at `folder`.
    /// The files among them are returned too, but not a folder such as a cache.
    pub fn options<A: clap::Args>(
        mut self,
        withheld: &[&str],
        folder: &Path,
    ) -> Result<(A, Vec<PathBuf>), Fault> {
        let command = A::augment_args(Command::new("").no_binary_name(true));
        let offered: Vec<(&str, &Arg)> = command
            .get_arguments()
            .filter_map(|option| Some((option.get_long()?, option)))
            .filter(|(name, _)| !withheld.contains(name))
            .collect();
        self.known.extend(offered.iter().map(|&(name, _)| name.to_owned()));

        let (mut words, mut paths) = (Vec::new(), Vec::new());
        for (key, value) in &self.keys {
            let found = offered.iter().find(|(name, _)| name == key.get_ref());
            let (name, option) = found.ok_or_else(|| self.unknown(key))?;
            match value {
                Value::Boolean(is_on) if !option.get_action().takes_values() => {
                    words.extend(is_on.then(|| format!("--{name}")));
                }
                _ if option.get_value_hint() == ValueHint::AnyPath => {
                    for path in texts(value).iter().map(|text| folder.join(text)) {
                        words.push(format!("--{name}={}", path.display()));
                        if option.get_value_names().is_some_and(|names| names == ["FILE"]) {
                            fs::metadata(&path).map_err(|error| {
                                Fault::at(key, format!("cannot read {}: {error}", path.display()))
                            })?;
                            paths.push(path);
                        }
                    }
                }
                _ => words.extend(texts(value).iter().map(|text| format!("--{name}={text}"))),
            }
        }
        let matches = command.try_get_matches_from(words);
        let options = matches.and_then(|matches| A::from_arg_matches(&matches));
        Ok((options.map_err(|error| self.refused(&error))?, paths))
    }

    fn unknown(&self, key: &Spanned<String>) -> Fault {
        let known = self.known.iter().map(|name| format!("`{name}`")).join(", ");
        Fault::at(key, format!("unknown key `{key}`, expected one of {known}"))
    }

    /// The command line's own complaint, at the key that it is about.
    fn refused(&self, error: &clap::Error) -> Fault {
        let culprit =
            error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        let name = culprit.trim_start_matches('-').split(' ').next().unwrap_or_default();
        let key = self.keys.get_key_value(name).or(self.keys.first_key_value());
        Fault {
            span: key.map(|(key, _)| key.span()).unwrap_or_default(),
            cause: crate::cli::complaint(error).replace(&culprit, name),
        }
    }
}

/// A value as on the command line. A list repeats its option, and so does a table, as `name=value`.
fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Table(table) => {
            table.iter().map(|(name, value)| format!("{name}={}", texts(value).concat())).collect()
        }
        other => vec![other.to_string()],
    }
}
