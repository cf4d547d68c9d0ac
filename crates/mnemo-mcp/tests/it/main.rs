//! The server as a client sees it: raw JSON-RPC over a pipe.

mod client;
mod layers;
mod protocol;
mod reading;
mod repositories;
mod writing;
