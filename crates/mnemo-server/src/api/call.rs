//! An authenticated request, whose body is read only once the caller is known.

use std::str::FromStr;

use axum::body::Body;
use axum::extract::{FromRequest, FromRequestParts, Query, RawPathParams, Request};
use axum::http::{Uri, header};
use axum::response::Response;
use http_body_util::BodyExt;
use mnemo_entry::ProjectKey;
use mnemo_wiki_http::wire::PERSONAL;
use serde::de::DeserializeOwned;

use crate::projects::no_wiki;
use crate::{App, Caller, Error, listener, personal};

pub(super) struct Call {
    pub(super) app: App,
    pub(super) caller: Caller,
    uri: Uri,
    params: RawPathParams,
    body: Vec<u8>,
}

impl FromRequest<App> for Call {
    type Rejection = Error;

    async fn from_request(request: Request, app: &App) -> Result<Self, Error> {
        let (mut head, body) = request.into_parts();
        let given = head
            .headers
            .get(header::AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '));
        let token = given
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .ok_or(Error::Unauthenticated)?
            .1
            .to_owned();
        let caller = app.log_in(token, listener::peer(&head.extensions)).await?;
        let params = RawPathParams::from_request_parts(&mut head, app)
            .await
            .map_err(Error::invalid)?;
        let body = read(body).await?;
        Ok(Self {
            app: app.clone(),
            caller,
            uri: head.uri,
            params,
            body,
        })
    }
}

async fn read(mut body: Body) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| {
            error
                .into_inner()
                .downcast()
                .map_or(Error::TooSlow, |cause| *cause)
        })?;
        bytes.extend_from_slice(&frame.into_data().unwrap_or_default());
    }
    Ok(bytes)
}

impl Call {
    /// Runs `answer` on a worker. The caller is looked up again, since the body may have taken long.
    pub(super) async fn run(
        mut self,
        answer: fn(&mut Self) -> Result<Response, Error>,
    ) -> Result<Response, Error> {
        let app = self.app.clone();
        app.run(move |app| {
            self.caller = app.recheck(&self.caller)?;
            answer(&mut self)
        })
        .await?
    }

    /// Takes the body. None at all counts as `{}`.
    pub(super) fn json<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        let body = std::mem::take(&mut self.body);
        serde_json::from_slice(if body.is_empty() { b"{}" } else { &body }).map_err(|error| {
            // The parser quotes a value of the wrong type, which may be a whole private text.
            let reason = error.to_string();
            let reason = if reason.len() > 300 {
                format!(
                    "a value is wrong at line {} column {}",
                    error.line(),
                    error.column()
                )
            } else {
                reason
            };
            Error::Invalid(format!(
                "the body is not the JSON that this route takes: {reason}"
            ))
        })
    }

    pub(super) fn query<T: DeserializeOwned>(&self) -> Result<T, Error> {
        Ok(Query::try_from_uri(&self.uri)
            .map_err(|rejection| Error::Invalid(rejection.body_text()))?
            .0)
    }

    pub(super) fn param(&self, name: &str) -> &str {
        self.params
            .iter()
            .find(|(key, _)| *key == name)
            .map_or("", |(_, value)| value)
    }

    pub(super) fn parsed<T: FromStr<Err: ToString>>(&self, name: &str) -> Result<T, Error> {
        self.param(name).parse().map_err(Error::invalid)
    }

    /// The key in a place where only a project belongs. The id of a personal space that the caller
    /// may not see is like any unknown one.
    pub(super) fn project_key(&self, name: &str) -> Result<ProjectKey, Error> {
        if name.eq_ignore_ascii_case(PERSONAL) {
            return Err(Error::PersonalSpaceNotWiki);
        }
        if name.starts_with(personal::ID_PREFIX) {
            let known = self
                .app
                .personal_spaces(&self.caller)?
                .iter()
                .any(|space| space.id == name);
            return Err(if known {
                Error::PersonalSpaceNotWiki
            } else {
                no_wiki(name)
            });
        }
        name.parse().map_err(Error::invalid)
    }
}
