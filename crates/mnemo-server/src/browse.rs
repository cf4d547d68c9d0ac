//! The web pages for a user's own wikis, on loopback, for the one browser that opens the link.
//!
//! ```
//! use mnemo_server::browse::Browse;
//!
//! # let sandbox = tempfile::tempdir()?;
//! # let home = sandbox.path().to_str().ok_or("not UTF-8")?;
//! let local = mnemo_local::Local::open(mnemo_host::Host::new(home, home))?;
//! let browse = Browse::bind(local, "127.0.0.1:0".parse()?)?;
//! assert!(browse.link().starts_with("http://127.0.0.1:"));
//! // `browse.run()` now serves until the process ends.
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod site;

use std::future::pending;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::{self, Method, header};
use axum::routing::get;
use mnemo_local::Local;

use self::site::OwnSite;
use crate::Error;
use crate::listener::Listener;
use crate::pages::request::{self, MOST_FORM_BYTES};
use crate::pages::response::{redirect, with_header};
use crate::pages::{self, Problem, Request, Response, Secret, Session};

/// A port that is bound, and not yet served.
#[derive(Debug)]
pub struct Browse {
    listener: Listener,
    pages: OwnPages,
}

#[derive(Debug)]
struct OwnPages {
    site: OwnSite,
    address: SocketAddr,
    link: Secret,
    link_is_used: AtomicBool,
    cookie: Secret,
    session: Session,
}

impl Browse {
    /// Binds `address`, which must be on loopback. Port 0 takes a free one.
    pub fn bind(local: Local, address: SocketAddr) -> Result<Self, Error> {
        if !address.ip().is_loopback() {
            return Err(Error::Invalid(format!(
                "{address} is not on loopback, and these pages show your personal space without a login"
            )));
        }
        let listener = Listener::bind(address)?;
        let pages = OwnPages {
            site: OwnSite::new(local),
            address: listener.address(),
            link: Secret::new()?,
            link_is_used: AtomicBool::new(false),
            cookie: Secret::new()?,
            session: Session::new()?,
        };
        Ok(Self { listener, pages })
    }

    /// The link that lets one browser in, once.
    pub fn link(&self) -> String {
        let OwnPages { address, link, .. } = &self.pages;
        format!("http://{address}/?token={}", link.reveal())
    }

    /// Serves until the process ends.
    pub fn run(self) -> Result<(), Error> {
        let site = &self.pages.site;
        site.fetch_if_due(site.local.project().ok().flatten().as_ref());
        let router = Router::new()
            .fallback(get(page).post(page))
            .with_state(Arc::new(self.pages));
        self.listener.serve(router, pin!(pending::<()>()))
    }
}

async fn page(
    State(own): State<Arc<OwnPages>>,
    incoming: http::Request<Body>,
) -> Result<Response, Problem> {
    let (mut request, body) = request::split(incoming);
    if let Some(answer) = own.check_access(&request) {
        return Ok(pages::turn_away(answer, request, body).await);
    }
    request::read_form(&mut request, body, MOST_FORM_BYTES).await?;
    tokio::task::spawn_blocking(move || pages::respond(&own.site, &own.session, &request))
        .await
        .map_err(|error| Problem::new(500, error))
}

impl OwnPages {
    /// The answer to any request but one for a page from the browser that was let in.
    fn check_access(&self, request: &Request) -> Option<Response> {
        // Any site can make a name of its own resolve to loopback.
        if !request::header(request, "host").is_some_and(|host| self.is_named(&host)) {
            let problem = format!("these pages answer only at {}", self.address);
            return Some(pages::locked_out(Problem::new(403, problem)));
        }
        if let Some(asset) = pages::asset(request) {
            return Some(asset);
        }
        // A browser sends a cookie to every port of a host, and two of these may run at once.
        let name = format!("mnemo_browse_{}", self.address.port());
        if request::cookie(request, &name).is_some_and(|cookie| self.cookie.is(cookie)) {
            return None;
        }
        if self.use_link(request) {
            let cookie = format!(
                "{name}={}; Path=/; HttpOnly; SameSite=Lax",
                self.cookie.reveal()
            );
            return Some(with_header(redirect("/"), header::SET_COOKIE, &cookie));
        }
        let program = self.site.local.host().program();
        let problem = Problem::new(401, "these pages open with a link that works once")
            .with_hint(format!("run `{program} browse` again for a new one"));
        Some(pages::locked_out(problem))
    }

    /// Whether this is the first visit to the link. A link checker's HEAD does not count.
    fn use_link(&self, request: &Request) -> bool {
        request.method() == Method::GET
            && request::field(request, "token").is_some_and(|token| self.link.is(&token))
            && !self.link_is_used.swap(true, Ordering::SeqCst)
    }

    /// Any port will do, since ssh may forward another one here.
    fn is_named(&self, host: &str) -> bool {
        let (address, port) = (self.address.to_string(), |it: char| it.is_ascii_digit());
        let own = address.trim_end_matches(port).trim_end_matches(':');
        let name = host
            .trim_end_matches(port)
            .strip_suffix(':')
            .unwrap_or(host);
        [own, "localhost"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pages_answer_to_loopback_names_at_any_port() {
        let sandbox = mnemo_testkit::Sandbox::new();
        let local = Local::open(sandbox.host()).unwrap();
        let pages = Browse::bind(local, "127.0.0.1:0".parse().unwrap())
            .unwrap()
            .pages;
        for host in ["127.0.0.1", "127.0.0.1:7001", "LOCALHOST:7001"] {
            assert!(pages.is_named(host), "{host}");
        }
        for host in ["127.0.0.11", "localhost.example.org:80", "localhost1", ""] {
            assert!(!pages.is_named(host), "{host}");
        }
    }
}
