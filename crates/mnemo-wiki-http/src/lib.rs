//! A client for the mnemo server, and the types on the wire.
//!
//! A token goes only to the origin that it was given for: no redirect is followed, and plain HTTP
//! is refused off loopback unless the caller allows it.
//!
//! ```
//! use mnemo_wiki_http::{Client, HttpWiki, ServerUrl};
//!
//! let url: ServerUrl = "mnemo+https://wiki.example.org".parse()?;
//! let wiki = HttpWiki::new(Client::new(url, "a token")?, Some("ACME".parse()?));
//! # let _: &dyn mnemo_wiki::WikiClient = &wiki;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod client;
mod url;
mod wiki;

pub mod wire;

pub use client::Client;
pub use url::{ServerUrl, UrlError};
pub use wiki::HttpWiki;
