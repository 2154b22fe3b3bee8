//! A pretrained encoder as an [`Embedder`].

use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use itertools::Itertools;
use rayon::prelude::*;
use rusqlite::Connection;
use vulsmith_ml::{Embedder, Vectors};

use crate::encoder::Window;
use crate::network::{Pass, fingerprint, pack, rows, unpack};
use crate::{Error, Pretrained, Settings};

/// The version of the table, and of the way that a vector is made.
const FILE_NAME: &str = "embeddings-v1.sqlite";
const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL);";

/// Vectors are saved after this many functions, so that a stopped run loses little.
const BLOCK: usize = 512;

/// Gives a function the mean of its windows' summaries, which for one window is VulScribeR's vector.
pub struct EncoderEmbedder {
    pretrained: Pretrained,
    /// A hash of the encoder and its weights.
    model: u128,
    cache: Mutex<Connection>,
}

impl EncoderEmbedder {
    /// Opens the encoder that `settings` name, and the cache of vectors in `folder`.
    pub fn open(settings: &Settings, folder: &Path) -> Result<Self, Error> {
        let path = folder.join(FILE_NAME);
        let open = || -> Result<_, Box<dyn std::error::Error>> {
            std::fs::create_dir_all(folder)?;
            let cache = Connection::open(&path)?;
            cache.busy_timeout(Duration::from_secs(30))?;
            cache.execute_batch(SCHEMA)?;
            Ok(Mutex::new(cache))
        };
        let cache = open()
            .map_err(|cause| Error::File { path: path.clone(), reason: cause.to_string() })?;
        let pretrained = Pretrained::open(settings)?;
        let model = fingerprint(&(pretrained.encoder.config(), pretrained.weights.values()));
        Ok(Self { pretrained, model, cache })
    }

    fn vectors(&self, texts: &[&str]) -> Vec<Vec<f32>> {
        let Pretrained { encoder, weights } = &self.pretrained;
        let functions: Vec<_> = texts.par_iter().map(|text| encoder.windows(text)).collect();
        let windows = functions.iter().flatten().collect_vec();
        let mut summaries = windows.iter().map(|window| self.recall(window)).collect_vec();

        let missing = summaries.iter().positions(Option::is_none).collect_vec();
        let made = weights.device.score(
            &missing,
            |&at| windows[at].ids.len(),
            |shard| {
                let windows = shard.iter().map(|&&at| windows[at]).collect_vec();
                rows(encoder.summaries(&mut Pass::scoring(weights), &windows, None))
            },
        );
        for (at, summary) in missing.into_iter().zip(made) {
            self.remember(windows[at], &summary);
            summaries[at] = Some(summary);
        }

        let mut summaries = summaries.into_iter().flatten();
        let mean = |windows: &Vec<Window>| {
            let own = summaries.by_ref().take(windows.len()).collect_vec();
            let mean =
                |at: usize| own.iter().map(|summary| summary[at]).sum::<f32>() / own.len() as f32;
            (0..encoder.width()).map(mean).collect()
        };
        functions.iter().map(mean).collect()
    }

    fn key(&self, window: &Window) -> [u8; 16] {
        fingerprint(&(self.model, &window.ids)).to_le_bytes()
    }

    /// A cache that fails once it is open only costs time: the vector is made again.
    fn recall(&self, window: &Window) -> Option<Vec<f32>> {
        let query = "SELECT vector FROM vectors WHERE key = ?";
        let bytes: Vec<u8> =
            self.cache.lock().ok()?.query_row(query, [self.key(window)], |row| row.get(0)).ok()?;
        unpack(&bytes)
            .ok()
            .filter(|vector: &Vec<f32>| vector.len() == self.pretrained.encoder.width())
    }

    fn remember(&self, window: &Window, summary: &[f32]) {
        let (insert, row) =
            ("INSERT OR REPLACE INTO vectors VALUES (?, ?)", (self.key(window), pack(&summary)));
        _ = self.cache.lock().map(|cache| cache.execute(insert, row));
    }
}

impl Embedder for EncoderEmbedder {
    fn embed(&self, texts: &[&str]) -> Vectors {
        let numbers = texts.chunks(BLOCK).flat_map(|texts| self.vectors(texts)).flatten();
        Vectors::from_iterator(self.pretrained.encoder.width(), texts.len(), numbers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::encoders;

    #[test]
    fn vectors_come_from_the_cache_of_the_same_encoder_only() {
        let (folder, [bert, roberta, ..]) = (tempfile::tempdir().unwrap(), encoders());
        let open = |settings| EncoderEmbedder::open(settings, folder.path()).unwrap();
        let texts =
            ["int f() { return 1; }", "int f()\n{ /* c */ return 1; }", &"g(x); ".repeat(99)];
        let (embedder, fresh) = (open(&bert), open(&bert).embed(&texts));
        assert_eq!(fresh.column(0), fresh.column(1));
        assert_ne!(fresh.column(0), fresh.column(2));
        assert_eq!(embedder.embed(&texts), fresh);

        let planted = vec![7.0; fresh.nrows()];
        embedder.remember(&embedder.pretrained.encoder.windows(texts[0])[0], &planted);
        assert_eq!(open(&bert).embed(&texts[..1]).as_slice(), planted);
        assert_ne!(open(&roberta).embed(&texts[..1]).as_slice(), planted);
    }
}
