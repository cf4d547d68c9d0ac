//! Why nothing could be embedded.

/// A failure to embed. Keyword search is not affected.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The endpoint did not answer, or not with embeddings.
    #[error("the embeddings endpoint {0}")]
    Endpoint(String),
    /// The file of vectors cannot be used.
    #[error("the stored vectors cannot be used: {0}")]
    Storage(String),
    /// The wikis cannot be read.
    #[error(transparent)]
    Memory(#[from] mnemo_orchestrator::Error),
}

impl Error {
    /// What the user can do about it.
    pub fn advice(&self) -> Option<String> {
        match self {
            Self::Endpoint(_) => {
                Some("start it, or correct `embeddings` in config.json".to_owned())
            }
            Self::Storage(_) => {
                Some("check the permissions and the free space of mnemo's data folder".to_owned())
            }
            Self::Memory(error) => Some(error.fix()?.worded(&mnemo_host::Wording::default())),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Storage(error.to_string())
    }
}
