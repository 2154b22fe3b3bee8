//! Why a command stopped.

use std::path::PathBuf;

use vulsmith_patterns::ModelError;

/// Why a command stopped. It has written nothing.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The options do not suit each other or the input.
    #[error("{0}")]
    Usage(String),
    /// The options are sound, but the work could not be done.
    #[error("{0}")]
    Failed(String),
    /// The caller stopped it.
    #[error("interrupted")]
    Interrupted,
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] vulsmith_data::Error),
    /// A file is not a usable model.
    #[error("cannot use {} as a model: {source}", path.display())]
    Model {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        source: ModelError,
    },
}

impl Error {
    pub(crate) fn usage(message: impl ToString) -> Self {
        Self::Usage(message.to_string())
    }

    /// 2 for bad usage or input, 1 for anything else.
    pub fn exit_code(&self) -> u8 {
        if matches!(
            self,
            Self::File(vulsmith_data::Error::Write { .. }) | Self::Failed(_) | Self::Interrupted
        ) {
            1
        } else {
            2
        }
    }

    /// What to try instead, where the message does not say.
    pub fn hint(&self) -> Option<&'static str> {
        matches!(self, Self::File(vulsmith_data::Error::Invalid(_)))
            .then_some("--skip-invalid sets malformed rows aside and goes on")
    }
}
