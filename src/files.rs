//! The files of one run: what it read, and the output with the manifest that records both.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;
use vulsmith_data::{Dataset, Destination, InvalidRow, OnInvalid, Source, Staged};

use crate::Error;

const MANIFEST_VERSION: u32 = 1;

/// Reads a run's inputs, and remembers them for its manifest.
pub(crate) struct Inputs {
    on_invalid: OnInvalid,
    sources: Vec<Source>,
    invalid: Vec<InvalidRow>,
}

impl Inputs {
    pub fn new(skip_invalid: bool) -> Self {
        let on_invalid = if skip_invalid { OnInvalid::Skip } else { OnInvalid::Stop };
        Self { on_invalid, sources: Vec::new(), invalid: Vec::new() }
    }

    pub fn read(&mut self, paths: &[PathBuf]) -> Result<Dataset, Error> {
        let mut dataset = Dataset::read(paths, self.on_invalid)?;
        self.sources.append(&mut dataset.sources);
        self.invalid.append(&mut dataset.invalid);
        Ok(dataset)
    }

    /// How many malformed rows have been skipped.
    pub fn invalid_count(&self) -> usize {
        self.invalid.len()
    }
}

/// An output and the files beside it, none of which is an input.
pub(crate) struct Outputs {
    pub main: Destination,
    manifest: Destination,
    invalid: Destination,
}

/// What a manifest says about a run, besides its inputs.
#[derive(Serialize)]
pub(crate) struct Run<'a, O, S> {
    pub command: &'static str,
    pub seed: u64,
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

    /// Puts `main` in place with its manifest and the skipped rows, once all three are written.
    pub fn commit(
        &self,
        main: Staged,
        inputs: &Inputs,
        run: &Run<impl Serialize, impl Serialize>,
    ) -> Result<(), Error> {
        let run = serde_json::to_value(run).map_err(|error| Error::Usage(error.to_string()))?;
        let mut manifest =
            json!({ "format_version": MANIFEST_VERSION, "vulsmith": env!("CARGO_PKG_VERSION") });
        run.as_object()
            .into_iter()
            .flatten()
            .for_each(|(name, value)| manifest[name] = value.clone());
        manifest["inputs"] = json!(inputs.sources);
        let manifest = self.manifest.stage_bytes(format!("{manifest:#}\n").as_bytes())?;
        let invalid = (!inputs.invalid.is_empty())
            .then(|| self.invalid.stage_rows(&inputs.invalid))
            .transpose()?;
        Ok(invalid.into_iter().chain([main, manifest]).try_for_each(Staged::commit)?)
    }
}
