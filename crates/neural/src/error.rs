//! Why a network cannot be trained or used.

use std::path::PathBuf;

/// Why a network cannot be trained or used.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// CUDA was asked for, and was not compiled in.
    #[error("this build has no CUDA; install one with `cargo install --path . --features cuda`")]
    CudaNotBuilt,
    /// CUDA was asked for, and does not start.
    #[error("cannot start CUDA, which needs an NVIDIA GPU, its driver and the CUDA toolkit")]
    NoGpu,
    /// A pretrained model cannot be fetched or read.
    #[error("cannot use the encoder {name}: {reason}")]
    Encoder {
        /// Its folder, or its name on Hugging Face.
        name: String,
        /// What is wrong.
        reason: String,
    },
    /// A checkpoint or a cache cannot be read or written.
    #[error("cannot use {}: {reason}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong.
        reason: String,
    },
    /// A stored network does not have the weights that it should.
    #[error("it is damaged; copy or train it again")]
    Damaged,
    /// The loss is no longer a number.
    #[error("training diverged; try a lower --learning-rate")]
    Diverged,
}

impl From<Error> for vulsmith_detect::Error {
    fn from(cause: Error) -> Self {
        if matches!(cause, Error::Damaged) { Self::Damaged } else { Self::Setup(cause.to_string()) }
    }
}
