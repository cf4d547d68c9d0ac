//! The web pages' routes: signing in and out, and handing the rest to the pages.

pub(crate) mod bridge;
mod sign_ins;
mod site;
#[cfg(test)]
mod tests;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use crate::pages::{Problem, Request, Response, Session};
use axum::extract::{ConnectInfo, State};
use axum::routing::{get, post};
use axum::{Extension, Router};

use self::bridge::{Incoming, Reply};
use self::sign_ins::{LIFETIME, SignIns};
use self::site::AccountSite;
use crate::{App, Caller, Error};

const COOKIE: &str = "mnemo_session";
/// A form with one token in it.
const MOST_TOKEN_FORM_BYTES: usize = 4096;

type Kept = Extension<Arc<SignIns>>;

pub(crate) fn router() -> Router<App> {
    Router::new()
        .route("/", get(page))
        .route(
            "/login",
            get(async || Reply(crate::pages::sign_in_page(None))).post(login),
        )
        .route("/logout", post(logout))
        .route("/ui", get(page))
        .route("/ui/", get(page))
        .route("/ui/{*page}", get(page).post(page))
        .layer(Extension(Arc::new(SignIns::default())))
}

async fn page(
    State(app): State<App>,
    Extension(sign_ins): Kept,
    request: axum::extract::Request,
) -> Result<Reply, Reply> {
    let peer = peer(&request);
    let incoming = Incoming::new(request);
    let head = incoming.head();
    if let Some(asset) = crate::pages::asset(head.path()).filter(|_| !head.is_post()) {
        return Ok(Reply(asset));
    }
    let (caller, session) = match identify(&app, &sign_ins, &head, peer).await {
        Ok(known) => known,
        Err(reply) => return Err(incoming.turn_away(reply).await),
    };
    let request = incoming.whole(bridge::MOST_FORM_BYTES).await?;
    let respond = move |app: &App| {
        // Again, since the form may have taken long.
        let caller = app
            .recheck(&caller)
            .map_err(|error| turn_away(error, &request))?;
        Ok(Reply(crate::pages::respond(
            &AccountSite { app, caller },
            &session,
            &request,
        )))
    };
    app.run(respond).await?
}

/// Who asks: by a cookie, or by a token as on every other route. A token alone has no form, so it only reads.
async fn identify(
    app: &App,
    sign_ins: &SignIns,
    head: &Request,
    peer: IpAddr,
) -> Result<(Caller, Arc<Session>), Reply> {
    if let Some((caller, session)) = head.cookie(COOKIE).and_then(|cookie| sign_ins.find(cookie)) {
        return match app.run_briefly(move |app| app.recheck(&caller)).await? {
            Ok(caller) => Ok((caller, session)),
            Err(error @ Error::Unauthenticated) => Err(turn_away(error, head)),
            Err(error) => Err(error.into()),
        };
    }
    match head
        .header("authorization")
        .and_then(|value| value.strip_prefix("Bearer "))
    {
        Some(token) => Ok((
            authenticate(app, token, peer, head).await?,
            Arc::new(Session::new()?),
        )),
        None if head.path() == "/" => Err(Reply(Response::redirect("/login"))),
        None => Err(Reply(crate::pages::sign_in_page_for(
            Some(&Problem::new(401, "sign in to see this page")),
            head.wanted_page().as_deref(),
        ))),
    }
}

async fn authenticate(
    app: &App,
    token: &str,
    peer: IpAddr,
    request: &Request,
) -> Result<Caller, Reply> {
    let token = token.to_owned();
    app.run_briefly(move |app| app.authenticate(&token, peer))
        .await?
        .map_err(|error| turn_away(error, request))
}

fn turn_away(error: Error, request: &Request) -> Reply {
    let wait = match &error {
        Error::TooManyLogins { retry_after } => Some(retry_after.as_secs().max(1).to_string()),
        _ => None,
    };
    let mut page = crate::pages::sign_in_page_for(
        Some(&site::problem(error)),
        request.wanted_page().as_deref(),
    );
    page.headers
        .extend(wait.map(|seconds| ("retry-after", seconds)));
    Reply(page)
}

async fn login(
    State(app): State<App>,
    Extension(sign_ins): Kept,
    request: axum::extract::Request,
) -> Result<Reply, Reply> {
    let peer = peer(&request);
    let request = Incoming::new(request).whole(MOST_TOKEN_FORM_BYTES).await?;
    if request.is_cross_origin() {
        return Err(Problem::new(403, "another site cannot sign you in here").into());
    }
    let caller = authenticate(
        &app,
        &request.field("token").unwrap_or_default(),
        peer,
        &request,
    )
    .await?;
    let secret = sign_ins.begin(caller)?;
    Ok(Reply(
        Response::redirect(request.wanted_page().as_deref().unwrap_or("/"))
            .with_header("set-cookie", cookie(&request, &secret, LIFETIME.as_secs())),
    ))
}

async fn logout(
    Extension(sign_ins): Kept,
    request: axum::extract::Request,
) -> Result<Reply, Reply> {
    let request = Incoming::new(request).whole(MOST_TOKEN_FORM_BYTES).await?;
    let secret = request.cookie(COOKIE).unwrap_or_default();
    if let Some((_, session)) = sign_ins.find(secret) {
        session.check(&request)?;
        sign_ins.end(secret);
        return Ok(Reply(
            Response::redirect("/login").with_header("set-cookie", cookie(&request, "", 0)),
        ));
    }
    Ok(Reply(Response::redirect("/login")))
}

fn cookie(request: &Request, value: &str, seconds: u64) -> String {
    // TLS ends at a reverse proxy, so only these tell that the browser uses it.
    let is_https = request
        .header("origin")
        .is_some_and(|origin| origin.starts_with("https://"))
        || request.header("x-forwarded-proto") == Some("https");
    let secure = if is_https { "; Secure" } else { "" };
    format!("{COOKIE}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}")
}

fn peer(request: &axum::extract::Request) -> IpAddr {
    let known = request.extensions().get::<ConnectInfo<SocketAddr>>();
    known.map_or(Ipv4Addr::UNSPECIFIED.into(), |ConnectInfo(address)| {
        address.ip()
    })
}
