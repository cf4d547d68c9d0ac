//! The built-in back ends, git remotes and mnemo servers, and the logins for those.

mod git;
mod login;
mod server;
mod url;

use mnemo_local::Backends;

pub use self::login::{TOKEN_VARIABLE, login, logout};

/// The built-in back ends. Add your own with [`Backends::with`].
pub fn backends() -> Backends {
    Backends::default()
        .with("", git::Git)
        .with("mnemo+http", server::Server)
        .with("mnemo+https", server::Server)
}
