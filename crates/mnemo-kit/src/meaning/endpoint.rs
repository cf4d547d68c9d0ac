//! An OpenAI-compatible `/embeddings` route, as Ollama and llama.cpp have.

use std::time::Duration;

use mnemo_host::Host;
use mnemo_local::Embeddings;
use serde::Deserialize;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use super::error::Error;

const MOST_ANSWER_BYTES: u64 = 64 << 20;
/// No model has a lower limit, even at a token a byte.
const ALWAYS_FITS_BYTES: usize = 60;

/// A direction, with each component scaled to a byte. Ranking does not notice, and it is a quarter of the size.
pub(crate) type Vector = Vec<i8>;

pub(crate) struct Endpoint {
    url: String,
    model: String,
    key: Option<String>,
    agent: Agent,
}

enum Failure {
    /// The endpoint is there, and may take less.
    TurnedDown(String),
    Other(String),
}

#[derive(Deserialize)]
struct Answer {
    data: Vec<Embedded>,
}

#[derive(Deserialize)]
struct Embedded {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Endpoint {
    pub(crate) fn new(host: &Host, config: &Embeddings, timeout: Duration) -> Self {
        let base = config.url.trim_end_matches('/');
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .build();
        Self {
            url: format!(
                "{}/embeddings",
                base.strip_suffix("/embeddings").unwrap_or(base)
            ),
            model: config.model.clone(),
            key: config
                .api_key_env
                .as_deref()
                .and_then(|name| host.var(name))
                .map(str::to_owned),
            // The notes go to the address that the user wrote, and to no other.
            agent: Agent::config_builder()
                .timeout_global(Some(timeout))
                .max_redirects(0)
                .proxy(None)
                .tls_config(tls)
                .build()
                .into(),
        }
    }

    /// The vectors of each text: one, or one for each piece if it is over the model's limit.
    /// Private passages and secrets, also allowed ones, are taken out first.
    pub(crate) fn embed(&self, texts: &[String]) -> Result<Vec<Vec<Vector>>, Error> {
        let screened = |text: &String| {
            mnemo_screen::remove_private(text).map_or_else(
                |_| "-".to_owned(),
                |public| mnemo_screen::redact(public.text()).into_owned(),
            )
        };
        let texts: Vec<String> = texts.iter().map(screened).collect();
        self.embed_fitting(&texts.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// Servers do not agree on how to say "too long", so whatever they turn down is tried in halves.
    fn embed_fitting(&self, texts: &[&str]) -> Result<Vec<Vec<Vector>>, Error> {
        match (self.request(texts), texts) {
            (Ok(vectors), _) => Ok(vectors.into_iter().map(|vector| vec![vector]).collect()),
            (Err(Failure::TurnedDown(_)), [_, _, ..]) => {
                let (first, second) = texts.split_at(texts.len() / 2);
                Ok([self.embed_fitting(first)?, self.embed_fitting(second)?].concat())
            }
            (Err(Failure::TurnedDown(_)), [text]) if text.len() > ALWAYS_FITS_BYTES => {
                let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
                Ok(vec![self.embed_fitting(&[first, second])?.concat()])
            }
            (Err(Failure::TurnedDown(problem) | Failure::Other(problem)), _) => {
                Err(Error::Endpoint(problem))
            }
        }
    }

    fn request(&self, texts: &[&str]) -> Result<Vec<Vector>, Failure> {
        let body = serde_json::json!({"model": self.model, "input": texts});
        let mut request = self
            .agent
            .post(&self.url)
            .header("content-type", "application/json");
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {key}"));
        }
        let answer = request.send(body.to_string()).and_then(|mut answer| {
            answer
                .body_mut()
                .with_config()
                .limit(MOST_ANSWER_BYTES)
                .read_to_vec()
        });
        let answer = answer.map_err(|error| {
            let problem = format!("does not answer ({error})");
            match error {
                ureq::Error::StatusCode(400 | 413 | 422 | 500) => Failure::TurnedDown(problem),
                _ => Failure::Other(problem),
            }
        })?;
        let whole = |answer: &Answer| {
            answer.data.len() == texts.len()
                && answer.data.iter().all(|one| {
                    !one.embedding.is_empty()
                        && one.embedding.len() == answer.data[0].embedding.len()
                })
        };
        let mut answer = serde_json::from_slice(&answer)
            .ok()
            .filter(whole)
            .ok_or_else(|| {
                Failure::Other("does not answer with one embedding a text".to_owned())
            })?;
        answer.data.sort_by_key(|one| one.index);
        Ok(answer
            .data
            .iter()
            .map(|one| quantise(&one.embedding))
            .collect())
    }
}

fn quantise(embedding: &[f32]) -> Vector {
    let largest = embedding
        .iter()
        .fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    embedding
        .iter()
        .map(|value| (value / largest * 127.0).round() as i8)
        .collect()
}
