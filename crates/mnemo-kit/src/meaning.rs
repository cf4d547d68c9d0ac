//! Search by meaning, through an embeddings endpoint that the user names.
//!
//! It is off until `config.json` has an `embeddings` entry. [`feed`] embeds what is new, away from
//! any write or hook; [`attach`] makes searches fuse the result with the keyword ranking, and fall back to that
//! alone whenever the endpoint does not answer.

mod endpoint;
mod error;
mod feed;
mod search;
mod vectors;

pub use error::Error;
pub use feed::feed;
pub use search::attach;
