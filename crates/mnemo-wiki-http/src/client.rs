//! Requests with a token: timeouts, bounded retries, and no redirects.

use std::io::ErrorKind;
use std::time::{Duration, SystemTime};

use mnemo_entry::text;
use mnemo_wiki::WikiError;
use serde::de::DeserializeOwned;
use ureq::Agent;
use ureq::http::{Method, Request, Response};
use ureq::tls::{RootCerts, TlsConfig};

use crate::wire::{MOST_BODY_BYTES, Me, Problem, StopReport};
use crate::{ServerUrl, UrlError};

const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(150);
/// If a server asks for a longer wait than this, the request fails, and the next sync tries again.
const LONGEST_PAUSE: Duration = Duration::from_secs(20);
/// A history or a page of changes may be several times the largest entry.
const MOST_ANSWER_BYTES: u64 = 8 * MOST_BODY_BYTES;

/// One account's connection to one server.
#[derive(Clone)]
pub struct Client {
    url: ServerUrl,
    token: String,
    timeout: Duration,
    proxy: Option<ureq::Proxy>,
    agent: Agent,
    login_words: String,
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client")
            .field("url", &self.url)
            .finish_non_exhaustive()
    }
}

/// A request that the server answered, but not with success.
pub(crate) struct Declined {
    pub(crate) status: u16,
    pub(crate) problem: Problem,
}

impl Client {
    /// A client that refuses to send `token` in plain HTTP off this machine.
    pub fn new(url: ServerUrl, token: &str) -> Result<Self, UrlError> {
        if !url.is_confidential() {
            return Err(UrlError::PlainHttp(url.to_string()));
        }
        Ok(Self::allowing_plain_http(url, token))
    }

    /// A client for a user who has said that this network is safe.
    pub fn allowing_plain_http(url: ServerUrl, token: &str) -> Self {
        let timeout = Duration::from_secs(60);
        Self {
            url,
            token: token.trim().to_owned(),
            timeout,
            proxy: None,
            agent: agent(timeout, None),
            login_words: "a new token".to_owned(),
        }
    }

