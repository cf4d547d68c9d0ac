//! Search by meaning, through an embeddings endpoint that the user names.
//!
//! It is off until `config.json` has an `embeddings` entry. [`feed`] embeds what is new, away from
//! any write or hook; [`attach`] makes searches fuse the result with the keyword ranking, and fall back to that
//! alone whenever the endpoint does not answer.
//!
//! ```
//! use mnemo_local::{Access, Local};
//!
//! # let sandbox = tempfile::tempdir()?;
//! # let home = sandbox.path().to_str().ok_or("not UTF-8")?;
//! let local = Local::open(mnemo_host::Host::new(home, home))?;
//! let memory = local.memory(None, Access::Write)?;
//! let found = mnemo_meaning::search(&local, &memory, "anything", &memory.filter())?;
//! assert!(found.hits.is_empty() && found.notice.is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod endpoint;
mod feed;
mod search;
mod vectors;

pub use feed::feed;
pub use search::{Searched, attach, search};

/// Why nothing could be embedded. Keyword search is not affected.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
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
    pub fn hint(&self) -> Option<String> {
        match self {
            Self::Endpoint(_) => {
                Some("start it, or correct `embeddings` in config.json".to_owned())
            }
            Self::Storage(_) => {
                Some("check the permissions and the free space of mnemo's data folder".to_owned())
            }
            Self::Memory(error) => error.hint(),
        }
    }
}

#[doc(hidden)]
impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Storage(error.to_string())
    }
}
