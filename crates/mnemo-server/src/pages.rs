//! Web pages to read and correct the memory, without an HTTP stack.
//!
//! [`respond`] turns a [`Request`] into a [`Response`]. The caller decides who is asking, keeps one
//! [`Session`] for each browser, and says through a [`Site`] what that viewer may see.

mod diff;
mod layout;
mod markdown;
mod parts;
mod problem;
mod request;
mod response;
mod route;
mod session;
mod sign_in;
mod site;
#[cfg(test)]
mod tests;
mod views;
mod visit;

pub use problem::Problem;
pub use request::Request;
pub use response::Response;
pub use route::respond;
pub use session::{Secret, Session};
pub use sign_in::{asset, locked_out, sign_in_page, sign_in_page_for};
pub use site::{LiveChat, Project, Site, Viewer};
