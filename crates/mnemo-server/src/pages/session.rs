//! What is kept for one browser between its requests.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use maud::{Markup, html};

use crate::pages::{Problem, Request, Response};

const FIELD: &str = "csrf";
const DOUBLE_CLICK: Duration = Duration::from_secs(5);

/// 256 random bits, for a cookie, a link or a form.
#[derive(Clone)]
pub struct Secret(blake3::Hash);

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secret(..)")
    }
}

impl Secret {
    /// A new one from the system's random source.
    pub fn new() -> Result<Self, Problem> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes)
            .map_err(|error| Problem::new(500, format!("no random numbers: {error}")))?;
        Ok(Self(bytes.into()))
    }

    /// Its text, which is safe in a URL and a cookie.
    pub fn reveal(&self) -> String {
        self.0.to_hex().to_string()
    }

    /// Whether `text` is this secret. The time taken does not tell how much of it was right.
    pub fn is(&self, text: &str) -> bool {
        blake3::Hash::from_hex(text).is_ok_and(|given| given == self.0)
    }
}

/// One browser's form token, and the message that its next page shows.
#[derive(Debug)]
pub struct Session {
    form_token: Secret,
    message: Mutex<Option<Markup>>,
    last_write: Mutex<Option<Done>>,
}

/// A form that was carried out, and the answer to it.
#[derive(Debug)]
struct Done {
    form: blake3::Hash,
    at: Instant,
    response: Response,
    message: Option<Markup>,
}

impl Session {
    /// A session with a new form token.
    pub fn new() -> Result<Self, Problem> {
        Ok(Self {
            form_token: Secret::new()?,
            message: Mutex::default(),
            last_write: Mutex::default(),
        })
    }

    /// Passes a POST only if it comes from a form that this session was shown.
    pub fn check(&self, request: &Request) -> Result<(), Problem> {
        if !request.is_cross_origin()
            && request
                .field(FIELD)
                .is_some_and(|token| self.form_token.is(&token))
        {
            return Ok(());
        }
        Err(Problem::new(
            403,
            "this form is from another site or an earlier sign-in, so nothing was changed",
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
        let form = request.hash();
        if let Some(done) = last
            .as_ref()
            .filter(|done| done.form == form && done.at.elapsed() < DOUBLE_CLICK)
        {
            done.message
                .iter()
                .for_each(|message| self.tell(message.clone()));
            return Ok(done.response.clone());
        }
        let response = write()?;
        let message = self
            .message
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        *last = (response.status == 303).then(|| Done {
            form,
            at: Instant::now(),
            response: response.clone(),
            message,
        });
        Ok(response)
    }

    pub(crate) fn field(&self) -> Markup {
        html! { input type="hidden" name=(FIELD) value=(self.form_token.reveal()); }
    }

    pub(crate) fn tell(&self, message: Markup) {
        *self.message.lock().unwrap_or_else(PoisonError::into_inner) = Some(message);
    }

    pub(crate) fn take_message(&self) -> Option<Markup> {
        self.message
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take()
    }
}
