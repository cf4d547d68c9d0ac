//! What is kept for one browser between its requests.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use maud::{Markup, html};

use super::draft::Saves;
use super::problem::Problem;
use super::request::{self, Request};
use super::response::Response;
use crate::Error;

const FIELD: &str = "csrf";
const DOUBLE_CLICK: Duration = Duration::from_secs(5);

/// 256 random bits, for a cookie, a link or a form.
#[derive(Clone)]
pub(crate) struct Secret(blake3::Hash);

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secret(..)")
    }
}

impl Secret {
    /// A new one from the system's random source.
    pub(crate) fn new() -> Result<Self, Error> {
        let bytes: [u8; 32] =
            mnemo_host::random_bytes().map_err(Error::io("the system's random source"))?;
        Ok(Self(bytes.into()))
    }

    /// Its text, which is safe in a URL and a cookie.
    pub(crate) fn reveal(&self) -> String {
        self.0.to_hex().to_string()
    }

    /// Whether `text` is this secret. The time taken does not tell how much of it was right.
    pub(crate) fn is(&self, text: &str) -> bool {
        blake3::Hash::from_hex(text).is_ok_and(|given| given == self.0)
    }
}

/// One browser's form token, what its forms have saved, and the message that its next page shows.
#[derive(Debug)]
pub(crate) struct Session {
    form_token: Secret,
    message: Mutex<Option<Markup>>,
    last_write: Mutex<Option<LastWrite>>,
    saves: Mutex<Saves>,
}

/// A form that was carried out, and the answer to it.
#[derive(Debug)]
struct LastWrite {
    form: blake3::Hash,
    at: Instant,
    response: Response,
    message: Option<Markup>,
}

impl Session {
    /// A session with a new form token.
    pub(crate) fn new() -> Result<Self, Error> {
        Ok(Self {
            form_token: Secret::new()?,
            message: Mutex::default(),
            last_write: Mutex::default(),
            saves: Mutex::default(),
        })
    }

    /// Passes a POST only if it comes from a form that this session was shown.
    pub(crate) fn check(&self, request: &Request) -> Result<(), Problem> {
        if !request::is_cross_origin(request)
            && request::field(request, FIELD).is_some_and(|token| self.form_token.is(&token))
        {
            return Ok(());
        }
        Err(Problem::new(
            403,
            "this form is from another site or an earlier sign-in, so nothing changed",
        )
        .with_hint("load the page again, and repeat the change"))
    }

    /// Runs `write`, unless this same form has just been carried out: a double click gets the first one's answer.
    pub(crate) fn once(
        &self,
        request: &Request,
        write: impl FnOnce() -> Result<Response, Problem>,
    ) -> Result<Response, Problem> {
        let mut last = self
            .last_write
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let form = blake3::Hasher::new()
            .update(request.uri().path().as_bytes())
            .update(b"?")
            .update(request.body())
            .finalize();
        if let Some(done) = last
            .as_ref()
            .filter(|done| done.form == form && done.at.elapsed() < DOUBLE_CLICK)
        {
            done.message
                .iter()
                .for_each(|message| self.set_message(message.clone()));
            return Ok(done.response.clone());
        }
        let response = write()?;
        let message = self
            .message
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        *last = (response.status() == 303).then(|| LastWrite {
            form,
            at: Instant::now(),
            response: response.clone(),
            message,
        });
        Ok(response)
    }

    pub(super) fn saves(&self) -> MutexGuard<'_, Saves> {
        self.saves.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn field(&self) -> Markup {
        html! { input type="hidden" name=(FIELD) value=(self.form_token.reveal()); }
    }

    pub(crate) fn set_message(&self, message: Markup) {
        *self.message.lock().unwrap_or_else(PoisonError::into_inner) = Some(message);
    }

    pub(crate) fn take_message(&self) -> Option<Markup> {
        self.message
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take()
    }
}
