//! The files of one run: what it read, and the outputs with the manifest that records both.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;
use vulsmith_data::{Dataset, Destination, Intake, Reading, Staged};

use crate::summary::is_zero;
use crate::{Context, Error, Interrupt};

const MANIFEST_VERSION: u32 = 1;

/// The options that say how inputs are read. Every command has them.
#[derive(Debug, Clone, Default, Serialize, clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct InputOptions {
    /// Read the input's column THEIRS as OURS, as in `func=code` or `target=label`
    #[arg(long, value_name = "OURS=THEIRS", value_parser = renaming)]
    pub column: Vec<(String, String)>,

    /// Count malformed rows, and save them beside any output, instead of stopping
    #[arg(long)]
    pub skip_invalid: bool,
}

fn renaming(text: &str) -> Result<(String, String), &'static str> {
    let names =
        text.split_once('=').filter(|(ours, theirs)| !ours.is_empty() && !theirs.is_empty());
    names
        .map(|(ours, theirs)| (ours.to_owned(), theirs.to_owned()))
        .ok_or("give our name, `=`, and the input's, as in func=code")
}

/// What reading left out or altered, in any file.
#[derive(Debug, Default, Serialize)]
pub struct SetAside {
    /// The malformed rows that were skipped.
    #[serde(skip_serializing_if = "is_zero")]
    pub invalid_rows: usize,
    /// The rows that say they are not C or C++.
    #[serde(skip_serializing_if = "is_zero")]
    pub not_c_or_cpp: usize,
    /// The functions from source files that had bytes which are not UTF-8.
    #[serde(skip_serializing_if = "is_zero")]
    pub functions_not_utf8: usize,
}

/// Reads a run's inputs, and remembers them for its manifest.
pub(crate) struct Inputs {
    pub reading: Reading,
    pub intake: Intake,
    interrupt: Interrupt,
}

impl Inputs {
    pub fn new(options: &InputOptions, context: &Context) -> Self {
        Self {
            reading: Reading {
                skip_invalid: options.skip_invalid,
                columns: options.column.clone(),
                allow_unlabelled: false,
                shelf: context.shelf.clone(),
            },
            intake: Intake::default(),
            interrupt: context.interrupt.clone(),
        }
    }

    pub fn read(&mut self, paths: &[PathBuf]) -> Result<Dataset, Error> {
        self.interrupt.check();
        Ok(Dataset::read(paths, &self.reading, &mut self.intake)?)
    }

    pub fn set_aside(&self) -> SetAside {
        SetAside {
            invalid_rows: self.intake.invalid.len(),
            not_c_or_cpp: self.intake.not_c,
            functions_not_utf8: self.intake.lossy,
        }
    }
}

/// An output and the files beside it, none of which is an input.
pub(crate) struct Outputs {
    pub main: Destination,
    pub manifest: Destination,
    pub invalid: Destination,
}

/// What a manifest says about a run, besides its inputs.
#[derive(Serialize)]
pub(crate) struct Run<'a, O, S> {
    pub command: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    pub options: &'a O,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_sha256: Option<String>,
    pub counts: &'a S,
}

impl Outputs {
    pub fn around(main: Destination, inputs: &[&PathBuf]) -> Result<Self, Error> {
        Ok(Self {
            manifest: main.beside("manifest.json", inputs)?,
            invalid: main.beside("invalid.jsonl", inputs)?,
            main,
        })
    }

    /// Puts `files` in place with the manifest and the skipped rows, once all are written. A table
    /// in memory has no manifest.
    pub fn commit(
        &self,
        files: impl IntoIterator<Item = Staged>,
        inputs: &Inputs,
        run: &Run<impl Serialize, impl Serialize>,
    ) -> Result<(), Error> {
        let run = serde_json::to_value(run).map_err(Error::usage)?;
        let mut manifest =
            json!({ "format_version": MANIFEST_VERSION, "vulsmith": env!("CARGO_PKG_VERSION") });
        run.as_object()
            .into_iter()
            .flatten()
            .for_each(|(name, value)| manifest[name] = value.clone());
        manifest["inputs"] = json!(inputs.intake.sources);
        let stage = || self.manifest.stage_bytes(format!("{manifest:#}\n").as_bytes());
        let manifest = (!self.main.is_in_memory()).then(stage).transpose()?;
        let skipped = &inputs.intake.invalid;
        let invalid =
            (!skipped.is_empty()).then(|| self.invalid.stage_lines(skipped)).transpose()?;
        inputs.interrupt.check();
        Ok(invalid.into_iter().chain(files).chain(manifest).try_for_each(Staged::commit)?)
    }
}
