//! The built-in back ends, git remotes and mnemo servers, and the logins for those.
//!
//! ```
//! # let sandbox = tempfile::tempdir()?;
//! # let home = sandbox.path().to_str().ok_or("not UTF-8")?;
//! let local = mnemo_local::Local::open(mnemo_host::Host::new(home, home))?;
//! // One result for each space that has a remote.
//! assert!(mnemo_remote::sync(&local, local.connected())?.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod git;
mod login;
mod server;

use mnemo_connect::{ConnectReport, Request};
use mnemo_entry::ProjectKey;
use mnemo_local::{Backends, Error, Local};
use mnemo_orchestrator::import::Event;
use mnemo_wiki::WikiError;

pub use login::{TOKEN_VARIABLE, login, logout};
pub use mnemo_local::{SpaceSync, Wikis};
pub use mnemo_wiki_http::ServerUrl;

/// The built-in back ends. Add your own with [`Backends::with`].
pub fn backends() -> Backends {
    Backends::default()
        .with("", git::Git)
        .with("mnemo+http", server::Server)
        .with("mnemo+https", server::Server)
}

/// [`Local::join`], with the built-in back ends if `local` has none.
pub fn connect(
    local: &mut Local,
    project: &ProjectKey,
    request: &Request,
    wikis: &Wikis,
    events: &mut dyn FnMut(Event<'_>),
) -> Result<ConnectReport, Error> {
    *local = with_backends(local);
    local.join(project, request, wikis, events)
}

/// [`Local::sync`], with the built-in back ends if `local` has none.
pub fn sync(local: &Local, project: Option<&ProjectKey>) -> Result<Vec<SpaceSync>, Error> {
    with_backends(local).sync(project)
}

/// [`Local::sync_in_background`], with the built-in back ends if `local` has none.
pub fn sync_in_background(local: &Local, project: Option<&ProjectKey>) -> Result<(), Error> {
    with_backends(local).sync_in_background(project)
}

fn with_backends(local: &Local) -> Local {
    if local.backends().is_empty() {
        local.clone().with_backends(backends())
    } else {
        local.clone()
    }
}

fn invalid_url(error: impl ToString) -> WikiError {
    WikiError::Invalid {
        place: "the wiki's URL".to_owned(),
        reason: error.to_string(),
    }
}