    /// Bounds each request. The default is a minute.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self {
            agent: agent(timeout, self.proxy.clone()),
            timeout,
            ..self
        }
    }

    /// Goes through this proxy, as a tunnel. It is ignored for loopback, and for plain HTTP, where it would see the token.
    pub fn with_proxy(self, proxy: &str) -> Result<Self, WikiError> {
        if !self.url.is_confidential() || self.url.is_loopback() {
            return Ok(self);
        }
        // The address is not quoted, since it may hold a password.
        let proxy = ureq::Proxy::new(proxy).map_err(|_| WikiError::Unreachable {
            place: self.url.to_string(),
            reason: "the proxy's address is not a URL such as http://proxy.example.org:3128"
                .to_owned(),
        })?;
        Ok(Self {
            agent: agent(self.timeout, Some(proxy.clone())),
            proxy: Some(proxy),
            ..self
        })
    }

    /// Sets how a refused token's error says to log in, after the words "log in with".
    #[must_use]
    pub fn with_login_words(self, login_words: String) -> Self {
        Self {
            login_words,
            ..self
        }
    }

    /// The server.
    pub(crate) fn url(&self) -> &ServerUrl {
        &self.url
    }

    /// Asks whose token this is.
    pub fn me(&self) -> Result<Me, WikiError> {
        self.call(Method::GET, "/me", &[])?
            .map_err(|declined| self.error(declined))
    }

    /// Posts a completion check. Posting one twice changes nothing.
    pub fn report(&self, report: &StopReport) -> Result<(), WikiError> {
        let answer = self.call::<serde::de::IgnoredAny>(
            Method::POST,
            "/agents/session/report",
            &serde_json::to_vec(report).unwrap_or_default(),
        )?;
        answer.map(drop).map_err(|declined| self.error(declined))
    }

    /// Asks the server to review at least this much of a project. Gives whether it does; an older one cannot.
    pub fn ask_for_review(
        &self,
        project: &mnemo_entry::ProjectKey,
        review: mnemo_wiki::Review,
    ) -> Result<bool, WikiError> {
        let body = serde_json::json!({"review": review}).to_string();
        Ok(self
            .call::<serde::de::IgnoredAny>(
                Method::POST,
                &format!("/wikis/{project}/review"),
                body.as_bytes(),
            )?
            .is_ok())
    }

    /// Which changes to a project the server makes proposals. Asking it for no review changes nothing.
    pub fn review_level(
        &self,
        project: &mnemo_entry::ProjectKey,
    ) -> Result<mnemo_wiki::Review, WikiError> {
        #[derive(serde::Deserialize)]
        struct Reviewed {
            review: mnemo_wiki::Review,
        }
        let route = format!("/wikis/{project}/review");
        let answer = self.call::<Reviewed>(Method::POST, &route, br#"{"review":"off"}"#)?;
        answer
            .map(|it| it.review)
            .map_err(|declined| self.error(declined))
    }

    pub(crate) fn error(&self, Declined { status, problem }: Declined) -> WikiError {
        let (place, reason) = (self.url.to_string(), problem.message);
        match status {
            401 => WikiError::Denied {
                reason: format!("{reason}; log in with {}", self.login_words),
                place,
            },
            400..=499 if status != 429 && status != 408 => WikiError::Denied { place, reason },
            _ => WikiError::Unreachable { place, reason },
        }
    }

    /// The outer error means that no mnemo server answered.
    pub(crate) fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        route: &str,
        body: &[u8],
    ) -> Result<Result<T, Declined>, WikiError> {
        let place = self.url.to_string();
        let answer = self
            .send_with_retries(&method, route, body)
            .map_err(|error| WikiError::Unreachable {
                place: place.clone(),
                reason: error.to_string(),
            })?;
        let (status, bytes) = (answer.status().as_u16(), answer.body());
        match status {
            200..=299 => serde_json::from_slice(if bytes.is_empty() { b"null" } else { bytes })
                .map(Ok)
                .map_err(|error| WikiError::Invalid {
                    place,
                    reason: format!("its answer to {route} is not a mnemo server's (line {})", error.line()),
                }),
            300..=399 => Err(WikiError::Invalid {
                place,
                reason: "it answers with a redirect, which a token never follows; use the server's own URL".to_owned(),
            }),
            _ => Ok(Err(self.declined(status, bytes))),
        }
    }

    /// The server's words, fit to be shown: on one line, and without the token or another secret.
    fn declined(&self, status: u16, body: &[u8]) -> Declined {
        let mut problem = serde_json::from_slice(body)
            .unwrap_or_else(|_| Problem::new("", format!("HTTP status {status}")));
        let message = problem.message.replace(&self.token, "[token]");
        problem.message = text::one_line(&mnemo_screen::redact(&message), 400);
        Declined { status, problem }
    }

    /// Every route that the client uses is safe to repeat. The server recognises a batch by its id.
    fn send_with_retries(
        &self,
        method: &Method,
        route: &str,
        body: &[u8],
    ) -> Result<Response<Vec<u8>>, ureq::Error> {
        for retry in 0..RETRIES {
            let backoff = FIRST_PAUSE * 2u32.pow(retry);
            let sent = self.send(method, route, body);
            let pause = match &sent {
                Ok(answer) if matches!(answer.status().as_u16(), 408 | 429 | 500 | 502..=504) => {
                    retry_after(answer).unwrap_or(backoff)
                }
                // A broken connection may work on the next try. A refused one or a timeout is not retried.
                Err(ureq::Error::Io(error)) if error.kind() != ErrorKind::ConnectionRefused => {
                    backoff
                }
                _ => return sent,
            };
            if pause > LONGEST_PAUSE {
                return sent;
            }
            std::thread::sleep(pause);
        }
        self.send(method, route, body)
    }

    fn send(
        &self,
        method: &Method,
        route: &str,
        body: &[u8],
    ) -> Result<Response<Vec<u8>>, ureq::Error> {
        let request = Request::builder()
            .method(method)
            .uri(self.url.route(route))
            .header("authorization", format!("Bearer {}", self.token));
        let mut answer = match *method {
            Method::GET => self.agent.run(request.body(())?)?,
            _ => self.agent.run(
                request
                    .header("content-type", "application/json")
                    .body(body)?,
            )?,
        };
        let bytes = answer
            .body_mut()
            .with_config()
            .limit(MOST_ANSWER_BYTES)
            .read_to_vec()?;
        tracing::debug!("{method} {route}: {}", answer.status().as_u16());
        Ok(answer.map(|_| bytes))
    }
}

/// The pause that `Retry-After` asks for, in seconds or as a date.
fn retry_after(answer: &Response<Vec<u8>>) -> Option<Duration> {
    let value = answer.headers().get("retry-after")?.to_str().ok()?;
    if let Ok(seconds) = value.trim().parse() {
        return Some(Duration::from_secs(seconds));
    }
    let date = httpdate::parse_http_date(value).ok()?;
    Some(date.duration_since(SystemTime::now()).unwrap_or_default())
}

fn agent(timeout: Duration, proxy: Option<ureq::Proxy>) -> Agent {
    Agent::config_builder()
        .timeout_global(Some(timeout))
        .timeout_connect(Some(timeout.min(Duration::from_secs(10))))
        .max_redirects(0)
        .http_status_as_error(false)
        .proxy(proxy)
        .user_agent(concat!("mnemo/", env!("CARGO_PKG_VERSION")))
        // The system's roots, so that a company's own authority counts.
        .tls_config(
            TlsConfig::builder()
                .root_certs(RootCerts::PlatformVerifier)
                .build(),
        )
        .build()
        .into()
}
