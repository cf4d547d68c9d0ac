//! The web pages of a server, behind a sign-in with a token.

mod sign_ins;
mod site;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::http::{self, header};
use axum::routing::{get, post};
use axum::{Extension, Router};

use self::sign_ins::{LIFETIME_SECONDS, SignIns};
pub(crate) use self::site::AccountSite;
use crate::pages::request::{self, MOST_FORM_BYTES};
use crate::pages::response::{redirect, with_header};
use crate::pages::{self, Problem, Request, Response, Session, sign_in_page};
use crate::{App, Caller, Error, listener};

const COOKIE: &str = "mnemo_session";
/// Enough for a form with one token in it.
const MOST_TOKEN_FORM_BYTES: usize = 4096;

pub(crate) fn router() -> Router<App> {
    Router::new()
        .route("/", get(page))
        .route("/login", get(async || sign_in_page(None, None)).post(login))
        .route("/logout", post(logout))
        .route("/ui", get(page))
        .route("/ui/", get(page))
        .route("/ui/{*page}", get(page).post(page))
        .layer(Extension(Arc::new(SignIns::default())))
}

async fn page(
    State(app): State<App>,
    Extension(sign_ins): Extension<Arc<SignIns>>,
    incoming: http::Request<Body>,
) -> Result<Response, Problem> {
    let (mut request, body) = request::split(incoming);
    if let Some(asset) = pages::asset(&request) {
        return Ok(asset);
    }
    let (caller, session) = match identify(&app, &sign_ins, &request).await {
        Ok(Some(known)) => known,
        Ok(None) => return Ok(pages::turn_away(ask_to_sign_in(&request), request, body).await),
        Err(error) => return Ok(pages::turn_away(refusal(error, &request), request, body).await),
    };
    request::read_form(&mut request, body, MOST_FORM_BYTES).await?;
    // The token is checked again, since the form may have taken long to arrive.
    let respond = move |app: &App| match app.recheck(&caller) {
        Ok(caller) => pages::respond(&AccountSite { app, caller }, &session, &request),
        Err(error) => refusal(error, &request),
    };
    Ok(app.run(respond).await?)
}

/// Who asks, by a cookie or a bearer token. A bearer token gets no lasting form token, so it can only read.
async fn identify(
    app: &App,
    sign_ins: &SignIns,
    request: &Request,
) -> Result<Option<(Caller, Arc<Session>)>, Error> {
    if let Some((caller, session)) =
        request::cookie(request, COOKIE).and_then(|cookie| sign_ins.find(cookie, app.now()))
    {
        let caller = app.run_at_once(move |app| app.recheck(&caller)).await??;
        return Ok(Some((caller, session)));
    }
    let authorization = request::header(request, "authorization").unwrap_or_default();
    let Some(token) = authorization.strip_prefix("Bearer ") else {
        return Ok(None);
    };
    let peer = listener::peer(request.extensions());
    let caller = app.log_in(token.to_owned(), peer).await?;
    Ok(Some((caller, Arc::new(Session::new()?))))
}

fn ask_to_sign_in(request: &Request) -> Response {
    if request.uri().path() == "/" {
        return redirect("/login");
    }
    let message = if request::is_post(request) {
        "your sign-in has ended, so nothing changed"
    } else if request::cookie(request, COOKIE).is_some() {
        "your sign-in has ended"
    } else {
        "sign in to see this page"
    };
    let mut problem = Problem::new(401, message);
    if request::is_draft(request) {
        problem = problem.with_hint("copy your text from below before you sign in");
    }
    sign_in_page(Some(&problem), request::wanted_page(request).as_deref())
}

/// The page for a token that was not accepted, or could not be checked.
fn refusal(error: Error, request: &Request) -> Response {
    let next = request::wanted_page(request);
    let try_again = |error: Error| sign_in_page(Some(&error.into()), next.as_deref());
    match error {
        Error::Unauthenticated => try_again(error),
        Error::TooManyLogins { retry_after } => {
            let seconds = retry_after.as_secs().max(1).to_string();
            with_header(try_again(error), header::RETRY_AFTER, &seconds)
        }
        _ => pages::locked_out(error.into()),
    }
}

async fn login(
    State(app): State<App>,
    Extension(sign_ins): Extension<Arc<SignIns>>,
    incoming: http::Request<Body>,
) -> Result<Response, Problem> {
    let (mut request, body) = request::split(incoming);
    request::read_form(&mut request, body, MOST_TOKEN_FORM_BYTES).await?;
    if request::is_cross_origin(&request) {
        return Err(Problem::new(403, "another site cannot sign you in here"));
    }
    let token = request::field(&request, "token")
        .unwrap_or_default()
        .into_owned();
    let secret = match app
        .log_in(token, listener::peer(request.extensions()))
        .await
    {
        Ok(caller) => sign_ins.begin(caller, app.now())?,
        Err(error) => return Ok(refusal(error, &request)),
    };
    let next = redirect(request::wanted_page(&request).as_deref().unwrap_or("/"));
    Ok(with_cookie(next, &request, &secret, LIFETIME_SECONDS))
}

async fn logout(
    State(app): State<App>,
    Extension(sign_ins): Extension<Arc<SignIns>>,
    incoming: http::Request<Body>,
) -> Result<Response, Problem> {
    let (mut request, body) = request::split(incoming);
    request::read_form(&mut request, body, MOST_TOKEN_FORM_BYTES).await?;
    let secret = request::cookie(&request, COOKIE).unwrap_or_default();
    let Some((_, session)) = sign_ins.find(secret, app.now()) else {
        return Ok(redirect("/login"));
    };
    session.check(&request)?;
    sign_ins.end(secret);
    Ok(with_cookie(redirect("/login"), &request, "", 0))
}

fn with_cookie(response: Response, request: &Request, value: &str, seconds: i64) -> Response {
    // TLS ends at a reverse proxy, so only these headers tell that the browser uses it.
    let is_https = request::header(request, "origin")
        .is_some_and(|origin| origin.starts_with("https://"))
        || request::header(request, "x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let secure = if is_https { "; Secure" } else { "" };
    let cookie =
        format!("{COOKIE}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    with_header(response, header::SET_COOKIE, &cookie)
}
