//! Web pages to read and correct the memory, without an HTTP stack.
//!
//! [`respond`] turns a [`Request`] into a [`Response`]. The caller decides who is asking, keeps one
//! [`Session`] for each browser, and says through a [`Site`] what that viewer may see.
//!
//! ```
//! use std::sync::Arc;
//!
//! use mnemo_entry::{Author, ProjectKey};
//! use mnemo_orchestrator::{Memory, NewEntry};
//! use mnemo_pages::{Problem, Project, Request, Session, Site, Viewer, respond};
//!
//! struct OneProject(Arc<Memory>);
//!
//! impl Site for OneProject {
//!     fn viewer(&self) -> Viewer {
//!         Viewer::local("Tester")
//!     }
//!     fn projects(&self) -> Result<Vec<Project>, Problem> {
//!         Ok(self.0.project().map(|key| Project::new(key.clone(), true)).into_iter().collect())
//!     }
//!     fn memory(&self, _: Option<&ProjectKey>) -> Result<Arc<Memory>, Problem> {
//!         Ok(self.0.clone())
//!     }
//! }
//!
//! let memory = Memory::in_memory("ACME".parse()?, Author::new("Tester", ""))?;
//! memory.add(NewEntry::new("Release window", "We ship on <weekday>."))?;
//!
//! let site = OneProject(Arc::new(memory));
//! let page = respond(&site, &Session::new()?, &Request::get("/ui/wiki/ACME/entries/ACME-D1"));
//! assert!(page.body.contains("We ship on &lt;weekday&gt;."));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod diff;
mod layout;
mod markdown;
mod pages;
mod parts;
mod problem;
mod request;
mod response;
mod route;
mod session;
mod sign_in;
mod site;
mod visit;

pub use problem::Problem;
pub use request::Request;
pub use response::Response;
pub use route::respond;
pub use session::{Secret, Session};
pub use sign_in::{asset, locked_out, sign_in_page, sign_in_page_for};
pub use site::{LiveChat, Project, Site, Viewer};
