//! A learnt model, and its file.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::{Catalogue, SiteRanker};

const MAGIC: &[u8] = b"vulsmith patterns\n";

/// The version of the file's layout, and of the features that its weights refer to.
const FORMAT_VERSION: u32 = 1;

/// The most that a model may unpack to.
const MAX_BYTES: usize = 64 << 20;

const COMPRESSION_LEVEL: i32 = 9;

static BUILT_IN: LazyLock<Model> = LazyLock::new(|| {
    Model::from_bytes(Model::BUILT_IN_BYTES).expect("a test opens the built-in model")
});

/// Rules, and the localizer that chooses among them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// The rules.
    pub catalogue: Catalogue,
    /// The localizer.
    pub localizer: SiteRanker,
}

/// Why a file cannot be used as a model.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    /// It is some other file.
    #[error("it is not a model that `vulsmith learn` wrote")]
    NotAModel,
    /// A later release wrote it.
    #[error(
        "it has format version {0}, and this release reads up to {FORMAT_VERSION}; upgrade vulsmith"
    )]
    TooNew(u32),
    /// It was cut short or altered.
    #[error("it is damaged; copy or learn it again")]
    Damaged,
}

impl Model {
    /// The file of the built-in model.
    pub const BUILT_IN_BYTES: &[u8] = include_bytes!("../built-in.model");

    /// The model inside the binary.
    pub fn built_in() -> &'static Self {
        &BUILT_IN
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ModelError> {
        let rest = bytes.strip_prefix(MAGIC).ok_or(ModelError::NotAModel)?;
        let (version, packed) = rest.split_first_chunk().ok_or(ModelError::Damaged)?;
        match u32::from_le_bytes(*version) {
            FORMAT_VERSION => {
                let unpacked =
                    zstd::bulk::decompress(packed, MAX_BYTES).map_err(|_| ModelError::Damaged)?;
                postcard::from_bytes(&unpacked).map_err(|_| ModelError::Damaged)
            }
            0 => Err(ModelError::Damaged),
            later => Err(ModelError::TooNew(later)),
        }
    }

    /// The model's file: a name, a version, and then its contents, compressed with a checksum.
    pub fn to_bytes(&self) -> Vec<u8> {
        let unpacked = postcard::to_stdvec(self).expect("a model has only plain data");
        let packed = zstd::bulk::Compressor::new(COMPRESSION_LEVEL).and_then(|mut compressor| {
            compressor.include_checksum(true)?;
            compressor.compress(&unpacked)
        });
        [MAGIC, &FORMAT_VERSION.to_le_bytes(), &packed.expect("compressing in memory cannot fail")]
            .concat()
    }
}
