//! Web pages to read and correct the memory.
//!
//! [`respond`] turns a request into a response. Its caller decides who is asking, keeps one
//! [`Session`] for each browser, and says through a [`Site`] what that viewer may see.

mod assets;
mod counts;
mod diff;
mod draft;
mod layout;
mod markdown;
mod marking;
mod paging;
mod parts;
mod problem;
pub(crate) mod request;
pub(crate) mod response;
mod route;
mod session;
mod sign_in;
mod site;
#[cfg(test)]
mod tests;
mod views;
mod visit;
mod writing;

pub(crate) use assets::asset;
pub(crate) use counts::CountCache;
pub(crate) use problem::Problem;
pub(crate) use request::Request;
pub(crate) use response::Response;
pub(crate) use route::respond;
pub(crate) use session::{Secret, Session};
pub(crate) use sign_in::{locked_out, sign_in_page, turn_away};
pub(crate) use site::{Site, TidyJob, Viewer};
