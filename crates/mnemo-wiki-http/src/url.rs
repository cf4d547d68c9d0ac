//! A server's address.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use ureq::http::Uri;

/// `mnemo+https://host[:port][/path]`, or `mnemo+http://…`. It is also read without the `mnemo+`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ServerUrl {
    /// Without `mnemo+`, a default port or a last `/`.
    base: String,
    host: String,
}

/// A text that is no server's address. It is not quoted, since it may hold a password.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum UrlError {
    /// It cannot be read.
    #[error("the URL is not of the form mnemo+https://HOST[:PORT][/PATH]")]
    Malformed,
    /// It has a user name, a password or a query.
    #[error("a server's URL takes no user name, password or query; a login stores the token")]
    Credentials,
    /// The token would travel unencrypted.
    #[error("{0} is plain HTTP and not on this machine, so anyone on the way could read the token")]
    PlainHttp(String),
}

impl ServerUrl {
    /// The prefix that tells a server's URL from a git remote's.
    pub const SCHEME_PREFIX: &'static str = "mnemo+";

    /// The host's name or address.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// Whether it is on this machine.
    pub fn is_loopback(&self) -> bool {
        self.host == "localhost"
            || self
                .host
                .trim_matches(['[', ']'])
                .parse::<IpAddr>()
                .is_ok_and(|address| address.is_loopback())
    }

    /// Whether nobody on the way can read a request.
    pub(crate) fn is_confidential(&self) -> bool {
        self.base.starts_with("https:") || self.is_loopback()
    }

    /// The address of a route, which starts with `/`.
    pub fn route(&self, route: &str) -> String {
        format!("{}{route}", self.base)
    }
}

impl FromStr for ServerUrl {
    type Err = UrlError;

    fn from_str(text: &str) -> Result<Self, UrlError> {
        let text = text.trim();
        if text.contains(['@', '?', '#']) {
            return Err(UrlError::Credentials);
        }
        let uri: Uri = text
            .strip_prefix(Self::SCHEME_PREFIX)
            .unwrap_or(text)
            .parse()
            .map_err(|_| UrlError::Malformed)?;
        let (scheme, usual) = match uri.scheme_str() {
            Some("https") => ("https", 443),
            Some("http") => ("http", 80),
            _ => return Err(UrlError::Malformed),
        };
        let host = uri
            .host()
            .filter(|host| !host.is_empty())
            .ok_or(UrlError::Malformed)?
            .to_ascii_lowercase();
        if uri.port().is_none()
            && uri
                .authority()
                .is_some_and(|authority| authority.as_str().len() != host.len())
        {
            return Err(UrlError::Malformed);
        }
        let port = uri
            .port_u16()
            .filter(|port| *port != usual)
            .map(|port| format!(":{port}"))
            .unwrap_or_default();
        Ok(Self {
            base: format!(
                "{scheme}://{host}{port}{}",
                uri.path().trim_end_matches('/')
            ),
            host,
        })
    }
}

impl fmt::Display for ServerUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", Self::SCHEME_PREFIX, self.base)
    }
}
