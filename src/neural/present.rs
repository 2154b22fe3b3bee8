//! The neural models of a build that has them.

use std::num::NonZeroUsize;
use std::sync::Arc;

use vulsmith_detect::Detector;
use vulsmith_ml::Embedder;
use vulsmith_neural::{
    Device, EncoderEmbedder, Event, GraphDetector, Paper, Pretrained, Settings, StatementEncoder,
    Transformer,
};
use vulsmith_patterns::{FixedStatement, StatementScorer};

use super::{DeviceKind, Epoch, LossOptions, Network, NetworkOptions, Watcher};
use crate::Error;

impl From<vulsmith_neural::Error> for Error {
    fn from(cause: vulsmith_neural::Error) -> Self {
        Self::usage(cause)
    }
}

impl Network {
    pub fn detector(
        self,
        options: &NetworkOptions,
        loss: &LossOptions,
        device: DeviceKind,
        watcher: &Watcher,
    ) -> Result<Box<dyn Detector>, Error> {
        let settings = Settings {
            class_weight: loss.class_weight as f32,
            contrastive: loss.contrastive.unwrap_or(0.0) as f32,
            ..settings(options, device, watcher)?
        };
        Ok(match self {
            Self::Devign => Box::new(GraphDetector::new(Paper::Devign, settings)),
            Self::Reveal => Box::new(GraphDetector::new(Paper::Reveal, settings)),
            Self::Transformer => Box::new(Transformer::new(settings)),
        })
    }
}

/// The encoder `name`, whose vectors are cached.
pub fn embedder(name: &str, device: DeviceKind) -> Result<Box<dyn Embedder>, Error> {
    let options = NetworkOptions { encoder: name.to_owned(), ..NetworkOptions::default() };
    let cache =
        dirs::cache_dir().ok_or_else(|| Error::usage("there is no folder to cache vectors in"))?;
    let settings = settings(&options, device, &Watcher::default())?;
    Ok(Box::new(EncoderEmbedder::open(&settings, &cache.join("vulsmith"))?))
}

/// An encoder that is ready to be fine-tuned as a localizer.
pub struct Apprentice(Pretrained, Settings);

impl Apprentice {
    pub fn open(
        options: &NetworkOptions,
        device: DeviceKind,
        watcher: &Watcher,
    ) -> Result<Self, Error> {
        let settings = settings(options, device, watcher)?;
        Ok(Self(Pretrained::open(&settings)?, settings))
    }

    /// Learns from the first of `fixes`, and validates on the second.
    pub fn fit(
        self,
        fixes: [&[FixedStatement]; 2],
        seed: u64,
    ) -> Result<Arc<dyn StatementScorer>, Error> {
        Ok(Arc::new(StatementEncoder::fit(self.0, fixes, &self.1, seed)?))
    }
}

pub fn stored_localizer(
    bytes: &[u8],
    device: DeviceKind,
) -> Result<Arc<dyn StatementScorer>, Error> {
    Ok(Arc::new(StatementEncoder::load(bytes, open(device)?)?))
}

fn open(device: DeviceKind) -> Result<Device, Error> {
    match device {
        DeviceKind::Cpu => Ok(Device::Cpu),
        DeviceKind::Cuda => Ok(Device::cuda()?),
    }
}

fn settings(
    options: &NetworkOptions,
    device: DeviceKind,
    watcher: &Watcher,
) -> Result<Settings, Error> {
    let watcher = watcher.clone();
    Ok(Settings {
        device: open(device)?,
        encoder: options.encoder.clone(),
        window: options.window.into(),
        epochs: options.epochs.map(NonZeroUsize::get),
        batch_size: options.batch_size.map(NonZeroUsize::get),
        learning_rate: options.learning_rate,
        patience: options.patience.map(NonZeroUsize::get),
        checkpoints: options.checkpoints.clone(),
        watcher: Arc::new(move |event| watcher.tell(event)),
        ..Settings::default()
    })
}

impl Watcher {
    fn tell(&self, event: Event) {
        match (event, &self.progress) {
            (Event::Step { .. }, None) => self.interrupt.check(),
            (Event::Step { epoch, fraction, loss }, Some(progress)) => {
                let last = self.epochs().last().and_then(|epoch| epoch.validation);
                let validation =
                    last.map(|merit| format!(", validation {merit:.3}")).unwrap_or_default();
                progress.describe(format!("epoch {epoch}, loss {loss:.3}{validation}"));
                progress.advance_to(fraction);
            }
            (Event::Epoch { epoch, loss, merit }, _) => {
                _ = self
                    .epochs
                    .lock()
                    .map(|mut epochs| epochs.push(Epoch { epoch, loss, validation: merit }));
            }
        }
    }
}
