//! What a build without the neural models says when it is asked for one.

use std::sync::Arc;

use vulsmith_detect::Detector;
use vulsmith_ml::Embedder;
use vulsmith_patterns::{FixedStatement, StatementScorer};

use super::{DeviceKind, LossOptions, Network, NetworkOptions, Watcher};
use crate::Error;

fn not_built<T>() -> Result<T, Error> {
    Err(Error::usage(
        "this build has no neural models; install one that has with \
         `cargo install --path . --features neural`, `--features cuda` for a GPU, or `pip install .`",
    ))
}

impl Network {
    pub fn detector(
        self,
        _: &NetworkOptions,
        _: &LossOptions,
        _: DeviceKind,
        _: &Watcher,
    ) -> Result<Box<dyn Detector>, Error> {
        not_built()
    }
}

pub fn embedder(_: &str, _: DeviceKind) -> Result<Box<dyn Embedder>, Error> {
    not_built()
}

pub enum Apprentice {}

impl Apprentice {
    pub fn open(_: &NetworkOptions, _: DeviceKind, _: &Watcher) -> Result<Self, Error> {
        not_built()
    }

    pub fn fit(self, _: [&[FixedStatement]; 2], _: u64) -> Result<Arc<dyn StatementScorer>, Error> {
        match self {}
    }
}

pub fn stored_localizer(_: &[u8], _: DeviceKind) -> Result<Arc<dyn StatementScorer>, Error> {
    not_built()
}
