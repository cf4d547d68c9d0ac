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

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::pages::{Problem, Request, Response, Secret, Session};
use axum::extract::State;
use axum::http::Method;
use axum::routing::get;
use mnemo_local::Local;

use self::site::OwnSite;
use crate::Error;
use crate::web::bridge::{Incoming, MOST_FORM_BYTES, Reply};

/// A port that is bound, and not yet served.
#[derive(Debug)]
pub struct Browse {
    listener: TcpListener,
    access: Access,
}

#[derive(Debug)]
struct Access {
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
        let listener = TcpListener::bind(address).map_err(Error::io(address))?;
        let no_random = |problem: Problem| {
            Error::io("the system's random source")(std::io::Error::other(problem))
        };
        let access = Access {
            site: OwnSite(local),
            address: listener.local_addr().map_err(Error::io(address))?,
            link: Secret::new().map_err(no_random)?,
            link_is_used: AtomicBool::new(false),
            cookie: Secret::new().map_err(no_random)?,
            session: Session::new().map_err(no_random)?,
        };
        Ok(Self { listener, access })
    }

    /// The link that lets one browser in, once.
    pub fn link(&self) -> String {
        format!(
            "http://{}/?token={}",
            self.access.address,
            self.access.link.reveal()
        )
    }

    /// Serves until the process ends.
    pub fn run(self) -> Result<(), Error> {
        let Self { listener, access } = self;
        let failed = Error::io(access.address);
        let router = axum::Router::new()
            .fallback(get(page).post(page))
            .with_state(Arc::new(access));
        let serve = async {
            listener.set_nonblocking(true)?;
            axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await
        };
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(4)
            .build();
        runtime
            .and_then(|runtime| runtime.block_on(serve))
            .map_err(failed)
    }
}

async fn page(
    State(access): State<Arc<Access>>,
    request: axum::extract::Request,
) -> Result<Reply, Reply> {
    // A link checker's HEAD must not use the link up.
    let may_enter = request.method() == Method::GET;
    let incoming = Incoming::new(request);
    match access.answer(&incoming.head(), may_enter) {
        Ok(Some(answer)) => return Ok(Reply(answer)),
        Ok(None) => {}
        Err(problem) => return Err(incoming.turn_away(problem.into()).await),
    }
    let request = incoming.whole(MOST_FORM_BYTES).await?;
    let respond = move || crate::pages::respond(&access.site, &access.session, &request);
    Ok(Reply(
        tokio::task::spawn_blocking(respond)
            .await
            .map_err(|error| Problem::new(500, error))?,
    ))
}

impl Access {
    /// What a browser gets unless it is in already.
    fn answer(&self, head: &Request, may_enter: bool) -> Result<Option<Response>, Problem> {
        // Any site can make a name of its own resolve to loopback.
        if !head.header("host").is_some_and(|host| self.is_named(host)) {
            return Err(Problem::new(
                403,
                format!("these pages answer only at {}", self.address),
            ));
        }
        // Cookies know no ports, and two of these may run at once.
        let name = format!("mnemo_browse_{}", self.address.port());
        if head
            .cookie(&name)
            .is_some_and(|cookie| self.cookie.is(cookie))
        {
            return Ok(None);
        }
        if let Some(asset) = crate::pages::asset(head.path()) {
            return Ok(Some(asset));
        }
        if may_enter
            && head
                .field("token")
                .is_some_and(|token| self.link.is(&token))
            && !self.link_is_used.swap(true, Ordering::SeqCst)
        {
            let cookie = format!(
                "{name}={}; Path=/; HttpOnly; SameSite=Lax",
                self.cookie.reveal()
            );
            return Ok(Some(
                Response::redirect("/").with_header("set-cookie", cookie),
            ));
        }
        Err(
            Problem::new(401, "these pages open with a link that works once").with_hint(format!(
                "run `{} browse` again for a new one",
                self.site.0.host().program()
            )),
        )
    }

    fn is_named(&self, host: &str) -> bool {
        let port = self.address.port();
        let names = [self.address.to_string(), format!("localhost:{port}")];
        // A browser leaves the default port out.
        names
            .iter()
            .any(|name| name.eq_ignore_ascii_case(host) || name.strip_suffix(":80") == Some(host))
    }
}
